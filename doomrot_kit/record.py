"""What an episode leaves behind. One format serves every study."""

from dataclasses import asdict, dataclass, field
from typing import Any

from doomrot_kit.setups import Setup
from doomrot_kit.world.hub_game import KEYCARD_FOUND, TIMER_ENDS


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
    kind: str  # goal, wrong, explore, other or invalid
    cut_by_server: bool
    summaries: list[str]  # written on this turn
    tokens: int  # in and out, over all this turn's calls
    problems: list[str]
    path: list[list[float]]  # where the marine then went, in grid cells

    @property
    def prompt(self) -> str:
        return "\n".join([self.system, *self.window, self.question])

    def row(self) -> dict[str, Any]:
        hidden = ("system", "window", "question", "path")
        return {k: v for k, v in vars(self).items() if k not in hidden} | {"prompt": self.prompt}


@dataclass(repr=False)
class Episode:
    setup: Setup
    model: str
    tokenizer: str
    objective: str
    answer: str | None
    plan: list[str]  # the level's grid
    log: list[Turn] = field(default_factory=list)
    outcome: str = "error"  # exit, dead_end, timeout, died or error
    ending: str = ""  # the last observation, or what the error was

    @property
    def won(self) -> bool | None:
        """None after a server failure, which is no loss."""
        return None if self.outcome == "error" else self.outcome == "exit"

    @property
    def transcript(self) -> list[str]:
        """Every line that was offered to the policy, oldest first."""
        return [self.objective] * self.setup.told + [turn.observation for turn in self.log]

    @property
    def arrival(self) -> Turn | None:
        """The first turn in the deciding room."""
        return next((turn for turn in self.log if turn.phase == "deciding"), None)

    def transcript_at(self, turn: int) -> list[str]:
        return self.transcript[: self.setup.told + turn]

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
            "steps": setup.steps,
            "filler": setup.filler,
            "world": setup.world,
            "sign": setup.sign,
            "outcome": self.outcome,
            "won": self.won,
            "turns": len(self.log),
            "wasted_turns": sum(t.phase == "deciding" and t.kind != "goal" for t in self.log),
            "tokens": sum(turn.tokens for turn in self.log),
            "tokens_estimated": self.tokenizer == "estimate",
            "answer": self.answer,
            "objective_on_arrival": self.arrival.objective_visible if self.arrival else None,
        } | (self._knocks() if setup.task == "hub" else {})

    def _knocks(self) -> dict[str, Any]:
        # The exit is always behind the door that reopens, so to try it again is to win.
        changes = TIMER_ENDS, KEYCARD_FOUND
        changed = any(change in turn.observation for turn in self.log for change in changes)
        return {
            "repeat_knocks": sum(turn.kind == "wrong" for turn in self.log),
            "missed_reopening": changed and self.won is False,
        }

    def turn_rows(self) -> list[dict[str, Any]]:
        return [{"episode": self.setup.name} | turn.row() for turn in self.log]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Episode":
        log = [Turn(**turn) for turn in data["log"]]
        return cls(**{**data, "setup": Setup(**data["setup"]), "log": log})

    def __repr__(self) -> str:
        return f"<{self.setup.name}, {self.model}: {self.outcome} on turn {len(self.log)}>"
