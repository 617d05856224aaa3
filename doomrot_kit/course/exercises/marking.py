"""How a check tries an answer, and says what was wrong with it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode

SOLVED, WRONG, UNTRIED = "✓", "✗", "·"


class Untried(Exception):
    """The stub's three dots are still there."""


class NotYet(Exception):
    """Why an answer is wrong."""


def watched(answer: Any) -> Any:
    """Wrap an answer so that three dots stop the check, however deep in a game they turn up."""
    if answer is Ellipsis:
        raise Untried
    if not callable(answer):
        return answer

    @wraps(answer)
    def call(*args: object) -> Any:
        return watched(answer(*args))

    return call


@contextmanager
def case(description: str) -> Iterator[None]:
    """Report whatever goes wrong in here under this description of the input."""
    try:
        yield
    except Untried:
        raise
    except (NotYet, KitError) as error:
        raise NotYet(f"{description}: {error}") from None
    except Exception as error:
        raise NotYet(f"{description}: it raised {type(error).__name__}: {error}") from None


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise NotYet(otherwise)


def expect(actual: object, expected: object, what: str = "the result") -> None:
    sides = f"\n    expected: {expected!r}\n    actual:   {actual!r}"
    require(actual == expected, f"{what} differs.{sides}")


def as_number(value: Any) -> float:
    """Return any kind of number as a float: a Fraction, a Decimal or NumPy's will do."""
    require(hasattr(value, "__float__"), f"a number is needed, not {value!r:.40}.")
    return float(value)


def expect_about(actual: object, expected: float) -> None:
    if not math.isclose(as_number(actual), expected, abs_tol=0.005):
        expect(actual, round(expected, 3))


def require_win(episode: Episode) -> None:
    moves = ", ".join(turn.choice for turn in episode.log if turn.phase == "deciding")
    require(episode.won, f"the game ended in {episode.outcome}, after: {moves}.")
