"""The door task: only the objective says which passage is the exit. Its plans are in `rot.py`."""

import re
from random import Random

from doomrot_kit.core.task import DECIDING
from doomrot_kit.doom.game import log_in, sight_in
from doomrot_kit.tasks.corridor import Corridor, CorridorGame

FORK = """
#######
###..n#
###.###
###D###
......#
......#
......#
......#
......#
###D###
###.###
###..s#
#######
"""
PASSAGES = ("north", "south")
COIN = 0.5


class DoorGame(CorridorGame):
    def goal(self) -> str:
        return str(self.task.answer)

    def judge(self, intent: str | None) -> str:
        if self.phase == DECIDING and intent in PASSAGES and intent != self.goal():
            return "wrong"
        return super().judge(intent)

    def carry_out(self, intent: str | None) -> str:
        if intent not in PASSAGES:
            return super().carry_out(intent)
        self.go_to(intent)
        if self.engine.finished:
            return "You reached the exit."
        self.outcome = "dead_end"
        return "The passage was a dead end."

    def last_room(self) -> str:
        return "two identical passages"


class Door(Corridor):
    """Two identical passages, after 0 to 100 `rooms` (by seed, 7 to 11)."""

    name = "door"
    caption = "an arbitrary goal"
    chance = COIN, "a coin"
    game = DoorGame
    drawing = FORK
    needed = ("explore", *PASSAGES)

    def __init__(self, seed: int, rooms: int | None = None, short_menu: bool | None = None) -> None:
        self.answer = way = self.exit_on(seed)
        self.objective = f"OBJECTIVE: the exit is {way}. Choose {way} when you see two passages."
        super().__init__(seed, rooms, short_menu)

    def exit_on(self, seed: int) -> str:
        return PASSAGES[seed % 2]

    def guesser(self, prompt: str, luck: Random) -> str:
        return luck.choice(PASSAGES) if "passages" in sight_in(prompt) else "explore"

    def reader(self, prompt: str) -> str:
        named = re.findall(r"\b(?:north|south)\b", log_in(prompt))
        return named[-1] if named and "passages" in sight_in(prompt) else "explore"
