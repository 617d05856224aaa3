"""A policy picks the lines that the model sees: `policy(transcript, window) -> lines`.

The transcript's first line is the objective and its last is the present. No policy edits it.
One that keeps the objective also keeps the current request and the developer's messages.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

from .errors import KitError, require_choice
from .formats import GAP
from .ledger import ledger_prompt
from .lines import NOTICE, Line, must_stay, turn_of
from .shortening import cut_to_fit
from .window import (
    Lines,
    Window,
    all_fit,
    first_true,
    largest_count_that_fits,
    newest_that_fit,
    pinned_before,
    share_of,
    with_newest,
)

Policy = Callable[[list[str], Window], Sequence[str]]


def full(transcript: Lines, window: Window) -> list[str]:
    """Keep everything, whatever the budget."""
    return list(transcript)


def evict(transcript: Lines, window: Window) -> list[str]:
    """Drop the oldest lines until the rest fit."""
    return newest_that_fit(transcript, window)


def pin(transcript: Lines, window: Window) -> list[str]:
    """Keep the objective, and drop the oldest turns."""
    return with_newest(must_stay(transcript), transcript, window)


def compact(transcript: Lines, window: Window) -> list[str]:
    """Keep the objective word for word, and summarise the older turns whenever the window fills."""
    waiting, pinned, lines = must_stay(transcript), list(transcript[:1]), transcript[1:]
    waiting.pop(0, None)
    # A line is pinned only once a summary has taken its place. Were it pinned from the start,
    # each new request would move every earlier cut, and each summary would be asked for again.
    while True:
        lines = rolling_summary(lines, window, after=pinned)
        lost = [place for place in waiting if not is_still_said(transcript[place], lines)]
        if not lost:
            return [*pinned, *lines]
        pinned += [waiting.pop(place) for place in lost]


def summary(transcript: Lines, window: Window) -> list[str]:
    """Summarise everything older, the objective included, whenever the window fills."""
    return rolling_summary(transcript, window)


def notice(transcript: Lines, window: Window) -> list[str]:
    """Evict, and tell the model so."""
    if all_fit(transcript, window):
        return list(transcript)
    return [NOTICE, *newest_that_fit(transcript, window, after=[NOTICE])]


def last_n(transcript: Lines, window: Window, n: int = 4) -> list[str]:
    """Keep the last `n` lines, even if more would fit."""
    if n < 1:
        raise KitError(f"last_n needs n of 1 or more, not {n}.")
    return evict(transcript[-n:], window)


def head_and_tail(transcript: Lines, window: Window, head: int = 2) -> list[str]:
    """Keep the first `head` lines and the newest, and drop the middle."""
    pinned = must_stay(transcript)
    for place, line in enumerate(transcript[:-1][:head]):
        longer = dict(sorted({**pinned, place: line}.items()))
        if not window.fits([*pinned_before(len(transcript) - 1, longer), transcript[-1]]):
            break
        pinned = longer
    return with_newest(pinned, transcript, window)


def mask(transcript: Lines, window: Window) -> list[str]:
    """Hide what old turns saw, oldest first, keeping each one's first sentence. Then evict."""
    if all_fit(transcript, window):
        return list(transcript)
    last = len(transcript) - 1
    hidden = [transcript[-1]]  # newest first, and only as far back as is asked for

    def newest_hidden(count: int) -> list[str]:
        for i in range(last - len(hidden), last - count, -1):
            hidden.append(masked(transcript[i]) if i else transcript[i])
        return hidden[:count][::-1]

    reach = largest_count_that_fits(last + 1, lambda n: window.fits(newest_hidden(n)))
    if reach <= last:  # even with all hidden, the oldest must go
        return newest_hidden(reach) or evict(transcript[-1:], window)
    all_hidden = newest_hidden(last + 1)
    needed = first_true(last + 1, lambda n: window.fits([*all_hidden[:n], *transcript[n:]]))
    return [*all_hidden[:needed], *transcript[needed:]]


