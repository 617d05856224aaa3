"""Showing a part of a text: whole pieces, chosen by how well they match, and a mark for the rest.

A piece is a record of JSON, a line or a sentence. It is kept whole or not at all, so an id never
loses the fields that say what it names.
"""

import hashlib
import json
import math
import re
import string
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any

from .closed_doors import ClosedDoors
from .errors import KitError
from .formats import GAP, Message, Part, as_json_text, parts_of, with_texts
from .lines import ChatTurn, Count, Line, headed, indented, turn_of
from .map import Map
from .window import Lines, Window, first_true

Note = str | Map | ClosedDoors

LONG = 240  # characters. A longer record has its lists, tables and long texts set apart
LONG_ARGUMENT = 2 * LONG
LONGEST_SENTENCE = 1000
ENDING = 120  # characters from each end of a text, which tend to say how a command went
FAILED = " failed:"
LEFT_OUT = "[Too long to show.]"
FEW_WORDS = re.compile(r"\S.{0,60}(?:\s+|\Z)|\S+\s*", re.DOTALL)
NEEDS_QUOTES = re.compile(r'[",{}\[\]\x00-\x1f]|^\s|\s$|^$')
SPELLS_A_VALUE = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?|true|false|null|NaN|-?Infinity")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


class Number(str):
    """A number of JSON's, as it was written."""


@dataclass(eq=False)
class Piece:
    text: str
    needs: "Piece | None" = None  # it is only shown with this: its record, or its text's last line
    is_line: bool = False  # of text, which means less alone than a record does

    def with_needs(self) -> list["Piece"]:
        return [*self.needs.with_needs(), self] if self.needs else [self]


def pieces_of(text: str) -> list[Piece]:
    """Return the records of a JSON object or list, less their quotes, or else the lines."""
    try:
        if text.lstrip().startswith(("{", "[")):
            return list(records_in(as_written(text), "", None))
    except (ValueError, RecursionError):
        pass  # it only looked like JSON
    return lines_in(text, "", None)


def as_written(text: str) -> Any:
    """Parse JSON, but leave each number as its text, so that 1250.50 never becomes 1250.5."""
    return json.loads(text, parse_int=Number, parse_float=Number, parse_constant=Number)


def records_in(value: Any, label: str, parent: Piece | None) -> Iterator[Piece]:
    """Yield a value as one piece, or if it is long as a record and then the record's parts."""
    text = bare(value)
    if len(text) <= LONG:
        yield Piece(labelled(label, text), parent)
    elif isinstance(value, str):
        yield from lines_in(value, label, parent)
    elif isinstance(value, list):
        for item in value:
            yield from records_in(item, label, parent)
    else:
        is_a_table = all(isinstance(row, dict) for row in value.values())  # filed under their ids
        apart = set(value) if is_a_table else fields_to_set_apart(value)
        if len(apart) < len(value):
            fields = (f"{bare(k)}: {GAP if k in apart else bare(v)}" for k, v in value.items())
            parent = Piece(labelled(label, "{" + ", ".join(fields) + "}"), parent)
            yield parent
        for key, field in value.items():
            if key in apart:
                yield from records_in(field, f"{label}.{bare(key)}" if label else bare(key), parent)


def lines_in(text: str, label: str, parent: Piece | None) -> list[Piece]:
    """Return its lines. Each needs the last, or a test run could show only its passes."""
    lines = filter(str.strip, text.splitlines())
    pieces = [Piece(labelled(label, line), parent, is_line=True) for line in lines]
    for piece in pieces[:-1]:
        piece.needs = pieces[-1]
    return pieces


def labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if label else text


def fields_to_set_apart(record: dict[str, Any]) -> set[str]:
    """Return its lists and long texts, and then its largest objects until the rest is short."""
    sizes = {key: len(bare(field)) for key, field in record.items()}
    large = [key for key in sizes if sizes[key] > LONG / 4]
    nested = [key for key in large if isinstance(record[key], dict | list)]
    apart = {key for key in sizes if sizes[key] > LONG}
    apart |= {key for key in nested if isinstance(record[key], list)}
    for key in sorted(nested, key=lambda key: -sizes[key]):
        if sum(len(name) + size + 4 for name, size in sizes.items() if name not in apart) > LONG:
            apart.add(key)
    return apart


