"""The one interval plot: rows of dots and intervals, in panels. Four figures are made with it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from doomrot_kit.analysis.contrasts import built_in_comparisons
from doomrot_kit.analysis.estimates import is_share, t_interval, wilson
from doomrot_kit.analysis.pooling import are_scenes, draws
from doomrot_kit.context.errors import require_choice
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.views.style import GREY, chance_of, colour_of, panels, rows_of, task_title

HEADINGS = {"won": "episodes won", "exit": "reached the exit", "timeout": "ran out of turns"}


@dataclass(frozen=True)
class Mark:
    value: float
    low: float
    high: float
    label: str = ""


@dataclass(frozen=True)
class Panel:
    heading: str
    marks: Mapping[str, Mark]  # by row
    shares: bool = True
    chance: tuple[float, str] | None = None


def interval_plot(
    title: str, rows: Mapping[str, pd.DataFrame], parts: Sequence[Panel], xlabel: str
) -> None:
    """Draw a dot and an interval for each row, in each panel. Its episodes give its colour."""
    colours = row_colours(rows)
    with panels(title, len(parts), height=1.6 + 0.35 * len(rows)) as axes:
        for ax, panel in zip(axes, parts, strict=True):
            for row, name in enumerate(rows):
                if mark := panel.marks.get(name):
                    colour = colours[name]
                    ax.hlines(row, mark.low, mark.high, colour, linewidth=2, alpha=0.5)
                    ax.plot(mark.value, row, "o", color=colour, markersize=8)
                    ax.text(1.07, row, mark.label, va="center", size=9)
            finish(ax, panel, room=0.1 + 0.1 * len(parts))
            ax.set_ylim(len(rows) - 0.5, -0.9)
        axes[0].set_yticks(range(len(rows)), list(rows))
        axes[0].figure.supxlabel(f"{xlabel}, with 95% interval", size=10)


def finish(ax: Axes, panel: Panel, room: float) -> None:
    ax.set_title(panel.heading)
    ax.grid(visible=False, axis="y")
    if panel.shares:
        labelled = any(mark.label for mark in panel.marks.values())
        ax.set(xticks=[0, 0.5, 1], xlim=(-0.06, 1 + room if labelled else 1.12))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        low, high = ax.get_xlim()
        ax.set_xlim(min(low, -0.05 * high), 1.03 * high)
        ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    if panel.chance:
        ax.axvline(panel.chance[0], color=GREY, linestyle=":", zorder=1)
        ax.text(panel.chance[0] + 0.01, -0.6, panel.chance[1], size=8, va="center")


def win_rates(episodes: pd.DataFrame, by: str, title: str) -> None:
    """Draw wins, with a row for each value of the column `by` and a panel for each task."""
    rows = rows_of(episodes, [by], also=["policy"])
    parts = [
        Panel(
            task_title(task),
            marks({name: runs[runs["task"] == task] for name, runs in rows.items()}, "won"),
            chance=chance_of(task),
        )
        for task in episodes["task"].unique()
    ]
    interval_plot(title, rows, parts, "episodes won")


def arms(episodes: pd.DataFrame, title: str, measures: Sequence[str] | None = None) -> None:
    """Draw a row for each arm, and a panel for each measure: numbers, or yes and no."""
    rows, parts = rows_of(episodes, ["policy"], also=["task", "budget"]), []
    for measure in [measures] if isinstance(measures, str) else measures or usual(episodes):
        require_choice("measure", measure, list(episodes))
        luck = luck_in(episodes) if measure == "won" else None
        words = "right answers" if measure == "won" and are_scenes(episodes) else heading(measure)
        parts.append(Panel(words, marks(rows, measure), is_share(episodes[measure]), luck))
    interval_plot(title, rows, parts, "mean" if are_scenes(episodes) else "mean for an episode")


def endings(episodes: pd.DataFrame, title: str) -> None:
    """Draw a row for each arm, and a panel for each way that a run ended, the win first."""
    rows = rows_of(episodes, ["policy"], also=["task", "budget"])
    ended = episodes.dropna(subset="won").sort_values(["won", "outcome"], ascending=[False, True])
    parts = []
    for how in ended["outcome"].unique():
        so = {name: runs.assign(ended_so=runs["outcome"] == how) for name, runs in rows.items()}
        parts.append(Panel(heading(how), marks(so, "ended_so")))
    if ended["won"].any():
        parts[0] = replace(parts[0], chance=luck_in(episodes))
    interval_plot(title, rows, parts, "share of episodes")


def luck_in(episodes: pd.DataFrame) -> tuple[float, str] | None:
    task, *others = episodes["task"].unique()
    return None if others else chance_of(task)


def usual(episodes: pd.DataFrame) -> list[str]:
    """Return what our own plans measure on these tasks, leaving out what is always zero."""
    tasks = set(episodes["task"])
    planned = [c["measure"] for c in built_in_comparisons() if c["first"][0]["task"] in tasks]
    if "tokens" not in planned:
        planned = ["won", "wasted_turns", "tokens"]
    return [m for m in dict.fromkeys(planned) if m == "won" or m in episodes and episodes[m].any()]


def marks(rows: Mapping[str, pd.DataFrame], column: str) -> dict[str, Mark]:
    found = {}
    for name, runs in rows.items():
        if (values := runs[column].dropna().astype(float)).empty:
            continue
        mean, independent = values.mean(), draws(runs, column)
        if is_share(runs[column]):
            interval = wilson(mean * len(independent), len(independent))
            found[name] = Mark(mean, *interval, f"{values.sum():.0f}/{len(values)}")
        else:
            least = 0 if values.min() >= 0 else -math.inf
            found[name] = Mark(mean, *t_interval(independent, least) or (mean, mean))
    return found


def heading(name: str) -> str:
    return HEADINGS.get(name, name.replace("_", " "))


def row_colours(rows: Mapping[str, pd.DataFrame]) -> dict[str, str]:
    """Return each row's colour: its policy's, or grey for a script beside a model."""
    colours = {name: colour_of(runs["policy"].iloc[0]) for name, runs in rows.items()}
    scripted = [n for n, runs in rows.items() if runs.iloc[0].get("model", "").startswith(SCRIPTED)]
    return colours if len(scripted) == len(rows) else colours | dict.fromkeys(scripted, GREY)
