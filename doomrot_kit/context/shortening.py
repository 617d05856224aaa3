"""Making one line shorter. A message loses whole records or lines, and says that it has."""

import re
from collections.abc import Callable
from functools import cache

from .entries import handle_of, marked
from .formats import GAP, with_texts
from .lines import Line
from .records import Piece, excerpt, pieces_of, with_gaps
from .relevance import Topic, best_matches
from .room import first_true
from .window import Lines, Window

LEFT_OUT = "[Too long to show.]"
LONGEST_SENTENCE = 1000  # characters


def cut_to_fit(line: str, window: Window, after: Lines = (), topic: Topic | None = None) -> str:
    """Return as much of the line as fits behind `after`, or else the least of it."""
    if window.fits([*after, line]):
        return line
    shorten, lengths = shortener(line, topic), range(len(line), -1, -1)
    n = first_true(len(lengths), lambda i: window.fits([*after, shorten(lengths[i])]))
    return shorten(lengths[n])


def shortener(line: str, topic: Topic | None = None) -> Callable[[int], str]:
    """Return a function from a length to the line, with about so many characters of each text."""
    if not isinstance(line, Line):
        return lambda length: f"{line[:length]} {GAP}"

    @cache
    def split(text: str, is_prose: bool) -> tuple[list[Piece], list[Piece]]:
        pieces = sentences_of(text) if is_prose else pieces_of(text)
        return pieces, [pieces[i] for i in best_matches(topic or {}, [p.text for p in pieces])]

    def speech(text: str, length: int) -> str:
        pieces, best = split(text, True)
        shown = with_gaps(pieces, excerpt(pieces, length, best), gap=f"{GAP} ")
        return min(text, "".join(shown).strip() if shown[1:] else LEFT_OUT, key=len)

    def result(text: str, length: int) -> str:
        pieces, best = split(text, False)
        if len(pieces) == 1 and pieces[0].is_line:  # one long line, such as a page's text
            return speech(text, length)
        handle = next((handle_of(call) for call, r in line.calls() if text in r.text), "")
        return min(text, "\n".join(marked(pieces, excerpt(pieces, length, best), handle)), key=len)

    def shorten(length: int) -> Line:
        def if_long(change: Callable[[str, int], str]) -> Callable[[str], str]:
            return lambda text: text if len(text) <= length else change(text, length)

        return line.rewritten(lambda message: with_texts(message, if_long(result), if_long(speech)))

    return shorten


def sentences_of(text: str) -> list[Piece]:
    """Return its sentences, each with the space after it. A very long one gives its words."""
    sentences = re.findall(r"(?s).+?(?:[.!?]\s+|[。！？\n]\s*|\Z)", text)
    parts = ([s] if len(s) <= LONGEST_SENTENCE else re.findall(r"\S+\s*", s) for s in sentences)
    return [Piece(part) for group in parts for part in group]


def masked(line: str) -> str:
    """Return what was done, without what was seen: a call, or a game's first sentence."""
    if not isinstance(line, Line):
        did, _, saw = line.partition(". ")
        return f"{did}. {GAP}" if saw else line
    return line.without_results