def bare(value: Any) -> str:
    """Return JSON without the quotes that it can do without. "12" keeps them, since 12 differs."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{bare(k)}: {bare(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(bare, value)) + "]"
    if isinstance(value, Number):
        return value
    if not isinstance(value, str) or NEEDS_QUOTES.search(value) or SPELLS_A_VALUE.fullmatch(value):
        return as_json_text(value)
    return value


def sentences_of(text: str) -> list[Piece]:
    """Return its sentences, each with the space after it. A very long one gives runs of words."""
    parts = []
    for sentence in re.findall(r"(?s).+?(?:[.!?]\s+|[。！？\n]\s*|\Z)", text):
        parts += [sentence] if len(sentence) <= LONGEST_SENTENCE else FEW_WORDS.findall(sentence)
    return [Piece(part) for part in parts]


# Choosing pieces. Rare words count most.

# These scripts put no space between words, so each pair of their letters stands for a word.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[^\W_{UNSPACED}]+")
PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")

Topic = Mapping[str, float]  # words, each with its weight


def words_in(text: str) -> set[str]:
    text = text.casefold()
    return {*WORD.findall(text), *([] if text.isascii() else PAIR.findall(text))}


def scores(topic: Topic, texts: Sequence[Set[str]]) -> list[float]:
    """Score each set of words: the sum, over those in the topic, of weight times rarity."""
    shared = [topic.keys() & words for words in texts]
    holders = Counter(word for words in shared for word in words)
    gain = {word: topic[word] * math.log((len(texts) + 1) / n) for word, n in holders.items()}
    return [math.fsum([gain[word] for word in words]) for words in shared]


def best_matches(topic: Topic, texts: Sequence[str], kinds: Sequence[str] = ()) -> list[int]:
    """Return the places of the texts that match at least half as well as the best, best first.

    Given each text's kind, a text need only come that near to the best of its own kind.
    """
    found = scores(topic, [words_in(text) for text in texts]) if topic else [0.0] * len(texts)
    kinds = kinds or [""] * len(texts)
    best: dict[str, float] = {}
    for kind, score in zip(kinds, found, strict=True):
        best[kind] = max(score, best.get(kind, 0))
    near = [i for i, score in enumerate(found) if score > 0 and score >= best[kinds[i]] / 2]
    return sorted(near, key=lambda i: -found[i])


def excerpt(pieces: Sequence[Piece], length: int, best: Iterable[Piece] = ()) -> set[Piece]:
    """Choose pieces of up to `length` characters in all: the `best`, then the first and the last.

    A command's output opens with what it is, and closes with how it went.
    """
    kept: set[Piece] = set()
    from_both_ends = chain.from_iterable(zip(pieces, reversed(pieces), strict=True))
    used = 0
    for candidates, limit in ((best, length // 2), (from_both_ends, length)):
        for piece in candidates:
            new = [needed for needed in piece.with_needs() if needed not in kept]
            size = sum(len(needed.text) + 1 for needed in new)
            if used + size <= limit:
                kept.update(new)
                used += size
            elif size <= limit:  # one that could never fit is passed over
                break
    return kept


def with_gaps(pieces: Sequence[Piece], kept: Collection[Piece], gap: str = GAP) -> list[str]:
    """Return the text of each kept piece, in order, and a mark for each run of the others."""
    texts: list[str] = []
    for piece in pieces:
        if piece in kept:
            texts.append(piece.text)
        elif texts[-1:] != [gap]:
            texts.append(gap)
    return texts


def marked(pieces: Sequence[Piece], kept: Collection[Piece], handle: str) -> list[str]:
    """Return the text of the kept pieces, and how to get the others back."""
    shown = with_gaps(pieces, kept)
    if left_out := sum(piece not in kept for piece in pieces):
        shown = shown[:-1] if shown[-1] == GAP else shown
        shown.append(f"[{left_out} more: recall {handle}]")
    return shown


# An old call, as the ledger and Recall show it


@dataclass(eq=False)
class Entry:
    source: str  # a tool's name, or the author of a message
    call: Piece  # or the message
    pieces: Sequence[Piece] = ()  # of its result
    ending: Sequence[Piece] = ()  # it is listed with these, or not at all
    handle: str = ""
    is_message: bool = False

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.call.text)

    def text(self, kept: Collection[Piece]) -> str:
        if self.is_message:
            return self.call.text
        return indented("\n".join([self.call.text, *marked(self.pieces, kept, self.handle)]))


def entry_for(call: Part, result: Part) -> Entry:
    pieces = pieces_of(result.text) or [Piece("[no output]")]
    ending = ending_of(pieces)
    arguments = []
    for name, value in arguments_of(call).items():
        text = shortened(value)
        if text != bare(value):  # it can still be kept in pieces
            pieces += records_in(value, f"argument {bare(name)}", None)
        arguments.append(labelled(name and bare(name), text))
    heading = f"{call.name}({', '.join(arguments)}){FAILED if result.failed else ''}"
    in_order = [piece for piece in pieces if piece in ending]
    return Entry(call.name, Piece(heading), pieces, in_order, handle_of(call))


def ending_of(pieces: Sequence[Piece]) -> set[Piece]:
    """Return what says how a call ended: its result's first piece, and the ends of its output."""
    ending = {pieces[0]}
    if pieces[0].is_line:
        ending |= {*first_within(pieces, ENDING), *first_within(reversed(pieces), ENDING)}
    # The output may be a field of the first record.
    last_lines = {piece.needs for piece in pieces if piece.needs and piece.needs.is_line}
    ending |= {line for line in last_lines if line.needs in (None, pieces[0])}
    return {needed for piece in ending for needed in piece.with_needs()}


