"""One conversation from a log, with what else the log said about it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from doomrot_kit.context.formats import INSTRUCTORS, Message


@dataclass(frozen=True)
class Compaction:
    at: int  # how many messages came before it
    kept_from: int  # the first of those that stayed in the window
    summary: str | None  # None if it is encrypted


class Log(list[Message]):
    """A list of OpenAI-format messages."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        super().__init__(messages)
        self.name = ""
        self.is_transcript = False  # a coding agent's own, in which "system" stands for its harness
        self.tools: list[Any] = []
        self.notes: list[str] = []
        self.compactions: list[Compaction] = []
        self.unread: Counter[str] = Counter()  # each kind of thing that was not understood

    def as_sent(self) -> list[Message]:
        """Return the messages with a harness's notices as it sends them: in the user's role.

        As system messages they would be rules, which `fit` never drops.
        """
        if not self.is_transcript:
            return self
        sent: list[Message] = []
        has_begun = False
        for message in self:
            has_begun |= message["role"] not in INSTRUCTORS
            if has_begun and message["role"] == "system":
                tagged = [*as_list("<notice>"), *as_list(message["content"]), *as_list("</notice>")]
                message = {"role": "user", "content": tagged}
            sent.append(message)
        return sent

    def put_in_order(self) -> None:
        """Move each result behind its call, and note any that lacks the other."""
        turns: list[list[Message]] = []
        waiting: dict[str, list[list[Message]]] = {}  # by id, which a log may use again
        orphans = 0
        for message in self:
            if message["role"] != "tool":
                turns.append([message])
                for call in message.get("tool_calls", []):
                    waiting.setdefault(str(call["id"]), []).append(turns[-1])
            elif callers := waiting.get(str(message["tool_call_id"])):
                callers.pop().append(message)
            else:
                orphans += 1
                turns.append([calling(message["tool_call_id"], "unknown", "{}"), message])
        self[:] = [message for turn in turns for message in turn]
        if interrupted := sum(map(len, waiting.values())):
            self.notes.append(f"Tool calls with no result, taken as interrupted: {interrupted}.")
        if orphans:
            self.notes.append(f"Tool results with no call, each given an empty one: {orphans}.")

    def add_piece(self, piece: Message) -> None:
        """Add a part of a message, and join it to the last one if that has the same author."""
        if not (self and self[-1]["role"] == piece["role"] != "tool"):
            self.append(piece)
            return
        for field in ("content", "reasoning_content", "tool_calls"):
            old, new = self[-1].get(field), piece.get(field)
            if old and isinstance(old, str) and isinstance(new, str):
                self[-1][field] = f"{old}\n{new}"
            elif new:
                self[-1][field] = [*as_list(old), *as_list(new)] if old else new


def calling(call_id: object, name: object, arguments: object) -> Message:
    function = {"name": name, "arguments": arguments}
    call = {"id": call_id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def as_list(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}]
