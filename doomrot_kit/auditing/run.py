"""One conversation, made ready to replay: its turns, and all that a window had to hold.

That is the user's messages, the facts that were named, and each value that a call used.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from doomrot_kit.auditing.dialects import Log
from doomrot_kit.auditing.facts import Fact, Index, holds, names_with, plain, readable, runs_in
from doomrot_kit.auditing.transcripts import typed_and_added
from doomrot_kit.context.fitting import Conversation, tokens_of
from doomrot_kit.context.formats import Part, as_json_text, parts_of
from doomrot_kit.context.ledger import USER_SAID
from doomrot_kit.context.lines import PREAMBLE, Line, Meter, headed, indented, text_of
from doomrot_kit.context.shortening import as_written
from doomrot_kit.models.json_data import leaves

Need = str | Fact | tuple[str, str]  # a message of the user's, a fact, or what a use seeks

SPEAKER = re.compile(f"^{USER_SAID.pattern}", re.MULTILINE)  # before a message in a ledger
SHORTEST, SHORTEST_INSIDE = 3, 5  # characters, of a whole argument and of a word in a long one
LONGEST_PATH = 300
BETWEEN_WORDS = re.compile(r"""(?:\\n)+|[\s"'`()\[\]{}<>,;|=*，。]+""")


@dataclass(frozen=True)
class Use:
    value: str
    source: str  # who first gave it: the user, a tool, or a developer
    given: int  # the first turn whose prompt held it
    used: int  # the turn whose reply was the call
    tool: str
    argument: str
    whole: bool  # False for a word inside a long argument
    message: int  # the call's, counting from 1
    given_as: str  # the value, or the name that it was taken from, as 4417 may be from ORD-4417

    @property
    def sought(self) -> tuple[str, str]:
        return self.value, self.given_as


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
        # How many lines each turn's history has. The last is for the call that would come next.
        replies = [i for i, line in enumerate(chat.lines) if i and line.turn.author == "assistant"]
        self.ends = [*replies, len(chat.lines)]
        counts = list(accumulate(len(line.messages) for line in [chat.system, *chat.lines]))
        self.messages_by = [counts[end] for end in self.ends]  # and how many messages
        always_in_view = readable(f"{text_of(chat.system.turn.parts)}\n{as_json_text(log.tools)}")
        uses = uses_in(chat, self.ends)
        self.uses = [use for use in uses if not holds(always_in_view, *use.sought)]
        self.needs = Needs(chat, self.ends, facts, self.uses)

    def dropped(self) -> Iterator[dict[str, Any]]:
        """Yield the values from before a real compaction that it kept nowhere, and a call used."""
        texts = [readable(text_of(parts_of(m))) for m in self.log] if self.log.compactions else []
        for compaction in self.log.compactions:
            if compaction.summary is None:
                continue
            at, before = compaction.at, "\n".join(texts[: compaction.at])
            kept = "\n".join([readable(compaction.summary), *texts[compaction.kept_from : at]])
            first_uses = {use.value: use for use in reversed(self.uses) if use.message > at}
            for value, use in reversed(first_uses.items()):
                if holds(before, *use.sought) and not holds(kept, *use.sought):
                    again = any(holds(text, *use.sought) for text in texts[at : use.message - 1])
                    yield {"value": value, "after": at, "message": use.message, "seen_again": again}


class Needs:
    """What had to be in view on each turn, and a search for it in a prompt."""

    def __init__(
        self, chat: Conversation, ends: Sequence[int], facts: Sequence[Fact], uses: Sequence[Use]
    ) -> None:
        self.used_on: dict[int, list[Use]] = defaultdict(list)
        self.given_as: dict[str, set[str]] = defaultdict(set)  # by value
        for use in uses:
            self.used_on[use.used].append(use)
            self.given_as[use.value].add(use.given_as)

        lines = [chat.system, *chat.lines]
        texts = [plain(text_of(line.turn.parts)) for line in lines] if facts else []
        self.said_as = {fact: first_name_with(texts, fact.plain_text) for fact in facts}
        self.said: list[tuple[int, str]] = []  # each message of the user's, with its turn
        self.givers: dict[Fact, Part] = {}  # what first said each fact
        self.due: dict[Need, int] = {}  # the turn from which a message or a fact must be in view
        for place, line in enumerate(lines):
            turn = bisect_left(ends, place) + 1
            text = text_of(line.turn.instructions)
            if line.turn.author == "user" and is_from_a_person(text, place, chat):
                self.said.append((turn, text))
                self.due.setdefault(text, turn)
            for fact in self._facts_in(line):
                givers = (part for part in line.turn.parts if fact.is_in(plain(str(part))))
                self.givers.setdefault(fact, next(givers, line.turn.parts[0]))
                self.due.setdefault(fact, turn)
        self.new_on: dict[int, list[Need]] = defaultdict(list)
        for need, turn in self.due.items():
            self.new_on[turn].append(need)

        self._values, self._messages = Index(self.given_as), Index(text for _, text in self.said)
        self._found_in = cache(self._search)  # most lines are in many prompts

    def found_in(self, lines: Iterable[Line]) -> set[Need]:
        return set().union(*map(self._found_in, lines))

    def on(self, turn: int) -> set[Need]:
        """Return all that the user has said by then, the facts, and what that turn's call uses."""
        said = {need for need, due in self.due.items() if due <= turn}
        return said | {use.sought for use in self.used_on[turn]}

    def _search(self, line: Line) -> set[Need]:
        text = text_of(line.turn.parts)
        found: set[Need] = set(self._facts_in(line))
        searched = readable(text)
        for value in self._values.perhaps_in(searched):
            found |= {(value, n) for n in self.given_as[value] if holds(searched, value, n)}
        if line.turn.author == "user":
            found.add(text_of(line.turn.instructions))
        elif line.turn.author in ("note", "system"):
            # A reply such as "No" is inside many other texts, so here it must be whole lines.
            note = SPEAKER.sub("", f"{text}\n")
            for said in self._messages.perhaps_in(note):
                if f"\n{said}\n" in note or headed("", f"{said}\n") in note:  # as a pin is written
                    found.add(said)
        return found

    def _facts_in(self, line: Line) -> list[Fact]:
        text = plain(text_of(line.turn.parts)) if self.said_as else ""
        return [fact for fact, name in self.said_as.items() if holds(text, fact.plain_text, name)]

    def pins(self, left: Collection[Need]) -> list[str]:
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
        without_repeats = [text for text, _ in groupby(texts)]
        return [*dict.fromkeys(data), *without_repeats]


