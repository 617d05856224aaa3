"""What would have been sent on each turn of a run, under a policy or a user's own trimmer.

A turn is one call of the model. Under a policy, its prompt is what `fit` would have sent.
"""

import inspect
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from doomrot_kit.auditing.run import Run
from doomrot_kit.context.errors import BudgetError, KitError
from doomrot_kit.context.fitting import Fitter, Summariser
from doomrot_kit.context.formats import GAP, Message
from doomrot_kit.context.lines import Line, text_of, turns_in
from doomrot_kit.context.policies import POLICIES, last_n
from doomrot_kit.context.window import largest_count_that_fits, no_summariser

KEEP_ALL_THAT_FITS = [policy for policy in POLICIES.values() if policy is not last_n]


@dataclass
class Method:
    """A policy or a trimmer, with the settings that `fit` would get."""

    function: Callable[..., Any]
    notes: Sequence[object] = ()
    summarise: Summariser = no_summariser
    slack: float | None = None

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


class Prompts:
    def __init__(self, run: Run, method: Method, budget: int) -> None:
        self.run, self.method, self.budget = run, method, budget
        settings = method.notes, run.reserve + run.tool_tokens, method.summarise, method.slack
        self.fitter = Fitter(run.chat, method.function, budget, *settings)
        self.flaws: dict[str, int] = {}  # what a trimmer did wrong, each with its first turn

    def on(self, turn: int) -> list[Line] | None:
        """Return that turn's lines, the system's first, or None if `fit` would have refused."""
        chat, end = self.run.chat, self.run.ends[turn - 1]
        try:
            if self.method.is_trimmer:
                return self._trimmed(turn)
            if turn <= self.uncut_turns:
                *older, newest = chat.lines[:end]
                return [chat.system, *older, *map(chat.written, self.fitter.note), newest]
            return [chat.system, *chat.as_lines(self.fitter(end))]
        except BudgetError:
            return None

    @cached_property
    def uncut_turns(self) -> int:
        """The number of turns before any cut. For a user's own code we must assume 0."""
        if self.method.function not in KEEP_ALL_THAT_FITS:
            return 0
        return largest_count_that_fits(len(self.run.ends), self.has_room_for_all)

    def has_room_for_all(self, turn: int) -> bool:
        lines = self.run.chat.lines[: self.run.ends[turn - 1]]
        # A policy tries shorter prompts first, where a filler may cost more than the line it hides.
        extra = max(0, self.run.chat.filler_tokens[GAP] - min(line.tokens for line in lines))
        return self.fitter.window.count(lines) + extra <= self.budget

    def tokens_in(self, lines: Sequence[Line]) -> int:
        """Return the size of a prompt, or of its start, with the tools that go before it."""
        if self.method.is_trimmer:
            return self.run.tool_tokens + sum(line.tokens for line in lines)
        return self.run.tool_tokens + self.run.chat.count(lines[1:])

    def _trimmed(self, turn: int) -> list[Line]:
        """Return what a trimmer keeps of the history. If it asks, it is told the room for it."""
        run, chat, trim = self.run, self.run.chat, self.method.function
        lines = [chat.system, *chat.lines[: run.ends[turn - 1]]]
        history = deepcopy([message for line in lines for message in line.messages])
        room = self.budget - run.reserve - run.tool_tokens
        wanted = {"budget": room} if "budget" in inspect.signature(trim).parameters else {}
        if not isinstance(sent := trim(history, **wanted), list | tuple):
            raise KitError(f"A trimmer must return a list of messages, not {sent!r:.60}.")
        sent = [message for message in sent if message]
        try:
            lines = [Line.of([message], meter=chat.meter) for message in sent]
        except ValueError as error:
            raise KitError(f"Your trimmer returned a message that is malformed: {error}.") from None
        if parts_a_result_from_its_call(sent):
            self.flaws.setdefault("parted a result from its call, which servers refuse", turn)
        kept = "\n".join(text_of(line.parts) for line in lines)
        if not all(part.text in kept for part in chat.system.parts):
            self.flaws.setdefault("did not keep the system message whole", turn)
        return lines


def parts_a_result_from_its_call(messages: Sequence[Message]) -> bool:
    try:  # a result with no call is an error, and a call with no result gets one more message
        return sum(map(len, turns_in(messages))) > len(messages)
    except KitError:
        return True
