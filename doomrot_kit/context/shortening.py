"""Making a line or a note shorter. It loses whole records or sentences, and says that it has."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import cache

from .closed_doors import ClosedDoors
from .entries import handle_of, marked
from .errors import KitError
from .formats import GAP, Message, parts_of, with_texts
from .lines import Count, Line, headed
from .map import Map
from .records import SENTENCE_END, Piece, excerpt, pieces_of, with_gaps
from .relevance import Topic, best_matches
from .window import Lines, Window, first_true

LEFT_OUT = "[Too long to show.]"
LONGEST_SENTENCE = 1000  # characters
FEW_WORDS = re.compile(r"\S.{0,60}(?:\s+|\Z)|\S+\s*", re.DOTALL)


def cut_to_fit(line: str, window: Window, after: Lines = (), topic: Topic | None = None) -> str:
    """Return as much of the line as fits behind `after`, or else the least of it."""
    return longest_that_fits(line, shortener(line, topic, spare_the_user=False), window, after)


def present_cut_to_fit(line: str, window: Window, after: Lines, topic: Topic | None = None) -> str:
    """Cut the newest line. Any words of the user's or a developer's in it stay whole."""
    return longest_that_fits(line, shortener(line, topic, spare_the_user=True), window, after)


def longest_that_fits(
    line: str, shorten: Callable[[int], str], window: Window, after: Lines
) -> str:
    if window.fits([*after, line]):
        return line
    lengths = range(len(line), -1, -1)
    n = first_true(len(lengths), lambda i: window.fits([*after, shorten(lengths[i])]))
    return shorten(lengths[n])


def shortener(line: str, topic: Topic | None, spare_the_user: bool) -> Callable[[int], str]:
    """Return a function from a length to the line, with about so many characters of each text."""
    if not isinstance(line, Line):
        return lambda length: f"{line[:length]} {GAP}"

    @cache
    def split(text: str, is_prose: bool) -> tuple[list[Piece], list[Piece]]:
        pieces = sentences_of(text) if is_prose else pieces_of(text)
        return pieces, [pieces[i] for i in best_matches(topic or {}, [p.text for p in pieces])]

    def prose(text: str, length: int) -> str:
        pieces, best = split(text, True)
        shown = with_gaps(pieces, excerpt(pieces, length, best), gap=f"{GAP} ")
        return "".join(shown).strip() if shown[1:] else LEFT_OUT

    def speech(text: str, length: int) -> str:
        if line.author != "note":
            return prose(text, length)
        heading, _, body = text.partition("\n")  # without it, a note would pass for the user's
        return headed(heading, prose(body, length))

    def result(text: str, length: int) -> str:
        pieces, best = split(text, False)
        handle = next((handle_of(call) for call, r in line.calls() if text in r.text), "")
        kept = excerpt(pieces, length, best)
        if pieces and pieces[-1].is_line and not kept:  # too long even alone, as a page's text is
            return "\n".join([*marked(pieces[:-1], (), handle), prose(pieces[-1].text, length)])
        return "\n".join(marked(pieces, kept, handle))

    def shorten(message: Message, length: int) -> Message:
        def if_long(change: Callable[[str, int], str]) -> Callable[[str], str]:
            return lambda t: t if len(t) <= length else min(t, change(t, length), key=len)

        is_spared = spare_the_user and parts_of(message)[0].author != "assistant"
        return with_texts(message, if_long(result), str if is_spared else if_long(speech))

    return lambda length: line.rewritten(lambda message: shorten(message, length))


def sentences_of(text: str) -> list[Piece]:
    """Return its sentences, each with the space after it. A very long one gives runs of words."""
    sentences = re.findall(r"(?s).+?(?:[.!?]\s+|[。！？\n]\s*|\Z)", text)
    parts = ([s] if len(s) <= LONGEST_SENTENCE else FEW_WORDS.findall(s) for s in sentences)
    return [Piece(part) for group in parts for part in group]


def masked(line: str) -> str:
    """Return what was done, without what was seen: a call, or a game's first sentence."""
    if not isinstance(line, Line):
        did, _, saw = line.partition(". ")
        return f"{did}. {GAP}" if saw else line
    return line.without_results


def notes_within(notes: Sequence[object], limit: int | None, count: Count) -> str:
    """Return the notes as one text. Over the limit, each has an equal share of what is left."""
    texts = {i: str(note) for i, note in enumerate(notes) if str(note)}
    if texts and limit is not None and count("\n".join(texts.values())) > limit:
        warnings.warn(
            "The notes were shortened to fit. Trim them, or raise the budget.", stacklevel=2
        )
        for done, i in enumerate(sorted(texts, key=lambda i: len(texts[i]))):
            share = limit // (len(texts) - done)
            text = shortened_note(notes[i], share - 1, count)
            texts[i] = text if count(text) < share else ""
            limit -= count(texts[i]) + 1
    return "\n".join(filter(None, texts.values()))


def shortened_note(note: object, limit: int, count: Count) -> str:
    """Shorten a note. Text loses whole sentences, since part of one can mean its opposite."""
    if count(text := str(note)) <= limit:
        return text
    try:
        if isinstance(note, Map):
            return note.render(limit, count)
        if isinstance(note, ClosedDoors):
            return note.hand_over(limit, count)
    except KitError:  # not even its least fits
        return GAP
    ends = [end.start() for end in SENTENCE_END.finditer(text)][::-1] + [0]
    end = ends[first_true(len(ends), lambda i: count(f"{text[: ends[i]]} {GAP}") <= limit)]
    return f"{text[:end]} {GAP}".strip()
