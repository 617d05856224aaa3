"""A Hugging Face model in this process, answering many requests in each forward pass."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import Any

import psutil
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, GenerationConfig

from doomrot_kit.context.errors import KitError
from doomrot_kit.models.base import Model
from doomrot_kit.models.cache import cached_replies, hashes_of, keep
from doomrot_kit.models.calls import Reply, Request, digest
from doomrot_kit.models.prefix_cache import PrefixCache, Tokens
from doomrot_kit.models.recorded import RECORDED_FILES, recorded_model
from doomrot_kit.models.tokens import chat_template, chat_tokenizer, smollm3_template, token_counter

Decoding = Generator[Tokens, torch.Tensor, Reply]

SAMPLE = Request("system", "user").messages  # shows what a chat template does


class LocalModel(Model):
    workers = 40  # the more episodes wait together, the more summaries share each pass

    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = chat_tokenizer(name)
        self.counter = token_counter(name)
        self.folder, self.revision = locate(name)
        parts = ("config.json", "model*.safetensors", "tokenizer.json")
        self.files = hashes_of(file for part in parts for file in self.folder.glob(part))
        wrapping = chat_template(self.tokenizer)(SAMPLE)
        self.kept = cached_replies(name, digest([self.files, wrapping]))
        self.is_recorded = self.files == RECORDED_FILES and wrapping == smollm3_template(SAMPLE)
        self.lock = Lock()

    @cached_property
    def cache(self) -> PrefixCache:
        return PrefixCache(load_network(self.folder))

    @cached_property
    def stop_tokens(self) -> set[int]:
        stops = {self.tokenizer.eos_token_id}
        if (self.folder / "generation_config.json").exists():
            listed = GenerationConfig.from_pretrained(self.folder).eos_token_id
            stops.update(listed if isinstance(listed, list) else [listed])
        return stops

    def ask(self, request: Request) -> Reply:
        with self.lock:  # an executor's threads share one cache
            ((_, reply),) = self.ask_all([request])
        return reply

    def known(self, request: Request) -> Reply | None:
        shipped = recorded_model().look_up(request) if self.is_recorded else None
        return shipped or self.kept.get(request)

    def ask_all(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        waiting: dict[Tokens, list[tuple[Request, Decoding]]] = {}
        for request in requests:
            if reply := self.known(request):
                yield request, reply
            else:
                decoding = self._decode(request)
                waiting.setdefault(next(decoding), []).append((request, decoding))
        while waiting:
            this_step, waiting = waiting, {}
            for tokens, logits in self.cache.next_logits(this_step):
                for request, decoding in this_step[tokens]:
                    try:
                        waiting.setdefault(decoding.send(logits), []).append((request, decoding))
                    except StopIteration as finished:
                        keep(self.kept, request, finished.value)
                        yield request, finished.value

    def _decode(self, request: Request) -> Decoding:
        """Yield the tokens so far and be sent the next one's logits, until there is a reply."""
        prompt = self._encode(chat_template(self.tokenizer)(request.messages))
        rng = torch.Generator().manual_seed(request.seed)
        logits = yield prompt

        openings = self._openings(request.intents)
        shares, raw = dict.fromkeys(request.intents, 0.0), logits.softmax(-1)
        for token, spelling in openings.items():
            shares[spelling.strip().lower()] += float(raw[token])
        probabilities = {intent: round(share, 5) for intent, share in shares.items()} or None

        written: Tokens = ()
        finish_reason = "stop"
        while (token := pick(logits, request.temperature, rng)) not in self.stop_tokens:
            if not written and token in openings:  # only one intent starts so: no need to go on
                written, finish_reason = self._encode(openings[token]), "first_token"
                break
            written += (token,)
            if len(written) == request.max_tokens:
                finish_reason = "length"
                break
            logits = yield prompt + written
        text = self.tokenizer.decode(written, skip_special_tokens=True)
        return Reply(text, probabilities, len(prompt), len(written), finish_reason)

    def _openings(self, intents: Sequence[str]) -> dict[int, str]:
        """Return the tokens that start exactly one intent, each with that spelling."""
        found = {
            (self._encode(spelling)[0], intent): spelling
            for intent in intents
            for spelling in (intent, intent.title(), " " + intent, " " + intent.title())
        }
        claims = Counter(token for token, _ in found)
        return {token: spelling for (token, _), spelling in found.items() if claims[token] == 1}

    def _encode(self, text: str) -> Tokens:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))


