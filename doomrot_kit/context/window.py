"""What a policy is handed besides the transcript."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import KitError

Lines = Sequence[str]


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
