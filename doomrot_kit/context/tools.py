"""Methods as tools for a model. Whatever it sends, it gets a reply that helps it try again."""

import inspect
import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from .errors import KitError, require_choice
from .formats import Given, Message, call_part, result_message

if TYPE_CHECKING:  # so that a type checker lets them go to OpenAI's client, which we do not need
    from openai.types.chat import ChatCompletionToolParam as ToolSchema
else:
    ToolSchema = dict

Tools = Mapping[str, Callable[..., str]]  # each takes the notes, and its docstring describes it

LENIENT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_max_length=500)


def schemas(tools: Tools) -> list[ToolSchema]:
    found: list[Any] = []
    for name, tool in tools.items():
        parameters = arguments_of(tool).model_json_schema()
        for part in (parameters, *parameters["properties"].values()):
            part.pop("title")  # every token of a schema is paid for on every call
        function = {"name": name, "description": inspect.getdoc(tool), "parameters": parameters}
        found.append({"type": "function", "function": function})
    return found


def reply_to(call: Given, tools: Tools, notes: object) -> Message:
    """Run a call in any of the formats that `fit` takes, and return its result in that format."""
    call = call if isinstance(call, Mapping | BaseModel) else {}
    try:
        asked = call_part(call)
        require_choice("tool", asked.name, tools)
        tool, given = tools[asked.name], json.loads(asked.text or "{}")
        if not isinstance(given, dict):
            raise ValueError
        given = {key: value for key, value in given.items() if value is not None}
        said = tool(notes, **dict(arguments_of(tool).model_validate(given)))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))[:40]}: {e['msg']}." for e in error.errors())
        said = f"Nothing was changed. {' '.join(faults)} Call it again."
    except (ValueError, TypeError, RecursionError):
        said = "Nothing was changed. The arguments must be one JSON object. Call it again."
    except KitError as error:
        said = f"Nothing was changed. {error}"
    return result_message(call, said)


@cache
def arguments_of(tool: Callable[..., str]) -> type[BaseModel]:
    _, *parameters = inspect.signature(tool).parameters.values()
    types = get_type_hints(tool)
    fields: dict[str, Any] = {
        p.name: (types[p.name], ... if p.default is p.empty else p.default) for p in parameters
    }
    return create_model("Arguments", __config__=LENIENT, **fields)


def key(text: str) -> str:
    """Return the text as it is compared: without letter case, extra spacing or a closing mark."""
    return " ".join(str(text).casefold().split()).rstrip(".?! ")
