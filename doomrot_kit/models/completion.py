"""A server's answer, read with care: any part may be missing, null or of another shape."""

import math
import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from doomrot_kit.context.formats import parts_of
from doomrot_kit.models.calls import without_thinking
from doomrot_kit.models.json_data import leaves
from doomrot_kit.models.tool_text import with_calls

FAULT = re.compile("error|abort|filter|safety|refus|recitation|prohibited|block", re.IGNORECASE)


class Token(BaseModel):
    token: str | None = None
    logprob: float | None = None
    top_logprobs: list["Token"] | None = None


class Logprobs(BaseModel):
    content: list[Token] | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Choice(BaseModel):
    message: dict[str, Any] | None = None
    finish_reason: str | None = None
    logprobs: Logprobs | None = None
    error: Any = None

    @property
    def reply(self) -> dict[str, Any]:
        return (self.message or {}) | {"role": "assistant"}

    @property
    def text(self) -> str:
        return with_calls(self.reply)

    @property
    def fault(self) -> str:
        """The reason that the server broke off, if it did. That is never the model's move."""
        reason = self.finish_reason if FAULT.search(self.finish_reason or "") else None
        found = [reason, self.error, (self.message or {}).get("refusal")]
        return ": ".join(text for _, text in leaves(found) if text)

    @property
    def only_thought(self) -> bool:
        thought = any(part.text for part in parts_of(self.reply)) or self.finish_reason == "length"
        return bool(thought) and not without_thinking(self.text)

    def shares(self, intents: Sequence[str]) -> dict[str, float] | None:
        """Return the probability of each intent that is among the first token's alternatives."""
        first = self.logprobs.content[0] if self.logprobs and self.logprobs.content else Token()
        shares: dict[str, float] = {}
        for option in first.top_logprobs or []:
            started = [i for i in intents if i.startswith((option.token or "").strip().lower())]
            if len(started) == 1 and option.logprob is not None and option.logprob <= 1e-3:
                shares[started[0]] = round(shares.get(started[0], 0) + math.exp(option.logprob), 5)
        return shares or None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None
    cached_tokens: int = 0

    @classmethod
    def of(cls, body: Any) -> "Completion":
        """Read a response's body, or raise ValueError if it is no completion."""
        completion = cls.model_validate(body)
        parts_of(completion.choices[0].reply)
        counts = leaves([body.get("usage"), body.get("timings")])  # each server has its own name
        cached = [int(n) for key, n in counts if "cache" in key and n.isdecimal()]
        completion.cached_tokens = max(cached, default=0)
        return completion

    @property
    def prompt_tokens(self) -> int | None:
        return (self.usage and self.usage.prompt_tokens) or None
