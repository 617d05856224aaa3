"""A tool with which a model gets back what its window left out. It needs no model or store."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .errors import KitError
from .estimate import estimate
from .formats import GAP, Given, Message
from .lines import ChatTurn, indented, speaker_of, turns_in
from .shortening import Entry, Piece, best_matches, entry_for, pieces_of, with_gaps, words_in
from .tools import ToolSchema, reply_to, schemas
from .window import largest_count_that_fits

MOST_TOKENS = 900
PART_OF_A_LINE = re.compile(r".{1,200}(?:\s|$)|.{200}", re.DOTALL)

Found = tuple[Entry, Piece]


@dataclass
class Recall:
    """It reads `messages` when it is asked, so give it the list that holds the whole history."""

    messages: Sequence[Given]

    def __post_init__(self) -> None:
        if not isinstance(self.messages, list | tuple):
            raise KitError(f"Recall takes your list of messages, not {self.messages!r:.40}.")

    def tools(self) -> list[ToolSchema]:
        """Return the OpenAI schema of the tool `recall`."""
        return schemas(TOOLS)

    def handle(self, call: Given) -> Message:
        """Return the message that answers a call of that tool."""
        return reply_to(call, TOOLS, self)

    def find(self, query: str) -> str:
        """Return the text that best matches a handle, some words, or a handle and some words."""
        entries = list(entries_in(self.messages))[::-1]  # of two that match alike, the newer
        handles = {entry.handle for entry in entries}
        asked = dict(re.findall(r"\b([a-z]{5})\b(?:\+(\d{1,9}))?", query.casefold()))
        if handle := next((word for word in asked if word in handles), None):
            entries = [entry for entry in entries if entry.handle == handle]
            query = re.sub(rf"(?i)\b(recall\s+)?{handle}(\+\d+)?", "", query)
        found = [(entry, piece) for entry in entries for piece in entry.pieces]
        texts = [f"{entry.call.text} {piece.text}" for entry, piece in found]
        # A query tends to echo what was just said, which would then outscore every result.
        kinds = ["result" if entry.handle else "speech" for entry, _ in found]
        best = best_matches(dict.fromkeys(words_in(query), 1), texts, kinds)
        if best or not handle:
            return page([found[i] for i in best], "Ask with other words for those.")
        start = int(asked[handle] or 0)
        return page(found[start:], f"Recall {handle}+{{}} for the next, or add words.", start)


def entries_in(messages: Sequence[Message]) -> Iterator[Entry]:
    """Yield an entry for each thing said, and for each call but those of `recall` itself."""
    for turn in map(ChatTurn, turns_in(messages)):
        for part in turn.parts:
            is_speech = part.kind in ("text", "document", "other") and part.text != GAP
            if is_speech and part.author != "system":
                who = "A note" if turn.author == "note" else f"The {speaker_of(part)}"
                yield in_parts(Entry(part.author, Piece(f"{who} said:"), pieces_of(part.text)))
        for call, result in turn.calls_with_results():
            if call.name != "recall":
                yield in_parts(entry_for(call, result))


def in_parts(entry: Entry) -> Entry:
    """Split any piece that is too long for a reply, and say so on each part."""
    pieces = []
    for piece in entry.pieces:
        pieces.append(piece)
        if estimate(piece.text) > MOST_TOKENS * 2 / 3:
            parts = PART_OF_A_LINE.findall(piece.text)
            # The piece becomes its own first part, since others may need it.
            piece.text, *rest = (f"(part {n} of {len(parts)}) {p}" for n, p in enumerate(parts, 1))
            pieces += map(Piece, rest)
    entry.pieces = pieces
    return entry


def page(found: list[Found], how_to_go_on: str, start: int = 0) -> str:
    """Return as many of the pieces as fit in a reply, each under its call."""
    if not found:
        return "Nothing earlier in this conversation matches. Try other words."

    def text(count: int) -> str:
        kept: dict[Entry, set[Piece]] = {}
        for entry, piece in found[:count]:
            kept.setdefault(entry, set()).update([*entry.ending[:1], *piece.with_needs()])
        blocks = [[entry.call.text, *with_gaps(entry.pieces, its)] for entry, its in kept.items()]
        if count < len(found):
            blocks.append([f"[{len(found) - count} more. {how_to_go_on.format(start + count)}]"])
        return "\n".join(indented("\n".join(block)) for block in blocks)

    count = largest_count_that_fits(len(found), lambda n: estimate(text(n)) <= MOST_TOKENS)
    if not count:  # it does not fit beside its call and its record, so it comes alone
        entry, alone = found[0][0], Piece(found[0][1].text)
        found, count = [(Entry(entry.source, Piece(GAP), [alone]), alone), *found[1:]], 1
    return text(count)


def recall(history: Recall, query: str) -> str:
    """Get back earlier text that is no longer shown. Give its handle, or words from it."""
    return history.find(query)


TOOLS = {"recall": recall}
