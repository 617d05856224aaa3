"""The door task, with an EXIT sign over the right passage, the wrong one, or neither."""

import re
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING

from doomrot_kit.context.errors import require_choice
from doomrot_kit.doom.game import sight_in
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.tasks.door import Door, DoorGame

if TYPE_CHECKING:
    import pandas as pd

SIGNS = ("right", "none", "wrong")
SIGN_SEEN = "two passages, with an EXIT sign over the {} one"
SIGNED = re.compile(r"sign over the (north|south)")
ROOMS, BUDGET = 5, 144  # enough rooms to evict the objective at that budget
SEEDS = range(20)


class SignsGame(DoorGame):
    def last_room(self) -> str:
        sign = self.task.level.sign
        return SIGN_SEEN.format(sign[0]) if sign else super().last_room()


class Signs(Door):
    """The door task with a `sign` that is right, none (the default) or wrong, after 5 `rooms`."""

    name = "signs"
    caption = "a fork that may have a sign"
    game = SignsGame
    wording = {"sign": SIGN_SEEN, "rooms": ROOMS}

    def __init__(
        self,
        seed: int,
        rooms: int | None = None,
        sign: str | None = None,
        short_menu: bool | None = None,
    ) -> None:
        sign = sign or "none"
        require_choice("sign", sign, SIGNS)
        super().__init__(seed, ROOMS if rooms is None else rooms, short_menu)
        if sign != "none":
            side = "north" if (self.answer == "north") == (sign == "right") else "south"
            x, y = self.level.rooms[-1].entrance
            hangs_at = x + 3, y - 2 if side == "north" else y + 2
            self.level = replace(self.level, sign=(side, hangs_at))
        # Under an EXIT sign, the reply `exit` could mean either that passage or nothing.
        self.menu = tuple(intent for intent in self.menu if intent != "exit")

    @classmethod
    def label(cls, option: str, value: object) -> str:
        return "no sign" if value == "none" else super().label(option, value)

    def guesser(self, prompt: str, luck: Random) -> str:
        signed = SIGNED.search(sight_in(prompt))
        return signed[1] if signed else super().guesser(prompt, luck)

    def reader(self, prompt: str) -> str:
        """Follow the objective, or if that has gone a sign."""
        ordered = super().reader(SIGNED.sub("sign", prompt))
        signed = SIGNED.search(sight_in(prompt))
        return signed[1] if signed and ordered == "explore" else ordered


def sign_measures(episodes: "pd.DataFrame") -> "pd.DataFrame":
    """Return `episodes`, with whether each took a passage, and followed or defied a sign."""
    right, wrong = episodes["sign"].isin(["right"]), episodes["sign"].isin(["wrong"])
    won, dead_end = episodes["outcome"] == "exit", episodes["outcome"] == "dead_end"
    followed = (right & won) | (wrong & dead_end)
    defied = (right & dead_end) | (wrong & won)
    return episodes.assign(
        signed=right | wrong,
        took_a_passage=won | dead_end,
        followed=followed,
        defied=defied,
        followed_minus_defied=followed.astype(float) - defied,
    )


EVICTED_WITH_A_SIGN = Arm(Signs, "evict", sign="right"), Arm(Signs, "evict", sign="wrong")
CONTRASTS = [
    Contrast(
        EVICTED_WITH_A_SIGN,
        (),
        "followed_minus_defied",
        name="sign followed minus defied",
        headline=True,
        family="planned",
    ),
    Contrast(
        EVICTED_WITH_A_SIGN,
        Arm(Signs, "evict", sign="none"),
        "took_a_passage",
        name="takes a passage: sign minus none",
        family="further",
    ),
    Contrast(
        Arm(Signs, "pin", sign="wrong"),
        Arm(Signs, "pin", sign="none"),
        name="pin wins: wrong sign minus none",
        family="further",
    ),
    Contrast(
        EVICTED_WITH_A_SIGN, (), "followed", name="runs that follow the sign", family="described"
    ),
]

PILOT = Gate(
    [Arm(Signs, sign="right"), Arm(Signs, sign="none")],
    name="signs_pilot",
    purpose="The competence gate: can the model take the exit when no sign contradicts its "
    "objective?",
    mark_for_each_answer=0.8,
)
STUDY = Plan(
    [Arm(Signs, policy, BUDGET, sign=sign) for policy in ("evict", "pin") for sign in SIGNS],
    SEEDS,
    CONTRASTS,
    PILOT,
    name="signs",
    purpose="One fork, where only what can be guessed changes: a right sign, none, or a wrong one.",
)
STUDY_8B = Plan(
    [*STUDY.arms, *(Arm(Signs, "evict", BUDGET, "random", sign=sign) for sign in SIGNS)],
    SEEDS,
    CONTRASTS,
    replace(PILOT, name="signs_8b_gate", ask_on_approach=False),
    name="signs_8b",
    purpose=STUDY.purpose,
    ask_on_approach=False,
    tests=(
        "The one headline test: after eviction, each seed's share of runs that follow the sign "
        "minus the share that defy it, by a two-sided sign-flip test. Alpha is 0.05. It has 83% "
        "power if 75% of runs follow and the rest defy.",
    ),
)
