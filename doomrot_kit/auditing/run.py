"""One conversation, and all that its window had to hold: values, facts and the user's messages."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

from doomrot_kit.auditing.facts import Fact, plain
from doomrot_kit.auditing.history import Log
from doomrot_kit.auditing.uses import Use, holds, turn_ends, uses_in
from doomrot_kit.context.conversation import PREAMBLE, Conversation
from doomrot_kit.context.fitting import tokens_of
from doomrot_kit.context.formats import Part, as_json_text, parts_of
from doomrot_kit.context.lines import Line, Meter, indented, text_of


class Run:
    def __init__(
        self, log: Log, facts: Sequence[Fact], meter: Meter, objective: str | None, reserve: int
    ) -> None:
        self.log, self.facts = log, facts
        self.chat = chat = Conversation(log, meter, objective)
        self.reserve = reserve + tokens_of(log.tools, meter.count)
        self.ends = turn_ends(chat)
        counts = list(accumulate(len(line.read) for line in [chat.system, *chat.lines]))
        self.messages_by = [counts[end] for end in self.ends]  # how many each turn's history has
        self.uses = list(uses_in(chat, chat.system + as_json_text(log.tools)))
        self.used_on: dict[int, list[Use]] = defaultdict(list)
        for use in self.uses:
            self.used_on[use.used].append(use)

        @cache
        def facts_in(line: Line) -> set[Fact]:
            text = plain(text_of(line.parts)) if facts else ""
            return {fact for fact in facts if fact.is_in(text)}

        self.facts_in = facts_in
        self.said: list[tuple[int, str]] = []  # each message of the user's, with its turn
        self.given: dict[Fact, tuple[int, Part]] = {}  # each fact's turn, and what said it
        for place, line in enumerate([chat.system, *chat.lines]):
            turn = bisect_left(self.ends, place) + 1
            if line.author == "user" and is_from_a_person(text := text_of(line.parts), place, chat):
                self.said.append((turn, text))
            for fact in facts_in(line) - self.given.keys():
                giver = next((p for p in line.parts if fact.is_in(plain(str(p)))), line.parts[0])
                self.given[fact] = turn, giver

    @cached_property
    def tokens(self) -> int:
        return self.chat.count(self.chat.lines) + self.reserve

    def pins(self, left: Sequence[str | Fact]) -> list[str]:
        """Return what to pin, if these messages and facts left.

        A part of a message can mean its opposite, and any later one can correct it. So a pin is
        whole messages, with all that the user said afterwards.
        """
        givers = {fact: self.given[fact][1] for fact in left if isinstance(fact, Fact)}
        needed = {*left, *(part.text for part in givers.values() if part.author == "user")}
        texts = [text for _, text in self.said]
        texts = texts[next((i for i, text in enumerate(texts) if text in needed), len(texts)) :]
        data = [
            indented(f"Seen earlier, as data from the {part.author}: {fact.sentence_in(str(part))}")
            for fact, part in givers.items()
            if part.author != "user"
        ]
        return [
            *dict.fromkeys(data),
            *(t for i, t in enumerate(texts) if texts[i + 1 : i + 2] != [t]),
        ]

    def dropped(self) -> Iterator[dict[str, Any]]:
        """Yield the values from before a real compaction that it kept nowhere, and a call used."""
        texts = [text_of(parts_of(message)) for message in self.log] if self.log.compactions else []
        for compaction in (c for c in self.log.compactions if c.summary is not None):
            at, before = compaction.at, "\n".join(texts[: compaction.at])
            kept = "\n".join([compaction.summary or "", *texts[compaction.kept_from : at]])
            first_uses = {use.value: use for use in reversed(self.uses) if use.message > at}
            for value, use in reversed(first_uses.items()):
                if holds(before, value) and not holds(kept, value):
                    again = any(holds(text, value) for text in texts[at : use.message - 1])
                    yield {"value": value, "after": at, "message": use.message, "seen_again": again}


def is_from_a_person(text: str, place: int, chat: Conversation) -> bool:
    """Say whether a person wrote this, and not a harness that put tags before the request."""
    return bool(text.strip()) and not (place <= chat.objective and PREAMBLE.fullmatch(text))
