"""Asking a summariser once for each distinct text, though `fit` starts afresh on every turn."""

import hashlib
import json
import weakref
from collections.abc import Callable
from contextlib import suppress

from .lines import quoted
from .window import Lines

Summariser = Callable[[Lines], str]

MOST_KEPT = 10_000  # summaries for each summariser
KEPT: dict[int, dict[str, str]] = {}  # by the summariser's id, and then by a hash of the text


def summary_of(lines: Lines, summarise: Summariser) -> str:
    texts = [str(quoted(line)) for line in lines]
    asked = json.dumps([getattr(summarise, "__name__", ""), texts])
    kept, key = kept_for(summarise), hashlib.sha256(asked.encode()).hexdigest()
    if (summary := kept.get(key)) is None:
        summary = kept[key] = str(summarise(texts) or "").strip()
        if len(kept) > MOST_KEPT:
            kept.pop(list(kept)[0], None)
    return summary


def kept_for(summarise: Summariser) -> dict[str, str]:
    """Return its summaries so far. They hold no message, and go when the summariser does."""
    owner = getattr(summarise, "__self__", summarise)  # a method is a new object on each look
    if id(owner) not in KEPT:
        with suppress(TypeError):  # it cannot be watched, so nothing is kept for it
            weakref.finalize(owner, KEPT.pop, id(owner), None)
            KEPT[id(owner)] = {}
    return KEPT.get(id(owner), {})
