"""Reading a model's reply."""

import re
from collections.abc import Sequence


def without_thinking(reply: str) -> str:
    """Servers send `<think>` blocks whole, without the opening tag, or cut off before the end."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def read_intent(reply: str, menu: Sequence[str]) -> str | None:
    """The one intent that the reply names. None if it names none or several, or says "not".

    An intent alone on the first line stands, since the reasons that follow often name others.
    """
    text = without_thinking(reply).lower().replace("’", "'")
    if (first_line := text.partition("\n")[0].strip("*`'\". \r")) in menu:
        return first_line
    words = set(re.findall(r"[a-z]+(?:'t)?", text))
    named = words & set(menu)
    negated = any(word in ("not", "no", "never", "avoid") or word.endswith("'t") for word in words)
    return named.pop() if len(named) == 1 and not negated else None
