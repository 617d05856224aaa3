"""Reading and writing one message: OpenAI's chat or Responses, Anthropic's or LangChain's.

A message is never converted. It is only looked at, as a list of parts.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

Given = Mapping[str, object] | BaseModel  # a message, a call or a tool: a dict, or an SDK's object
Message = Any  # one of those, in whichever format the caller uses

GAP = "[...]"  # stands wherever something was left out
INSTRUCTORS = ("system", "developer")
AUTHORS = {role: role for role in (*INSTRUCTORS, "user", "assistant", "tool")}
AUTHORS["function"] = "tool"
LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}
LANGCHAIN_ROLES |= {"system": "system", "tool": "tool"}

# The kinds of block, and the fields, that providers use
TEXTS = {"text", "input_text", "output_text", "refusal"}
PICTURES = {"image", "image_url", "input_image", "computer_screenshot", "video"}
PICTURES |= {"audio", "input_audio", "file", "input_file", "document", "text-plain"}
CALL_ITEMS = {"function_call", "custom_tool_call", "computer_call", "apply_patch_call"}
CALL_ITEMS |= {"shell_call", "local_shell_call"}
CALL_BLOCKS = {"tool_use", "tool_call", "invalid_tool_call", "toolCall", *CALL_ITEMS}
ARGUMENT_FIELDS = ("arguments", "args", "input", "action", "actions", "operation")
THINKING_BLOCKS = ("thinking", "redacted_thinking", "reasoning")
THINKING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks")
NOT_READ = {"type", "id", "signature", "cache_control", "encrypted_content", "encrypted_index"}

# A provider runs these tools itself. A result may come some messages after its call.
SERVER_CALLS = {"server_tool_use", "mcp_tool_use", "server_tool_call"}
SERVER_TOOLS = {"server", "mcp", "web_search", "web_fetch", "tool_search", "advisor"}
SERVER_TOOLS |= {"code_execution", "bash_code_execution", "text_editor_code_execution"}
SERVER_RESULTS = {f"{tool}_tool_result" for tool in SERVER_TOOLS}
# These need nothing outside their own turn.
SELF_CONTAINED = {"web_search_call", "file_search_call", "code_interpreter_call", "mcp_call"}
SELF_CONTAINED |= {"mcp_list_tools", "mcp_approval_request", "mcp_approval_response"}
SELF_CONTAINED |= {"container_upload", "tool_reference", "custom_tool_call_output"}

as_json_text = json.JSONEncoder(ensure_ascii=False, default=lambda value: dict(value)).encode


class Part(NamedTuple):
    kind: str  # text, document, thinking, call, result, or other, as a provider's own tool is
    author: str  # system, developer, user, assistant or tool
    text: str  # of a call, its arguments
    name: str = ""  # a text's speaker, a call's tool, or what the provider calls this other thing
    call_id: str | None = None
    pictures: int = 0  # sounds and files too
    failed: bool = False  # as the format flags it
    unknown: str = ""  # the name of a block or item in it that is not understood

    def __str__(self) -> str:
        return f"{self.name}({self.text})" if self.kind == "call" else self.text


def parts_of(message: Message) -> list[Part]:
    """Return what a message says, in order. It raises ValueError if the message is malformed."""
    fields = fields_of(message)
    role = role_of(fields)
    if role is None:
        return [item_part(fields)]
    author, content = AUTHORS[role], fields.get("content")
    if content is None and role not in ("assistant", "function"):
        raise ValueError(f"it has no content, only {', '.join(map(str, fields)):.60}")
    if author == "tool":
        return [result_part(content, fields.get("tool_call_id"), fields.get("status") == "error")]
    if content is None or isinstance(content, str):
        text = content or fields.get("refusal")
        parts = [Part("text", author, text)] if text else []
    else:
        parts = [block_part(block, author) for block in blocks_in(content)]
    if name := fields.get("name"):
        parts = [part._replace(name=str(name)) if part.kind == "text" else part for part in parts]
    if author == "assistant":
        # LangChain lists a call twice: among the blocks, and in tool_calls.
        in_blocks = [part.call_id for part in parts if part.kind == "call"]
        parts += [call for call in listed_calls(fields) if call.call_id not in in_blocks]
        extras = extras_of(fields)
        if not extras.keys().isdisjoint(THINKING_FIELDS):
            parts.insert(0, thinking_part([extras.get(name) for name in THINKING_FIELDS]))
    return parts or [Part("text", author, "")]


def fields_of(value: Any) -> Mapping[str, Any]:
    if type(value) is dict:
        return value
    if hasattr(value, "__pydantic_extra__"):
        return vars(value) | (value.__pydantic_extra__ or {})
    if isinstance(value, Mapping):
        return value
    raise ValueError(f"it must be an object with a role and content, not {value!r:.40}")


def extras_of(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return where a message has a provider's own fields. LangChain sets them apart."""
    return fields_of(fields.get("additional_kwargs") or fields)


