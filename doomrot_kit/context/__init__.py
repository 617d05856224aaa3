"""The window, the policies that fill it, maps and closed doors.

It imports nothing else from the kit, so the folder can be copied into another project whole.
"""

from .closed_doors import ClosedDoors
from .fitting import fit
from .map import Map
from .policies import (
    POLICIES,
    Policy,
    clamp,
    compact,
    evict,
    full,
    head_and_tail,
    last_n,
    ledger,
    mask,
    notice,
    pin,
    summary,
)
from .recall import Recall
from .window import Window

__all__ = [
    "POLICIES",
    "ClosedDoors",
    "Map",
    "Policy",
    "Recall",
    "Window",
    "clamp",
    "compact",
    "evict",
    "fit",
    "full",
    "head_and_tail",
    "last_n",
    "ledger",
    "mask",
    "notice",
    "pin",
    "summary",
]
