"""Replay a run under a policy, or a user's own trimmer, and find what leaves the window.

A turn is one call of the model. Its prompt is what `fit` would have sent.
"""

import inspect
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from doomrot_kit.auditing.facts import Fact
from doomrot_kit.auditing.run import Run
from doomrot_kit.auditing.uses import Use, holds
from doomrot_kit.context.errors import BudgetError, KitError, OverBudget
from doomrot_kit.context.fitting import Fitter, Summariser
from doomrot_kit.context.formats import parts_of
from doomrot_kit.context.lines import Line, turns_in
from doomrot_kit.context.policies import POLICIES, last_n
from doomrot_kit.context.window import largest_count_that_fits, no_summariser

BEFORE_A_MESSAGE = ("\n", "\nuser: ", " lines): ")  # in a pin, and in a ledger
KEEP_ALL_THAT_FITS = [policy for policy in POLICIES.values() if policy is not last_n]


@dataclass
class Method:
    """A policy or a trimmer, with the settings that `fit` would get."""

    function: Callable[..., Any]
    notes: Sequence[object] = ()
    summarise: Summariser = no_summariser
    slack: float | None = None
    remarks: set[str] = field(default_factory=set)

    @cached_property
    def is_trimmer(self) -> bool:
        """A policy needs two arguments. A trimmer needs the messages, and perhaps `budget`."""
        signature = inspect.signature(self.function)
        try:
            signature.bind([])
        except TypeError:
            return (
                "budget" in list(signature.parameters)[1:] and "window" not in signature.parameters
            )
        return "window" not in signature.parameters


