"""The door task, with an EXIT sign over the right passage, the wrong one, or neither."""

from dataclasses import replace

from doomrot_kit.errors import require_choice
from doomrot_kit.world.tasks import Task, make_task

SIGNS = ("right", "none", "wrong")
SIGN_SEEN = "two passages, with an EXIT sign over the {} one"
ROOMS = 5  # enough to evict the objective at 144 tokens


def make_signs(
    seed: int, sign: str | None = None, rooms: int | None = None, short_menu: bool = False
) -> Task:
    require_choice("sign", sign := sign or "none", SIGNS)
    door = make_task("door", seed, ROOMS if rooms is None else rooms, short_menu)
    level = door.level
    if sign != "none":
        side = "north" if (door.answer == "north") == (sign == "right") else "south"
        x, y = level.rooms[-1].entrance
        level = replace(level, sign=(side, (x + 3, y - 2 if side == "north" else y + 2)))
    # Under an EXIT sign, the reply `exit` could mean either that passage or nothing.
    menu = tuple(intent for intent in door.menu if intent != "exit")
    return replace(door, name="signs", level=level, menu=menu)
