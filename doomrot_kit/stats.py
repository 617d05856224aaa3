"""Every estimate and test. Those from `analysis` take any study, and the others are about ours."""

from doomrot_kit.analysis.estimates import (
    Estimate,
    difference,
    p_text,
    power,
    readable,
    seed_share,
    sign_flip,
)
from doomrot_kit.analysis.pooling import win_rates
from doomrot_kit.course.gap import Report, intent_shares, seed_gaps, sign_following
from doomrot_kit.tasks.keycard import LUCK

__all__ = ["Estimate", "difference", "p_text", "power", "readable", "seed_share", "sign_flip"]
__all__ += ["LUCK", "Report", "intent_shares", "seed_gaps", "sign_following", "win_rates"]
