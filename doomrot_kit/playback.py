"""Where ViZDoom is not installed: a game that looks up what the engine did, and invents nothing."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache

from doomrot_kit.episode import task_for
from doomrot_kit.errors import KitError
from doomrot_kit.paths import DATA
from doomrot_kit.record import Episode
from doomrot_kit.studies.folder import read_lines, shipped
from doomrot_kit.world.level import Point
from doomrot_kit.world.tasks import Task

LESSON_GAMES = DATA / "lesson_games.jsonl"


@cache
def recorded_games() -> dict[tuple[str, int], list[Episode]]:
    warnings.warn(
        "The engine, ViZDoom, is absent. Moves come from the shipped records, with no view.",
        stacklevel=1,
    )
    games = defaultdict(list)
    studies = [episode for folder in shipped() for episode in folder.episodes()]
    for episode in studies + read_lines(LESSON_GAMES, Episode.from_json):
        games[episode.setup.task, episode.setup.seed].append(episode)
    return games


@dataclass
class Tape:
    """Stands where the engine would, for whatever draws the game."""

    path: list[Point]
    frames: list[None] = field(default_factory=lambda: [None])


class Playback:
    def __init__(self, task: Task) -> None:
        level = replace(task, menu=())
        games = recorded_games()[task.name, task.seed]
        self.games = [game for game in games if replace(task_for(game.setup), menu=()) == level]
        if not self.games:
            raise unrecorded("level")
        self.task, self.turn = task, 1
        self.outcome: str | None = None
        first = self.games[0].log[0]
        self.phase, self.observation = first.phase, first.observation
        self.engine = Tape([(x, y) for x, y in first.path[:1]])

    def games_after(self, intent: str | None) -> list[Episode]:
        """On the approach, every intent has the same effect."""
        if self.phase == "approach":
            return self.games
        return [game for game in self.games if game.log[self.turn - 1].intent == intent]

    def judge(self, intent: str | None) -> str:
        if self.phase == "approach":
            return {None: "invalid", "explore": "explore"}.get(intent, "other")
        return self._chosen(intent)[0].log[self.turn - 1].kind

    def act(self, intent: str | None) -> list[Point]:
        self.games = self._chosen(intent)
        game = self.games[0]
        path = [(x, y) for x, y in game.log[self.turn - 1].path]
        self.engine.path += path[1:]
        self.engine.frames += [None] * len(path[1:])
        if self.turn == len(game.log):
            self.outcome, self.observation = game.outcome, game.ending
        else:
            self.phase = game.log[self.turn].phase
            self.observation = game.log[self.turn].observation
        self.turn += 1
        return path

    def _chosen(self, intent: str | None) -> list[Episode]:
        if not (games := self.games_after(intent)):
            raise unrecorded(f"move ({intent} on turn {self.turn})")
        return games


def unrecorded(what: str) -> KitError:
    return KitError(f"The engine is absent, and this {what} is not recorded. Run: doomrot doctor")
