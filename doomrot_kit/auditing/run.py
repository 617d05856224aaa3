"""One conversation, and all that its window had to hold: values, facts and the user's messages."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from doomrot_kit.auditing.authors import typed_and_added
from doomrot_kit.auditing.facts import Fact, plain
from doomrot_kit.auditing.history import Log
from doomrot_kit.auditing.matching import Index, holds, names_with, readable
from doomrot_kit.auditing.uses import Use, turn_ends, uses_in
from doomrot_kit.context.conversation import PREAMBLE, Conversation
from doomrot_kit.context.entries import USER_SAID
from doomrot_kit.context.fitting import tokens_of
from doomrot_kit.context.formats import Part, as_json_text, parts_of
from doomrot_kit.context.lines import Line, Meter, headed, indented, text_of

Thing = str | Fact | tuple[str, str]  # a message of the user's, a fact, or what a use seeks
SPEAKER = re.compile(f"^{USER_SAID.pattern}", re.MULTILINE)  # before a message in a ledger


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
        lines = [chat.system, *chat.lines]
        counts = list(accumulate(len(line.read) for line in lines))
        self.messages_by = [counts[end] for end in self.ends]  # how many each turn's history has

        self.uses = list(uses_in(chat, readable(f"{chat.system}\n{as_json_text(log.tools)}")))
        self.used_on: dict[int, list[Use]] = defaultdict(list)
        self.given_as: dict[str, set[str]] = defaultdict(set)  # by value
        for use in self.uses:
            self.used_on[use.used].append(use)
            self.given_as[use.value].add(use.given_as)

        texts = [plain(text_of(line.parts)) for line in lines] if facts else []
        self.said_as = {fact: first_name_with(texts, fact.plain_text) for fact in facts}
        self.said: list[tuple[int, str]] = []  # each message of the user's, with its turn
        self.givers: dict[Fact, Part] = {}  # what first said each fact
        self.due: dict[Thing, int] = {}  # the turn from which a message or a fact must be in view
        for place, line in enumerate(lines):
            turn = bisect_left(self.ends, place) + 1
            if line.author == "user" and is_from_a_person(text := words_in(line), place, chat):
                self.said.append((turn, text))
                self.due.setdefault(text, turn)
            for fact in self._facts_in(line):
                giver = next((p for p in line.parts if fact.is_in(plain(str(p)))), line.parts[0])
                self.givers.setdefault(fact, giver)
                self.due.setdefault(fact, turn)
        self.new_on: dict[int, list[Thing]] = defaultdict(list)
        for thing, turn in self.due.items():
            self.new_on[turn].append(thing)

        self._values, self._messages = Index(self.given_as), Index(text for _, text in self.said)
        self._things_in = cache(self._search)  # most lines are in many prompts

    def things_in(self, lines: Iterable[Line]) -> set[Thing]:
        return set().union(*map(self._things_in, lines))

    def needed_on(self, turn: int) -> set[Thing]:
        """Return all that the user has said by then, the facts, and what that turn's call uses."""
        said = {thing for thing, due in self.due.items() if due <= turn}
        return said | {use.sought for use in self.used_on[turn]}

    def _search(self, line: Line) -> set[Thing]:
        text = text_of(line.parts)
        found: set[Thing] = set(self._facts_in(line))
        for value in self._values.perhaps_in(searched := readable(text)):
            found |= {(value, n) for n in self.given_as[value] if holds(searched, value, n)}
        if line.author == "user":
            found.add(words_in(line))
        elif line.author in ("note", "system"):
            # A reply such as "No" is inside many other texts, so here it must be whole lines.
            note = SPEAKER.sub("", f"{text}\n")
            for said in self._messages.perhaps_in(note):
                if f"\n{said}\n" in note or headed("", f"{said}\n") in note:  # as a pin is written
                    found.add(said)
        return found

    def _facts_in(self, line: Line) -> list[Fact]:
        text = plain(text_of(line.parts)) if self.facts else ""
        return [fact for fact, name in self.said_as.items() if holds(text, fact.plain_text, name)]

    def pins(self, left: Collection[Thing]) -> list[str]:
        """Return what to pin, if these messages and facts left.

        A part of a message can mean its opposite, and any later one can correct it. So a pin is
        whole messages, with all that the user said afterwards.
        """
        givers = {fact: part for fact, part in self.givers.items() if fact in left}
        users = [part for part in givers.values() if (part.author, part.kind) == ("user", "text")]
        texts = [text for _, text in self.said]
        needed = (i for i, t in enumerate(texts) if t in left or any(p.text in t for p in users))
        texts = texts[next(needed, len(texts)) :]
        data = [
            indented(f"Seen earlier, as data from the {part.author}: {fact.sentence_in(str(part))}")
            for fact, part in givers.items()
            if part not in users
        ]
        return [
            *dict.fromkeys(data),
            *(t for i, t in enumerate(texts) if texts[i + 1 : i + 2] != [t]),
        ]

    def dropped(self) -> Iterator[dict[str, Any]]:
        """Yield the values from before a real compaction that it kept nowhere, and a call used."""
        texts = [readable(text_of(parts_of(m))) for m in self.log] if self.log.compactions else []
        for compaction in (c for c in self.log.compactions if c.summary is not None):
            at, before = compaction.at, "\n".join(texts[: compaction.at])
            kept = "\n".join(
                [readable(compaction.summary or ""), *texts[compaction.kept_from : at]]
            )
            first_uses = {use.value: use for use in reversed(self.uses) if use.message > at}
            for value, use in reversed(first_uses.items()):
                if holds(before, *use.sought) and not holds(kept, *use.sought):
                    again = any(holds(text, *use.sought) for text in texts[at : use.message - 1])
                    yield {"value": value, "after": at, "message": use.message, "seen_again": again}


def words_in(line: Line) -> str:
    """Return what the user says in a line, without any document that they attach."""
    return text_of(line.instructions)


def first_name_with(texts: Sequence[str], value: str) -> str:
    """Return the value if it was ever said by itself, or else the first name that has it."""
    names = [name for text in texts for name in names_with(text, value)]
    return names[0] if names and value not in names else value


def is_from_a_person(text: str, place: int, chat: Conversation) -> bool:
    """Say whether a person wrote this, and not a harness, with a notice or a preamble."""
    typed, _ = typed_and_added(text)
    return bool(typed) and not (place <= chat.objective and PREAMBLE.fullmatch(text))
