"""Finding a fact or a value in a text, by literal match and as a whole.

4417 is not in 944170, and INV-4417 is another name.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.shortening import SENTENCE_END

# A letter or a digit. Thai, Chinese and their like are left out, since no space ends their words.
LETTER = r"[^\W_\u0e00-\u1dff\u2e80-\ud7ff]"
RUN = re.compile(f"{LETTER}+")
INSIDE_A_RUN = re.compile(f"(?<={LETTER}){LETTER}")
# Runs that are joined into one name or number, as in eu-2, basic_economy, a.py or 1,250.75
NAME = re.compile(rf"{LETTER}+(?:(?:[-_.]|(?<=\d),(?=\d{{3}}\b)){LETTER}+)*")
LONGEST_NAME = 100
ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))+')
COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")  # a terminal's codes, which end in a letter


@dataclass(frozen=True)
class Fact:
    text: str  # as the conversation has it
    question: str | None = None  # for a model, to see whether it can guess
    answer: str | None = None  # what a right reply holds, if that is not `text`

    def __post_init__(self) -> None:
        if not (isinstance(self.text, str) and plain(self.text)):
            raise KitError(f"A fact must be some text, not {self.text!r:.40}.")

    @cached_property
    def plain_text(self) -> str:
        return plain(self.text)

    def is_in(self, plain_text: str) -> bool:
        """Say whether the text has it as whole words: 417 is not in 4417."""
        return any(names_with(plain_text, self.plain_text))

    def sentence_in(self, text: str) -> str:
        """Return the sentence that has it, since a bare identifier does not say what it is for."""
        sentences = (s.strip() for s in SENTENCE_END.split(text) if self.is_in(plain(s)))
        return next(sentences, self.text)


def plain(text: str) -> str:
    """Return the text without letter case, extra spacing, curly quotes or JSON's escapes."""
    text = re.sub(r'\\+(?:u([0-9a-fA-F]{4})|([nt"/]))?', unescaped, text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def unescaped(escape: re.Match[str]) -> str:
    code, letter = escape.groups()
    if code:
        return chr(int(code, 16))
    return letter if letter in ('"', "/") else " "


def names_with(text: str, value: str) -> Iterator[str]:
    """Yield the value wherever the text has it, with the rest of any name that it is a part of."""
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        if not (INSIDE_A_RUN.match(text, start) or INSIDE_A_RUN.match(text, end)):
            yield text[name_at(text, start).start : name_at(text, end - 1).stop]
        start = text.find(value, start + 1)


def name_at(text: str, place: int) -> range:
    """Return the places of the name that has this character, or else of the character alone."""
    for name in NAME.finditer(text, max(0, place - LONGEST_NAME), place + LONGEST_NAME):
        if name.end() > place >= name.start():
            return range(*name.span())
    return range(place, place + 1)


def holds(text: str, value: str, given_as: str) -> bool:
    """Say whether the text has the value by itself, or in the name that it was taken from."""
    return any(name in (value, given_as) for name in names_with(text, value))


def readable(text: str) -> str:
    """Return the text without JSON's escapes or colours, and as it is, since it may not be JSON."""

    def unescaped(text: str) -> str:
        return ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)

    once = unescaped(text)  # a field of JSON often holds more JSON
    return "\0".join(dict.fromkeys([COLOURS.sub("", unescaped(once)), once, text]))


def runs_in(text: str) -> set[str]:
    return set(RUN.findall(text))


class Index:
    """Many short texts, each filed under its rarest run, so that a search tries only a few."""

    def __init__(self, texts: Iterable[str]) -> None:
        runs = {text: runs_in(text) for text in texts}
        texts_with = Counter(run for found in runs.values() for run in found)
        self.filed: dict[str, list[str]] = defaultdict(list)
        for text, found in runs.items():
            self.filed[min(found, key=texts_with.__getitem__, default="")].append(text)

    def perhaps_in(self, text: str) -> list[str]:
        """Return all those that the text has, and some that it has not."""
        runs = self.filed.keys() & (runs_in(text) | {""})
        return [candidate for run in runs for candidate in self.filed[run]]
