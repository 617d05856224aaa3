"""What must stay in a prompt, under every policy that keeps the objective."""

import re

from .formats import GAP, INSTRUCTORS
from .lines import Line, text_of
from .window import Lines, Window, largest_count_that_fits, require_room

PREAMBLE = re.compile(r"\s*<[\w-]+[^>]*>.*</[\w-]+>\s*", re.DOTALL)  # a harness's, all in tags

Pinned = dict[int, str]  # lines, by their places in the transcript


def must_stay(transcript: Lines) -> Pinned:
    """Return the objective, the current request, and each system or developer message, in order."""
    rules = {}  # by their text, so that one which is repeated stays once
    for place, line in enumerate(transcript):
        if isinstance(line, Line) and line.author in INSTRUCTORS:
            rules[line] = place
    pinned = dict(enumerate(transcript[:1]))
    for place in sorted({*rules.values(), *current_request(transcript)} - {0}):
        line = transcript[place]
        pinned[place] = line.without_calls() if isinstance(line, Line) else line
    return pinned


def current_request(transcript: Lines) -> list[int]:
    """Return the place of the user's newest message, if that is later than the objective.

    A harness also sends screenshots, files and tagged reminders in the user's role. If the newest
    is one of those, the place of the user's newest words comes before it.
    """
    places: list[int] = []
    for place in range(len(transcript) - 1, 0, -1):
        line = transcript[place]
        if isinstance(line, Line) and line.has_the_user:
            if is_before(line, transcript[0]):
                break
            if has_own_words(line):
                return [place, *places]
            places = places or [place]
    return places


def is_before(line: Line, objective: str) -> bool:
    """Say whether it was said before the objective, which a transcript puts first all the same."""
    return isinstance(objective, Line) and line.place in range(objective.place or 0)


def has_own_words(line: Line) -> bool:
    words = text_of([part for part in line.instructions if not part.pictures])
    return words not in ("", GAP) and not PREAMBLE.fullmatch(words)


def pinned_before(place: int, pinned: Pinned) -> list[str]:
    return [line for its_place, line in pinned.items() if its_place < place]


def with_newest(pinned: Pinned, transcript: Lines, window: Window) -> list[str]:
    """Return the pinned lines, and as many of the newest as fit. The very newest must."""

    def last(count: int) -> list[str]:
        start = len(transcript) - count
        return [*pinned_before(start, pinned), *transcript[start:]]

    require_room(last(1), window)
    return last(largest_count_that_fits(len(transcript) - 1, lambda n: window.fits(last(n))))
