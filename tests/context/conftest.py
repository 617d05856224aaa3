"""One conversation in each format that `fit` takes, and a reader that shares no code with it."""

import json

import pytest
from langchain_core.messages import convert_to_messages


def as_anthropic(chat):
    messages = []
    for message in chat:
        if message["role"] == "tool":
            block = {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
            if messages[-1]["role"] != "user":
                messages.append({"role": "user", "content": []})
            messages[-1]["content"].append(block | {"content": message["content"]})
        elif calls := message.get("tool_calls"):
            blocks = [
                {
                    "type": "tool_use",
                    "id": c["id"],
                    "name": f["name"],
                    "input": json.loads(f["arguments"]),
                }
                for c in calls
                for f in [c["function"]]
            ]
            messages.append({"role": "assistant", "content": blocks})
        elif message["role"] != "system":
            messages.append(message)
    return messages


def as_responses(chat):
    items = []
    for message in chat:
        if message["role"] == "tool":
            output = {"call_id": message["tool_call_id"], "output": message["content"]}
            items.append({"type": "function_call_output", **output})
        elif calls := message.get("tool_calls"):
            hidden = {"summary": [], "encrypted_content": "x" * 5000}
            items.append({"type": "reasoning", "id": f"rs_{calls[0]['id']}", **hidden})
            items += [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in calls]
        else:
            items.append(message)
    return items


FORMATS = {
    "chat": list,
    "anthropic": as_anthropic,
    "responses": as_responses,
    "langchain": convert_to_messages,
}


@pytest.fixture(params=FORMATS, scope="session")
def in_format(request):
    return FORMATS[request.param]


def events_in(message):
    """Yield (kind, id, text), where the kind is a role, `call`, `result` or `reasoning`."""
    if not isinstance(message, dict):
        role = {"human": "user", "ai": "assistant"}.get(message.type, message.type)
        calls = [
            c | {"type": "tool_use", "input": c["args"]} for c in getattr(message, "tool_calls", [])
        ]
        call_id = getattr(message, "tool_call_id", None)
        message = {"role": role, "content": calls or message.content, "tool_call_id": call_id}
    match message:
        case {"type": "reasoning"}:
            yield "reasoning", message["id"], ""
        case {"type": "function_call"}:
            yield "call", message["call_id"], f"{message['name']}({message['arguments']})"
        case {"type": "function_call_output"}:
            yield "result", message["call_id"], message["output"]
        case {"role": "tool"}:
            yield "result", message["tool_call_id"], message["content"]
        case {"tool_calls": calls}:
            yield from (
                ("call", c["id"], "{name}({arguments})".format(**c["function"])) for c in calls
            )
        case {"content": str(text)}:
            yield message["role"], None, text
        case {"content": blocks}:
            for block in blocks:
                if block["type"] == "tool_use":
                    yield "call", block["id"], f"{block['name']}({json.dumps(block['input'])})"
                else:
                    yield "result", block["tool_use_id"], block["content"]


@pytest.fixture(scope="session")
def events():
    return lambda messages: [event for message in messages for event in events_in(message)]
