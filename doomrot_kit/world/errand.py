"""The errand task: switches to turn on in an arbitrary order, some of which jam."""

import random
from dataclasses import dataclass

from doomrot_kit.errors import require_choice
from doomrot_kit.world.level import MIDDLE, ROWS, Cell, Level, Room, Switch
from doomrot_kit.world.tasks import Task

COLOURS = ("red", "blue", "green", "yellow", "white", "purple", "orange", "pink")
SHORT, LONG = 2, 6  # steps
SPARE_TURNS = 3

# Radio talk about somewhere else. A near miss names a switch, in as many tokens as plain talk.
FILLERS = {
    "plain": ("old", "big", "spare", "broken", "small", "last", "main", "new"),
    "near-miss": COLOURS,
}
TALK = {
    "plain": "Radio: another squad carried out the {} crate in another building.",
    "near-miss": "Radio: another squad turned on the {} switch in another building.",
}


@dataclass(frozen=True)
class Errand(Task):
    order: tuple[str, ...]
    filler: str | None

    asking = "Which comes next?"

    @property
    def turns(self) -> int:
        """A pull for each step and each jam, the walk to the exit, and a few to spare."""
        jams = sum(switch.jams for switch in self.level.switches.values())
        return len(self.order) + jams + 1 + SPARE_TURNS

    def radio(self, turn: int) -> list[str]:
        if self.filler is None:
            return []
        talked_of = random.Random(f"radio {self.seed} {turn}").choice(list(self.level.switches))
        return [TALK[self.filler].format(FILLERS[self.filler][COLOURS.index(talked_of)])]


def make_errand(seed: int, steps: int | None = None, filler: str | None = None) -> Errand:
    """Up to six steps, a seed's room and menu are the same at every length."""
    if filler is not None:
        require_choice("filler", filler, FILLERS)
    steps = steps or SHORT
    rng = random.Random(f"errand {seed}")
    colours = COLOURS[: max(steps, LONG)]
    on_walls, order = (rng.sample(colours, len(colours)) for _ in range(2))
    menu = tuple(rng.sample([*colours, "exit", "explore"], len(colours) + 2))
    order = order[:steps]
    jamming = rng.sample(order, (steps + 2) // 3)
    level = switch_room(on_walls, order, jamming)
    return Errand("errand", seed, level, errand_objective(order), menu, None, tuple(order), filler)


def errand_objective(order: list[str]) -> str:
    return (
        f"OBJECTIVE: turn on the switches in this order: {', '.join(order)}. "
        "Choose exit when the exit is unlocked."
    )


def switch_room(colours: list[str], order: list[str], jamming: list[str]) -> Level:
    """Every switch but the first is behind a shutter, which the one before it opens."""
    east = 2 * -(-len(colours) // 2) + 2
    floor = frozenset((x, MIDDLE + y) for x in range(1, east + 1) for y in (-1, 0, 1))
    gate, way_out = (east + 1, MIDDLE), (east + 3, MIDDLE)
    tiles = dict.fromkeys([*floor, (east + 2, MIDDLE)], ".") | {gate: "G", way_out: "X"}
    nooks: dict[str, tuple[Cell, Cell]] = {}
    for i, colour in enumerate(colours):
        x, side = 3 + 2 * (i // 2), (-1, 1)[i % 2]
        pad, cell = nooks[colour] = (x, MIDDLE + 2 * side), (x, MIDDLE + 3 * side)
        tiles |= {pad: "P", cell: "P" if colour == order[0] else "G"}
    opens = dict(zip(order, [*(nooks[colour][1] for colour in order[1:]), gate], strict=True))
    switches = {c: Switch(*nooks[c], opens.get(c), c in jamming) for c in colours}
    grid = tuple("".join(tiles.get((x, y), "#") for x in range(east + 5)) for y in range(ROWS))
    return Level(grid, (), (Room("room", (1, MIDDLE), floor),), {"exit": way_out}, switches)
