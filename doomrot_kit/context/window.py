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
    require_room([*after, *lines[-1:]], window)
    return list(lines[len(lines) - newest_count(lines, window, after) :])


def pinned_before(place: int, pinned: Pinned) -> list[str]:
    return [line for its_place, line in pinned.items() if its_place < place]


def with_newest(pinned: Pinned, transcript: Lines, window: Window) -> list[str]:
    """Return the pinned lines, and as many of the newest as fit. The very newest must."""

    def last(count: int) -> list[str]:
        start = len(transcript) - count
        return [*pinned_before(start, pinned), *transcript[start:]]

    require_room(last(1), window)
    return last(largest_count_that_fits(len(transcript) - 1, lambda n: window.fits(last(n))))


def newest_count(lines: Lines, window: Window, after: Lines = ()) -> int:
    return largest_count_that_fits(len(lines), lambda n: window.fits([*after, *lines[-n:]]))


def oldest_count(lines: Lines, window: Window, after: Lines) -> int:
    return largest_count_that_fits(len(lines), lambda n: window.fits([*after, *lines[:n]]))


def all_fit(lines: Lines, window: Window) -> bool:
    """Say whether all the lines fit, without counting much more than a window of them."""
    return newest_count(lines, window) == len(lines)


def share_of(window: Window, share: float, after: Lines = ()) -> Window:
    """Return a window with this share of the room that `after` and the fixed text leave."""
    if window.budget is None:
        return window
    taken = window.count(after)
    return replace(window, budget=taken + int(share * (window.budget - taken)))


def largest_count_that_fits(limit: int, fits: Callable[[int], bool]) -> int:
    """Double and then bisect, so that a long history is never counted whole."""
    known = 0
    while known < limit and fits(tried := min(2 * known + 1, limit)):
        known = tried
    unsure = range(known + 1, min(2 * known + 1, limit))
    return known + bisect_left(unsure, True, key=lambda n: not fits(n))


def first_true(n: int, test: Callable[[int], bool]) -> int:
    """Return the first of 0 to n - 1 to pass, or else the last. It bisects: counting is slow."""
    return bisect_left(range(n - 1), True, key=test)