def role_of(fields: Mapping[str, Any]) -> str | None:
    """Return None for an item of the Responses API, such as a call, which has no role."""
    given, kind = fields.get("role"), fields.get("type")
    if given is None and isinstance(kind, str):
        return LANGCHAIN_ROLES.get(kind)
    role = str(given).strip().lower()
    if role not in AUTHORS:
        raise ValueError(f"its role is {given!r:.40}, and must be one of {', '.join(AUTHORS)}")
    return role


def is_item(message: Message) -> bool:
    return role_of(fields_of(message)) is None


def blocks_in(content: Any) -> list[Mapping[str, Any]]:
    if not isinstance(content, list | tuple):
        raise ValueError("its content must be text, or a list of parts")
    return [{"type": "text", "text": b} if isinstance(b, str) else unwrapped(b) for b in content]


def unwrapped(block: Any) -> Mapping[str, Any]:
    """Return a block's fields. LangChain wraps a provider's block that it has no type for."""
    fields = fields_of(block)
    return fields_of(fields.get("value")) if fields.get("type") == "non_standard" else fields


def block_part(block: Mapping[str, Any], author: str) -> Part:
    kind = str(block.get("type"))
    if kind in TEXTS:
        text = block.get("text", block.get("refusal"))
        if not isinstance(text, str):
            raise ValueError("one of its content parts has no text")
        return Part("text", author, text)
    if kind in CALL_BLOCKS:
        return call_part(block)
    if kind == "tool_result":
        failed = block.get("is_error") or block.get("status") == "failed"
        return result_part(block.get("content"), block.get("tool_use_id"), failed)
    if kind in THINKING_BLOCKS:
        return thinking_part(block)
    if kind == "text-plain" and block.get("text"):
        return Part("document", author, str(block["text"]))
    source = fields_of(block.get("source") or {}) if kind == "document" else {}
    if kind == "search_result" or source.get("type") in ("text", "content"):
        return Part("document", author, all_text(block))
    if kind in PICTURES:
        return Part("text", author, f"[{kind}]", pictures=1)
    return other_part(block, author)


def item_part(item: Mapping[str, Any]) -> Part:
    kind = item["type"]
    if kind == "reasoning":
        return thinking_part(item)
    if kind in CALL_ITEMS:
        return call_part(item)
    if kind.removesuffix("_output") in CALL_ITEMS:
        call_id = item.get("call_id", item.get("id"))
        return result_part(item.get("output"), call_id, item.get("status") == "failed")
    return other_part(item, "assistant")


def other_part(block: Mapping[str, Any], author: str) -> Part:
    """Return the part for a provider's own tool, or for anything that is not understood."""
    if "type" not in block:
        name = ", ".join(map(str, block))
        unknown = "" if author == "tool" else f"{name} (with no type)"  # in a result, it is data
        return Part("other", author, all_text(block), name, unknown=unknown)
    kind = str(block["type"])
    if kind == "image_generation_call":
        return Part("other", author, "[image]", kind, pictures=1)
    if kind in SERVER_CALLS or kind in SERVER_RESULTS:
        call_id = block.get("tool_use_id") or block.get("tool_call_id") or block.get("id")
        return Part("other", author, all_text(block), kind, str(call_id))
    unknown = "" if kind in SELF_CONTAINED else kind or "with no type"
    return Part("other", author, all_text(block), kind, unknown=unknown)


