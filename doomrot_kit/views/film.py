"""An episode in pictures: played again with the camera on, and its level from above."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup
from PIL import Image

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.task import Game
from doomrot_kit.doom.engine import TICS_PER_STEP
from doomrot_kit.doom.game import DoomGame, DoomTask
from doomrot_kit.doom.level import Cell, Level, Point
from doomrot_kit.doom.wad import TINTS
from doomrot_kit.playing import task_of
from doomrot_kit.views.markup import tag

FRAME_MS = round(1000 * TICS_PER_STEP / 35)
NO_ENGINE = "No view: the engine is absent. All the rest is from the records."
ENDINGS = {"exit": "reached the exit", "timeout": "out of turns", "died": "the marine died"}


@dataclass
class Film:
    level: Level | None = None
    frames: list[bytes | str] = field(default_factory=list)  # each a JPEG, or text in its place
    starts: list[int] = field(default_factory=list)  # each turn's first frame
    trail: list[Point] = field(default_factory=list)

    @classmethod
    def of(cls, episode: Episode) -> "Film":
        """Play a game in the engine again. Any other is shown from its record, a frame a turn."""
        if not episode.log:
            raise KitError(f"{episode.setup.name} has no turns to show. {episode.ending}")
        if not isinstance(task := task_of(episode), DoomTask):
            seen = [*(turn.observation for turn in episode.log), episode.ending]
            return cls(None, list(seen), list(range(len(episode.log))))
        film = cls(task.level)
        with closing(task.start(camera=True)) as game:
            film.add_move(game)
            for turn in episode.log:
                game.act(turn.intent)
                film.add_move(game)
        return film

    def add_move(self, game: Game, with_pictures: bool = True) -> None:
        """Add the game's opening, or the move that it has just made."""
        steps = game.path[1:] if self.frames else game.path
        self.starts += [len(self.frames) - 1] * bool(self.frames)
        self.trail += steps
        if isinstance(game, DoomGame):
            self.frames += [as_jpeg(view) if with_pictures else "" for view in game.engine.frames]
            game.engine.frames.clear()
        else:
            self.frames += [NO_ENGINE] * len(steps) if self.level else [game.observation]

    def start_of(self, turn: int) -> int:
        if turn not in range(1, len(self.starts) + 1):
            raise KitError(f"This episode has turns 1 to {len(self.starts)}, not {turn}.")
        return self.starts[turn - 1]

    def turn_at(self, frame: int) -> int:
        return bisect_right(self.starts, frame)

    def highlights(self, frame_limit: int) -> dict[int, int]:
        """Choose frames, each with its milliseconds. Turns get a pause, and walks the rest."""
        last = len(self.frames) - 1
        pauses = dict.fromkeys(self.starts, 900) | {last: 2500}
        stride = 1 + last // max(1, frame_limit - len(pauses))
        return {i: pauses.get(i, FRAME_MS) for i in sorted({*pauses, *range(0, last, stride)})}


def as_jpeg(pixels: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=65)
    return file.getvalue()


def banner(outcome: str, win: str) -> tuple[str, str]:
    """Return how it ended, in words and as a tone."""
    if outcome == "error":
        return "STOPPED: the server failed", "plain"
    words = ENDINGS.get(outcome, outcome.replace("_", " "))
    return (f"WON: {words}", "good") if outcome == win else (f"LOST: {words}", "bad")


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
