"""The errors that the kit raises on purpose. Each message is one line that says what to do."""

from collections.abc import Collection


class KitError(Exception):
    """Something the user can put right."""


class ServerError(KitError):
    """A model server gave no answer. The episode counts as an error, never as a loss."""


def require_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise KitError(f"Unknown {kind} {name!r}. Choose one of: {', '.join(choices)}.")
