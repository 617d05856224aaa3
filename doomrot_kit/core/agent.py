"""The model's side of an episode: its prompts, its window, and a tally of its calls."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.lines import Line, as_messages, quoted, written
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.calls import Ask, Reply, Request, read_call, read_intent, without_thinking
from doomrot_kit.models.tokens import TokenCounter

SUMMARISE = "Summarise this log in at most 15 words."
SUMMARY_TOKENS, CALL_TOKENS, NOTE_TOKENS = 24, 96, 112
MAX_TURNS = 999  # so that every turn of every seed samples with a seed of its own


@dataclass(frozen=True)
class Prompts:
    """The fixed text round a window's lines."""

    system: str
    question: str = ""
    menu: Sequence[str] = ()
    tools: Sequence[Any] = ()  # with these, the lines go as chat messages, and an intent is a call

    def decision(self, lines: Lines, setup: Setup, turn: int = 0) -> Request:
        request = Request(
            system=self.system,
            user="\n".join([*lines, self.question]),
            intents=tuple(self.menu),
            max_tokens=setup.max_tokens,
            temperature=setup.temperature,
            seed=setup.seed * (MAX_TURNS + 1) + turn,
        )
        if not self.tools:
            return request
        chat = as_messages([line if isinstance(line, Line) else written(line) for line in lines])
        return replace(
            request,
            intents=(),
            max_tokens=max(setup.max_tokens, CALL_TOKENS),
            tools=json.dumps(self.tools),
            chat=json.dumps(chat),
        )

    def intent_in(self, reply: str) -> str | None:
        return read_call(without_thinking(reply)) if self.tools else read_intent(reply, self.menu)

    def summary(
        self, lines: Lines, instruction: str = SUMMARISE, max_tokens: int = SUMMARY_TOKENS
    ) -> Request:
        return Request(self.system, "\n".join([*lines, instruction]), max_tokens=max_tokens)

    def note(self, lines: Lines, instruction: str, tools: Sequence[Any], limit: int) -> Request:
        """Return a policy's own request: for a line of text, or with tools for a call."""
        if not tools:
            return self.summary(lines, instruction, max(SUMMARY_TOKENS, limit))
        request = self.summary(lines, instruction, max(NOTE_TOKENS, limit))
        chat = [{"role": "user", "content": request.user}]
        return replace(request, tools=json.dumps(tools), chat=json.dumps(chat))


class Agent:
    def __init__(self, prompts: Prompts, setup: Setup, ask: Ask, counter: TokenCounter) -> None:
        self.prompts, self.setup, self.ask, self.counter = prompts, setup, ask, counter
        self.window = Window(setup.budget, self.count, self.summarise, ask=self.write)
        self.written: dict[Request, str] = {}
        self.start_turn(prompts.question)

    def start_turn(self, question: str) -> None:
        self.prompts = replace(self.prompts, question=question)
        self.tokens = 0
        self.summaries: list[str] = []
        self.problems: list[str] = []

    def count(self, lines: Lines) -> int:
        return self.counter.count(self.prompts.decision(lines, self.setup).messages)

    def decide(self, lines: Lines, turn: int) -> Reply:
        return self._call(self.prompts.decision(lines, self.setup, turn))

    def summarise(self, lines: Lines) -> str:
        text = self.write(list(map(quoted, lines)), SUMMARISE)
        return f"Summary: {text}" if text else ""

    def write(self, lines: Lines, instruction: str, tools: Sequence[Any] = ()) -> str:
        request = self.prompts.note(lines, instruction, tools, self.setup.max_tokens)
        # A policy starts from the whole transcript on every turn, so it asks again for old ones.
        if request not in self.written:
            if text := " ".join(without_thinking(self._call(request).text).split()):
                self.summaries.append(text)
            else:
                self.problems.append("The summariser returned nothing.")
            self.written[request] = text
        return self.written[request]

    def was_cut(self, sent: int, reply: Reply) -> bool:
        """Say whether the server dropped a part of the prompt, as some do without an error."""
        if reply.cut is not None or reply.prompt_tokens is None:
            return bool(reply.cut)
        return self.counter.is_short(sent, reply.prompt_tokens)  # as format 1 judged it

    def _call(self, request: Request) -> Reply:
        sent, budget = self.counter.count(request.messages), self.setup.budget
        if budget is not None and sent > budget:
            raise KitError(
                f"Policy {self.setup.policy!r} made a prompt of {sent} tokens, over the budget of "
                f"{budget}. Check its lines with window.fits(lines), or raise the budget."
            )
        reply = self.ask(request)
        self.tokens += sent + (reply.reply_tokens or self.counter.count_text(reply.text))
        if self.was_cut(sent, reply):
            self.problems.append("The server cut the prompt. Raise its context length.")
        if reply.finish_reason == "length" and not without_thinking(reply.text):
            self.problems.append("The reply limit ran out before any answer. Raise `max_tokens=N`.")
        elif reply.only_thought:
            self.problems.append(
                "The model only thought, and gave no answer. Raise `max_tokens=N`, or turn its "
                "thinking off on the server."
            )
        if "temperature" in (reply.changes or {}):
            self.problems.append("The server refused a temperature, and sampled at its own.")
        return reply
