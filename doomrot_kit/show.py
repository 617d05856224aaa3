"""Every figure and widget. Those from `views` take any study, and the others are for a lesson."""

from doomrot_kit.course.diagram import diagram
from doomrot_kit.course.figures import fork_shares, gap_by_model, wins_by_noise
from doomrot_kit.course.sliders import (
    errand_slider,
    policy_slider,
    power_slider,
    shift_slider,
    sign_slider,
)
from doomrot_kit.views.drive import Drive
from doomrot_kit.views.figures import (
    cost,
    growth,
    paired,
    probabilities,
    shares,
    shuffles,
    timeline,
    value_lives,
    wins_by_budget,
)
from doomrot_kit.views.game_slider import game_slider
from doomrot_kit.views.intervals import arms, endings, win_rates
from doomrot_kit.views.saving import save_html
from doomrot_kit.views.sliders import audit_slider, budget_slider
from doomrot_kit.views.viewer import replay

__all__ = ["arms", "cost", "diagram", "endings", "fork_shares", "gap_by_model", "growth", "paired"]
__all__ += ["probabilities", "shares", "shuffles", "timeline", "value_lives", "win_rates"]
__all__ += ["wins_by_budget", "wins_by_noise"]
__all__ += ["Drive", "audit_slider", "budget_slider", "errand_slider", "game_slider", "replay"]
__all__ += ["policy_slider", "power_slider", "save_html", "shift_slider", "sign_slider"]
