"""The statistics behind `doomrot stats`: `from doomrot_kit import stats`."""

from doomrot_kit.analysis.findings import LUCK, intent_shares, seed_gaps
from doomrot_kit.analysis.report import Report
from doomrot_kit.analysis.sign_tests import sign_following
from doomrot_kit.analysis.stats import Estimate, difference, power, seed_share, sign_flip, win_rates

__all__ = [
    "LUCK",
    "Estimate",
    "Report",
    "difference",
    "intent_shares",
    "power",
    "seed_gaps",
    "seed_share",
    "sign_flip",
    "sign_following",
    "win_rates",
]