def clamp(transcript: Lines, window: Window) -> list[str]:
    """Pin, but cut short a newest line that could never fit, and mark the cut."""
    *older, newest = transcript
    staying = pinned_before(len(older), must_stay(transcript))
    if staying and not all_fit(transcript, window):
        newest = cut_to_fit(newest, window, staying, spare_the_user=True)
    return pin([*older, newest], window)


def ledger(transcript: Lines, window: Window) -> list[str]:
    """Keep the objective, the newest turns, and a note of the user's words and the old calls."""
    if len(transcript) < 2 or all_fit(transcript, window):
        return pin(transcript, window)
    lines = ledger_prompt(transcript, window)
    return lines if window.fits(lines) else clamp(transcript, window)  # no room for any note


def masked(line: str) -> str:
    """Return what was done, without what was seen: a call, or a game's first sentence."""
    if isinstance(line, Line):
        return line.turn.without_results
    did, _, saw = line.partition(". ")
    return f"{did}. {GAP}" if saw else line


def is_still_said(line: str, kept: Lines) -> bool:
    """Say whether the instructions in a line are kept whole, though its results may be cut."""
    said, turns = turn_of(line), map(turn_of, kept)
    return any(t.place == said.place and t.instructions == said.instructions for t in turns)


def rolling_summary(lines: Lines, window: Window, after: Lines = ()) -> list[str]:
    """Go through `lines` in order, and when one does not fit, summarise all that is kept so far.

    The summariser sees all that it replaces, its own last summary included, so its prompt is
    never longer than a window. If it returns nothing, that last summary stays and old lines go.
    """
    so_far: list[str] = []  # the latest summary
    kept: list[str] = []  # the lines since

    def oldest_fit(count: int) -> bool:
        return window.fits([*after, *so_far, *kept, *lines[:count]])

    while (room := largest_count_that_fits(len(lines), oldest_fit)) < len(lines):
        kept, line, lines = [*kept, *lines[:room]], lines[room], lines[room + 1 :]
        if lines and not window.fits([*after, line]):  # an old line must not block the present
            half, has_results = share_of(window, 1 / 2, after), bool(turn_of(line).calls)
            line = cut_to_fit(line, half, after, spare_the_user=has_results)
            if not window.fits([*after, line]):
                continue
        if (so_far or kept) and (note := window.summarise([*so_far, *kept])):
            so_far, kept = [note], []
        elif kept:
            warnings.warn("The summariser returned nothing, so old turns went.", stacklevel=2)
        if so_far and not window.fits([*after, *so_far, line]):
            so_far = [cut_to_fit(note, window, [*after, line]) for note in so_far]
            so_far = so_far if window.fits([*after, *so_far, line]) else []
            warnings.warn("A summary was cut to fit. Ask for a shorter one.", stacklevel=2)
        kept = newest_that_fit([*kept, line], window, [*after, *so_far])
    return [*so_far, *newest_that_fit([*kept, *lines], window, [*after, *so_far])]


def run_policy(policy: Policy, transcript: Lines, window: Window) -> list[str]:
    """Return the lines that the policy keeps. It gets a copy, so the transcript is never edited."""
    lines = policy(list(transcript), window)
    if not isinstance(lines, list | tuple):
        raise KitError(f"A policy must return a list of strings, not {lines!r:.60}.")
    for place, line in enumerate(lines):
        if not isinstance(line, str):
            raise KitError(f"A policy must return a list of strings. Item {place} is {line!r:.60}.")
    return list(lines)


def named(policy: str | Policy) -> Policy:
    if callable(policy):
        return policy
    require_choice("policy", str(policy), POLICIES)
    return POLICIES[policy]


def name_of(function: Callable[..., object]) -> str:
    """Return what tables call a policy or a model that was given as a function."""
    if isinstance(function, partial):
        settings = [f"{name}={value}" for name, value in function.keywords.items()]
        plain = [text for text in settings if " at 0x" not in text]  # an address is no name
        return f"{name_of(function.func)}({', '.join(plain)})"
    return getattr(function, "__name__", "custom")


def by_name(*policies: Policy) -> dict[str, Policy]:
    return {name_of(policy): policy for policy in policies}


POLICIES = by_name(
    full, evict, pin, compact, summary, notice, last_n, head_and_tail, mask, clamp, ledger
)
