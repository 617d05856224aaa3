"""What goes to a model and what comes back: the plain types that every layer shares."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    intents: tuple[str, ...] = ()  # the menu to choose from; empty asks for free text
    max_tokens: int = 16
    temperature: float = 0.0
    seed: int = 0

    @property
    def messages(self) -> Messages:
        # Always these two roles: every chat template accepts them, and as alternating
        # turns a small model copies its own earlier replies and ignores the objective.
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]

    @property
    def decoding(self) -> dict[str, float | None]:
        seed = self.seed if self.temperature else None  # a greedy reply does not depend on it
        return {"max_tokens": self.max_tokens, "temperature": float(self.temperature), "seed": seed}

    def key(self, model: str) -> str:
        """Equal for two requests only if `model`, a name and revision, must answer them alike."""
        return digest([model, self.messages, self.intents, self.decoding])


@dataclass(frozen=True)
class Reply:
    """None always means unknown: what a server leaves out is never filled in."""

    text: str
    probabilities: dict[str, float] | None = None  # of each intent's first token, not rescaled
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    finish_reason: str | None = None


Ask = Callable[[Request], Reply]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def as_text(messages: Messages) -> str:
    return "\n".join(message["content"] for message in messages)


def estimate(text: str) -> int:
    """Tokens, where the model's tokenizer is not at hand. It errs high on English."""
    return math.ceil(len(text.encode()) / 3.5)
