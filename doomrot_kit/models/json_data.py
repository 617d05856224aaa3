"""Looking into JSON whose shape is not known."""

import json
from collections.abc import Iterator
from typing import Any


def parsed(text: str) -> Any:
    """Return the JSON object or list that this text is, or else the text."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


def leaves(data: Any) -> Iterator[tuple[str, str]]:
    """Yield each piece of text or number, with the key that it is under."""
    waiting = [("", data)]
    while waiting:
        key, data = waiting.pop()
        if isinstance(data, list):
            waiting += [(key, item) for item in reversed(data)]
        elif isinstance(data, dict):
            waiting += reversed(data.items())
        elif data is not None:
            yield key, str(data)
