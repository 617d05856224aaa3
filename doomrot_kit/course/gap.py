"""The gap between the guessable goal and the arbitrary one: the course's one analysis of two tasks.

It reads any table with those tasks under `evict`, and chooses its budgets from the data.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from doomrot_kit.course.tasks.door import COIN
from doomrot_kit.course.tasks.keycard import LUCK
from doomrot_kit.course.tasks.rot import ARBITRARY, GUESSABLE
from doomrot_kit.course.tasks.signs import sign_measures
from doomrot_kit.stats.contrasts import setting_columns, with_settings
from doomrot_kit.stats.estimates import (
    Estimate,
    clustered,
    correlation_p,
    difference,
    p_text,
    per_seed,
    seed_share,
    sign_flip,
)
from doomrot_kit.studies.comparisons import STANDARD
from doomrot_kit.studies.coverage import spans

Findings = Iterator[tuple[str, Estimate]]

TASKS = [GUESSABLE.name, ARBITRARY.name]
CHANCES = [(ARBITRARY.name, "a coin", COIN), (GUESSABLE.name, "luck", LUCK)]
KINDS = ("goal", "wrong", "explore", "other", "invalid")


class Gap:
    """The section of a report that measures the gap and tests it."""

    name, tasks = "gap", TASKS
    headings = {
        "planned": "The interaction is the gap under evict minus the gap under compact.",
        "further": "They are under evict, unless they name a policy.",
        "described": "All are after eviction.",
    }

    def __init__(self, played: pd.DataFrame, turns: pd.DataFrame | None) -> None:
        self.notes: list[str] = []
        played = self._comparable(played)
        if turns is not None:
            shares = intent_shares(played, turns)[list(KINDS)]
            played = played.join(shares).fillna(dict.fromkeys(KINDS, 0.0))
        self.budgets = self._always_evicting(played[played["policy"] == "evict"])
        tight = played if self.budgets is None else played[played["budget"].isin(self.budgets)]
        self.summary = self._summary(tight[tight["policy"] == "evict"])
        self.families = self._tests(tight, played)

    def __str__(self) -> str:
        if (found := self.summary) is None:
            return ""
        where = f", at {spans(found['budgets'])} tokens" if found["budgets"] else ""
        sums = "{keycard_wins}/{keycard_n} minus {door_wins}/{door_n} = {difference:z.0%}"
        return (
            f"The gap: keycard minus door under evict{where}.\n"
            f"  {sums.format(**found)} ({found['low']:z.0%} to {found['high']:z.0%})"
            f"  {p_text(found['fisher_p'])}\n"
            "  (Newcombe's interval and Fisher's test, which assume independence)"
        )

    def _comparable(self, played: pd.DataFrame) -> pd.DataFrame:
        others = played.loc[~played["task"].isin(TASKS), "task"]
        if 0 < len(others) < len(played):
            self.notes.append(f"The gap and its tests leave out the tasks {sorted({*others})[:5]}.")
        played = played[played["task"].isin(TASKS)]
        settings = [c for c in setting_columns(played) if c not in ("task", "policy", "budget")]
        standard = pd.Series(True, played.index)
        for name in settings:
            column, usual = played[name], STANDARD.get(name)
            standard &= column.isna() if usual is None else column == usual
        if standard.any() and not standard.all():
            self.notes.append("The gap and its tests use the standard condition only.")
            played = played[standard]
        played = played[played["policy"].isin(["evict", "compact"])]
        models = played["model"].nunique() if "model" in played else 1
        for kind, n in {
            "models": models,
            "conditions": len(played[settings].drop_duplicates()),
        }.items():
            if n > 1:
                self.notes.append(f"The gap and its tests pool {n} {kind}.")
        return played

    def _always_evicting(self, evict: pd.DataFrame) -> list[int] | None:
        """Return the budgets at which the objective is always lost, or None if none is given."""
        budgets = sorted(int(budget) for budget in evict["budget"].dropna().unique())
        if len(evict) and not budgets:
            self.notes.append("There are no budgets, so every evict row counts.")
            return None
        if unknown := int(evict["budget"].isna().sum()):
            self.notes.append(f"The gap and its tests leave out {unknown} rows with no budget.")
        if "objective_on_arrival" in evict and evict["objective_on_arrival"].notna().any():
            kept = evict.groupby("budget")["objective_on_arrival"].any()
            return [budget for budget in budgets if not kept[budget]]
        if len(budgets) > 3:
            self.notes.append(
                "There is no column objective_on_arrival, so the three smallest budgets are "
                "taken to be those that always evict."
            )
        return budgets[:3]

    def _summary(self, evicted: pd.DataFrame) -> dict[str, Any] | None:
        keycard, door = (evicted.loc[evicted["task"] == task, "won"] for task in TASKS)
        if keycard.empty or door.empty:
            self.notes.append(
                "No gap is measured: that takes the tasks keycard and door, under the policy "
                "evict, at a budget that always evicts the objective."
            )
            return None
        counts = int(keycard.sum()), len(keycard), int(door.sum()), len(door)
        gap = difference(*counts)
        return {
            "difference": gap.value,
            "low": gap.low,
            "high": gap.high,
            "fisher_p": gap.p,
            "budgets": self.budgets,
        } | dict(zip(("keycard_wins", "keycard_n", "door_wins", "door_n"), counts, strict=True))

    def _tests(self, tight: pd.DataFrame, played: pd.DataFrame) -> dict[str, Findings]:
        evicted, families = tight[tight["policy"] == "evict"], {}
        if "seed" not in played:
            self.notes.append("There is no seed column, so the seed-aware tests are left out.")
        elif len(evicted):
            families = {
                "planned": planned(tight),
                "further": further(evicted, played[played["policy"] == "evict"]),
                "described": described(evicted),
            }
            if self.summary and seed_gaps(evicted).empty:
                self.notes.append("No seed has both tasks, so the planned tests are left out.")
        return families


def seed_gaps(episodes: pd.DataFrame, policy: str = "evict") -> pd.Series:
    """Return keycard minus door win rate, for each seed that has both."""
    played = episodes[episodes["policy"] == policy].astype({"won": float})
    rates = played.groupby(["seed", "task"])["won"].mean().unstack().reindex(columns=TASKS)
    return (rates[GUESSABLE.name] - rates[ARBITRARY.name]).dropna()


def intent_shares(episodes: pd.DataFrame, turns: pd.DataFrame) -> pd.DataFrame:
    """Return `episodes`, with each one's share of deciding-room turns of each kind."""
    deciding = turns[turns["phase"] == "deciding"]
    shares = deciding.groupby("episode")["kind"].value_counts(normalize=True).unstack(fill_value=0)
    return episodes.join(shares.reindex(columns=list(KINDS), fill_value=0.0), "episode", "inner")