def pick(logits: torch.Tensor, temperature: float, rng: torch.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    return int(torch.multinomial((logits / temperature).softmax(-1), 1, generator=rng))


# Loading a network so that it runs as fast as this machine allows

SPARE_BYTES = 6_000_000_000  # for the prefix cache, and for everything else on the machine


def locate(name: str) -> tuple[Path, str]:
    """Return the folder that holds the model's weights, and its revision."""
    on_disk = Path(name).is_dir()
    wanted = ["*config.json", "model*.safetensors", "tokenizer.json"]
    folder = Path(name if on_disk else snapshot_download(name, allow_patterns=wanted)).resolve()
    files = [file.stat() for file in sorted(folder.glob("model*.safetensors"))]
    if not files:
        raise KitError(f"{name!r} has no model*.safetensors. Serve it and pass `base_url=URL`.")
    return folder, digest([(f.st_size, f.st_mtime) for f in files]) if on_disk else folder.name


def load_network(folder: Path) -> Any:
    config = AutoConfig.from_pretrained(folder)
    weights: dict[str, torch.Tensor] = {}
    for file in folder.glob("model*.safetensors"):
        # Read, not mapped: a mapped file would stay in memory beside the packed copy.
        weights |= load_file(file, backend="pread")
    architecture: Any = MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    network = architecture.from_pretrained(
        None, config=config, state_dict=weights, dtype=torch.bfloat16
    )
    weights.clear()
    if (device := chosen_device()).type != "cpu":
        return network.to(device)
    faster = fastest_layer(network.get_memory_footprint())
    for name in [n for n, module in network.named_modules() if type(module) is torch.nn.Linear]:
        network.set_submodule(name, faster(network.get_submodule(name)))
    return network


def chosen_device() -> torch.device:
    if not (name := os.environ.get("DOOMROT_DEVICE", "").strip().lower()):
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise KitError(f"DOOMROT_DEVICE is {name!r}, which torch cannot use. Try cpu.") from None


def fastest_layer(weight_bytes: int) -> Callable[[Any], torch.nn.Module]:
    if cpu_has_bfloat16():
        return partial(PackedLinear, dtype=torch.bfloat16)
    has_room = psutil.virtual_memory().available > weight_bytes + SPARE_BYTES
    if has_room and torch.backends.mkldnn.is_available():
        return partial(PackedLinear, dtype=torch.float32)  # twice the memory
    return WidenedLinear


def cpu_has_bfloat16() -> bool:
    """Say whether the hardware has it. Emulated, it has under a third of float32's speed."""
    has = torch.cpu.get_capabilities()
    return torch.backends.mkldnn.is_available() and bool(has.get("avx512_bf16") or has.get("bf16"))


class WidenedLinear(torch.nn.Module):
    """A CPU without bfloat16 multiplies it three to seven times slower than float32.

    Widening one slice of the weight at a time gets that speed, without doubling the memory.
    """

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.slices = linear.weight.detach().split(128)
        self.bias = 0 if linear.bias is None else linear.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        wide = x.float()
        products = [torch.nn.functional.linear(wide, rows.float()) for rows in self.slices]
        return (torch.cat(products, dim=-1) + self.bias).to(x.dtype)


class PackedLinear(torch.nn.Module):
    """torch reorders a weight for the CPU on every call. Doing it once halves a short pass."""

    def __init__(self, linear: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().to(dtype), 400)
        self.bias = None if linear.bias is None else linear.bias.detach().to(dtype)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        alike = x.to(self.packed.dtype)
        product = torch.ops.mkldnn._linear_pointwise(alike, self.packed, self.bias, "none", [], "")
        return product.to(x.dtype)
