"""The ledger's note: an entry for each old message of the user's, and for each old call."""

import hashlib
import re
import string
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .formats import GAP, Part
from .lines import LEDGER, Line, indented, speaker_of
from .records import (
    LONG,
    Piece,
    as_written,
    bare,
    excerpt,
    labelled,
    pieces_of,
    records_in,
    with_gaps,
)

USER_SAID = re.compile(r'user(?: "(?:[^"\\]|\\.)*")?(?: \((\d+) lines\))?: ')
DOCUMENT = "document:"
REQUEST_CAME_HERE = "[The user's message that follows this note came here.]"
FAILED = " failed:"
LONG_ARGUMENT = 2 * LONG
ENDING = 120  # characters from each end of a text, which tend to say how a command went
NOT_SHOWN = re.compile(r"\[Not shown: (\d+) calls?(?: and (\d+) of the user's messages)?\.\]")


@dataclass(eq=False)
class Entry:
    source: str  # a tool's name, or the author of a message
    call: Piece  # or the message
    pieces: Sequence[Piece] = ()  # of its result
    ending: Sequence[Piece] = ()  # it is listed with these, or not at all
    handle: str = ""
    is_message: bool = False

    def text(self, kept: Collection[Piece]) -> str:
        if self.is_message:
            return self.call.text
        return indented("\n".join([self.call.text, *marked(self.pieces, kept, self.handle)]))


def marked(pieces: Sequence[Piece], kept: Collection[Piece], handle: str) -> list[str]:
    """Return the text of the kept pieces, and how to get the others back."""
    shown = with_gaps(pieces, kept)
    if left_out := sum(piece not in kept for piece in pieces):
        shown = shown[:-1] if shown[-1] == GAP else shown
        shown.append(f"[{left_out} more: recall {handle}]")
    return shown


def entries_of(line: str) -> list[Entry]:
    """Return an entry for each call or message in the line. A game's turn is one entry."""
    if not isinstance(line, Line):
        return [Entry("", Piece(line))]
    if line.author == "note":
        text = line.parts[0].text
        return entries_in_note(text) if text.startswith(LEDGER) else [Entry("", Piece(text))]
    return [*(entry_for(call, result) for call, result in line.calls()), *sent_in(line)]


def sent_in(line: Line) -> list[Entry]:
    """Return an entry for what the user says in the line, and for each document that they send."""
    sent = [part for part in line.parts if part.author == "user"]
    texts = [indented(f"{DOCUMENT}\n{part.text}") for part in sent if part.kind == "document"]
    if said := [part for part in sent if part.kind == "text"]:
        text = "\n".join(part.text for part in said)
        speaker, count = speaker_of(said[0]), text.count("\n") + 1
        label = f"{speaker} ({count} lines)" if count > 1 else speaker  # so that it needs no indent
        texts.append(f"{label}: {text}")
    return [Entry("user", Piece(text), is_message=True) for text in texts]


def sources_in(line: str) -> list[str]:
    """Return the tool of each call in the line, without the cost of making their entries."""
    if isinstance(line, Line) and line.author != "note":
        return [name for name, _ in line.calls_made]
    return [entry.source for entry in entries_of(line) if not entry.is_message]


def entry_for(call: Part, result: Part) -> Entry:
    pieces = pieces_of(result.text) or [Piece("[no output]")]
    ending = ending_of(pieces)
    arguments = []
    for name, value in arguments_of(call).items():
        if (text := shortened(value)) != bare(value):  # it can still be kept in pieces
            pieces += records_in(value, f"argument {bare(name)}", None)
        arguments.append(labelled(name and bare(name), text))
    heading = f"{call.name}({', '.join(arguments)}){FAILED if result.failed else ''}"
    return Entry(
        call.name, Piece(heading), pieces, [p for p in pieces if p in ending], handle_of(call)
    )


def ending_of(pieces: Sequence[Piece]) -> set[Piece]:
    """Return what says how a call ended: its result's first piece, and the ends of its output."""
    ending = {pieces[0]}
    if pieces[0].is_line:
        ending |= {*first_within(pieces, ENDING), *first_within(reversed(pieces), ENDING)}
    # The output may be a field of the first record.
    last_lines = {piece.needs for piece in pieces if piece.needs and piece.needs.is_line}
    ending |= {line for line in last_lines if line.needs in (None, pieces[0])}
    return {needed for piece in ending for needed in piece.with_needs()}


def first_within(pieces: Iterable[Piece], length: int) -> Iterator[Piece]:
    for piece in pieces:
        if (length := length - len(piece.text) - 1) < 0:
            return
        yield piece


def arguments_of(call: Part) -> dict[str, Any]:
    """Return a call's arguments by name. Free text, as a custom tool takes, has no name."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := as_written(call.text or "{}"), dict) and bare(arguments):
            return arguments
    return {"": call.text}


def shortened(argument: Any) -> str:
    """Return an argument whole if it is short. A long text keeps whole lines from its two ends."""
    if isinstance(argument, str) and "\n" in argument and len(argument) > ENDING:
        lines = [Piece(line) for line in argument.splitlines()]
        return bare("\n".join(with_gaps(lines, excerpt(lines, ENDING))))
    return text if len(text := bare(argument)) <= LONG_ARGUMENT else GAP


def handle_of(call: Part) -> str:
    """Return five letters that name a call, wherever it stands in whichever copy of the history."""
    digest = hashlib.sha256(f"{call.call_id} {call}".encode(errors="replace")).digest()
    return "".join(string.ascii_lowercase[byte % 26] for byte in digest[:5])


def note_text(entries: Iterable[str], calls: int, messages: int) -> str:
    """Return the note, which ends with how many calls and messages of the user's it lacks."""
    lines = [LEDGER, *entries]
    if calls or messages:
        users = f" and {messages} of the user's messages" if messages else ""
        lines.append(f"[Not shown: {calls} call{'s' * (calls != 1)}{users}.]")
    return "\n".join(lines)


def entries_in_note(text: str) -> list[Entry]:
    """Read our own note back, for a framework that keeps the prompt as its history.

    Each entry is then kept or dropped whole, so notes never nest.
    """
    entries, lines = [], deque(text.split("\n")[1:])
    while lines:
        first = lines.popleft()
        if said := USER_SAID.match(first):
            rest = [lines.popleft() for _ in range(min(len(lines), int(said[1] or 1) - 1))]
            entries.append(Entry("user", Piece("\n".join([first, *rest])), is_message=True))
        elif first != REQUEST_CAME_HERE and not NOT_SHOWN.fullmatch(first):
            pieces = []
            while lines and lines[0].startswith("  "):
                pieces.append(Piece(lines.popleft()[2:]))
            entry = Entry(first.partition("(")[0], Piece(first), pieces, pieces)
            if first == DOCUMENT:
                entry = Entry("user", Piece(entry.text(pieces)), is_message=True)
            entries.append(entry)
    return entries


def not_shown_in(line: str) -> tuple[int, int]:
    """Return the calls and the messages that an earlier note had already left out."""
    is_note = isinstance(line, Line) and line.author == "note"
    found = NOT_SHOWN.fullmatch(line.rpartition("\n")[2]) if is_note else None
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)
