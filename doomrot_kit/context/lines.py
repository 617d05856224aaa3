"""Messages as the lines that a policy picks among. A call shares a line with its results."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from . import formats
from .errors import KitError
from .estimate import estimate
from .formats import AUTHORS, GAP, INSTRUCTORS, Message, Part, parts_of
from .window import Lines, Pinned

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
PREAMBLE = re.compile(r"\s*<[\w-]+[^>]*>.*</[\w-]+>\s*", re.DOTALL)  # a harness's, all in tags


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


@dataclass(eq=False)
class ChatTurn:
    """The messages that stay or go together: one alone, or a reply's calls with their results."""

    read: list[Read]
    place: int | None = None  # in the conversation. One that a policy wrote has none
    meter: Meter = METER

    @cached_property
    def parts(self) -> list[Part]:
        return [part for _, parts in self.read for part in parts]

    @cached_property
    def text(self) -> str:
        return "\n".join(f"{parts[0].author}: {text_of(parts)}" for _, parts in self.read)

    @cached_property
    def tokens(self) -> int:
        return sum(self.meter(parts) for _, parts in self.read)

    @cached_property
    def author(self) -> str:
        """Who opens the turn. For one of our own notes it is "note", and not the user."""
        if not self.parts:
            return ""
        first = self.parts[0]
        is_a_note = first.kind == "text" and first.text.startswith(HEADINGS)
        return "note" if first.author == "user" and is_a_note else first.author

    @cached_property
    def has_the_user(self) -> bool:
        """Whether it holds anything that the user sent. Anthropic may put that beside results."""
        return self.author != "note" and any(part.author == "user" for part in self.parts)

    @property
    def instructions(self) -> list[Part]:
        """What the user or a developer says. A document that they attach is data."""
        return [p for p in self.parts if p.kind == "text" and p.author in ("user", *INSTRUCTORS)]

    @cached_property
    def calls(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "call"]

    def calls_with_results(self) -> Iterator[tuple[Part, Part]]:
        """Yield each call with its result. Calls that share an id take their results in order."""
        results = [part for part in self.parts if part.kind == "result"]
        for call in self.calls:
            if result := next((r for r in results if r.call_id == call.call_id), None):
                results.remove(result)
                yield call, result

    def rewritten(self, change: Callable[[Message], Message]) -> "Line":
        return Line.of([change(message) for message, _ in self.read], self.place, self.meter)

    @cached_property
    def without_results(self) -> "Line":
        """Its line with no tool's output, and no picture."""

        def hidden(text: str) -> str:
            return GAP if len(text) > len(GAP) + 1 else text

        return self.rewritten(lambda m: formats.with_texts(m, hidden, keep_pictures=False))


class Line(str):
    """A turn as a policy gets it: a string that reads "role: text", with that turn as `.turn`."""

    turn: ChatTurn

    def __new__(cls, turn: ChatTurn) -> "Line":
        line = super().__new__(cls, turn.text)
        line.turn = turn
        return line

    def __getnewargs__(self) -> tuple:
        return (self.turn,)

    @classmethod
    def of(cls, messages: list[Message], place: int | None = None, meter: Meter = METER) -> "Line":
        return cls(ChatTurn([(message, parts_of(message)) for message in messages], place, meter))

    @property
    def messages(self) -> list[Message]:
        return [message for message, _ in self.turn.read]


NO_MESSAGES = ChatTurn([])


def turn_of(line: str) -> ChatTurn:
    """Return the messages behind a line. Plain text, such as a game's, has none."""
    return line.turn if isinstance(line, Line) else NO_MESSAGES


def written(text: str, meter: Meter = METER, like: Message = None) -> Line:
    """Return the line for text that a policy wrote. It goes as a user message."""
    return Line.of([formats.text_message("user", encodable(text), like)], meter=meter)


# What must stay, under every policy that keeps the objective


def must_stay(transcript: Lines) -> Pinned:
    """Return the objective, the current request, and each system or developer message, in order."""
    rules = {}  # by their text, so that one which is repeated stays once
    for place, line in enumerate(transcript):
        if turn_of(line).author in INSTRUCTORS:
            rules[line] = place
    pinned = dict(enumerate(transcript[:1]))
    for place in sorted({*rules.values(), *current_request(transcript)} - {0}):
        pinned[place] = without_calls(transcript[place])
    return pinned


def current_request(transcript: Lines) -> list[int]:
    """Return the place of the user's newest message, if that is later than the objective.

    A harness also sends screenshots, files and tagged reminders in the user's role. If the newest
    is one of those, the place of the user's newest words comes before it.
    """
    places: list[int] = []
    for place in range(len(transcript) - 1, 0, -1):
        turn = turn_of(transcript[place])
        if not turn.has_the_user:
            continue
        if is_before(turn, turn_of(transcript[0])):  # a transcript puts its objective first anyway
            break
        words = text_of([part for part in turn.instructions if not part.pictures])
        if words not in ("", GAP) and not PREAMBLE.fullmatch(words):
            return [place, *places]
        places = places or [place]
    return places


def is_before(turn: ChatTurn, other: ChatTurn) -> bool:
    return turn.place is not None and other.place is not None and turn.place < other.place


