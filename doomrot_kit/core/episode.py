"""What an episode leaves behind, and its file. One format serves every study."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.formats import Message
from doomrot_kit.context.lines import Line
from doomrot_kit.context.policies import Policy
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import digest
from doomrot_kit.models.json_data import append_line, read_lines
from doomrot_kit.models.tokens import is_estimate

TAKEN = {  # no option or measure of a task's may take one of these names
    *("episode", "model", "task", "policy", "budget", "seed", "condition", "outcome", "won"),
    *("turns", "wasted_turns", "tokens", "tokens_estimated", "answer", "objective_on_arrival"),
    *Setup.__dataclass_fields__,
}
NEVER_STORED = ("players", "plays_again")


@dataclass
class Turn:
    turn: int
    phase: str  # approach or deciding
    observation: str
    system: str
    window: list[str]  # the lines that the policy let through
    question: str
    prompt_tokens: int
    objective_visible: bool  # word for word
    reply: str
    probabilities: dict[str, float] | None
    intent: str | None
    kind: str  # goal, wrong, explore, other, invalid or unasked
    cut_by_server: bool
    summaries: list[str]  # and whatever else a policy had the model write on this turn
    tokens: int  # in and out, over all this turn's calls
    problems: list[str]
    path: list[list[float]]  # where the marine then went, in grid cells
    messages: list[Message] = field(default_factory=list)  # the observation, in a task with tools

    @property
    def prompt(self) -> str:
        return "\n".join([self.system, *self.window, self.question])

    @property
    def line(self) -> str:
        """The observation, as a policy was handed it."""
        return Line.of(self.messages, self.turn) if self.messages else self.observation

    @property
    def choice(self) -> str:
        return self.intent or self.kind

    def row(self) -> dict[str, Any]:
        hidden = ("system", "window", "question", "path", "messages")
        return {k: v for k, v in vars(self).items() if k not in hidden} | {"prompt": self.prompt}


class Players(NamedTuple):
    """The code that played an episode in this process, to ask or film again. It is never stored."""

    task: Any
    policy: Policy
    model: Model


@dataclass(repr=False)
class Episode:
    setup: Setup
    model: str
    tokenizer: str
    objective: str
    answer: str | None
    plan: list[str]  # the level's grid
    log: list[Turn] = field(default_factory=list)
    outcome: str = "error"  # the game's own word, or error if a server failed
    ending: str = ""  # the last observation, or what the error was
    win: str = "exit"  # the outcome that counts as a win
    menu: list[str] = field(default_factory=list)
    measures: dict[str, float] = field(default_factory=dict)  # the task's own
    tools: list[Any] = field(default_factory=list)
    closing: list[Message] = field(default_factory=list)  # the ending, in a task with tools
    players: Players | None = field(default=None, compare=False)
    plays_again: Callable[..., "Episode"] | None = field(default=None, compare=False)

    def again(self, **changes: Any) -> "Episode":
        """Play the same task, options, seed, policy, budget and player, but for these changes.

        They are any of `play`'s arguments. It never puts another player in this one's place.
        """
        if self.plays_again is None:
            raise KitError("This game's record does not hold its code. Use play(...) instead.")
        return self.plays_again(self, **changes)

    @property
    def won(self) -> bool | None:
        """Whether the game was won. It is None after a server failure, which is no loss."""
        return None if self.outcome == "error" else self.outcome == self.win

    @property
    def transcript(self) -> list[str]:
        """Every line that was offered to the policy, oldest first."""
        return self.transcript_at(len(self.log))

    @property
    def arrival(self) -> Turn | None:
        """The first turn in the deciding room."""
        return next((turn for turn in self.log if turn.phase == "deciding"), None)

    @property
    def messages(self) -> list[Message]:
        """The whole conversation in OpenAI's format, for a task with tools."""
        opening = [{"role": "system", "content": turn.system} for turn in self.log[:1]]
        opening += [{"role": "user", "content": self.objective}] if self.setup.told else []
        return [*opening, *(m for turn in self.log for m in turn.messages), *self.closing]

    def transcript_at(self, turn: int) -> list[str]:
        observations = [earlier.line for earlier in self.log[:turn]]
        return [self.objective, *observations] if self.setup.told else observations

    def row(self) -> dict[str, Any]:
        setup = self.setup
        return {
            "episode": setup.name,
            "model": self.model,
            "task": setup.task,
            "policy": setup.policy,
            "budget": setup.budget,
            "seed": setup.seed,
            "condition": setup.condition,
            "outcome": self.outcome,
            "won": self.won,
            "turns": len(self.log),
            "wasted_turns": sum(t.phase == "deciding" and t.kind != "goal" for t in self.log),
            "tokens": sum(turn.tokens for turn in self.log),
            "tokens_estimated": is_estimate(self.tokenizer),
            "answer": self.answer,
            "objective_on_arrival": self.arrival.objective_visible if self.arrival else None,
            **setup.settings,
            **setup.task_keywords,
            **self.measures,
        }

    def turn_rows(self) -> list[dict[str, Any]]:
        return [{"episode": self.setup.name} | turn.row() for turn in self.log]

    def to_json(self) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name not in NEVER_STORED}
        return stored | {"setup": self.setup.to_json(), "log": [dict(vars(t)) for t in self.log]}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"players": None}  # a server's client cannot be pickled

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Episode":
        log = [Turn(**turn) for turn in data["log"]]
        return cls(**{**data, "setup": Setup.from_json(data["setup"]), "log": log})

    def __repr__(self) -> str:
        return f"<{self.setup.name}, {self.model}: {self.outcome} on turn {len(self.log)}>"


class EpisodeFile:
    """Episodes as JSON Lines. Where thousands have the same turns, each turn can be stored once.

    A line then names its turns and its floor plan by their hashes, and holds under `parts` those
    that no earlier line does.
    """

    def __init__(self, path: Path, share_parts: bool = False) -> None:
        self.path, self.share_parts = path, share_parts
        self.parts: dict[str, Any] = {}
        if share_parts:
            self.read()

    def read(self) -> list[Episode]:
        return read_lines(self.path, self._parse)

    def add(self, episode: Episode) -> None:
        if not self.share_parts:
            append_line(self.path, episode.to_json())
            return
        new = {}

        def name_of(part: Any) -> str:
            if (name := digest(part)[:12]) not in self.parts:
                self.parts[name] = new[name] = part
            return name

        named = {"plan": name_of(episode.plan), "log": [name_of(vars(t)) for t in episode.log]}
        append_line(self.path, replace(episode, log=[]).to_json() | named | {"parts": new})

    def _parse(self, line: dict[str, Any]) -> Episode:
        if "parts" not in line:
            return Episode.from_json(line)
        for name, part in line.pop("parts").items():
            self.parts[name] = Turn(**part) if isinstance(part, dict) else part
        episode = Episode.from_json(line | {"plan": self.parts[line["plan"]], "log": []})
        episode.log = [self.parts[name] for name in line["log"]]
        return episode