def listed_calls(fields: Mapping[str, Any]) -> list[Part]:
    if oldest_form := fields.get("function_call"):
        return [call_part(oldest_form)]
    calls = fields.get("tool_calls") or ()
    if not isinstance(calls, list | tuple):
        raise ValueError("its tool_calls must be a list")
    return [call_part(call) for call in (*calls, *(fields.get("invalid_tool_calls") or ()))]


def call_part(call: Any) -> Part:
    fields = fields_of(call)
    tool = fields_of(fields.get("function") or fields.get("custom") or fields)
    name = tool.get("name") or str(tool.get("type")).removesuffix("_call")
    if "name" not in tool and "call_id" not in tool:
        raise ValueError("each of its tool_calls needs an id, and a function with a name")
    given = next((tool[field] for field in ARGUMENT_FIELDS if tool.get(field) is not None), None)
    arguments = given if isinstance(given, str) else as_json_text(given or {})
    call_id = fields.get("call_id") or fields.get("id")
    return Part("call", "assistant", arguments, str(name), call_id)


def result_part(content: Any, call_id: Any, failed: Any) -> Part:
    if content is None or isinstance(content, str):
        return Part("result", "tool", content or "", call_id=call_id, failed=bool(failed))
    blocks = blocks_in(content if isinstance(content, list | tuple) else [content])
    parts = [block_part(block, "tool") for block in blocks]
    text, pictures = "\n".join(map(str, parts)), sum(part.pictures for part in parts)
    unknown = next((part.unknown for part in parts if part.unknown), "")
    return Part("result", "tool", text, "", call_id, pictures, bool(failed), unknown)


def thinking_part(found: Any) -> Part:
    """Return the readable reasoning, once, though some providers send it in two fields."""

    def texts(value: Any) -> list[str]:
        if isinstance(value, str) or not value:
            return [value] if value else []
        if isinstance(value, list | tuple):
            return [text for item in value for text in texts(item)]
        names = ("text", "thinking", "reasoning", "summary", "content")
        return texts([fields_of(value).get(name) for name in names])

    return Part("thinking", "assistant", "\n".join(dict.fromkeys(texts(found))))


def all_text(value: Any) -> str:
    """Return the fields of a block that has no plain text, one to a line."""
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, map(all_text, value)))
    if isinstance(value, Mapping) or hasattr(value, "model_dump"):
        return all_text([item for name, item in fields_of(value).items() if name not in NOT_READ])
    return "" if value is None else str(value)


# Writing


def is_langchain(message: Message) -> bool:
    return hasattr(message, "additional_kwargs")


def text_message(role: str, text: str, like: Message = None, reasoning: str = "") -> Message:
    """Return a message of text, to go beside `like`. One dict suits all but LangChain."""
    fields = {"role": role, "content": text}
    if reasoning and role == "assistant":
        fields["reasoning_content"] = reasoning
    return langchain_message(fields) if is_langchain(like) else fields


def least_reasoning(messages: Sequence[Message]) -> str:
    """Return the `reasoning_content` for a reply that we write among these, or "" for none.

    A server that sends that field demands it back on every reply, and DeepSeek's refuses an empty
    one. Other servers refuse the field.
    """
    found = (extras_of(fields_of(message)).get("reasoning_content") for message in messages)
    return " " if any(isinstance(reasoning, str) for reasoning in found) else ""