def without_calls(line: str) -> str:
    """Return the line, or if it has calls, only what the user sent beside their results."""
    turn = turn_of(line)
    if not turn.calls:
        return line
    users = [message for message, parts in turn.read if any(p.author == "user" for p in parts)]
    return Line.of(list(map(formats.without_result_blocks, users)), meter=turn.meter)


# Text that keeps its author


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
    turn = line.turn
    if turn.author == "note":
        return f"note: {indented(text_of(turn.parts))}"
    spoken = [part for part in turn.parts if part.text and part.kind not in ("call", "result")]
    said = [(speaker_of(part), part.text) for part in spoken]
    for call, result in turn.calls_with_results():
        ended = "failed with" if result.failed else "returned"
        said += [("assistant", str(call)), ("tool", f"{call.name} {ended}: {result.text}")]
    return "\n".join(f"{author}: {indented(text)}" for author, text in said)


# From messages to turns


def turns_in(messages: Sequence[Message]) -> list[list[Read]]:
    """Return the groups of messages that stay or go together."""
    groups = list(with_their_results(messages))
    answered = {call_id for group in groups for call_id in ids_in(group, formats.SERVER_RESULTS)}
    turns: list[list[Read]] = []
    running: set[str | None] = set()  # the calls of a provider's own tools. They hold a turn open
    for group in groups:
        _, opening = group[0]
        if opening[0].author != "assistant":
            running &= answered  # any other was interrupted
        if running:
            turns[-1] += group
        else:
            turns.append(group)
        running |= ids_in(group, formats.SERVER_CALLS)
        running -= ids_in(group, formats.SERVER_RESULTS)
    return turns


def ids_in(group: list[Read], kinds: set[str]) -> set[str | None]:
    """Return the call's id in each block of these kinds, which a provider's own tools make."""
    return {p.call_id for _, parts in group for p in parts if p.kind == "other" and p.name in kinds}


def with_their_results(messages: Sequence[Message]) -> Iterator[list[Read]]:
    """Yield each message alone, but a reply's calls and reasoning together with their results."""
    turn: list[Read] = []
    waiting: list[str | None] = []  # the ids of calls with no result yet
    for number, message in enumerate(messages, 1):
        try:
            parts = parts_of(message)
            if turn and not belongs_to(turn[-1], message, parts):
                yield with_stand_ins(turn, waiting)
                turn, waiting = [], []
            for part in parts:
                if part.unknown:
                    raise KitError(
                        f"Message {number}, counting from 1, holds {part.unknown!r:.60}, which "
                        "this library does not understand, so convert it or leave it out."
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
        yield with_stand_ins(turn, waiting)


def belongs_to(before: Read, message: Message, parts: list[Part]) -> bool:
    if parts[0].author != "assistant":
        return any(part.kind == "result" for part in parts)
    last_message, last_parts = before
    if last_parts[0].author != "assistant":
        return False
    # The Responses API gives one reply as several items, and refuses some without the others.
    return formats.is_item(last_message) or formats.is_item(message)


def with_stand_ins(turn: list[Read], waiting: list[str | None]) -> list[Read]:
    """Add a result for each interrupted call, since a server refuses a call that has none."""
    if not waiting:
        return turn
    stand_ins, waiting = [], list(waiting)
    for message, parts in turn:
        for call in parts:
            if call.kind == "call" and call.call_id in waiting:
                waiting.remove(call.call_id)
                result = formats.stand_in(message, call, INTERRUPTED)
                stand_ins.append((result, parts_of(result)))
    _, last_parts = turn[-1]
    if any(part.author == "user" for part in last_parts):  # Anthropic wants every result first
        return [*turn[:-1], *stand_ins, turn[-1]]
    return [*turn, *stand_ins]


# From lines to messages


def gaps_in(turns: Sequence[ChatTurn]) -> set[int]:
    """Return where a cut has left one side to speak twice running, as strict templates forbid."""

    def first_speaker(among: range) -> int | None:
        return next((i for i in among if turns[i].author not in INSTRUCTORS), None)

    gaps = set()
    for cut, (last, turn) in enumerate(pairwise(turns), 1):
        if last.place is not None and turn.place == last.place + 1:
            continue
        i, j = first_speaker(range(cut - 1, -1, -1)), first_speaker(range(cut, len(turns)))
        if i is None or j is None:
            continue
        if (turns[i].parts[-1].author == "assistant") == (turns[j].author == "assistant"):
            gaps.add(j)
    first = first_speaker(range(len(turns)))
    if first is not None and turns[first].author == "assistant" and turns[first].place != first:
        gaps.add(first)
    return gaps


def filler_for(turn: ChatTurn) -> tuple[str, str]:
    """Return the role and the text of the message that goes in a gap before this turn."""
    role = "user" if turn.author == "assistant" else "assistant"
    return role, ASKS_FOR_NOTE if turn.author == "note" else GAP


def as_messages(lines: Sequence[Line], reasoning: str = "") -> list[Message]:
    messages, gaps = [], gaps_in([line.turn for line in lines])
    for i, line in enumerate(lines):
        if i in gaps:
            role, text = filler_for(line.turn)
            messages.append(formats.text_message(role, text, line.messages[0], reasoning))
        messages += line.messages
    return messages
