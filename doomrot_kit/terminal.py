"""Users' and models' text, made safe to print."""

import re

CONTROL_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text with no control codes for a terminal to act on."""
    return CONTROL_CODE.sub("�", text)


def shown(text: str, width: int) -> str:
    """Return the text on one line, of at most `width` characters."""
    text = printable(" ".join(text.split()))
    return text if len(text) <= width else text[: width - 1] + "…"
