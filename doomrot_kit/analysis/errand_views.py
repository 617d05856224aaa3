"""The maps lesson's figure and slider."""

import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from doomrot_kit.analysis import stats
from doomrot_kit.analysis.canvas import Canvas
from doomrot_kit.analysis.figures import BROWN, POLICY_COLOURS, interval_row, panels
from doomrot_kit.analysis.live import Live, slider
from doomrot_kit.analysis.window_panel import HEADER, ROW, WindowView, draw_window
from doomrot_kit.api import play
from doomrot_kit.errand_maps import map_only
from doomrot_kit.prompts import window_for
from doomrot_kit.setups import MAX_STEPS

MEASURES = {"won": "episodes won", "wasted_turns": "wasted turns", "tokens": "tokens an episode"}


def errands(episodes: pd.DataFrame, title: str) -> None:
    """Wins, wasted turns and tokens, with a row for each arm."""
    ordered = episodes.sort_values("steps", kind="stable")
    arms = dict(list(ordered.groupby(["condition", "policy"], sort=False)))
    with panels(title, len(MEASURES), height=1.5 + 0.36 * len(arms)) as axes:
        for ax, (measure, heading) in zip(axes, MEASURES.items(), strict=True):
            for row, runs in enumerate(arms.values()):
                values = runs[measure].dropna().astype(float)
                if measure == "won":
                    low, high = stats.wilson(values.sum(), len(values))
                else:
                    low, high = stats.t_interval(values) or (values.mean(), values.mean())
                colour = POLICY_COLOURS.get(runs["policy"].iloc[0], BROWN)
                label = f"{values.sum():.0f}/{len(values)}" if measure == "won" else ""
                interval_row(ax, row, values.mean(), max(low, 0), high, label, colour)
            ax.set(xlabel=heading, ylim=(len(arms) - 0.5, -0.5))
            ax.set_xlim(left=-0.04 * ax.get_xlim()[1])
            ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
            ax.grid(visible=False, axis="y")
        axes[0].set(xticks=[0, 0.5, 1], xlim=(-0.05, 1.35), title="means, with 95% intervals")
        axes[0].xaxis.set_major_formatter(PercentFormatter(1))
        axes[0].set_yticks(range(len(arms)), [f"{setting} · {name}" for setting, name in arms])


def errand_slider(seed: int = 0, steps: int = 6) -> Live:
    """The transcript beside the map, just before the last switch of an errand played perfectly."""
    runs = {n: play("errand", seed=seed, model="oracle", steps=n) for n in range(1, MAX_STEPS + 1)}
    height = HEADER + ROW * 15

    def draw(steps: int) -> Image.Image:
        run, canvas = runs[steps], Canvas(940, height + 16)
        transcript, window = run.transcript_at(len(run.log) - 1), window_for(run, None)
        views = {"the transcript": transcript, "the map": map_only(transcript, window)}
        for i, (name, lines) in enumerate(views.items()):
            view = WindowView(name, run.objective, lines, lines, window.count(lines), None)
            draw_window(canvas, (8 + 466 * i, 8, 458, height), view, size=11)
        return canvas.image

    return Live("errand slider", draw, steps=slider("steps", steps, 1, MAX_STEPS))
