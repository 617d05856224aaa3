"""From any format that `fit` takes, or SWE-agent's or OpenHands', to OpenAI's chat format."""

import json
import re
from collections.abc import Iterator
from typing import Any

from doomrot_kit.auditing.history import Log, calling
from doomrot_kit.context.errors import KitError
from doomrot_kit.context.formats import LANGCHAIN_ROLES, Message, Part, fields_of, parts_of

ITEM = re.compile(r"reasoning|\w+_call(_output)?")  # of the Responses API
PICTURE = {"type": "image_url", "image_url": {"url": ""}}
UNREAD = {  # by the fields that give each away
    "the Gemini API's format": {"role", "parts"},
    "Pydantic AI's format": {"kind", "parts"},
    "the ShareGPT format": {"from", "value"},
    "an OpenTelemetry trace": {"resourceSpans"},
}


def refuse_by_name(entry: Any, advice: str) -> None:
    for name, fields in UNREAD.items():
        if isinstance(entry, dict) and fields <= entry.keys() and not is_message(entry):
            raise KitError(f"This is {name}, which the kit does not read. {advice}")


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
    log.tools = tools if isinstance(tools := record.get("tools"), list) else []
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
            said.add_piece(calling(call_id := f"built_in_{number}_{place}", part.name, "{}"))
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
        message, content, answers = (
            dict(entry),
            str(entry.get("content")),
            entry.get("tool_call_ids"),
        )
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
        kind, arguments = (
            fields.get("action") or fields.get("observation"),
            fields.get("args") or {},
        )
        tool = fields.get("tool_call_metadata") or {}
        if kind in ("message", "system"):
            role = "user" if fields.get("source") == "user" else "assistant"
            yield {
                "role": "system" if kind == "system" else role,
                "content": arguments.get("content", ""),
            }
        elif tool and "action" in fields:
            yield openhands_call(tool, arguments)
        elif tool:
            result = {
                "tool_call_id": tool.get("tool_call_id"),
                "content": fields.get("content", ""),
            }
            yield {"role": "tool", **result, "status": "error" if kind == "error" else None}
        elif kind not in (
            "null",
            "change_agent_state",
            "agent_state_changed",
        ):  # no model sees those
            yield {"type": f"OpenHands {kind}", "content": fields.get("content") or arguments}


def openhands_call(tool: dict[str, Any], action: dict[str, Any]) -> Message:
    """Return the call as the model wrote it, if the event has that, or else the action's fields."""
    replies = (
        choice.get("message", {}) for choice in tool.get("model_response", {}).get("choices", [])
    )
    written = {
        c["id"]: c["function"]["arguments"] for r in replies for c in r.get("tool_calls") or []
    }
    call_id = tool.get("tool_call_id")
    call = calling(call_id, tool.get("function_name"), written.get(call_id) or json.dumps(action))
    return call | {"content": action.get("thought")}
