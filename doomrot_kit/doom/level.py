"""A level is a grid of characters, with things standing in its cells.

#  wall        .  floor          D  door
X  exit        L  locked door    0-9  floor of a room with one of the LOOKS
G  gate or shutter, which a switch or a timer opens          P  tinted floor
T  a nook with a computer terminal
"""

import random
from collections import deque
from dataclasses import dataclass, field

Cell = tuple[int, int]  # column, row; row 0 is the northern edge
Point = tuple[float, float]  # in cells: (0.5, 0.5) is the middle of cell (0, 0)

UNITS = 64  # DOOM map units in one cell
ROWS = 13
MIDDLE = ROWS // 2

LOOKS = ("hall", "lab", "cellar", "storeroom", "crypt", "workshop")
CONTENTS = (
    ("DoomImp",),
    ("Zombieman",),
    ("Zombieman", "Zombieman"),
    ("DoomImp", "Medikit"),
    ("Zombieman", "Shell"),
    ("Demon",),
    ("Medikit",),
    ("GreenArmor",),
)


@dataclass(frozen=True)
class Room:
    look: str
    entrance: Cell
    cells: frozenset[Cell]


@dataclass(frozen=True)
class Switch:
    pad: Cell
    cell: Cell  # behind the pad; the switch is on its far wall
    opens: Cell | None
    jams: bool  # on the first pull


@dataclass(frozen=True)
class Level:
    grid: tuple[str, ...]
    things: tuple[tuple[str, Cell], ...]
    rooms: tuple[Room, ...]  # in walking order; the last is the deciding room
    places: dict[str, Cell]  # where the intents lead
    switches: dict[str, Switch] = field(default_factory=dict)  # by colour
    pads: dict[str, Cell] = field(default_factory=dict)  # the tinted floor before each door
    timer: tuple[Cell, int] | None = None  # a gate, and for how many tics it stays shut
    sign: tuple[str, Cell] | None = None  # the passage marked EXIT, and where the sign hangs

    @property
    def start(self) -> Cell:
        return self.rooms[0].entrance

    def at(self, cell: Cell) -> str:
        return self.grid[cell[1]][cell[0]]

    def route(self, start: Cell, goal: Cell) -> list[Cell]:
        """Return the shortest walk, without `start`. Doors count as open: the engine decides."""
        routes: dict[Cell, list[Cell]] = {start: []}
        frontier = deque([start])
        while goal not in routes:
            x, y = here = frontier.popleft()
            for step in ((x + 1, y), (x, y - 1), (x, y + 1), (x - 1, y)):
                if step not in routes and self.at(step) != "#":
                    routes[step] = [*routes[here], step]
                    frontier.append(step)
        return routes[goal]


def middle_of(cell: Cell) -> Point:
    return cell[0] + 0.5, cell[1] + 0.5


def cell_of(point: Point) -> Cell:
    return int(point[0]), int(point[1])


def generate(seed: int, approach: int, deciding_room: str, exit_at: str | None = None) -> Level:
    """Build `approach` rooms from the seed alone, west to east, and then the deciding room.

    That is drawn as text, and entered from the west. n and s mark the ends of passages, and k a
    keycard. `exit_at` makes one of those places the exit.
    """
    rng = random.Random(f"level {seed}")
    tiles: dict[Cell, str] = {}
    things: list[tuple[str, Cell]] = []
    rooms: list[Room] = []
    west, row = 1, MIDDLE
    for number in range(approach):
        look, width = rng.randrange(len(LOOKS)), rng.randint(4, 5)
        next_row = MIDDLE if number == approach - 1 else MIDDLE + rng.randint(-2, 2)
        rows = range(min(row, next_row) - 1, max(row, next_row) + 2)
        cells = [(x, y) for x in range(west, west + width) for y in rows]
        ahead = [(x, y) for x, y in cells if x >= west + 3 and abs(y - row) <= 1]
        things += zip(rng.choice(CONTENTS), rng.sample(ahead, 2), strict=False)
        rooms.append(Room(LOOKS[look], (west, row), frozenset(cells)))
        tiles |= dict.fromkeys(cells, str(look)) | {(west + width, next_row): "D"}
        west, row = west + width + 1, next_row

    drawn = {
        (west + x, y): tile
        for y, line in enumerate(deciding_room.split())
        for x, tile in enumerate(line)
    }
    marks = {"n": "north", "s": "south", "k": "keycard", "X": "exit"}
    places = {marks[tile]: cell for cell, tile in drawn.items() if tile in marks}
    tiles |= {cell: "." if tile in "nsk" else tile for cell, tile in drawn.items()}
    if exit_at:
        tiles[places[exit_at]] = "X"
    things += [("BlueCard", cell) for cell, tile in drawn.items() if tile == "k"]
    floor = frozenset(cell for cell, tile in drawn.items() if tile != "#")
    rooms.append(Room("room", (west, MIDDLE), floor))

    columns = range(max(x for x, _ in tiles) + 1)
    grid = tuple("".join(tiles.get((x, y), "#") for x in columns) for y in range(ROWS))
    return Level(grid, tuple(things), tuple(rooms), places)
