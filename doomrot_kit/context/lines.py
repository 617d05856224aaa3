"""Shortening a line. A line that stands for chat messages has its own way, in `messages.py`."""

from functools import singledispatch

CUT = " [...]"


@singledispatch
def cut_short(line: str, length: int) -> str:
    return line[:length] + CUT


@singledispatch
def masked(line: str) -> str:
    """What was done, which is the first sentence, without what was seen."""
    did, _, saw = line.partition(". ")
    return f"{did}.{CUT}" if saw else line
