"""What a conversation needed: each value that a call used, and where it had been given."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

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


def turn_ends(chat: Conversation) -> list[int]:
    """Return how many lines each turn's prompt has. The last is the call that would come next."""
    replies = (i for i, line in enumerate(chat.lines) if i and line.author == "assistant")
    return [*replies, len(chat.lines)]


def holds(text: str, value: str) -> bool:
    """Say whether the text has the value word for word, as it is or as JSON would write it."""
    return any(spelling in text for spelling in spellings(value))


@lru_cache(256)
def spellings(value: str) -> set[str]:
    return {value, *(json.dumps(value, ensure_ascii=escape)[1:-1] for escape in (False, True))}


def runs_in(text: str) -> set[str]:
    """Return its runs of ASCII letters and digits, so that 417 is never found in 4417."""
    return set(re.findall(r"[A-Za-z0-9]+", re.sub(r"\\(u[0-9a-f]{4}|[nrt])", " ", text)))


class Sayings:
    """All that has been said so far, with an index to find who first said a value."""

    def __init__(self) -> None:
        self.said: list[tuple[Part, set[str], int]] = []  # each with its runs, and its turn
        self.index: dict[str, list[int]] = defaultdict(list)
        self.whole: set[str] = set()  # each line of a result, and each field of its JSON

    def add(self, part: Part, turn: int) -> None:
        for run in (runs := runs_in(part.text)):
            self.index[run].append(len(self.said))
        self.said.append((part, runs, turn))
        if part.kind == "result":
            self.whole.update(
                line.strip() for _, text in fields_in(part) for line in text.split("\n")
            )

    def saying(self, value: str) -> Iterator[tuple[Part, int]]:
        """Yield each part that has the value, oldest first, with its turn."""
        runs = runs_in(value)
        places = min(
            (self.index.get(run, []) for run in runs), key=len, default=range(len(self.said))
        )
        for part, its_runs, turn in map(self.said.__getitem__, places):
            if runs <= its_runs and holds(part.text, value):
                yield part, turn

    def giver(self, value: str) -> tuple[Part, int] | None:
        return next((found for found in self.saying(value) if found[0].author != "assistant"), None)

    def names_in(self, argument: str) -> Iterator[tuple[str, tuple[Part, int]]]:
        """Yield each word of a long argument that names something, with the result that gave it."""
        for word in dict.fromkeys(word.strip(".:!?") for word in BETWEEN_WORDS.split(argument)):
            if "\n" in argument and word.replace("/", "", 1).isalpha():  # prose, as in and/or
                continue
            # A call may give a full path where the result had only its end.
            tails = (word[slash.end() :] for slash in re.finditer("/(?=.*/)", word[:LONGEST_PATH]))
            for name in filter(self._is_a_name, [word, *tails]):
                if first := next(self.saying(name), None):
                    if first[0].kind == "result":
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
            for value, (key, whole, (part, given)) in found.items():
                if not holds(always_in_view, value):
                    used = bisect_right(ends, place)
                    yield Use(value, part.author, given, used, call.name, key, whole, number)
        for part in line.parts:
            sayings.add(part, bisect_left(ends, place + 1) + 1)
        number += len(line.read)
