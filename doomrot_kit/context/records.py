"""A tool's result as whole pieces: the records of JSON, or the lines of any other text.

A piece is kept whole or not at all. So an id never loses the fields that say what it names.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .formats import GAP, as_json_text

LONG = 240  # characters. A longer record has its lists, tables and long texts set apart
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
    if len(text := bare(value)) <= LONG:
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
            yield (parent := Piece(labelled(label, "{" + ", ".join(fields) + "}"), parent))
        for key in (key for key in value if key in apart):
            yield from records_in(value[key], joined(label, key), parent)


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
    nested = [
        key for key in sizes if isinstance(record[key], dict | list) and sizes[key] > LONG / 4
    ]
    apart = {key for key in sizes if sizes[key] > LONG}
    apart |= {key for key in nested if isinstance(record[key], list)}
    for key in sorted(nested, key=lambda key: -sizes[key]):
        if sum(len(name) + size + 4 for name, size in sizes.items() if name not in apart) > LONG:
            apart.add(key)
    return apart


def joined(path: str, key: str) -> str:
    return f"{path}.{bare(key)}" if path else bare(key)


def bare(value: Any) -> str:
    """Return JSON without the quotes that it can do without. "12" keeps them, since 12 differs."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{bare(k)}: {bare(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(bare, value)) + "]"
    if isinstance(value, Number):
        return value
    if isinstance(value, str) and not (
        NEEDS_QUOTES.search(value) or SPELLS_A_VALUE.fullmatch(value)
    ):
        return value
    return as_json_text(value)


def with_gaps(pieces: Sequence[Piece], kept: Collection[Piece], gap: str = GAP) -> list[str]:
    """Return the text of each kept piece, in order, and a mark for each run of the others."""
    texts: list[str] = []
    for piece in pieces:
        if piece in kept:
            texts.append(piece.text)
        elif texts[-1:] != [gap]:
            texts.append(gap)
    return texts


def excerpt(pieces: Sequence[Piece], length: int, best: Iterable[Piece] = ()) -> set[Piece]:
    """Choose pieces of up to `length` characters in all: the `best`, then the first and the last.

    A command's output opens with what it is, and closes with how it went.
    """
    kept: set[Piece] = set()
    from_both_ends = (
        piece for pair in zip(pieces, reversed(pieces), strict=True) for piece in pair
    )
    used = 0
    for candidates, limit in ((best, length // 2), (from_both_ends, length)):
        for piece in candidates:
            new = [needed for needed in piece.with_needs() if needed not in kept]
            if used + (size := sum(len(needed.text) + 1 for needed in new)) <= limit:
                kept.update(new)
                used += size
            elif size <= limit:  # one that could never fit is passed over
                break
    return kept
