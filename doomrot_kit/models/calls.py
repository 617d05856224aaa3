"""What goes to a model and what comes back."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from doomrot_kit.context.formats import Message, parts_of
from doomrot_kit.models.json_data import parsed

Messages = list[dict[str, str]]
NEGATIONS = {"not", "no", "never", "avoid"}


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    intents: tuple[str, ...] = ()  # the menu to choose from; empty asks for free text
    max_tokens: int = 16
    temperature: float = 0.0
    seed: int = 0
    tools: str = ""  # OpenAI's schemas, as JSON
    chat: str = ""  # with tools, these messages are sent in place of `user`. As JSON

    @property
    def messages(self) -> Messages:
        if self.tools:
            return spelled_out(self.system, json.loads(self.chat), json.loads(self.tools))
        # Otherwise these two roles: every chat template accepts them, and as alternating
        # turns a small model copies its own earlier replies and ignores the objective.
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]

    @property
    def text(self) -> str:
        """The whole prompt as one text: the system message, any tools, and then the lines."""
        return f"{self.messages[0]['content']}\n{self.user}"

    @property
    def decoding(self) -> dict[str, float | None]:
        seed = self.seed if self.temperature else None  # a greedy reply does not depend on it
        return {"max_tokens": self.max_tokens, "temperature": float(self.temperature), "seed": seed}

    def key(self, model: str) -> str:
        """Return a hash that two requests share only if `model` must answer them alike."""
        return digest([model, self.messages, self.intents, self.decoding])


@dataclass(frozen=True)
class Reply:
    """None always means unknown: what a server leaves out is never filled in."""

    text: str
    probabilities: dict[str, float] | None = None  # of each intent's first token, not rescaled
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    finish_reason: str | None = None
    changes: dict[str, object] | None = None  # to the options, for a server. None left one out
    only_thought: bool = False
    cut: bool | None = None  # whether a server dropped a part of the prompt

    def __post_init__(self) -> None:
        # Half an emoji could be neither counted nor printed.
        object.__setattr__(self, "text", self.text.encode(errors="replace").decode())


Ask = Callable[[Request], Reply]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def as_text(messages: Messages) -> str:
    return "\n".join(message["content"] for message in messages)


def without_thinking(reply: str) -> str:
    """Return a reply without its `<think>` block, even if either tag is missing."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def read_intent(reply: str, menu: Sequence[str]) -> str | None:
    """Return the one intent that the reply names, or None for none, several, or a "not".

    An intent alone on the first line stands, since the reasons that follow often name others.
    """
    text = without_thinking(reply).lower().replace("’", "'")
    if (first_line := text.partition("\n")[0].strip("*`'\". \r")) in menu:
        return first_line
    words = set(re.findall(r"[a-z]+(?:'t)?|\d+", text))
    named = words & set(menu)
    # A "no" that is on the menu negates only a word that follows it, as in "no idea".
    negations = {w for w in words & NEGATIONS if w not in menu or re.search(rf"\b{w} +\w", text)}
    negated = negations or any(word.endswith("'t") for word in words)
    return named.pop() if len(named) == 1 and not negated else None


# Tool calls as text, which is how a model is shown them, and how a record holds them

HOW = (
    "To use a tool, reply with nothing but its name and arguments, as JSON between these tags:\n"
    '<tool_call>\n{"name": ..., "arguments": {...}}\n</tool_call>'
)
SAY = "say"  # a reply in words stands as a call of this


def spelled_out(system: str, chat: list[Message], tools: list[Any]) -> list[dict[str, str]]:
    """Return only system, user and assistant messages, in the order that all templates take.

    Chat templates differ on tools, and Granite's and SmolLM3's leave earlier calls out. So we spell
    them out, for a server too.
    """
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
