"""Replies from a Python function: a user's own, or a yardstick that shows what luck would score."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.policies import name_of
from doomrot_kit.models.base import Answers, Model
from doomrot_kit.models.calls import Reply, Request, digest
from doomrot_kit.models.tokens import TokenCounter

ModelFunction = Callable[[str], str]  # from the prompt's text to the reply

YARDSTICKS = ("oracle", "guesser", "wanderer", "random", "reader", "parrot")
SCRIPTED = "scripted:"  # before its name, so that no table can pass a script off as a model


class Scripted(Model):
    def __init__(self, name: str, script: Callable[[Request], str], counter: TokenCounter) -> None:
        self.name = SCRIPTED + name
        self.script = script
        self.counter = counter

    def ask(self, request: Request) -> Reply:
        text = self.script(request)
        if not isinstance(text, str):
            raise KitError(f"Your agent must return its reply as a string, not {text!r:.60}.")
        return Reply(text)

    def ask_all(self, requests: Sequence[Request]) -> Answers:
        """Answer one at a time, since a user's function may not expect threads."""
        return ((request, self.ask(request)) for request in requests)


def from_function(function: ModelFunction, counter: TokenCounter) -> Scripted:
    """Return a model that gives each whole prompt to the function, those for summaries too."""
    model = Scripted(name_of(function), lambda request: function(request.text), counter)
    model.revision = source_digest(function)
    return model


def cannot_summarise(request: Request) -> str:
    """Return what a script says to anything but a choice in a game."""
    return "Earlier turns went by."


def source_digest(function: Callable[..., object]) -> str | None:
    """Return a hash of a function's source, so that an edited one never passes for the old."""
    try:
        return digest(
            inspect.getsource(function.func if isinstance(function, partial) else function)
        )
    except (OSError, TypeError):  # typed at a prompt, or not a plain function
        return None
