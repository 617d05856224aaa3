"""Go through a run's prompts under a policy or a trimmer, and find what leaves and what they cost.

A turn is one call of the model. Under a policy, its prompt is what `fit` would have sent.
"""

import inspect
from bisect import bisect_left
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from doomrot_kit.auditing.run import Need, Run, Use
from doomrot_kit.context.errors import BudgetError, KitError
from doomrot_kit.context.fitting import SLACK, Fitter, Summariser, same_at_start
from doomrot_kit.context.formats import Message
from doomrot_kit.context.lines import Line, Read, text_of, turns_in
from doomrot_kit.context.policies import POLICIES, evict, last_n, pin
from doomrot_kit.context.shortening import Note
from doomrot_kit.context.window import Lines, Window, no_summariser, share_of

# What is known of our own policies. No replay could show it of other code, for every budget.
KEEP_ALL_THAT_FITS = [policy for policy in POLICIES.values() if policy is not last_n]
KEEP_MORE_WITH_MORE_ROOM = (evict, pin)
NOTES_HEADING, NOTES_ROUNDING = 50, 10  # tokens, at most


@dataclass
class Method:
    """A policy or a trimmer, with the settings that `fit` would get."""

    function: Callable[..., Any]
    notes: Sequence[Note] = ()
    summarise: Summariser = no_summariser
    slack: float | None = None

    @cached_property
    def is_trimmer(self) -> bool:
        """A policy needs two arguments. A trimmer needs the messages, and perhaps `budget`."""
        signature = inspect.signature(self.function)
        if "window" in signature.parameters:
            return False
        try:
            signature.bind([])
        except TypeError:
            return "budget" in list(signature.parameters)[1:]
        return True


class Sender:
    """What one method, at one budget, would have sent on any turn of a run."""

    def __init__(self, run: Run, method: Method, budget: int) -> None:
        self.run, self.method, self.budget = run, method, budget
        settings = method.notes, run.reserve + run.tool_tokens, method.summarise, method.slack
        self.fitter = Fitter(run.chat, method.function, budget, *settings)
        self.flaws: dict[str, int] = {}  # what a trimmer did wrong, each with its first turn

    def prompt(self, turn: int) -> list[Line] | None:
        """Return that turn's lines, the system's first, or None if `fit` would have refused."""
        try:
            if self.method.is_trimmer:
                return self._trimmed(turn)
            return [self.run.chat.system, *self.fitter.prompt(self.run.ends[turn - 1])]
        except BudgetError:
            return None

    def tokens_in(self, lines: Sequence[Line]) -> int:
        """Return the size of a prompt, or of its start, with the tools that go before it."""
        if self.method.is_trimmer:
            return self.run.tool_tokens + sum(line.turn.tokens for line in lines)
        return self.run.tool_tokens + self.run.chat.count(lines[1:])

    def _trimmed(self, turn: int) -> list[Line]:
        """Return what a trimmer keeps of the history. If it asks, it is told the room for it."""
        run, chat, trim = self.run, self.run.chat, self.method.function
        lines = [chat.system, *chat.lines[: run.ends[turn - 1]]]
        history = deepcopy([message for line in lines for message in line.messages])
        room = self.budget - run.reserve - run.tool_tokens
        wanted = {"budget": room} if "budget" in inspect.signature(trim).parameters else {}
        sent = trim(history, **wanted)
        if not isinstance(sent, list | tuple):
            raise KitError(f"A trimmer must return a list of messages, not {sent!r:.60}.")
        sent = [message for message in sent if message]
        try:
            lines = [Line.of([message], meter=chat.meter) for message in sent]
        except ValueError as error:
            raise KitError(f"Your trimmer returned a message that is malformed: {error}.") from None
        if parts_a_result_from_its_call(sent):
            self.flaws.setdefault("parted a result from its call, which servers refuse", turn)
        kept = "\n".join(text_of(line.turn.parts) for line in lines)
        if not all(part.text in kept for part in chat.system.turn.parts):
            self.flaws.setdefault("did not keep the system message whole", turn)
        return lines


def parts_a_result_from_its_call(messages: Sequence[Message]) -> bool:
    try:  # a result with no call is an error, and a call with no result gets one more message
        return sum(map(len, turns_in(messages))) > len(messages)
    except KitError:
        return True