class Replay:
    def __init__(self, run: Run, method: Method, budget: int) -> None:
        self.run, self.method, self.budget = run, method, budget
        settings = method.notes, run.reserve, method.summarise, method.slack
        self.fitter = Fitter(run.chat, method.function, budget, *settings)
        self.prompts: dict[int, list[Line] | None] = {}

    def prompt(self, turn: int) -> list[Line] | None:
        """Return that turn's lines, the system's first, or None if the turn cannot fit at all."""
        if turn not in self.prompts:
            chat, end = self.run.chat, self.run.ends[turn - 1]
            try:
                if self.method.is_trimmer:
                    self.prompts[turn] = self._trimmed(end)
                elif turn <= self.uncut_turns:
                    self.prompts[turn] = [
                        chat.system,
                        *chat.lines[:end],
                        *map(chat.written, self.fitter.note),
                    ]
                else:
                    self.prompts[turn] = [chat.system, *chat.as_lines(self.fitter(end))]
            except BudgetError:
                self.prompts[turn] = None
        return self.prompts[turn]

    @cached_property
    def uncut_turns(self) -> int:
        """The number of turns before any cut. For a user's own code we must assume 0."""
        if self.method.function not in KEEP_ALL_THAT_FITS:
            return 0
        chat, ends, window = self.run.chat, self.run.ends, self.fitter.window
        return largest_count_that_fits(len(ends), lambda n: window.fits(chat.lines[: ends[n - 1]]))

    def has(self, turn: int, value: str) -> bool:
        return holds("\0".join(self.prompt(turn) or []), value)

    def has_fact(self, turn: int, fact: Fact) -> bool:
        return any(fact in self.run.facts_in(line) for line in self.prompt(turn) or [])

    def use_row(self, use: Use) -> dict[str, Any]:
        """Return a use's row. `gone` is the turn on which the value left for good."""
        row = vars(use) | {"in_window": self.has(use.used, use.value), "gone": None}
        if not row["in_window"]:
            ends, lines = self.run.ends, self.run.chat.lines
            said_on = range(ends[use.used - 1] - 1, -1, -1)
            last = next((i for i in said_on if holds(lines[i], use.value)), 0)
            turns = range(bisect_left(ends, last + 1) + 1, use.used + 1)
            row["gone"] = turns[bisect_left(turns, True, key=lambda t: not self.has(t, use.value))]
        return row | {"overflow": self.prompt(use.used) is None}

    @cached_property
    def left(self) -> dict[str | Fact, int]:
        """The first turn whose prompt lacks each message of the user's, and each fact."""
        due: dict[int, list[str | Fact]] = {}
        for turn, text in self.run.said:
            due.setdefault(turn, []).append(text)
        for fact, (turn, _) in self.run.given.items():
            due.setdefault(turn, []).append(fact)
        left: dict[str | Fact, int] = {}
        watched: dict[str | Fact, None] = {}
        for turn in range(1, len(self.run.ends) + 1):
            watched |= {thing: None for thing in due.get(turn, []) if thing not in left}
            for thing in self._missing(turn, list(watched)):
                left[thing] = turn
                del watched[thing]
        return left

    @cached_property
    def overflows(self) -> list[int]:
        cut_turns = range(self.uncut_turns + 1, len(self.run.ends) + 1)
        return [turn for turn in cut_turns if self.prompt(turn) is None]

    def is_safe_on(self, turn: int) -> bool:
        """Say whether the turn fits, with all that the user has said and all that its call uses."""
        run = self.run
        needed: list[str | Fact] = [text for said_on, text in run.said if said_on <= turn]
        needed += [fact for fact, (said_on, _) in run.given.items() if said_on <= turn]
        try:
            fits = self.prompt(turn) is not None
        except OverBudget:
            return False
        values = (self.has(turn, use.value) for use in run.used_on.get(turn, []))
        return fits and all(values) and not any(self._missing(turn, needed))

    def _missing(self, turn: int, things: Sequence[str | Fact]) -> Iterator[str | Fact]:
        lines = self.prompt(turn) or []
        whole = {line.removeprefix("user: ") for line in lines if line.author == "user"}
        # A reply such as "No" is inside many other texts, so elsewhere it must be whole lines.
        notes = "".join(f"{line}\n" for line in lines if line.author in ("note", "system"))
        for thing in things:
            if isinstance(thing, Fact):
                is_there = self.has_fact(turn, thing)
            else:
                is_there = thing in whole or any(f"{x}{thing}\n" in notes for x in BEFORE_A_MESSAGE)
            if not is_there:
                yield thing

    def _trimmed(self, end: int) -> list[Line]:
        """Return what a trimmer keeps of the history. It gets the budget if it asks for it."""
        chat, trim = self.run.chat, self.method.function
        history = [
            message for line in [chat.system, *chat.lines[:end]] for message in line.messages
        ]
        wanted = {"budget": self.budget} if "budget" in inspect.signature(trim).parameters else {}
        if not isinstance(sent := trim(deepcopy(history), **wanted), list | tuple):
            raise KitError(f"A trimmer must return a list of messages, not {sent!r:.60}.")
        sent = [message for message in sent if message]
        try:
            lines = [Line([(message, parts_of(message))], meter=chat.meter) for message in sent]
        except ValueError as error:
            raise KitError(f"Your trimmer returned a message that is malformed: {error}.") from None
        if sum(line.tokens for line in lines) > self.budget:
            self.method.remarks.add("By the audit's count, your trimmer went over the budget.")
        try:
            list(turns_in(sent))
        except KitError:
            self.method.remarks.add(
                "Your trimmer parted a result from its call. Servers refuse that."
            )
        return lines


def smallest_safe_budget(runs: Sequence[Run], method: Method, tried: int) -> int | None:
    """Return the smallest budget at which nothing is lost, or None if not even a large one is safe.

    It finds a turn that fails, bisects for that turn alone, and then checks all the turns again.
    """
    budget = max(run.chat.count([]) + run.reserve for run in runs) + 1
    largest_first = sorted(runs, key=lambda run: -run.tokens)
    while failing := first_unsafe(largest_first, method, budget):
        run, turn = failing

        def is_enough(budget: int, run: Run = run, turn: int = turn) -> bool:
            return Replay(run, method, budget).is_safe_on(turn)

        notes = sum(run.chat.meter.count(str(note)) + 100 for note in method.notes)
        ample = next(
            (b for b in (tried, 2 * (run.tokens + notes)) if b > budget and is_enough(b)), 0
        )
        if not ample:
            return None
        budgets = range(budget + 1, ample + 1)
        budget = budgets[bisect_left(budgets[:-1], True, key=is_enough)]
    return budget


def first_unsafe(runs: Sequence[Run], method: Method, budget: int) -> tuple[Run, int] | None:
    """Try the latest turns first, since they have the most to hold."""
    for run in runs:
        replay = Replay(run, method, budget)
        for turn in range(len(run.ends), replay.uncut_turns, -1):
            if not replay.is_safe_on(turn):
                return run, turn
            replay.prompts.clear()
    return None
