"""The errors that the kit raises on purpose. Each message is one line that says what to do.

Advice names Python's arguments, as in `model='reader'`. The command rewrites those as its flags.
"""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral


class KitError(Exception):
    """Something the user can put right."""

    def _render_traceback_(self) -> list[str]:
        """Have a notebook show the advice alone, since a traceback would bury it."""
        return [str(self)]


class ServerError(KitError):
    """A model server gave no answer. The episode counts as an error, never as a loss."""


class OutOfCredit(ServerError):
    """No other call will fare better, so a sweep stops at once."""


class MissingFile(KitError, FileNotFoundError):
    """Either name catches it."""


class BudgetError(KitError):
    """Even the least that a policy keeps does not fit."""


class OverBudget(KitError):
    """A policy returned more than fits."""


def require_whole(name: str, value: object, least: int) -> int:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise KitError(f"{name} must be a whole number, {least} or more, not {value!r:.40}.")
    return int(value)


def require_between(name: str, value: object, low: int, high: int) -> int:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise KitError(f"{name} must be a whole number from {low} to {high}, not {value!r:.40}.")
    return int(value)


def require_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        guess = did_you_mean(name, choices)
        raise KitError(f"Unknown {kind} {name!r}.{guess} Choose one of: {', '.join(choices)}.")


def did_you_mean(name: object, choices: Collection[str]) -> str:
    close = get_close_matches(str(name).strip().lower(), list(choices), n=1, cutoff=0.7)
    return f" Did you mean {close[0]!r}?" if close else ""
