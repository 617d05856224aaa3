"""Notes that go with every prompt: a map, closed doors, or any text to pin."""

import warnings
from collections.abc import Sequence

from .closed_doors import ClosedDoors
from .errors import KitError
from .formats import GAP
from .lines import Count
from .map import Map
from .records import SENTENCE_END
from .room import first_true


def notes_within(notes: Sequence[object], limit: int | None, count: Count) -> str:
    """Return the notes as one text. Over the limit, each has an equal share of what is left."""
    texts = {i: str(note) for i, note in enumerate(notes) if str(note)}
    if texts and limit is not None and count("\n".join(texts.values())) > limit:
        warnings.warn(
            "The notes were shortened to fit. Trim them, or raise the budget.", stacklevel=2
        )
        for done, i in enumerate(sorted(texts, key=lambda i: len(texts[i]))):
            share = limit // (len(texts) - done)
            text = shortened(notes[i], share - 1, count)
            texts[i] = text if count(text) < share else ""
            limit -= count(texts[i]) + 1
    return "\n".join(filter(None, texts.values()))


def shortened(note: object, limit: int, count: Count) -> str:
    """Text loses whole sentences from its end, since part of one can mean its opposite."""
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
