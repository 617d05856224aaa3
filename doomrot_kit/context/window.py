"""The window that a policy is handed, and how to find what fits in it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .errors import BudgetError, KitError

Lines = Sequence[str]
Pinned = dict[int, str]  # lines, by their places in the transcript


def no_summariser(lines: Lines) -> str:
    raise KitError("This policy writes summaries. Pass a function that does, as `summarise`.")


def no_model(lines: Lines, instruction: str, tools: Sequence[Any] = ()) -> str:
    raise KitError("This policy asks a model. Give the window one: Window(..., ask=...).")


@dataclass(frozen=True)
class Window:
    budget: int | None  # None is no limit
    count: Callable[[Lines], int]  # tokens in the whole prompt that these lines would make
    summarise: Callable[[Lines], str] = no_summariser  # one line for these, or "" on failure
    ask: Callable[..., str] = no_model  # the model's reply to (lines, instruction, tools=())

    def fits(self, lines: Lines) -> bool:
        return self.budget is None or self.count(lines) <= self.budget


def require_room(least: Lines, window: Window) -> None:
    if not window.fits(least):
        raise BudgetError(
            f"A budget of {window.budget} tokens is too small: one turn needs "
            f"{window.count(least)} with this policy. Raise the budget."
        )


def newest_that_fit(lines: Lines, window: Window, after: Lines = ()) -> list[str]:
    """Return as many of the newest `lines` as fit behind `after`. The very newest must."""
    if all_fit(lines, window, after):
        return list(lines)
    require_room([*after, *lines[-1:]], window)
    count = largest_count_that_fits(len(lines), lambda n: window.fits([*after, *lines[-n:]]))
    return list(lines[-count:])


def pinned_before(place: int, pinned: Pinned) -> list[str]:
    return [line for its_place, line in pinned.items() if its_place < place]


def with_newest(pinned: Pinned, transcript: Lines, window: Window) -> list[str]:
    """Return the pinned lines, and as many of the newest as fit. The very newest must."""

    def last(count: int) -> list[str]:
        start = len(transcript) - count
        return [*pinned_before(start, pinned), *transcript[start:]]

    if all_fit(transcript, window):
        return list(transcript)
    require_room(last(1), window)
    return last(largest_count_that_fits(len(transcript) - 1, lambda n: window.fits(last(n))))


def all_fit(lines: Lines, window: Window, after: Lines = ()) -> bool:
    """Say whether all the lines fit, without counting more than a few windows of them.

    A cut can add a filler that costs more than a line or two. So only a tail that leaves out
    several lines can show that the whole is too long.
    """
    tail = 4
    while 2 * tail <= len(lines):
        if not window.fits([*after, *lines[-tail:]]):
            return False
        tail *= 2
    return window.fits([*after, *lines])


def share_of(window: Window, share: float, after: Lines = ()) -> Window:
    """Return a window with this share of the room that `after` and the fixed text leave."""
    if window.budget is None:
        return window
    taken = window.count(after)
    return replace(window, budget=taken + int(share * (window.budget - taken)))


def largest_count_that_fits(limit: int, fits: Callable[[int], bool]) -> int:
    """Double and then bisect, so that a long history is never counted whole."""
    known = 0
    while known < limit:
        tried = min(2 * known + 1, limit)
        if not fits(tried):
            return known + bisect_left(range(known + 1, tried), True, key=lambda n: not fits(n))
        known = tried
    return known


def first_true(n: int, test: Callable[[int], bool]) -> int:
    """Return the first of 0 to n - 1 to pass, or else the last. It bisects: counting is slow."""
    return bisect_left(range(n - 1), True, key=test)


def within_limit(
    without: Callable[[int], str], entries: int, limit: int | None, count: Callable[[str], int]
) -> str:
    """Return the text `without` the fewest of its entries that brings it within the limit."""
    text = without(0)
    if limit is None or count(text) <= limit:
        return text
    text = without(first_true(entries + 1, lambda dropped: count(without(dropped)) <= limit))
    if count(text) > limit:
        raise KitError(f"This note needs {count(text)} tokens at least. Raise the limit.")
    return text
