"""From records and estimates to figures and widgets: `from doomrot_kit import show`.

These take any study. Those that are made for one lesson are in `course/`, and load on first use.
"""

from pkgutil import resolve_name
from typing import Any

from doomrot_kit.show.audit_figure import value_lives
from doomrot_kit.show.drive import Drive
from doomrot_kit.show.figures import (
    cost,
    growth,
    paired,
    probabilities,
    shares,
    shuffles,
    timeline,
    wins_by_budget,
)
from doomrot_kit.show.game_slider import game_slider
from doomrot_kit.show.intervals import arms, endings, win_rates
from doomrot_kit.show.page import save_html
from doomrot_kit.show.sliders import audit_slider, budget_slider
from doomrot_kit.show.viewer import replay

OF_THE_COURSE = {
    "diagram": "diagram",
    **dict.fromkeys(("fork_shares", "gap_by_model", "wins_by_noise"), "figures"),
    **dict.fromkeys(("policy_slider", "power_slider", "errand_slider"), "sliders"),
    **dict.fromkeys(("shift_slider", "sign_slider"), "sliders"),
}
__all__ = ["arms", "cost", "endings", "growth", "probabilities", "shuffles", "value_lives"]
__all__ += ["paired", "shares", "timeline", "win_rates", "wins_by_budget"]
__all__ += ["Drive", "audit_slider", "budget_slider", "game_slider", "replay", "save_html"]
__all__ += OF_THE_COURSE


def __getattr__(name: str) -> Any:
    if name not in OF_THE_COURSE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"doomrot_kit.course.{OF_THE_COURSE[name]}:{name}")
