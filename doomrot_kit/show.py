"""Everything that the lessons look at: `from doomrot_kit import show`."""

from doomrot_kit.analysis.errand_views import errand_slider, errands
from doomrot_kit.analysis.figures import (
    cost,
    fork_shares,
    growth,
    probabilities,
    shuffles,
    win_rates,
    wins_by_budget,
)
from doomrot_kit.analysis.plot_sliders import power_slider, survival_slider
from doomrot_kit.analysis.sliders import budget_slider, policy_slider
from doomrot_kit.analysis.viewer import Drive, replay

__all__ = [
    "Drive",
    "budget_slider",
    "cost",
    "errand_slider",
    "errands",
    "fork_shares",
    "growth",
    "policy_slider",
    "power_slider",
    "probabilities",
    "replay",
    "shuffles",
    "survival_slider",
    "win_rates",
    "wins_by_budget",
]
