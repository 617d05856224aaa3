"""The window, the policies that fill it, maps and closed doors.

It needs only pydantic. The same files are `doomrot_kit.context`, and `doomrot_context` when they
are installed alone, so they import each other by relative names.
"""

from .closed_doors import ClosedDoors
from .errors import KitError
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
    "KitError",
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