def first_within(pieces: Iterable[Piece], length: int) -> Iterator[Piece]:
    for piece in pieces:
        length -= len(piece.text) + 1
        if length < 0:
            return
        yield piece


def arguments_of(call: Part) -> dict[str, Any]:
    """Return a call's arguments by name. Free text, as a custom tool takes, has no name."""
    with suppress(ValueError, RecursionError):
        arguments = as_written(call.text or "{}")
        if isinstance(arguments, dict) and bare(arguments):  # which fails if it is nested too deep
            return arguments
    return {"": call.text}


def shortened(argument: Any) -> str:
    """Return an argument whole if it is short. A long text keeps whole lines from its two ends."""
    if isinstance(argument, str) and "\n" in argument and len(argument) > ENDING:
        lines = [Piece(line) for line in argument.splitlines()]
        return bare("\n".join(with_gaps(lines, excerpt(lines, ENDING))))
    text = bare(argument)
    return text if len(text) <= LONG_ARGUMENT else GAP


def handle_of(call: Part) -> str:
    """Return five letters that name a call, wherever it stands in whichever copy of the history."""
    digest = hashlib.sha256(f"{call.call_id} {call}".encode(errors="replace")).digest()
    return "".join(string.ascii_lowercase[byte % 26] for byte in digest[:5])


# Cutting a line, or the notes, short


def cut_to_fit(
    line: str,
    window: Window,
    after: Lines = (),
    topic: Topic | None = None,
    spare_the_user: bool = False,  # then the user's words, and a developer's, stay whole
) -> str:
    """Return as much of the line as fits behind `after`, or else the least of it."""
    if window.fits([*after, line]):
        return line

    def cut_plainly(length: int) -> str:
        return f"{line[:length]} {GAP}"

    is_chat = isinstance(line, Line)
    shorten = shortener(turn_of(line), topic or {}, spare_the_user) if is_chat else cut_plainly
    lost = first_true(len(line) + 1, lambda n: window.fits([*after, shorten(len(line) - n)]))
    return shorten(len(line) - lost)


def shortener(turn: ChatTurn, topic: Topic, spare_the_user: bool) -> Callable[[int], str]:
    """Return a function from a length to its line, with about so many characters of each text."""

    @cache
    def split(text: str, is_prose: bool) -> tuple[list[Piece], list[Piece]]:
        pieces = sentences_of(text) if is_prose else pieces_of(text)
        return pieces, [pieces[i] for i in best_matches(topic, [piece.text for piece in pieces])]

    def prose(text: str, length: int) -> str:
        pieces, best = split(text, True)
        shown = with_gaps(pieces, excerpt(pieces, length, best), gap=f"{GAP} ")
        return "".join(shown).strip() if shown[1:] else LEFT_OUT

    def speech(text: str, length: int) -> str:
        if turn.author != "note":
            return prose(text, length)
        heading, _, body = text.partition("\n")  # without it, a note would pass for the user's
        return headed(heading, prose(body, length))

    def result(text: str, length: int) -> str:
        pieces, best = split(text, False)
        handles = (handle_of(call) for call, r in turn.calls_with_results() if text in r.text)
        handle = next(handles, "")
        kept = excerpt(pieces, length, best)
        if pieces and pieces[-1].is_line and not kept:  # too long even alone, as a page's text is
            return "\n".join([*marked(pieces[:-1], (), handle), prose(pieces[-1].text, length)])
        return "\n".join(marked(pieces, kept, handle))

    def shorten(message: Message, length: int) -> Message:
        def if_long(change: Callable[[str, int], str]) -> Callable[[str], str]:
            return lambda t: t if len(t) <= length else min(t, change(t, length), key=len)

        is_spared = spare_the_user and parts_of(message)[0].author != "assistant"
        return with_texts(message, if_long(result), str if is_spared else if_long(speech))

    return lambda length: turn.rewritten(lambda message: shorten(message, length))


def notes_within(notes: Sequence[Note], limit: int | None, count: Count) -> str:
    """Return the notes as one text. Over the limit, each has an equal share of what is left."""
    texts = {i: str(note) for i, note in enumerate(notes) if str(note)}
    if texts and limit is not None and count("\n".join(texts.values())) > limit:
        advice = "Trim them, or raise the budget."
        warnings.warn(f"The notes were shortened to fit. {advice}", stacklevel=5)  # fit's caller
        for done, i in enumerate(sorted(texts, key=lambda i: len(texts[i]))):
            share = limit // (len(texts) - done)
            text = shortened_note(notes[i], share - 1, count)
            texts[i] = text if count(text) < share else ""
            limit -= count(texts[i]) + 1
    return "\n".join(filter(None, texts.values()))


def shortened_note(note: Note, limit: int, count: Count) -> str:
    """Shorten a note. Text loses whole sentences, since part of one can mean its opposite."""
    text = str(note)
    if count(text) <= limit:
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
