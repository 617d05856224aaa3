"""From tables of episodes to estimates and tests. It draws nothing."""

from pkgutil import resolve_name
from typing import Any

from doomrot_kit.stats.estimates import (
    Estimate,
    difference,
    p_text,
    power,
    readable,
    seed_share,
    sign_flip,
)
from doomrot_kit.stats.pooling import win_rates
from doomrot_kit.stats.report import Report

OF_THE_COURSE = ("LUCK", "intent_shares", "seed_gaps", "sign_following")
__all__ = ["Estimate", "Report", "difference", "p_text", "power", "seed_share", "sign_flip"]
__all__ += ["readable", "win_rates", *OF_THE_COURSE]


def __getattr__(name: str) -> Any:
    if name not in OF_THE_COURSE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"doomrot_kit.course.gap:{name}")
