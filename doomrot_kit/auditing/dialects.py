"""From any format that `fit` takes, or SWE-agent's or OpenHands', to a log in OpenAI's format."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.formats import (
    INSTRUCTORS,
    LANGCHAIN_ROLES,
    Message,
    Part,
    fields_of,
    parts_of,
)

ITEM = re.compile(r"reasoning|\w+_call(_output)?")  # of the Responses API
PICTURE = {"type": "image_url", "image_url": {"url": ""}}
OPENHANDS_NEVER_SENDS = ("null", "change_agent_state", "agent_state_changed")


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
                tagged = [
                    *as_blocks("<notice>"),
                    *as_blocks(message["content"]),
                    *as_blocks("</notice>"),
                ]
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
                self[-1][field] = [*as_blocks(old), *as_blocks(new)] if old else new


def calling(call_id: object, name: object, arguments: object) -> Message:
    function = {"name": name, "arguments": arguments}
    call = {"id": call_id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def as_blocks(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def is_message(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    if "role" in entry:
        return "parts" not in entry
    is_langchain = str(entry.get("type")) in ("constructor", *LANGCHAIN_ROLES)
    has_content = bool({"content", "data", "kwargs"} & entry.keys())
    return (is_langchain and has_content) or bool(ITEM.fullmatch(str(entry.get("type"))))


def translated(entries: list[Any], record: dict[str, Any]) -> Log:
    """Return the entries as a log. `record` is the request or the run that holds them."""
    if any(isinstance(entry, dict) and entry.get("role") == "exit" for entry in entries[-1:]):
        entries = entries[:-1]  # mini-swe-agent's closing report, which no model is sent
    if "trajectory" in record or "trajectory_format" in record:
        entries = list(with_commands_as_calls(entries))
    log = Log()
    if system := record.get("system") or record.get("instructions"):
        add_to(log, {"role": "system", "content": system}, 0)
    in_pieces = any(is_message(e) and ITEM.fullmatch(str(e.get("type"))) for e in entries)
    for number, entry in enumerate(entries, 1):
        add_to(log, unwrapped(entry), number, in_pieces)
    log.put_in_order()
    if isinstance(record.get("tools"), list):
        log.tools = record["tools"]
    return log


def unwrapped(entry: Any) -> Any:
    """Return a message's own fields, which LangChain saves under `kwargs` or `data`."""
    if is_message(entry) and "role" not in entry:
        return next((entry[k] for k in ("kwargs", "data") if isinstance(entry.get(k), dict)), entry)
    return entry


def add_to(log: Log, entry: Message, number: int, in_pieces: bool = False) -> None:
    """Add what one entry says. Whatever is not understood stays as text, and is counted."""
    try:
        parts = parts_of(entry)
    except ValueError as error:
        raise KitError(f"Message {number}, counting from 1, is malformed: {error}.") from None
    said = Log()
    for place, part in enumerate(parts):
        if part.unknown:
            log.unread[part.unknown] += 1
        elif part.kind == "other" and part.author == "assistant":  # a provider's own tool
            call_id = f"built_in_{number}_{place}"
            said.add_piece(calling(call_id, part.name, "{}"))
            part = part._replace(kind="result", author="tool", call_id=call_id)
        said.add_piece(as_chat(part, fields_of(entry)))
    for message in said:
        if in_pieces and message["role"] == "assistant":
            log.add_piece(message)
        else:
            log.append(message)


def as_chat(part: Part, entry: Any) -> Message:
    # The oldest form of a call has no id, so its name stands for one.
    if part.kind == "call":
        return calling(part.call_id or part.name, part.name, part.text)
    if part.kind == "thinking":
        return {"role": "assistant", "content": None, "reasoning_content": part.text}
    message = {"role": part.author, "content": content_of(part)}
    if part.kind == "result":
        message["tool_call_id"] = part.call_id or entry.get("name")
    elif part.kind == "text" and part.name:
        message["name"] = part.name
    return message | ({"status": "error"} if part.failed else {})


def content_of(part: Part) -> Any:
    if part.kind == "document":  # as text, it would pass for the user's words
        return [{"type": "document", "source": {"type": "text", "data": part.text}}]
    if not part.pictures:
        return part.text
    text = [{"type": "text", "text": part.text}] if part.kind == "result" else []
    return [*text, *[PICTURE] * part.pictures]


def with_commands_as_calls(entries: list[Any]) -> Iterator[Any]:
    """Turn each command that SWE-agent wrote as text, and its answer, into a call and result."""
    waiting = None
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            yield entry
            continue
        message, content = dict(entry), str(entry.get("content"))
        answers = entry.get("tool_call_ids")
        command = re.search(r"```(?:bash|sh|mswea\w*)?\s*\n((?:(?!```).)*)```\s*$", content, re.S)
        if entry.get("is_demo"):  # an example for the model, and not a part of this run
            message = {"role": "system", "content": content}
        elif isinstance(answers, list) and answers:
            message["tool_call_id"] = answers[0]
        elif entry.get("role") == "user" and waiting:
            message |= {"role": "tool", "tool_call_id": waiting}
        waiting = None
        action = entry.get("action") or (command and command[1])
        if action and message.get("role") == "assistant" and not entry.get("tool_calls"):
            waiting, arguments = f"command_{number}", json.dumps({"command": action})
            message = calling(waiting, "bash", arguments)
            message["content"] = content[: command.start()] if command else entry.get("thought")
        yield message


def is_openhands_event(entry: Any) -> bool:
    return isinstance(entry, dict) and {"id", "source", "message", "timestamp"} <= entry.keys()


def from_openhands_events(events: list[Any]) -> Iterator[Message]:
    """Yield the messages in OpenHands' older list of actions and observations."""
    for event in events:
        fields = event if isinstance(event, dict) else {}
        kind = fields.get("action") or fields.get("observation")
        arguments, tool = fields.get("args") or {}, fields.get("tool_call_metadata") or {}
        if kind == "system":
            yield {"role": "system", "content": arguments.get("content", "")}
        elif kind == "message":
            role = "user" if fields.get("source") == "user" else "assistant"
            yield {"role": role, "content": arguments.get("content", "")}
        elif tool and "action" in fields:
            yield openhands_call(tool, arguments)
        elif tool:
            call_id, content = tool.get("tool_call_id"), fields.get("content", "")
            status = "error" if kind == "error" else None
            yield {"role": "tool", "tool_call_id": call_id, "content": content, "status": status}
        elif kind not in OPENHANDS_NEVER_SENDS:
            yield {"type": f"OpenHands {kind}", "content": fields.get("content") or arguments}


def openhands_call(tool: dict[str, Any], action: dict[str, Any]) -> Message:
    """Return the call as the model wrote it, if the event has that, or else the action's fields."""
    written = {}
    for choice in tool.get("model_response", {}).get("choices", []):
        for call in choice.get("message", {}).get("tool_calls") or []:
            written[call["id"]] = call["function"]["arguments"]
    call_id = tool.get("tool_call_id")
    call = calling(call_id, tool.get("function_name"), written.get(call_id) or json.dumps(action))
    return call | {"content": action.get("thought")}
