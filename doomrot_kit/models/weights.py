"""Loading a network so that it runs as fast as this machine allows."""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig

from doomrot_kit.calls import digest
from doomrot_kit.errors import KitError


def locate(name: str) -> tuple[Path, str]:
    """The folder that holds the model's weights, and its revision."""
    on_disk = Path(name).is_dir()
    wanted = ["*config.json", "model*.safetensors"]
    folder = Path(name if on_disk else snapshot_download(name, allow_patterns=wanted)).resolve()
    files = [file.stat() for file in sorted(folder.glob("model*.safetensors"))]
    if not files:
        raise KitError(f"{name!r} has no model*.safetensors. Serve it and pass --base-url.")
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
    if device := torch.accelerator.current_accelerator(check_available=True):
        return network.to(device)
    faster = PackedLinear if cpu_has_bfloat16() else WidenedLinear
    for name in [n for n, module in network.named_modules() if type(module) is torch.nn.Linear]:
        network.set_submodule(name, faster(network.get_submodule(name)))
    return network


def cpu_has_bfloat16() -> bool:
    """In hardware. oneDNN also emulates it, at under a third of float32's speed."""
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

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 256)
        self.bias = linear.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")
