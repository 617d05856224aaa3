"""Tool calls as text, which is how a model is shown them, and how a record holds them.

Chat templates differ on tools, and Granite's and SmolLM3's leave earlier calls out. So we spell
them out, for a server too.
"""

import json
import re
from itertools import groupby
from typing import Any

from doomrot_kit.context.formats import Message, parts_of
from doomrot_kit.models.json_data import parsed

HOW = (
    "To use a tool, reply with nothing but its name and arguments, as JSON between these tags:\n"
    '<tool_call>\n{"name": ..., "arguments": {...}}\n</tool_call>'
)
SAY = "say"  # a reply in words stands as a call of this


def spelled_out(system: str, chat: list[Message], tools: list[Any]) -> list[dict[str, str]]:
    """Return only system, user and assistant messages, in the order that all templates take."""
    listed = "\n".join(json.dumps(tool["function"]) for tool in tools)
    messages = [{"role": "system", "content": f"{system}\n\n<tools>\n{listed}\n</tools>\n\n{HOW}"}]
    for is_reply, run in groupby(chat, key=lambda message: message["role"] == "assistant"):
        text = "\n".join(map(with_calls, run))
        messages.append({"role": "assistant" if is_reply else "user", "content": text})
    return messages


def with_calls(message: Message) -> str:
    """Return a message's text, and after it each call between tags. Its reasoning is left out."""
    texts = []
    for part in parts_of(message):
        if part.kind == "call":
            call = json.dumps({"name": part.name, "arguments": parsed(part.text)})
            texts.append(f"<tool_call>\n{call}\n</tool_call>")
        elif part.kind != "thinking":
            texts.append(part.text)
    return "\n".join(filter(None, texts))


def read_call(reply: str) -> str | None:
    """Return the reply's first call, as `name({...})`, or None if it is empty or broken."""
    for brace in re.finditer(r"\{", reply[:4000]):
        try:
            call, _ = json.JSONDecoder().raw_decode(reply, brace.start())
        except (ValueError, RecursionError):
            continue
        match call:
            case {"name": str(name), "arguments": dict(arguments)} if re.fullmatch(r"\w+", name):
                return as_intent(name, arguments)
    return None if not reply or "tool_call" in reply else as_intent(SAY, {"text": reply})


def as_intent(name: str, arguments: dict[str, Any]) -> str:
    return f"{name}({json.dumps(arguments, sort_keys=True)})"


def call_in(intent: str) -> tuple[str, dict[str, Any]]:
    name, _, rest = intent.partition("(")
    return name, json.loads(rest.removesuffix(")") or "{}")
