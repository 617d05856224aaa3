"""Loading a network so that it runs as fast as this machine allows."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig

from doomrot_kit.context.errors import KitError
from doomrot_kit.models.calls import digest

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