def first_name_with(texts: Sequence[str], value: str) -> str:
    """Return the value if it was ever said by itself, or else the first name that has it."""
    names = [name for text in texts for name in names_with(text, value)]
    return names[0] if names and value not in names else value


def is_from_a_person(text: str, place: int, chat: Conversation) -> bool:
    """Say whether a person wrote this, and not a harness, with a notice or a preamble."""
    typed, _ = typed_and_added(text)
    return bool(typed) and not (place <= chat.objective and PREAMBLE.fullmatch(text))


# The values that calls used


class Saying(NamedTuple):
    part: Part
    turn: int
    given_as: str


class Sayings:
    """All that has been said so far, with an index to find who first said a value."""

    def __init__(self) -> None:
        self.said: list[tuple[Part, int, str]] = []  # each with its turn, and its text to search
        self.index: dict[str, list[int]] = defaultdict(list)
        self.whole: set[str] = set()  # each line of a result, and each field of its JSON

    def add(self, part: Part, turn: int) -> None:
        text = readable(part.text)
        for run in runs_in(text):
            self.index[run].append(len(self.said))
        self.said.append((part, turn, text))
        if part.kind == "result":
            for _, field in fields_in(part):
                self.whole.update(map(str.strip, field.split("\n")))

    def saying(self, value: str, but: str = "") -> Iterator[Saying]:
        """Yield each time that the value was said, oldest first, by any author but that one."""
        with_each_run = (self.index.get(run, []) for run in runs_in(value))
        for place in min(with_each_run, key=len, default=range(len(self.said))):
            part, turn, text = self.said[place]
            if part.author != but:
                yield from (Saying(part, turn, name) for name in names_with(text, value))

    def giver(self, value: str) -> Saying | None:
        """Return who first gave the value by itself, or failing that, in a longer name."""
        first = None
        for saying in self.saying(value, but="assistant"):
            if saying.given_as == value:
                return saying
            first = first or saying
        return first

    def names_in(self, argument: str) -> Iterator[tuple[str, Saying]]:
        """Yield each word of a long argument that names something, with the result that gave it."""
        for word in dict.fromkeys(word.strip(".:!?") for word in BETWEEN_WORDS.split(argument)):
            if "\n" in argument and word.replace("/", "", 1).isalpha():  # prose, as in and/or
                continue
            # A call may give a full path where the result had only its end.
            tails = (word[slash.end() :] for slash in re.finditer("/(?=.*/)", word[:LONGEST_PATH]))
            for name in filter(self._is_a_name, [word, *tails]):
                if first := next(self.saying(name), None):
                    if first.part.kind == "result":
                        yield name, first
                    break

    def _is_a_name(self, word: str) -> bool:
        """Say whether a word is a path or an id, which a model could not have made up.

        It has a slash or a digit, or a result gave it as a whole line or field.
        """
        is_listed = word in self.whole and not word.isalpha()
        return len(word) >= SHORTEST_INSIDE and (is_listed or bool(re.search(r"\w/\w|\d", word)))


def fields_in(part: Part) -> list[tuple[str, str]]:
    """Return each text or number in its JSON, with its key. Any other text is one field."""
    with suppress(ValueError, RecursionError):
        fields = leaves(as_written(part.text))
        return [(key, text) for key, text in fields if text not in ("True", "False")]
    return [("", part.text)]


def uses_in(chat: Conversation, ends: Sequence[int]) -> Iterator[Use]:
    """Yield each argument that an earlier message gave."""
    sayings, number = Sayings(), len(chat.system.messages) + 1
    for place, line in enumerate(chat.lines):
        used = bisect_right(ends, place)
        for call in line.turn.calls:
            found = {}
            for key, text in fields_in(call):
                giver = sayings.giver(text) if len(text.strip()) >= SHORTEST else None
                if giver:
                    found[text] = key, True, giver
                else:
                    found = {word: (key, False, by) for word, by in sayings.names_in(text)} | found
            for value, (key, whole, (part, given, name)) in found.items():
                yield Use(value, part.author, given, used, call.name, key, whole, number, name)
        for part in line.turn.parts:
            sayings.add(part, bisect_left(ends, place + 1) + 1)
        number += len(line.messages)
