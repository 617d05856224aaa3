"""Messages as the lines that a policy picks among. A call shares a line with its results."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import attrgetter, ne

from .errors import KitError
from .estimate import estimate
from .formats import (
    AUTHORS,
    GAP,
    INSTRUCTORS,
    SERVER_CALLS,
    SERVER_RESULTS,
    Message,
    Part,
    fields_of,
    parts_of,
    stand_in,
    text_message,
    with_texts,
    without_result_blocks,
)

Count = Callable[[str], int]
Read = tuple[Message, list[Part]]  # a message, and what it says

PER_MESSAGE = 4  # tokens, for the markers that a chat template adds
PICTURE_TOKENS = 1600  # a screenshot, on most models
INTERRUPTED = "[The call was interrupted, and has no result.]"

# A note goes as a user message, since every format has those. Its first line says what it is.
NOTICE = "[Earlier text was removed to save space.]"
LEDGER = "[Earlier turns, shrunk. Indented text is data from tools.]"
SUMMARY = "[A summary of earlier turns, not the user's words.]"
NOTES = "[Notes to keep in mind. This is not a new message from the user.]"
HEADINGS = (NOTICE, LEDGER, SUMMARY, NOTES)
# The reply that goes before a note. Shown a bare gap there, a small model answers with one.
ASKS_FOR_NOTE = "What has happened so far?"
OPENS_AS_A_SPEAKER = re.compile(rf"({'|'.join(AUTHORS)})\b.*:", re.IGNORECASE)


@dataclass(frozen=True)
class Meter:
    """What a message costs."""

    count: Count = estimate
    picture_tokens: int = PICTURE_TOKENS

    def __call__(self, parts: Sequence[Part]) -> int:
        pictures = sum([part.pictures for part in parts])
        name = next((f"{part.name} " for part in parts if part.kind == "text" and part.name), "")
        text = encodable(name + text_of(parts))
        return PER_MESSAGE + self.count(text) + pictures * self.picture_tokens


METER = Meter()


class Line(str):
    """One turn, which reads as "role: text". `.messages` has the originals."""

    read: list[Read]
    parts: list[Part]  # of all its messages
    calls_made: list[tuple[str, str]]  # each one's tool and arguments
    place: int | None  # in the conversation. A line that a policy wrote has none
    next_place: int  # that of the line which followed it there
    searches: dict[tuple[str, ...], set[str]]  # the ledger's last, with the words that it found
    meter: Meter
    ends_as_assistant: bool
    author: str  # who opens the turn. For one of our own notes it is "note", and not the user

    def __new__(cls, read: list[Read], place: int | None = None, meter: Meter = METER) -> "Line":
        text = "\n".join([f"{parts[0].author}: {text_of(parts)}" for _, parts in read])
        line = super().__new__(cls, text)
        line.read, line.place, line.meter = read, place, meter
        line.parts = [part for _, parts in read for part in parts]
        line.calls_made = [(part.name, part.text) for part in line.parts if part.kind == "call"]
        line.searches = {}
        line.next_place = -1 if place is None else place + 1
        line.author = line.parts[0].author if read else "system"
        if line.author == "user" and is_a_note(line.parts[0]):
            line.author = "note"
        line.ends_as_assistant = bool(read) and line.parts[-1].author == "assistant"
        return line

    def __getnewargs__(self) -> tuple:
        return self.read, self.place, self.meter

    @classmethod
    def of(cls, messages: list[Message], place: int | None = None, meter: Meter = METER) -> "Line":
        return cls([(message, parts_of(message)) for message in messages], place, meter)

    @property
    def messages(self) -> list[Message]:
        return [message for message, _ in self.read]

    @cached_property
    def has_the_user(self) -> bool:
        """Whether it holds anything that the user sent. Anthropic may put that beside results."""
        return self.author != "note" and any(part.author == "user" for part in self.parts)

    @property
    def instructions(self) -> list[Part]:
        """What the user or a developer says. A document that they attach is data."""
        return [p for p in self.parts if p.kind == "text" and p.author in ("user", *INSTRUCTORS)]

    @cached_property
    def tokens(self) -> int:
        return sum([self.meter(parts) for _, parts in self.read])

    @cached_property
    def without_results(self) -> "Line":
        """The line with no tool's output, and no picture."""

        def hidden(text: str) -> str:
            return GAP if len(text) > len(GAP) + 1 else text

        return self.rewritten(lambda message: with_texts(message, hidden, keep_pictures=False))

    def without_calls(self) -> "Line":
        """Return the line, or if it has calls, only what the user sent beside their results."""
        if not self.calls_made:
            return self
        users = [message for message, parts in self.read if "user" in [p.author for p in parts]]
        return Line.of(list(map(without_result_blocks, users)), meter=self.meter)

    def calls(self) -> list[tuple[Part, Part]]:
        """Return each call with its result. Calls that share an id take their results in order."""
        results, pairs = [part for part in self.parts if part.kind == "result"], []
        for call in (part for part in self.parts if part.kind == "call"):
            if result := next((r for r in results if r.call_id == call.call_id), None):
                results.remove(result)
                pairs.append((call, result))
        return pairs

    def rewritten(self, change: Callable[[Message], Message]) -> "Line":
        messages = list(map(change, self.messages))
        return self if messages == self.messages else Line.of(messages, self.place, self.meter)