class Replay:
    """What one method, at one budget, would have done to one run."""

    def __init__(self, run: Run, method: Method, budget: int) -> None:
        self.run, self.sender = run, Sender(run, method, budget)
        self.left: dict[Need, int] = {}  # the first turn that lacks a user's message, or a fact
        self.gone: dict[Use, int] = {}  # for each lost use, the turn on which its value last left
        self.refused: set[int] = set()  # the turns for which `fit` has no prompt
        self.overflows: set[int] = set()  # those, and the turns whose prompt is over the budget
        self.sent = self.uncached = 0
        self._in_view: set[Need] = set()
        self._last_left: dict[Need, int] = {}

        previous: list[Line] = []
        for turn in range(1, len(run.ends) + 1):
            lines = self.sender.prompt(turn)
            if lines is None:
                self.refused.add(turn)
                self.overflows.add(turn)
                lines = []
            same = same_at_start(reads_of(previous), reads_of(lines))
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
        return bool(self.left or self.gone or self.overflows or self.sender.flaws)

    def _count(self, turn: int, lines: list[Line], same: int) -> None:
        """Add a prompt to the cost. A server's cache serves the start that it has just seen."""
        tokens = self.sender.tokens_in(lines)
        self.sent += tokens
        self.uncached += tokens - (self.sender.tokens_in(lines[:same]) if same else 0)
        if tokens + self.run.reserve > self.sender.budget:
            self.overflows.add(turn)

    def _cut(self, turn: int, lines: list[Line]) -> None:
        """Note all that was in view on the turn before, and is not in these lines."""
        before, self._in_view = self._in_view, self.run.needs.found_in(lines)
        for need in before - self._in_view:
            self._last_left[need] = turn
            if self.run.needs.due.get(need, turn) < turn:
                self.left.setdefault(need, turn)

    def _check(self, turn: int) -> None:
        """Look for what has just been said, and for the values that this turn's call uses."""
        for need in self.run.needs.new_on[turn]:
            if need not in self._in_view:
                self.left[need] = turn
        for use in self.run.needs.used_on[turn]:
            if use.sought not in self._in_view:
                self.gone[use] = max(use.given, self._last_left.get(use.sought, 0))


def reads_of(lines: list[Line]) -> list[list[Read]]:
    """Return each line's messages. Two lines can read the same and differ, as in a call's id."""
    return [line.turn.read for line in lines]


def safe_budget(runs: Sequence[Run], method: Method) -> int | None:
    """Return the budget from which all are safe, or None if that cannot be known of this method.

    More room can lose more, since it moves the cuts and changes what a ledger chooses. So a budget
    that happens to lose nothing proves nothing about the next.
    """
    if method.function not in KEEP_ALL_THAT_FITS:
        return None
    notes = sum(runs[0].chat.meter.count(str(note)) + NOTES_HEADING for note in method.notes)
    budget = max(run.overhead for run in runs) + 2 * notes + 1  # with less, notes are shortened
    for run in sorted(runs, key=lambda run: -run.tokens):
        budgets = range(budget, 2 * (budget + run.tokens))
        budgets = budgets[: bisect_left(budgets, True, key=partial(cuts_nothing, run, method)) + 1]
        if method.function in KEEP_MORE_WITH_MORE_ROOM:
            budget = least_that_any_cut_allows(run, method, budgets)
        else:
            budget = budgets[-1]
    # The room for notes is rounded up, so a few more tokens can leave less for the rest.
    return budget + (NOTES_ROUNDING if notes else 0)


def cuts_nothing(run: Run, method: Method, budget: int) -> bool:
    return run.tokens - run.overhead <= Sender(run, method, budget).fitter.room


def least_that_any_cut_allows(run: Run, method: Method, budgets: range) -> int:
    """Return the first budget that is safe even if every turn is cut, or else the last."""

    def just_cut(transcript: Lines, window: Window) -> list[str]:
        slack = SLACK if method.slack is None else method.slack
        return method.function(transcript, share_of(window, 1 - slack))

    worst = replace(method, function=just_cut, slack=0)

    def is_enough(turn: int, budget: int) -> bool:
        lines = Sender(run, worst, budget).prompt(turn)
        return lines is not None and run.needs.on(turn) <= run.needs.found_in(lines)

    for turn in range(len(run.ends), 0, -1):  # the latest have the most to hold
        if len(budgets) > 1 and not is_enough(turn, budgets[0]):
            budgets = budgets[bisect_left(budgets[:-1], True, key=partial(is_enough, turn)) :]
    return budgets[0]
