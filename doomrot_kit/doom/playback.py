"""Where ViZDoom is not installed: a game that looks up what the engine did, and invents nothing."""

import warnings
from collections import defaultdict
from functools import cache
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode, EpisodeFile
from doomrot_kit.core.positions import LookUpGame, Moves, Position
from doomrot_kit.core.task import APPROACH
from doomrot_kit.doom.engine import engine_is_installed
from doomrot_kit.paths import DATA

LESSON_GAMES = DATA / "lesson_games.jsonl"


@cache
def recorded_games() -> dict[tuple[str, int], list[Episode]]:
    if not engine_is_installed():
        warnings.warn(
            "The engine, ViZDoom, is absent. Moves come from the shipped records, with no view.",
            stacklevel=1,
        )
    games, seen = defaultdict(list), set()
    for file in [*sorted(DATA.glob("*/episodes.jsonl")), LESSON_GAMES]:
        for episode in EpisodeFile(file).read():
            if (game := moves_of(episode)) not in seen:  # thousands of episodes share a few games
                seen.add(game)
                games[episode.setup.task, episode.setup.seed].append(episode)
    return games


def moves_of(episode: Episode) -> tuple[object, ...]:
    """Return all that the engine's side of an episode depends on."""
    setup = episode.setup
    intents = (turn.intent for turn in episode.log if turn.phase != APPROACH)
    return setup.task, setup.seed, *setup.options.items(), *intents


def recorded_game(task: Any) -> LookUpGame:
    """Return a game of this task that can make only the moves in the shipped records."""
    known: dict[Moves, Position] = {}
    for game in recorded_games()[task.name, task.seed]:
        if same_world(task, type(task)(task.seed, **game.setup.options)):
            add_positions(game, task, known)

    def position_after(moves: Moves) -> Position:
        if moves not in known:
            what = f"move ({moves[-1]} on turn {len(moves)})" if moves else "level"
            raise KitError(
                f"The engine is absent, and this {what} is not recorded. Run: doomrot doctor"
            )
        return known[moves]

    return LookUpGame(position_after)


def add_positions(game: Episode, task: Any, known: dict[Moves, Position]) -> None:
    moves: Moves = ()
    path = [(x, y) for x, y in game.log[0].path[:1]]
    for turn in game.log:
        seen = Position(turn.observation, task.asks_after(turn.observation), None, turn.phase, path)
        kinds = known.setdefault(moves, seen).kinds
        if turn.phase != APPROACH:
            kinds[turn.intent] = turn.kind
        moves += (None if turn.phase == APPROACH else turn.intent,)
        path = [(x, y) for x, y in turn.path]
    known[moves] = Position(game.ending, None, game.outcome, game.log[-1].phase, path)


def same_world(task: object, other: object) -> bool:
    """Say whether two tasks are the same to the engine, which never sees a menu."""
    return vars(task) | {"menu": ()} == vars(other) | {"menu": ()}