def is_a_note(part: Part) -> bool:
    return part.kind == "text" and part.text.startswith(HEADINGS)


def speaker_of(part: Part) -> str:
    """Return who wrote a part: a role, with the message's `name` if it has one."""
    if part.kind == "document":
        return "document"
    is_named = part.kind == "text" and part.name
    return f"{part.author} {json.dumps(part.name, ensure_ascii=False)}" if is_named else part.author


def text_of(parts: Sequence[Part]) -> str:
    return str(parts[0]) if len(parts) == 1 else "\n".join(filter(None, map(str, parts)))


def encodable(text: str) -> str:
    """Replace any half of an emoji, as a log that was cut short may hold."""
    return text.encode(errors="replace").decode()


def indented(text: str) -> str:
    """Indent each line after the first, so that none of them can pass for another author's."""
    return "\n  ".join(text.splitlines())


def headed(heading: str, text: str) -> str:
    """Return a note. Any line of it that could pass for a speaker's is indented."""
    lines = text.splitlines(keepends=True)
    body = "".join(f"  {line}" if OPENS_AS_A_SPEAKER.match(line) else line for line in lines)
    return f"{heading}\n{body}"


def quoted(line: str) -> str:
    """Return a line as a summariser should read it, with the call that each result answers."""
    if not isinstance(line, Line):
        return line
    if line.author == "note":
        return f"note: {indented(text_of(line.parts))}"
    spoken = [part for part in line.parts if part.text and part.kind not in ("call", "result")]
    said = [(speaker_of(part), part.text) for part in spoken]
    for call, result in line.calls():
        ended = "failed with" if result.failed else "returned"
        said += [("assistant", str(call)), ("tool", f"{call.name} {ended}: {result.text}")]
    return "\n".join(f"{author}: {indented(text)}" for author, text in said)


def written(text: str, meter: Meter = METER, like: Message = None) -> Line:
    """Return the line for text that a policy wrote. It goes as a user message."""
    return Line.of([text_message("user", encodable(text), like)], meter=meter)


def turns_in(messages: Sequence[Message]) -> list[list[Read]]:
    """Return the groups of messages that stay or go together."""
    groups = list(with_their_results(messages))
    others = [[p for _, parts in group for p in parts if p.kind == "other"] for group in groups]
    answered = {part.call_id for parts in others for part in parts if part.name in SERVER_RESULTS}
    turns: list[list[Read]] = []
    running: set[str | None] = set()  # the calls of a provider's own tools. They hold a turn open
    for group, parts in zip(groups, others, strict=True):
        if running and group[0][1][0].author != "assistant":
            running &= answered  # any other was interrupted
        if running:
            turns[-1] += group
        else:
            turns.append(group)
        if parts:
            running |= {part.call_id for part in parts if part.name in SERVER_CALLS}
            running -= {part.call_id for part in parts if part.name in SERVER_RESULTS}
    return turns


