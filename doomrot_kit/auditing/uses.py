"""What a conversation needed: each value that a call used, and where it had been given."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from doomrot_kit.auditing.matching import holds, names_with, readable, runs_in
from doomrot_kit.context.conversation import Conversation
from doomrot_kit.context.formats import Part
from doomrot_kit.context.records import as_written
from doomrot_kit.models.json_data import leaves

SHORTEST, SHORTEST_INSIDE = 3, 5  # characters, of a whole argument and of a word in a long one
LONGEST_PATH = 300
BETWEEN_WORDS = re.compile(r"""(?:\\n)+|[\s"'`()\[\]{}<>,;|=*，。]+""")


@dataclass(frozen=True)
class Use:
    value: str
    source: str  # who first gave it: the user, a tool, or a developer
    given: int  # the first turn whose prompt held it
    used: int  # the turn whose reply was the call
    tool: str
    argument: str
    whole: bool  # False for a word inside a long argument
    message: int  # the call's, counting from 1
    given_as: str  # the value, or the name that it was taken from, as 4417 may be from ORD-4417

    @property
    def sought(self) -> tuple[str, str]:
        return self.value, self.given_as


class Saying(NamedTuple):
    part: Part
    turn: int
    given_as: str


def turn_ends(chat: Conversation) -> list[int]:
    """Return how many lines each turn's prompt has. The last is the call that would come next."""
    replies = (i for i, line in enumerate(chat.lines) if i and line.author == "assistant")
    return [*replies, len(chat.lines)]


class Sayings:
    """All that has been said so far, with an index to find who first said a value."""

    def __init__(self) -> None:
        self.said: list[tuple[Part, int, str]] = []  # each with its turn, and its text to search
        self.index: dict[str, list[int]] = defaultdict(list)
        self.whole: set[str] = set()  # each line of a result, and each field of its JSON

    def add(self, part: Part, turn: int) -> None:
        for run in runs_in(text := readable(part.text)):
            self.index[run].append(len(self.said))
        self.said.append((part, turn, text))
        if part.kind == "result":
            self.whole.update(
                line.strip() for _, text in fields_in(part) for line in text.split("\n")
            )

    def saying(self, value: str, but: str = "") -> Iterator[Saying]:
        """Yield each time that the value was said, oldest first, by any author but that one."""
        with_each_run = (self.index.get(run, []) for run in runs_in(value))
        for place in min(with_each_run, key=len, default=range(len(self.said))):
            part, turn, text = self.said[place]
            if part.author != but:
                yield from (Saying(part, turn, name) for name in names_with(text, value))

    def giver(self, value: str) -> Saying | None:
        """Return who first gave the value by itself, or failing that, in a longer name."""
        first = None
        for saying in self.saying(value, but="assistant"):
            if saying.given_as == value:
                return saying
            first = first or saying
        return first

    def names_in(self, argument: str) -> Iterator[tuple[str, Saying]]:
        """Yield each word of a long argument that names something, with the result that gave it."""
        for word in dict.fromkeys(word.strip(".:!?") for word in BETWEEN_WORDS.split(argument)):
            if "\n" in argument and word.replace("/", "", 1).isalpha():  # prose, as in and/or
                continue
            # A call may give a full path where the result had only its end.
            tails = (word[slash.end() :] for slash in re.finditer("/(?=.*/)", word[:LONGEST_PATH]))
            for name in filter(self._is_a_name, [word, *tails]):
                if first := next(self.saying(name), None):
                    if first.part.kind == "result":
                        yield name, first
                    break

    def _is_a_name(self, word: str) -> bool:
        """Say whether a word is a path or an id, which a model could not have made up.

        It has a slash or a digit, or a result gave it as a whole line or field.
        """
        is_listed = word in self.whole and not word.isalpha()
        return len(word) >= SHORTEST_INSIDE and (is_listed or bool(re.search(r"\w/\w|\d", word)))


def fields_in(part: Part) -> list[tuple[str, str]]:
    """Return each text or number in its JSON, with its key. Any other text is one field."""
    with suppress(ValueError, RecursionError):
        fields = leaves(as_written(part.text))
        return [(key, text) for key, text in fields if text not in ("True", "False")]
    return [("", part.text)]


def uses_in(chat: Conversation, always_in_view: str) -> Iterator[Use]:
    """Yield each argument that an earlier message gave, unless it is always in view."""
    ends, sayings, number = turn_ends(chat), Sayings(), len(chat.system.read) + 1
    for place, line in enumerate(chat.lines):
        for call in (part for part in line.parts if part.kind == "call" and place):
            found = {}
            for key, text in fields_in(call):
                if len(text.strip()) >= SHORTEST and (giver := sayings.giver(text)):
                    found[text] = key, True, giver
                else:
                    found = {word: (key, False, by) for word, by in sayings.names_in(text)} | found
            for value, (key, whole, (part, given, name)) in found.items():
                if not holds(always_in_view, value, name):
                    used = bisect_right(ends, place)
                    yield Use(value, part.author, given, used, call.name, key, whole, number, name)
        for part in line.parts:
            sayings.add(part, bisect_left(ends, place + 1) + 1)
        number += len(line.read)
