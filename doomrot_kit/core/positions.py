"""A game that is looked up and not played: for a dense plan, and where the engine is absent.

It rests on what every task promises: a seed and its intents always play alike, and on the approach
every intent has the same effect.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Lock

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.task import APPROACH, Game, Task

Moves = tuple[str | None, ...]


@dataclass(frozen=True)
class Position:
    observation: str
    asks: str | None
    outcome: str | None
    phase: str
    path: Sequence[tuple[float, float]]
    goal: str | None = None  # a record does not hold it
    kinds: dict[str | None, str] = field(default_factory=dict)  # of each known next intent


class PlayedOnce:
    """One seed's positions. The real game is played only to reach one that is new."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.known: dict[Moves, Position] = {}
        self.live: dict[Moves, Game] = {}  # at most one, left where it got to
        self.lock = Lock()

    def after(self, moves: Moves) -> Position:
        with self.lock:
            if moves not in self.known:
                self.known[moves] = self._play(moves)
            return self.known[moves]

    def _play(self, moves: Moves) -> Position:
        game, to_play = self.live.pop(moves[:-1], None), moves[-1:]
        if game is None:
            while self.live:
                self.live.popitem()[1].close()
            game, to_play = self.task.start(), moves
        for move in to_play:
            game.act(move)
        seen = game.observation, game.asks, game.outcome, game.phase, tuple(game.path)
        if game.outcome:
            game.close()
            return Position(*seen)
        self.live[moves] = game
        kinds = {intent: game.judge(intent) for intent in (None, *self.task.menu)}
        return Position(*seen, game.goal(), kinds)


class LookUpGame(Game):
    def __init__(self, position_after: Callable[[Moves], Position]) -> None:
        self.position_after = position_after
        self._go_to(())

    def act(self, intent: str | None) -> None:
        self._go_to(self._with(intent))

    def goal(self) -> str:
        if self.now.goal is None:
            raise KitError("This game's goal is not recorded. Run: doomrot doctor")
        return self.now.goal

    def judge(self, intent: str | None) -> str:
        if intent not in self.now.kinds:
            self.position_after(self._with(intent))  # it says so if that move is unknown
            return super().judge(intent)
        return self.now.kinds[intent]

    def knows(self, intent: str) -> bool:
        return intent in self.now.kinds

    def _with(self, intent: str | None) -> Moves:
        return *self.moves, None if self.phase == APPROACH else intent

    def _go_to(self, moves: Moves) -> None:
        self.now, self.moves, self.turn = self.position_after(moves), moves, len(moves) + 1
        self.observation, self.outcome = self.now.observation, self.now.outcome
        self.asks, self.phase, self.path = self.now.asks, self.now.phase, self.now.path
