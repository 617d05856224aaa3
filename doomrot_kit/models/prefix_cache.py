"""Next-token logits for many prompts at once, reading each shared prefix only once.

Every token that the network has read keeps its keys and values in a numbered slot. The unread
tokens of several prompts go through the network end to end in one row, with no padding, and
in attention each token sees only the slots of its own prompt.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from doomrot_kit.context.errors import KitError

Tokens = tuple[int, ...]

TOKENS_PER_PASS = 400  # enough to keep matmul busy
SLOTS = 16_384  # 1.2 GB for SmolLM3-3B


@dataclass
class Pass:
    """One trip through the network."""

    memory: dict[int, torch.Tensor]  # for each layer: (slot, key or value, head, width)
    capacity: int
    new_slots: torch.Tensor
    prompts: list[tuple[int, torch.Tensor]]  # how many tokens are unread; the slots of them all


def attend(
    module: Any, query: Any, key: Any, value: Any, mask: None, *, this_pass: Pass, **options: Any
) -> tuple[torch.Tensor, None]:
    new = torch.cat([key, value]).permute(2, 0, 1, 3)
    if module.layer_idx not in this_pass.memory:
        this_pass.memory[module.layer_idx] = new.new_empty(this_pass.capacity, *new.shape[1:])
    memory = this_pass.memory[module.layer_idx]
    memory[this_pass.new_slots] = new

    outputs = []
    # Attention over so few tokens is quicker in float32, even where a CPU has bfloat16.
    queries = query.float().split([unread for unread, _ in this_pass.prompts], dim=2)
    for own_query, (unread, slots) in zip(queries, this_pass.prompts, strict=True):
        keys, values = memory.index_select(0, slots).float().permute(1, 2, 0, 3).split(1)
        read = len(slots) - unread
        visible = query.new_ones(unread, len(slots), dtype=torch.bool).tril(read)
        if reach := options.get("sliding_window"):
            visible = visible.triu(read - reach + 1)
        outputs.append(
            scaled_dot_product_attention(
                own_query, keys, values, visible, scale=options["scaling"], enable_gqa=True
            )
        )
    return torch.cat(outputs, dim=2).transpose(1, 2).to(query.dtype), None


AttentionInterface.register("prefix_cache", attend)


class PrefixCache:
    def __init__(self, network: Any, capacity: int = SLOTS) -> None:
        network.set_attn_implementation("prefix_cache")
        self.network = network
        self.capacity = capacity
        self.slots: OrderedDict[Tokens, int] = OrderedDict()  # by prefix, least recently used first
        self.memory: dict[int, torch.Tensor] = {}
        self.tokens_computed = 0

    def next_logits(self, prompts: Iterable[Tokens]) -> Iterator[tuple[Tokens, torch.Tensor]]:
        """Yield each distinct prompt with its logits, as soon as they are known."""
        waiting = sorted(set(prompts), reverse=True)  # sorting brings shared prefixes together
        if (longest := max(map(len, waiting), default=0)) > self.capacity:
            raise KitError(
                f"A prompt of {longest} tokens is past the local model's limit of {self.capacity}. "
                "Lower the budget, or serve the model and pass `base_url=URL`."
            )
        while waiting:
            try:
                results = self._forward(waiting)
            except BaseException:
                self.slots.clear()  # some were claimed and never filled
                raise
            yield from results

    @torch.inference_mode()
    def _forward(self, waiting: list[Tokens]) -> list[tuple[Tokens, torch.Tensor]]:
        def tensor(numbers: list[Any]) -> torch.Tensor:
            return torch.tensor(numbers, device=self.network.device)

        batch: list[Tokens] = []
        tokens: list[int] = []
        positions: list[int] = []
        last_rows, new_slots, prompts = [], [], []
        room = self.capacity  # so that no prompt loses a slot to another of the same pass
        while waiting and len(tokens) < TOKENS_PER_PASS and len(waiting[-1]) <= room:
            prompt = waiting.pop()
            batch.append(prompt)
            read, slots = self._claim(prompt)
            room -= len(prompt)
            tokens += prompt[read:]
            positions += range(read, len(prompt))
            new_slots += slots[read:]
            last_rows.append(len(tokens) - 1)
            prompts.append((len(prompt) - read, tensor(slots)))

        logits = self.network(
            input_ids=tensor([tokens]),
            position_ids=tensor([positions]),
            logits_to_keep=tensor(last_rows),
            use_cache=False,
            this_pass=Pass(self.memory, self.capacity, tensor(new_slots), prompts),
        ).logits
        self.tokens_computed += len(tokens)
        return list(zip(batch, logits[0].float().cpu(), strict=True))

    def _claim(self, prompt: Tokens) -> tuple[int, list[int]]:
        """Return how many tokens need not be read again, and a slot for every one."""
        prefixes = [prompt[:end] for end in range(1, len(prompt) + 1)]
        known = [prefix for prefix in prefixes if prefix in self.slots]
        for prefix in known:
            self.slots.move_to_end(prefix)
        for prefix in prefixes[len(known) :]:
            full = len(self.slots) == self.capacity
            self.slots[prefix] = self.slots.popitem(last=False)[1] if full else len(self.slots)
        for prefix in reversed(prefixes):  # so that a branch is forgotten from its tip
            self.slots.move_to_end(prefix)
        # Logits are not kept, so the last token is always read.
        return min(len(known), len(prompt) - 1), [self.slots[prefix] for prefix in prefixes]
