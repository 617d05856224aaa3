"""The hub task: five doors and one exit, searched in shifts."""

import random
from dataclasses import dataclass

from doomrot_kit.errors import require_choice
from doomrot_kit.world.engine import TICS_PER_STEP
from doomrot_kit.world.level import MIDDLE, ROWS, Level, Room
from doomrot_kit.world.tasks import Task

DOORS = ("red", "green", "yellow", "white", "purple")
WORLDS = ("still", "changing")
FIRST_SHIFT, SHIFT = 3, 2  # turns
TURN_STEPS = 56  # every turn takes the same time, so that the timer ends on the same turn for all
TIMER_TURNS = {"changing": 5, "still": 50}
OBJECTIVE = "OBJECTIVE: find the exit. It is behind one of the doors."


@dataclass(frozen=True)
class Hub(Task):
    first_shift: tuple[str, ...]  # the locked door, the timed door and an empty room, shuffled
    solution: tuple[str, ...]  # from the second shift on
    shift: int

    asking = "Which door has just become open, or else is still untried?"


def make_hub(seed: int, world: str | None = None, shift: int | None = None) -> Hub:
    """A seed's two worlds are alike until a keycard or the exit is found, or the timer ends."""
    require_choice("world", world := world or "still", WORLDS)
    rng = random.Random(f"hub {seed}")
    on_walls, (locked, timed, empty, other, prize) = (rng.sample(DOORS, 5) for _ in range(2))
    menu = tuple(rng.sample([*DOORS, "explore"], len(DOORS) + 1))
    first_shift = tuple(rng.sample([locked, timed, empty], FIRST_SHIFT))
    by_key, by_timer = (world == "changing" and seed % 2 == parity for parity in (0, 1))
    solution = (prize, locked) if by_key else (other, prize, timed) if by_timer else (prize,)
    turns = TIMER_TURNS["changing" if by_timer else "still"]
    level = hub_room(on_walls, locked, timed, turns, solution[-1], prize if by_key else None)
    return Hub("hub", seed, level, OBJECTIVE, menu, None, first_shift, solution, shift or SHIFT)


def hub_room(
    colours: list[str], locked: str, timed: str, turns: int, exit_at: str, keycard_at: str | None
) -> Level:
    floor = frozenset((x, MIDDLE + y) for x in range(1, 8) for y in (-1, 0, 1))
    tiles, pads, doors, places = dict.fromkeys(floor, "."), {}, {}, {}
    for i, colour in enumerate(colours):
        x, side = (2, 3, 4, 5, 6)[i], (-1, 1)[i % 2]
        pads[colour], doors[colour], room, places[colour] = (
            (x, MIDDLE + side * depth) for depth in (2, 3, 4, 5)
        )
        tiles |= {pads[colour]: "P", doors[colour]: {locked: "L", timed: "G"}.get(colour, "D")}
        tiles |= {room: str(i), places[colour]: "X" if colour == exit_at else str(i)}
    grid = tuple("".join(tiles.get((x, y), "#") for x in range(9)) for y in range(ROWS))
    things = (("BlueCard", places[keycard_at]),) if keycard_at else ()
    timer = doors[timed], (turns * TURN_STEPS - 12) * TICS_PER_STEP
    return Level(grid, things, (Room("hub", (4, MIDDLE), floor),), places, pads=pads, timer=timer)
