"""Go through a run's prompts once, and find what leaves the window and what they cost."""

from collections.abc import Sequence

from doomrot_kit.auditing.needs import Thing
from doomrot_kit.auditing.prompts import Method, Prompts
from doomrot_kit.auditing.run import Run
from doomrot_kit.auditing.uses import Use
from doomrot_kit.context.lines import Line


class Replay:
    """What one method, at one budget, would have done to one run."""

    def __init__(self, run: Run, method: Method, budget: int) -> None:
        self.run, self.prompts = run, Prompts(run, method, budget)
        self.left: dict[Thing, int] = {}  # the first turn that lacks a user's message, or a fact
        self.gone: dict[Use, int] = {}  # for each lost use, the turn on which its value last left
        self.refused: set[int] = set()  # the turns for which `fit` has no prompt
        self.overflows: set[int] = set()  # those, and the turns whose prompt is over the budget
        self.sent = self.uncached = 0
        self._in_view: set[Thing] = set()
        self._last_left: dict[Thing, int] = {}

        previous: list[Line] = []
        for turn in range(1, len(run.ends) + 1):
            if (lines := self.prompts.on(turn)) is None:
                self.refused.add(turn)
                self.overflows.add(turn)
                lines = []
            same = same_at_start(previous, lines)
            if lines:
                self._count(turn, lines, same)
            if same == len(previous):  # it only grew, so nothing left
                self._in_view |= run.needs.found_in(lines[same:])
            else:
                self._cut(turn, lines)
            self._check(turn)
            previous = lines

    @property
    def has_faults(self) -> bool:
        return bool(self.left or self.gone or self.overflows or self.prompts.flaws)

    def _count(self, turn: int, lines: list[Line], same: int) -> None:
        """Add a prompt to the cost. A server's cache serves the start that it has just seen."""
        tokens = self.prompts.tokens_in(lines)
        self.sent += tokens
        self.uncached += tokens - (self.prompts.tokens_in(lines[:same]) if same else 0)
        if tokens + self.run.reserve > self.prompts.budget:
            self.overflows.add(turn)

    def _cut(self, turn: int, lines: list[Line]) -> None:
        """Note all that was in view on the turn before, and is not in these lines."""
        before, self._in_view = self._in_view, self.run.needs.found_in(lines)
        for thing in before - self._in_view:
            self._last_left[thing] = turn
            if self.run.needs.due.get(thing, turn) < turn:
                self.left.setdefault(thing, turn)

    def _check(self, turn: int) -> None:
        """Look for what has just been said, and for the values that this turn's call uses."""
        for thing in self.run.needs.new_on[turn]:
            if thing not in self._in_view:
                self.left[thing] = turn
        for use in self.run.needs.used_on[turn]:
            if use.sought not in self._in_view:
                self.gone[use] = max(use.given, self._last_left.get(use.sought, 0))


def same_at_start(first: Sequence[Line], second: Sequence[Line]) -> int:
    """Return how many lines two prompts share before they differ."""
    for count, (one, other) in enumerate(zip(first, second, strict=False)):
        if one is not other and one.messages != other.messages:
            return count
    return min(len(first), len(second))
