"""What a policy is handed besides the transcript."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from doomrot_kit.errors import KitError

Lines = Sequence[str]


def no_summariser(lines: Lines) -> str:
    raise KitError("This policy writes summaries. Give the window one: Window(..., summarise=...).")


@dataclass(frozen=True)
class Window:
    budget: int | None  # None is no limit
    count: Callable[[Lines], int]  # tokens in the whole prompt that these lines would make
    summarise: Callable[[Lines], str] = no_summariser  # one line for these, or "" on failure

    def fits(self, lines: Lines) -> bool:
        return self.budget is None or self.count(lines) <= self.budget