def result_message(call: Any, text: str) -> Message:
    """Return the message that answers a call, in the format of that call."""
    fields = fields_of(call)
    kind, call_id = fields.get("type"), fields.get("call_id") or fields.get("id")
    if kind == "tool_use":
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text}
        return {"role": "user", "content": [block]}
    if kind == "tool_call":
        return langchain_message({"role": "tool", "tool_call_id": call_id, "content": text})
    if kind and "call_id" in fields:
        return {"type": f"{kind}_output", "call_id": call_id, "output": text}
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def stand_in(caller: Message, call: Part, text: str) -> Message:
    """Return a result for one of the calls in the message `caller`."""
    fields = fields_of(caller)
    if is_langchain(caller):
        return result_message({"type": "tool_call", "id": call.call_id}, text)
    if fields.get("function_call"):
        return {"role": "function", "name": call.name, "content": text}
    if "role" not in fields:
        return result_message(caller, text)
    kind = "function" if fields.get("tool_calls") else "tool_use"
    return result_message({"type": kind, "id": call.call_id}, text)


def langchain_message(fields: dict[str, Any]) -> Message:
    from langchain_core.messages import convert_to_messages  # the caller already has it

    return convert_to_messages([fields])[0]


def replaced(value: Any, **fields: Any) -> Any:
    """Return a message or block with other fields, or the same one if they are no different."""
    if all(fields_of(value).get(name) == new for name, new in fields.items()):
        return value
    return {**value, **fields} if isinstance(value, Mapping) else value.model_copy(update=fields)


def with_texts(
    message: Message,
    result: Callable[[str], str],
    speech: Callable[[str], str] = str,
    keep_pictures: bool = True,
) -> Message:
    """Return the message with the text of its results, and of its speech, changed.

    A call's arguments stay whole, since a server refuses half of a JSON object.
    """

    def changed(content: Any, change: Callable[[str], str]) -> Any:
        if isinstance(content, list):
            return [changed_block(block, change) for block in content]
        return change(content) if isinstance(content, str) else content

    def changed_block(block: Any, change: Callable[[str], str]) -> Any:
        if isinstance(block, str):
            return change(block)
        fields = fields_of(block)
        kind = fields.get("type")
        if kind == "tool_result":
            return replaced(block, content=changed(fields.get("content"), result))
        if kind in TEXTS and isinstance(fields.get("text"), str):
            return replaced(block, text=change(fields["text"]))
        if not keep_pictures and block_part(fields, "user").pictures:
            is_responses = kind in ("input_image", "input_file")
            return {"type": "input_text" if is_responses else "text", "text": GAP}
        return block

    fields = fields_of(message)
    role = role_of(fields)
    if role is None:
        return replaced(message, output=changed(fields.get("output"), result))
    change = result if AUTHORS[role] == "tool" else speech
    return replaced(message, content=changed(fields.get("content"), change))


def without_blocks(blocks: Sequence[Any], goes: Callable[[Mapping[str, Any]], bool]) -> list[Any]:
    return [block for block, read in zip(blocks, blocks_in(blocks), strict=True) if not goes(read)]


def without_result_blocks(message: Message) -> Message:
    """Return what else a user's message holds, since Anthropic puts a tool's results there too."""
    content = fields_of(message)["content"]
    if not isinstance(content, list | tuple):
        return message
    kept = without_blocks(content, lambda block: block.get("type") == "tool_result")
    return replaced(message, content=kept)


def without_signed_thinking(message: Message) -> Message:
    """Remove signed thinking, which Anthropic refuses once anything before it has changed."""
    fields, kept = fields_of(message), {}
    for name in ("content", "thinking_blocks", "reasoning_details"):
        blocks = fields.get(name)
        if isinstance(blocks, list | tuple):
            unsigned = without_blocks(blocks, is_signed)
            if len(unsigned) < len(blocks):
                kept[name] = unsigned or (GAP if name == "content" else [])
    if extras := fields.get("additional_kwargs"):
        kept["additional_kwargs"] = without_signed_thinking(extras)
    return replaced(message, **kept)


def is_signed(block: Mapping[str, Any]) -> bool:
    # OpenRouter says whose reasoning it is. Gemini's and OpenAI's must go back with their calls.
    whose = block.get("format")
    if whose and whose != "unknown":
        return str(whose).startswith("anthropic")
    signature = block.get("signature") or fields_of(block.get("extras") or {}).get("signature")
    is_thinking = block.get("type") in (*THINKING_BLOCKS, "reasoning.text")
    return is_thinking and bool(signature or block.get("data"))
