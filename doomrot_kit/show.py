"""Everything that the lessons look at: `from doomrot_kit import show`."""

from doomrot_kit.analysis.arms import arms
from doomrot_kit.analysis.audit_slider import audit_slider
from doomrot_kit.analysis.errand_slider import errand_slider
from doomrot_kit.analysis.figures import (
    cost,
    fork_shares,
    growth,
    probabilities,
    shuffles,
    win_rates,
    wins_by_budget,
)
from doomrot_kit.analysis.page import save_html
from doomrot_kit.analysis.plot_sliders import power_slider, survival_slider
from doomrot_kit.analysis.shift_slider import shift_slider
from doomrot_kit.analysis.sign_views import endings, sign_slider
from doomrot_kit.analysis.sliders import budget_slider, policy_slider
from doomrot_kit.analysis.viewer import Drive, replay

__all__ = [
    "Drive",
    "arms",
    "audit_slider",
    "budget_slider",
    "cost",
    "endings",
    "errand_slider",
    "fork_shares",
    "growth",
    "policy_slider",
    "power_slider",
    "probabilities",
    "replay",
    "save_html",
    "shift_slider",
    "shuffles",
    "sign_slider",
    "survival_slider",
    "win_rates",
    "wins_by_budget",
]
