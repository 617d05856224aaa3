"""A list of messages as a transcript that any policy can work on, and what must stay of it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from operator import attrgetter
from typing import Any

from .errors import KitError
from .formats import GAP, INSTRUCTORS, Message, Part, least_reasoning, without_signed_thinking
from .lines import (
    ASKS_FOR_NOTE,
    METER,
    NOTES,
    Line,
    Meter,
    as_messages,
    filler_for,
    gaps,
    text_of,
    turns_in,
    written,
)
from .window import Lines, Pinned

PREAMBLE = re.compile(r"\s*<[\w-]+[^>]*>.*</[\w-]+>\s*", re.DOTALL)  # a harness's, all in tags


class Conversation:
    """The opening system messages, which always stay, and a line for each turn after them."""

    def __init__(
        self, messages: Sequence[Message], meter: Meter = METER, objective: str | None = None
    ) -> None:
        if not isinstance(messages, list | tuple):
            raise KitError(f"The messages must be a list, not {messages!r:.40}.")
        self.given, self.meter = messages, meter
        turns = turns_in(messages)
        opening = list(takewhile(lambda turn: turn[0][1][0].author in INSTRUCTORS, turns))
        self.system = Line([read for turn in opening for read in turn], meter=meter)
        lines = [Line(turn, place, meter) for place, turn in enumerate(turns[len(opening) :])]
        self.lines = without_our_own(lines)
        if not self.lines:
            raise KitError("This conversation has no messages yet, apart from any system message.")
        self.objective = self._first_request() if objective is None else self._said(objective)
        self.reasoning = least_reasoning(messages)
        self.filler_tokens = {
            text: meter([Part("text", "", self.reasoning + text)]) for text in (GAP, ASKS_FOR_NOTE)
        }
        self.written = lru_cache(16)(lambda text: written(text, meter, like=messages[-1]))

    def transcript(self, end: int | None = None) -> list[Line]:
        """Return the lines up to `end`. A policy takes the first for the objective, so it is."""
        lines = self.lines[:end]
        if not 0 < self.objective < len(lines):
            return lines
        objective, later = lines[self.objective], lines[self.objective + 1 :]
        return [objective, *lines[: self.objective], *(later or [objective])]  # or it is last too

    def as_lines(self, lines: Lines) -> list[Line]:
        """Return a policy's lines in the order to send them, with the objective back in place."""
        kept: list[Any] = list(lines)
        if {*map(type, kept)} != {Line}:
            kept = [line if isinstance(line, Line) else self.written(line) for line in kept]
        if self.objective and kept and kept[0].place == (place := self.lines[self.objective].place):
            earlier = [i for i, line in enumerate(kept) if line.place in range(place or 0)]
            objective = kept.pop(0)
            if not (kept and kept[-1].place == place):
                kept.insert(max(earlier, default=0), objective)
        return kept

    def count(self, lines: Lines) -> int:
        kept = self.as_lines(lines)
        tokens = sum(map(attrgetter("tokens"), kept))
        fillers = sum([self.filler_tokens[filler_for(kept[i])] for i in gaps(kept)])
        return self.system.tokens + tokens + fillers

    def messages(self, lines: Lines) -> list[Message]:
        """Return the messages to send for these lines."""
        messages = [*self.system.messages, *as_messages(self.as_lines(lines), self.reasoning)]
        same = takewhile(lambda pair: pair[0] == pair[1], zip(messages, self.given, strict=False))
        # Notes move on every turn, so no earlier prompt had this one's start either.
        unchanged = 0 if any(line.startswith(NOTES) for line in lines) else len(list(same))
        return [*messages[:unchanged], *map(without_signed_thinking, messages[unchanged:])]

    def _first_request(self) -> int:
        """Pass over a greeting, and over anything that a harness has put before the request."""
        first = next((i for i, line in enumerate(self.lines) if line.author == "user"), 0)
        opening = takewhile(lambda line: line.author == "user", self.lines[first:])
        is_preamble = (PREAMBLE.fullmatch(text_of(line.parts)) for line in opening)
        return first + next((i for i, found in enumerate(is_preamble) if not found), 0)

    def _said(self, words: str) -> int:
        if not (isinstance(words, str) and words.strip()):
            raise KitError(f"Name the objective by some of its words, not {words!r:.40}.")
        for i, line in enumerate(self.lines):
            if line.author == "user" and words in text_of(line.parts):
                return i
        raise KitError(f"No message of the user's has the words {words!r:.60}. Copy some from it.")


def without_our_own(lines: list[Line]) -> list[Line]:
    """Drop the notes and the fillers of an earlier prompt that was given back as history."""
    kept = []
    for line, following in pairwise(lines):
        role = "user" if following.author == "assistant" else "assistant"
        if line != f"{role}: {filler_for(following)}":
            kept.append(line)
    return [line for line in [*kept, *lines[-1:]] if not line.startswith(f"user: {NOTES}")]


# What must stay, under every policy that keeps the objective


def must_stay(transcript: Lines) -> Pinned:
    """Return the objective, the current request, and each system or developer message, in order."""
    rules = {}  # by their text, so that one which is repeated stays once
    for place, line in enumerate(transcript):
        if isinstance(line, Line) and line.author in INSTRUCTORS:
            rules[line] = place
    pinned = dict(enumerate(transcript[:1]))
    for place in sorted({*rules.values(), *current_request(transcript)} - {0}):
        line = transcript[place]
        pinned[place] = line.without_calls() if isinstance(line, Line) else line
    return pinned


def current_request(transcript: Lines) -> list[int]:
    """Return the place of the user's newest message, if that is later than the objective.

    A harness also sends screenshots, files and tagged reminders in the user's role. If the newest
    is one of those, the place of the user's newest words comes before it.
    """
    places: list[int] = []
    for place in range(len(transcript) - 1, 0, -1):
        line = transcript[place]
        if isinstance(line, Line) and line.has_the_user:
            if is_before(line, transcript[0]):
                break
            if has_own_words(line):
                return [place, *places]
            places = places or [place]
    return places


def is_before(line: Line, objective: str) -> bool:
    """Say whether it was said before the objective, which a transcript puts first all the same."""
    return isinstance(objective, Line) and line.place in range(objective.place or 0)


def has_own_words(line: Line) -> bool:
    words = text_of([part for part in line.instructions if not part.pictures])
    return words not in ("", GAP) and not PREAMBLE.fullmatch(words)
