"""Counting tokens as the model does, chat template included."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.estimate import AS_KIND, estimate
from doomrot_kit.models.calls import Messages, as_text

RECORDED_MODEL = "HuggingFaceTB/SmolLM3-3B"
ESTIMATE = "estimate by spelling"
NEEDS_LOCAL = "needs the extra `local`. In the kit's folder, run: pip install -e '.[local]'"


@dataclass(frozen=True)
class TokenCounter:
    name: str
    count_text: Callable[[str], int]
    template: Callable[[Messages], str]
    split: Callable[[str], list[str]]

    def count(self, messages: Messages) -> int:
        return self.count_text(self.template(messages))

    def is_short(self, sent: int, counted: int) -> bool:
        """Say whether a server's count is further below ours than two counts usually differ."""
        return counted < (0.75 if is_estimate(self.name) else 0.9) * sent


def by_bytes(text: str) -> int:
    return math.ceil(len(text.encode()) / 3.5)


def by_kind(text: str) -> int:
    costs = {b"a": 0.24, b"A": 0.5, b"0": 1, b".": 0.7, b"2": 0.9, b"3": 1.4, b"4": 3}
    costs |= {b"0.": 0.4, b"0a": 0.8, b"0A": 0.5, b"aA": 1, b" 0": 1}
    kinds = text.encode(errors="replace").translate(AS_KIND)
    tokens = sum([cost * kinds.count(kind) for kind, cost in costs.items()])
    return math.ceil(max(tokens, len(kinds) / 3.5))


# A run folder names its estimate, and replays only with that one. So a changed one gets a new name.
ESTIMATES = {ESTIMATE: estimate, "estimate by kind": by_kind, "estimate": by_bytes}


def is_estimate(tokenizer: str) -> bool:
    return tokenizer in ESTIMATES


def with_switches(model: str, messages: Messages) -> Messages:
    """Add the switches that stop SmolLM3 thinking aloud, and putting the date in each prompt."""
    if "smollm3" not in model.lower():
        return messages
    system, *rest = messages
    return [{**system, "content": system["content"] + " /no_think /system_override"}, *rest]


@cache
def token_counter(name: str = RECORDED_MODEL) -> TokenCounter:
    """Return the counter of a Hugging Face id or folder, or an estimate that errs high."""
    if is_estimate(name):
        count = ESTIMATES[name]
        return TokenCounter(name, count, lambda m: as_text(m) + TEMPLATE_ALLOWANCE, str.split)
    template: Callable[[Messages], str]
    if name in SHIPPED_TEMPLATES:
        tokenizer, template = hub_tokenizer(name), SHIPPED_TEMPLATES[name]
    else:
        wrapped = chat_tokenizer(name)
        tokenizer, template = wrapped.backend_tokenizer, chat_template(wrapped)

    def encode(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False).ids

    def split(text: str) -> list[str]:
        return [tokenizer.decode([token], skip_special_tokens=False) for token in encode(text)]

    return TokenCounter(name, lru_cache(4096)(lambda text: len(encode(text))), template, split)


TEMPLATE_ALLOWANCE = " " * 56  # 16 tokens, for the role markers that a server adds


def smollm2_template(messages: Messages) -> str:
    turns = "".join(f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in messages)
    return turns + "<|im_start|>assistant\n"


def smollm3_template(messages: Messages) -> str:
    opening = "<|im_start|>assistant\n"
    return smollm2_template(messages).replace(opening, opening + "<think>\n\n</think>\n")


def granite_template(messages: Messages) -> str:
    opening = "<|start_of_role|>{}<|end_of_role|>".format
    turns = "".join(f"{opening(m['role'])}{m['content']}<|end_of_text|>\n" for m in messages)
    return turns + opening("assistant")


# Written out, switches applied, so that the lessons and the shipped runs need no transformers.
SHIPPED_TEMPLATES = {
    RECORDED_MODEL: smollm3_template,
    "ibm-granite/granite-3.3-2b-instruct": granite_template,
    "ibm-granite/granite-3.3-8b-instruct": granite_template,
    "HuggingFaceTB/SmolLM2-360M-Instruct": smollm2_template,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": smollm2_template,
}


def hub_tokenizer(name: str) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(tokenizer_file(name)))


def tokenizer_file(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if name == RECORDED_MODEL and (own := os.environ.get("DOOMROT_TOKENIZER")):
        if not Path(own).is_file():
            raise KitError(
                f"DOOMROT_TOKENIZER is {own!r}, which is no file. Name a tokenizer.json."
            )
        return Path(own)
    file = name, "tokenizer.json"
    try:
        # The cache comes first: once the file is there, nothing waits on the network.
        return Path(try_to_load_from_cache(*file) or hf_hub_download(*file))
    except Exception as error:  # the hub's client has errors of several unrelated families
        raise KitError(
            f"The tokenizer of {name} could not be downloaded ({type(error).__name__}). "
            "Run this once with huggingface.co in reach."
        ) from error


@cache
def chat_tokenizer(name: str) -> Any:
    try:
        from transformers import AutoTokenizer
    except ImportError as error:
        raise KitError(f"{name!r} {NEEDS_LOCAL}") from error
    try:
        # The name may come from someone else's run folder, so it must never bring code with it.
        tokenizer = AutoTokenizer.from_pretrained(
            name, clean_up_tokenization_spaces=False, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise KitError(
            f"Could not load {name!r} as a Hugging Face id or folder. Check the name and the "
            "network, or pass `base_url=URL` if it is a model on a server."
        ) from error
    if not tokenizer.chat_template:
        raise KitError(f"{name!r} has no chat template. Use an instruction-tuned model.")
    return tokenizer


def chat_template(tokenizer: Any) -> Callable[[Messages], str]:
    family = "smollm3" if "/system_override" in tokenizer.chat_template else ""
    return lambda messages: tokenizer.apply_chat_template(
        with_switches(family, messages),
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
    )