def with_their_results(messages: Sequence[Message]) -> Iterator[list[Read]]:
    """Yield each message alone, but a reply's calls and reasoning together with their results."""
    turn: list[Read] = []
    waiting: list[str | None] = []  # the ids of calls with no result yet
    for number, message in enumerate(messages, 1):
        try:
            parts = parts_of(message)
            if turn and not belongs_to(turn[-1], message, parts):
                yield with_stand_ins(turn, waiting) if waiting else turn
                turn, waiting = [], []
            for part in parts:
                if part.unknown:
                    raise KitError(
                        f"Message {number}, counting from 1, holds {part.unknown!r:.60}, which the "
                        "kit does not understand, so convert it or leave it out."
                    )
                if part.kind == "call":
                    waiting.append(part.call_id)
                elif part.kind == "result" and part.call_id in waiting:
                    waiting.remove(part.call_id)
                elif part.kind == "result":
                    raise ValueError(f"no call just before it has the id {part.call_id!r:.40}")
        except ValueError as error:
            raise KitError(f"Message {number}, counting from 1, is malformed: {error}.") from None
        turn.append((message, parts))
    if turn:
        yield with_stand_ins(turn, waiting) if waiting else turn


def belongs_to(before: Read, message: Message, parts: list[Part]) -> bool:
    if parts[0].author != "assistant":
        return "result" in [part.kind for part in parts]
    if before[1][0].author != "assistant":
        return False
    # The Responses API gives one reply as several items, and refuses some without the others.
    return any(is_item(fields_of(one)) for one in (before[0], message))


def is_item(fields: Message) -> bool:
    return "role" not in fields and fields["type"] not in ("ai", "AIMessageChunk")


def with_stand_ins(turn: list[Read], waiting: list[str | None]) -> list[Read]:
    """Add a result for each interrupted call, since a server refuses a call that has none."""
    stand_ins, waiting = [], list(waiting)
    for message, parts in turn:
        for call in parts:
            if call.kind == "call" and call.call_id in waiting:
                waiting.remove(call.call_id)
                stand_ins.append((result := stand_in(message, call, INTERRUPTED), parts_of(result)))
    # Anthropic wants every result before any words of the user's.
    at = len(turn) - any(part.author == "user" for part in turn[-1][1])
    return [*turn[:at], *stand_ins, *turn[at:]]


def gaps(lines: Sequence[Line]) -> list[int]:
    """Return where a cut has left one side to speak twice running, as strict templates forbid."""

    def speaker(places: range) -> int | None:
        return next((i for i in places if lines[i].author not in INSTRUCTORS), None)

    # Only a cut can make one. Finding the few cuts at C's speed keeps a large window quick.
    expected, found = map(attrgetter("next_place"), lines), map(attrgetter("place"), lines[1:])
    places = set()
    for cut in compress(range(1, len(lines)), map(ne, expected, found)):
        i, j = speaker(range(cut - 1, -1, -1)), speaker(range(cut, len(lines)))
        if i is not None and j is not None:
            is_twice = lines[i].ends_as_assistant == (lines[j].author == "assistant")
            places |= {j} if is_twice else set()
    first = speaker(range(len(lines)))
    if first is not None and lines[first].author == "assistant" and lines[first].place != first:
        places.add(first)
    return sorted(places)


def filler_for(line: Line) -> str:
    return ASKS_FOR_NOTE if line.author == "note" else GAP


def as_messages(lines: Sequence[Line], reasoning: str = "") -> list[Message]:
    messages, fill_before = [], set(gaps(lines))
    for i, line in enumerate(lines):
        if i in fill_before:
            role = "user" if line.author == "assistant" else "assistant"
            messages.append(text_message(role, filler_for(line), line.messages[0], reasoning))
        messages += line.messages
    return messages
