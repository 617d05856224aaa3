"""One conversation, made ready to replay: its turns, its size, and what it needed."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from doomrot_kit.auditing.facts import Fact
from doomrot_kit.auditing.history import Log
from doomrot_kit.auditing.matching import holds, readable
from doomrot_kit.auditing.needs import Needs
from doomrot_kit.auditing.uses import turn_ends, uses_in
from doomrot_kit.context.conversation import Conversation
from doomrot_kit.context.fitting import tokens_of
from doomrot_kit.context.formats import as_json_text, parts_of
from doomrot_kit.context.lines import Meter, text_of


class Run:
    def __init__(
        self, log: Log, facts: Sequence[Fact], meter: Meter, objective: str | None, reserve: int
    ) -> None:
        self.log, self.facts, self.reserve = log, facts, reserve
        # The two have the same lines. One says who wrote each, and the other is what gets cut.
        chat, sent = Conversation(log, meter, objective), log.as_sent()
        self.chat = chat if sent is log else Conversation(sent, meter, objective)
        self.tool_tokens = tokens_of(log.tools, meter.count)
        self.overhead = self.chat.count([]) + self.tool_tokens + reserve
        self.tokens = self.chat.count(self.chat.lines) + self.tool_tokens + reserve
        self.ends = turn_ends(chat)
        counts = list(accumulate(len(line.read) for line in [chat.system, *chat.lines]))
        self.messages_by = [counts[end] for end in self.ends]  # how many each turn's history has
        always_in_view = readable(f"{text_of(chat.system.parts)}\n{as_json_text(log.tools)}")
        self.uses = list(uses_in(chat, always_in_view))
        self.needs = Needs(chat, facts, self.uses)

    def dropped(self) -> Iterator[dict[str, Any]]:
        """Yield the values from before a real compaction that it kept nowhere, and a call used."""
        texts = [readable(text_of(parts_of(m))) for m in self.log] if self.log.compactions else []
        for compaction in (c for c in self.log.compactions if c.summary is not None):
            at, before = compaction.at, "\n".join(texts[: compaction.at])
            summary = readable(compaction.summary or "")
            kept = "\n".join([summary, *texts[compaction.kept_from : at]])
            first_uses = {use.value: use for use in reversed(self.uses) if use.message > at}
            for value, use in reversed(first_uses.items()):
                if holds(before, *use.sought) and not holds(kept, *use.sought):
                    again = any(holds(text, *use.sought) for text in texts[at : use.message - 1])
                    yield {"value": value, "after": at, "message": use.message, "seen_again": again}
