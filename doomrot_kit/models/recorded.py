"""A real model's stored replies, looked up by exact prompt."""

from collections.abc import Mapping

from doomrot_kit.calls import Reply, Request
from doomrot_kit.errors import KitError
from doomrot_kit.models.base import Model
from doomrot_kit.models.tokens import TokenCounter


class Recorded(Model):
    def __init__(
        self,
        name: str,
        revision: str | None,
        counter: TokenCounter,
        replies: Mapping[str, Reply],
        advice: str = "",
    ) -> None:
        self.name = name
        self.revision = revision
        self.counter = counter
        self.replies = replies
        self.advice = advice

    def ask(self, request: Request) -> Reply:
        if reply := self.replies.get(request.key(self.identity)):
            return reply
        raise KitError(f"No reply to this prompt was recorded. {self.advice}".strip())
