"""A level from above, north up, with the marine's trail."""

from collections.abc import Sequence

from markupsafe import Markup

from doomrot_kit.doom.level import Cell, Level
from doomrot_kit.doom.wad import TINTS
from doomrot_kit.show.markup import tag

TILES = {"D": "door", "G": "door", "L": "lock", "X": "exit"}


def floor_plan(
    grid: Sequence[str], trail: Sequence[Sequence[float]] = (), level: Level | None = None
) -> Markup:
    """Draw a grid and the marine's trail. A level adds its colours, keycard and sign."""
    if not grid:
        return Markup()
    kinds: dict[str, list[Cell]] = {}
    for y, row in enumerate(grid):
        for x, tile in enumerate(row):
            if tile != "#":
                kinds.setdefault(TILES.get(tile, "floor"), []).append((x, y))
    shapes = [tag(f"path.{kind}", d=squares(cells)) for kind, cells in kinds.items()]
    if level:
        shapes += landmarks(level)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in trail)
    cx, cy = trail[-1] if trail else (-9, -9)
    shapes += [tag("polyline.trail", points=points), tag("circle.marine", cx=cx, cy=cy, r=0.5)]
    box = f"0 0 {len(grid[0])} {len(grid)}"
    return tag("svg.plan", *shapes, viewBox=box, role="img", aria_label="The level, north up")


def landmarks(level: Level) -> list[Markup]:
    tinted = level.pads | {colour: switch.cell for colour, switch in level.switches.items()}
    shapes = [tag("path.tint", d=squares([cell]), fill=TINTS[c]) for c, cell in tinted.items()]
    keycards = [cell for name, cell in level.things if name == "BlueCard"]
    shapes.append(tag("path.lock", d=squares(keycards)))
    if level.sign:
        shapes.append(tag("path.sign", d=squares([level.sign[1]])))
    return shapes


def squares(cells: Sequence[Cell]) -> str:
    return "".join(f"M{x} {y}h1v1h-1z" for x, y in cells)