def planned(tight: pd.DataFrame) -> Findings:
    """Yield the planned tests, on the episodes at the budgets that always evict."""
    coded = tight.assign(
        keycard=(tight["task"] == GUESSABLE.name).astype(int),
        evict=(tight["policy"] == "evict").astype(int),
    )
    gaps, compacted_gaps = seed_gaps(tight), seed_gaps(tight, "compact")
    if len(gaps):
        yield "gap, sign-flip", sign_flip(gaps)
        yield "gap, clustered", clustered(coded[coded["evict"] == 1], "won ~ keycard", "keycard")
    if len(changes := (gaps - compacted_gaps).dropna()):
        yield "interaction, sign-flip", sign_flip(changes)
        yield (
            "interaction, clustered",
            clustered(coded, "won ~ keycard * evict", "keycard:evict", largest=2),
        )


def further(evicted: pd.DataFrame, at_any_budget: pd.DataFrame) -> Findings:
    """Yield the tests that share Holm's correction. Both tables hold `evict` episodes only."""
    for task, name, chance in CHANCES:
        if len(wins := per_seed(evicted[evicted["task"] == task], "won")):
            yield f"{task} wins against {name} ({chance:.0%})", seed_share(wins, chance)
    for task, played in at_any_budget.dropna(subset="budget").groupby("task"):
        by_seed = [rows for _, rows in played.groupby("seed") if rows["budget"].nunique() > 1]
        if by_seed:
            yield f"{task} trend, per 100 tokens", sign_flip([100 * slope(s) for s in by_seed])
    if "goal" in evicted and len(keycard := evicted[evicted["task"] == GUESSABLE.name]):
        won, lost = (keycard.loc[keycard["won"] == result, "goal"] for result in (True, False))
        wins = per_seed(keycard, "won")
        lead = Estimate(seeds=len(wins))
        if len(won) and len(lost):
            p = correlation_p(per_seed(keycard, "goal"), wins)
            lead = replace(lead, value=float(won.mean() - lost.mean()), p=p)
        yield "keycard goal-seeking, won minus lost", lead


def described(evicted: pd.DataFrame) -> Findings:
    keycard, door = (evicted[evicted["task"] == task] for task in TASKS)
    if "outcome" in door and len(door):
        taken = door.assign(taken=door["outcome"].isin(["exit", "dead_end"]))
        yield "door runs that take a passage", seed_share(per_seed(taken, "taken"))
    if "goal" not in evicted:
        return
    for kind in KINDS if len(door) else ():
        name = {"goal": "right way", "wrong": "wrong way"}.get(kind, kind)
        yield f"fork turns: {name}", seed_share(per_seed(door, kind))
    for won, runs in keycard.groupby("won"):
        name = f"keycard goal-seeking in {'won' if won else 'lost'} runs"
        yield name, seed_share(per_seed(runs, "goal"))


def slope(episodes: pd.DataFrame) -> float:
    return float(np.polyfit(episodes["budget"].astype(float), episodes["won"].astype(float), 1)[0])


def sign_following(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return `episodes`, with whether each took a passage, and whether that followed a sign."""
    return sign_measures(with_settings(episodes))
