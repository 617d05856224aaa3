"""From records and estimates to figures and widgets: `from doomrot_kit import show`.

Those that are made for one task are in `task_views.py` and `gap_chart.py`.
All the others take any study.
"""

from doomrot_kit.show.drive import Drive
from doomrot_kit.show.figures import cost, growth, probabilities, shuffles, wins_by_budget
from doomrot_kit.show.games import game_slider
from doomrot_kit.show.gap_chart import gap_by_model
from doomrot_kit.show.intervals import arms, endings, win_rates
from doomrot_kit.show.lives import value_lives
from doomrot_kit.show.page import save_html
from doomrot_kit.show.plot_sliders import power_slider, survival_slider
from doomrot_kit.show.sliders import audit_slider, budget_slider, policy_slider
from doomrot_kit.show.task_views import errand_slider, fork_shares, shift_slider, sign_slider
from doomrot_kit.show.viewer import replay

__all__ = [
    "Drive",
    "arms",
    "audit_slider",
    "budget_slider",
    "cost",
    "endings",
    "errand_slider",
    "fork_shares",
    "game_slider",
    "gap_by_model",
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
    "value_lives",
    "win_rates",
    "wins_by_budget",
]
