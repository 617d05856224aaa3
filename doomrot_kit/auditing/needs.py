"""All that a window had to hold: the user's messages, the facts named, and the values used."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from doomrot_kit.auditing.authors import typed_and_added
from doomrot_kit.auditing.facts import Fact, plain
from doomrot_kit.auditing.matching import Index, holds, names_with, readable
from doomrot_kit.auditing.uses import Use, turn_ends
from doomrot_kit.context.conversation import PREAMBLE, Conversation
from doomrot_kit.context.entries import USER_SAID
from doomrot_kit.context.formats import Part
from doomrot_kit.context.lines import Line, headed, indented, text_of

Thing = str | Fact | tuple[str, str]  # a message of the user's, a fact, or what a use seeks
SPEAKER = re.compile(f"^{USER_SAID.pattern}", re.MULTILINE)  # before a message in a ledger


class Needs:
    def __init__(self, chat: Conversation, facts: Sequence[Fact], uses: Sequence[Use]) -> None:
        self.used_on: dict[int, list[Use]] = defaultdict(list)
        self.given_as: dict[str, set[str]] = defaultdict(set)  # by value
        for use in uses:
            self.used_on[use.used].append(use)
            self.given_as[use.value].add(use.given_as)

        lines, ends = [chat.system, *chat.lines], turn_ends(chat)
        texts = [plain(text_of(line.parts)) for line in lines] if facts else []
        self.said_as = {fact: first_name_with(texts, fact.plain_text) for fact in facts}
        self.said: list[tuple[int, str]] = []  # each message of the user's, with its turn
        self.givers: dict[Fact, Part] = {}  # what first said each fact
        self.due: dict[Thing, int] = {}  # the turn from which a message or a fact must be in view
        for place, line in enumerate(lines):
            turn = bisect_left(ends, place) + 1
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
        self._found_in = cache(self._search)  # most lines are in many prompts

    def found_in(self, lines: Iterable[Line]) -> set[Thing]:
        return set().union(*map(self._found_in, lines))

    def on(self, turn: int) -> set[Thing]:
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
        text = plain(text_of(line.parts)) if self.said_as else ""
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
