"""The window, the policies that fill it, maps and closed doors. No DOOM in here."""

from doomrot_kit.context.closed_doors import ClosedDoors
from doomrot_kit.context.map import Map
from doomrot_kit.context.messages import fit
from doomrot_kit.context.policies import (
    POLICIES,
    Policy,
    clamp,
    compact,
    evict,
    full,
    head_and_tail,
    last_n,
    mask,
    notice,
    pin,
    summary,
)
from doomrot_kit.context.window import Window

__all__ = [
    "POLICIES",
    "ClosedDoors",
    "Map",
    "Policy",
    "Window",
    "clamp",
    "compact",
    "evict",
    "fit",
    "full",
    "head_and_tail",
    "last_n",
    "mask",
    "notice",
    "pin",
    "summary",
]
