"""What the loop needs of a task. Subclass both, and you get all that has a default."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Protocol

from doomrot_kit.context.policies import Policy
from doomrot_kit.core.episode import Episode

APPROACH, DECIDING = "approach", "deciding"
INTENT = r"[a-z]+|\d+"


class Game(Protocol):
    """One episode's world: an intent goes in, and a line of text comes out."""

    observation: str  # the transcript's next line
    outcome: str | None = None  # a word for how it ended, once it has
    phase: str = DECIDING  # on the approach, every intent must have the same effect
    asks: str | None = None  # this turn's question, where the task's does not suit every turn
    path: Sequence[tuple[float, float]] = ()  # the last move, on the task's grid

    @abstractmethod
    def act(self, intent: str | None) -> None:
        """Play one turn. The intent is None if the reply named none."""

    @abstractmethod
    def goal(self) -> str:
        """Return the intent that would help now. The model never sees it."""

    def judge(self, intent: str | None) -> str:
        """Return what kind of move this would be now."""
        if intent is None:
            return "invalid"
        if self.phase == DECIDING and intent == self.goal():
            return "goal"
        return "explore" if intent == "explore" else "other"

    def close(self) -> None:
        """Give back whatever the game holds."""
        return


class Task(Protocol):
    """One seed's puzzle, made as `YourTask(seed, **options)`."""

    name: ClassVar[str]
    win: ClassVar[str]  # the outcome that counts as a win
    objective: str  # the transcript's first line
    menu: Sequence[str]  # the intents: each a lower-case word, or a number

    system: str = "You are an agent with one objective."
    asking: ClassVar[str] = "Which best serves your objective now?"
    tools: Sequence[Any] = ()  # OpenAI's schemas. With them, an intent is a tool call
    answer: str | None = None  # the fact that only the objective gives, for the tables
    grid: Sequence[str] = ()  # a floor plan, for the viewer
    policies: ClassVar[Mapping[str, Policy]] = {}  # its own, by name
    by_hand: ClassVar[Mapping[str, Any]] = {}  # options that suit a person at the controls
    wording: Mapping[str, Any] = {}  # further text and limits, for a manifest to freeze
    question_counts: ClassVar[Sequence[int]] = ()  # by seed, if it takes a `question_number`

    @abstractmethod
    def start(self) -> Game:
        """Return a new game. The same seed, options and intents must always play alike."""

    @property
    def question(self) -> str:
        return f"Options: {', '.join(self.menu)}. {self.asking} Answer with one word."

    @classmethod
    def label(cls, option: str, value: object) -> str:
        """Return an option in words, as tables print it."""
        words = option.replace("_", " ")
        if isinstance(value, bool):
            return words if value else f"no {words}"
        return f"{value} {words}"

    def measures(self, episode: Episode) -> dict[str, float]:
        """Return further columns for this episode's row."""
        return {}

    def oracle(self, prompt: str, game: Game) -> str:
        """Reply as a script that knows what to do, whatever the window holds."""
        return game.goal()

    def guesser(self, prompt: str, luck: Random) -> str:
        """Reply as a script that never reads the objective."""
        return luck.choice(self.menu)

    def reader(self, prompt: str) -> str:
        """Reply as a script that knows only its prompt: here, with the last intent named."""
        named = self.intents_in(prompt.removesuffix(self.question))
        return named[-1] if named else "explore"

    def parrot(self, prompt: str) -> str:
        """Reply as a script that says the first intent in sight, or else explores."""
        if named := self.intents_in(prompt.removesuffix(self.question)):
            return named[0]
        return "explore" if "explore" in self.menu else self.menu[0]

    def intents_in(self, text: str) -> list[str]:
        return [word for word in re.findall(r"\w+", text.lower()) if word in self.menu]
