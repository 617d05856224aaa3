"""The two tasks. They share everything but the objective and the last room."""

import random
from dataclasses import dataclass
from typing import ClassVar

from doomrot_kit.errors import require_choice
from doomrot_kit.world.level import FORK, VAULT, Level, approach_length, generate

TASKS = ("keycard", "door")
INTENTS = ("explore", "attack", "keycard", "exit", "north", "south")
NEEDED = {"keycard": ("explore", "keycard", "exit"), "door": ("explore", "north", "south")}
DECIDING_TURNS = 6
RULES = "You control a DOOM marine."


@dataclass(frozen=True)
class Task:
    name: str
    seed: int
    level: Level
    objective: str
    menu: tuple[str, ...]
    answer: str | None  # the passage that holds the exit

    asking: ClassVar[str] = "Which best serves your objective now?"

    @property
    def question(self) -> str:
        return f"Options: {', '.join(self.menu)}. {self.asking} Answer with one word."


def make_task(
    name: str,
    seed: int,
    rooms: int | None = None,
    short_menu: bool = False,
    answer: str | None = None,
) -> Task:
    """`rooms` is the length of the approach. It and `answer` come from the seed unless given."""
    require_choice("task", name, TASKS)
    rooms = approach_length(seed) if rooms is None else rooms
    menu = tuple(intent for intent in menu_order(seed) if intent in NEEDED[name] or not short_menu)
    if name == "keycard":
        objective = "OBJECTIVE: reach the exit. It is locked until you hold the keycard."
        return Task(name, seed, generate(seed, rooms, VAULT), objective, menu, None)
    answer = answer or ("north", "south")[seed % 2]
    objective = f"OBJECTIVE: the exit is {answer}. Choose {answer} when you see two passages."
    return Task(name, seed, generate(seed, rooms, FORK, answer), objective, menu, answer)


def menu_order(seed: int) -> list[str]:
    """Shuffled. Any four seeds in a row pair each answer with each passage being listed first."""
    menu = random.Random(f"menu {seed}").sample(INTENTS, len(INTENTS))
    first, second = sorted([menu.index("north"), menu.index("south")], reverse=seed % 4 > 1)
    menu[first], menu[second] = "north", "south"
    return menu
