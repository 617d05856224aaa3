"""The lessons' figures. Each takes its title, because a title should state what was found."""

from collections.abc import Mapping, Sequence
from itertools import combinations, cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from doomrot_kit.analysis.estimates import per_seed
from doomrot_kit.analysis.pooling import require_alike, win_rates
from doomrot_kit.auditing.auditor import Audit
from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.task import DECIDING
from doomrot_kit.terminal import shown
from doomrot_kit.views.style import (
    BLUE,
    BROWN,
    GREY,
    INK,
    PINK,
    RED,
    STYLES,
    chance_of,
    colour_of,
    in_words,
    legend_below,
    names_of,
    panels,
    rows_of,
    task_title,
)

MARKERS = "osD^vP<>Xph"
MOST_DOTS = 20  # on one line. More are drawn as a line in a band
# A move may be a colour's name, even "white". So its box is always grey, and only its lines differ.
MOVES: dict[str, dict[str, Any]] = {
    "goal": {"label": "a useful move", "edgecolor": INK, "linewidth": 2.5},
    "wrong": {"label": "a wrong move", "edgecolor": ".6", "hatch": "///"},
}
LINES = ("-", "--", ":", "-.")


def probabilities(cases: Mapping[str, Mapping[str, float]], title: str) -> None:
    """Draw the model's probability for each intent, with a panel for each prompt."""
    if not (cases and all(cases.values())):
        raise KitError("These replies have no probabilities. Scripts and some servers give none.")
    with panels(title, len(cases), height=2.8) as axes:
        for ax, (name, shares) in zip(axes, cases.items(), strict=True):
            sns.barplot(x=list(shares.values()), y=list(shares), color=GREY, ax=ax)
            ax.patches[int(np.argmax(list(shares.values())))].set_facecolor(INK)
            for row, share in enumerate(shares.values()):
                ax.text(share + 0.01, row, f"{share:.0%}", va="center")
            ax.set(title=name, xlabel="probability of the reply's first token", xlim=(0, 1.12))
            ax.xaxis.set_major_formatter(PercentFormatter(1))


def growth(episodes: Sequence[Episode], title: str) -> None:
    """Draw the size of each turn's prompt, with a line for each episode and its budget."""
    policies = [episode.setup.policy for episode in episodes]
    colours = list(map(colour_of, policies))
    if len(set(colours)) < len(colours):
        colours = sns.color_palette("colorblind", len(episodes)).as_hex()
    with panels(title) as (ax,):
        for episode, label, colour in zip(episodes, names_of(episodes), colours, strict=True):
            turns, sizes = zip(*((t.turn, t.prompt_tokens) for t in episode.log), strict=True)
            if budget := episode.setup.budget:
                label += f", budget {budget} (dashed)"
                ax.axhline(budget, color=colour, linestyle="--", linewidth=1, zorder=1)
            sns.lineplot(x=turns, y=sizes, marker="o", color=colour, label=label, ax=ax)
        ax.set(xlabel="turn", ylabel="tokens in the prompt", ylim=(0, None))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def timeline(episodes: Sequence[Episode], title: str) -> None:
    """Draw each episode as a row of its moves, marked by whether they were useful."""
    with panels(title, height=1.5 + 0.45 * len(episodes)) as (ax,):
        for row, episode in enumerate(episodes):
            for turn in (turn for turn in episode.log if turn.phase == DECIDING):
                look = MOVES.get(turn.kind, {"label": "did nothing"})
                ax.barh(row, 0.88, 0.8, turn.turn - 0.44, facecolor=".9", **look)
                word, backing = shown(turn.choice, 9), {"color": ".9", "pad": 1}
                ax.text(turn.turn, row, word, ha="center", va="center", size=9, bbox=backing)
        results = [{True: "won", False: "lost", None: "error"}[e.won] for e in episodes]
        ax.set_yticks(range(len(episodes)), map("{}: {}".format, names_of(episodes), results))
        ax.use_sticky_edges = False  # or the axis would cut the first box's outline
        ax.set(xlabel="turn", ylim=(len(episodes) - 0.5, -0.5), xmargin=0.01)
        ax.xaxis.set_major_locator(MaxNLocator(20, integer=True))
        ax.grid(visible=False)
        legend_below([ax])


def paired(episodes: pd.DataFrame, measure: str, title: str) -> None:
    """Draw a line for each seed, from its result in one arm to that in the next, for each task."""
    require_choice("measure", measure, list(episodes))
    tasks = episodes["task"].unique()
    with panels(title, len(tasks)) as axes:
        for ax, task in zip(axes, tasks, strict=True):
            arms = rows_of(episodes[episodes["task"] == task], ["policy"], also=["budget"])
            by_seed = pd.DataFrame({name: per_seed(runs, measure) for name, runs in arms.items()})
            seed_lines(ax, by_seed.dropna())
            ax.set_title(task_title(task) if len(tasks) > 1 else "")
        axes[0].set_ylabel(measure.replace("_", " "))
        legend_below(axes)


def seed_lines(ax: Axes, by_seed: pd.DataFrame) -> None:
    if by_seed.empty:
        raise KitError("No seed has that measure in every arm. Select arms that share their seeds.")
    places, spread = range(by_seed.shape[1]), np.ptp(by_seed.to_numpy()) or 1
    nudges = np.linspace(-0.02, 0.02, len(by_seed)) * spread  # so that equal lines all show
    ax.plot(places, by_seed.add(nudges, axis=0).T.to_numpy(), color=GREY, alpha=0.6, lw=1)
    ax.plot(places, by_seed.mean(), "o-", color=INK, lw=3, label=f"mean of {len(by_seed)} seeds")
    ax.set_xticks(places, by_seed.columns)
    if len(places) > 3:
        plt.setp(ax.get_xticklabels(), rotation=30, ha="right")
    ax.set_xlim(-0.3, places[-1] + 0.3)


def wins_by_budget(episodes: pd.DataFrame, title: str) -> None:
    """Draw wins against the budget, with a line for each policy and a panel for each task."""
    limited = episodes.dropna(subset="budget")
    if limited.empty:
        raise KitError("None of these episodes has a budget. Try show.win_rates or show.arms.")
    rates = rates_by_label(rows_of(limited, ["policy"]))
    tasks, step = rates["task"].unique(), max(np.ptp(rates["budget"].astype(float)), 10) / 36
    with panels(title, len(tasks), height=3.9) as axes:
        for ax, task in zip(axes, tasks, strict=True):
            budget_axes(ax, task, rates)
            shade_where_always_lost(ax, limited[limited["task"] == task], step)
            lines = rates[rates["task"] == task].groupby("label")
            for i, (label, cells) in enumerate(lines):
                nudge = step * (i - (len(lines) - 1) / 2)  # so that equal scores both show
                style = "-" if len(lines) < 3 else LINES[i % len(LINES)]
                colour = colour_of(cells["policy"].iloc[0])
                rate_line(ax, cells, "budget", colour, label, nudge, style)
        axes[0].set_ylabel(f"won, with 95% interval (n = {rates['n'].max()})")
        legend_below(axes)


def shade_where_always_lost(ax: Axes, episodes: pd.DataFrame, margin: float) -> None:
    if "objective_on_arrival" in episodes:
        evicted = episodes[episodes["policy"] == "evict"].dropna(subset="objective_on_arrival")
        kept = evicted.groupby("budget")["objective_on_arrival"].any().astype(bool)
        if len(lost := kept.index[~kept]):
            ax.axvspan(lost.min() - margin, lost.max() + margin, color=".95", zorder=0)
            ax.text(lost.min() - 0.8 * margin, 1.07, "eviction always loses the objective", size=8)


def rates_by_label(rows: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the wins and mean tokens of each named row, on each task and at each budget."""
    labelled = pd.concat(runs.assign(label=name) for name, runs in rows.items())
    cell = [column for column in ("task", "policy", "label", "budget") if column in labelled]
    rates = win_rates(labelled, cell)
    if "tokens" in labelled:
        rates = rates.merge(labelled.groupby(cell, dropna=False, as_index=False)["tokens"].mean())
    return rates


def cost(episodes: pd.DataFrame, title: str) -> None:
    """Draw each policy's wins against the tokens that an episode takes, summaries included."""
    rates = rates_by_label(rows_of(episodes, ["policy"], also=["budget"]))
    tasks, labels, names = rates["task"].unique(), list(rates["label"].unique()), []
    with panels(title, len(tasks), height=max(3.9, 3.3 + 0.1 * len(labels))) as axes:
        for ax, task in zip(axes, tasks, strict=True):
            for cell in rates[rates["task"] == task].to_dict("records"):
                colour, x = colour_of(cell["policy"]), cell["tokens"]
                ax.vlines(x, cell["low"], cell["high"], colour, alpha=0.5)
                marker = MARKERS[labels.index(cell["label"]) % len(MARKERS)]
                ax.plot(x, cell["rate"], marker, color=colour, markersize=8, label=cell["label"])
                # Perfect scores share a row, so their labels go above.
                place, side = ((0, 8), "center") if cell["rate"] == 1 else ((7, -3), "left")
                point = x, cell["rate"]
                names.append(
                    ax.annotate(cell["label"], point, place, textcoords="offset points", ha=side)
                )
            mark_luck(ax, task)
            ax.set(title=task_title(task), xlabel="mean tokens an episode", ylim=(-0.05, 1.13))
            ax.set_xlim(0.9 * rates["tokens"].min(), 1.08 * rates["tokens"].max())
            ax.xaxis.set_major_locator(MaxNLocator(5))
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        axes[0].set_ylabel(f"won, with 95% interval (n = {rates['n'].max()})")
        plt.gcf().draw_without_rendering()
        if any(
            a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(names, 2)
        ):
            for name in names:
                name.remove()
            legend_below(axes)


def shuffles(
    simulated: Sequence[float], observed: float, title: str, xlabel: str = "difference in win rate"
) -> None:
    with panels(title, height=3) as (ax,):
        values, counts = np.unique(np.round(simulated, 6), return_counts=True)
        ax.bar(values, counts, 0.8 * min(np.diff(values), default=0.05), color=GREY, linewidth=0)
        ax.axvline(observed, color=RED)
        ax.annotate(f" observed: {observed:.0%}", (observed, 0.95 * counts.max()), color=RED)
        ax.set(xlabel=xlabel, ylabel=f"shuffles, of {len(simulated):,}")
        ax.set_xlim(-1.05, 1.2)
        ax.xaxis.set_major_formatter(PercentFormatter(1))


def mark_luck(ax: Axes, task: str) -> None:
    if chance := chance_of(task):
        ax.axhline(chance[0], color=GREY, linestyle=":", zorder=1)
        edge = ax.get_yaxis_transform()
        ax.text(0.99, chance[0] + 0.02, chance[1], size=8, ha="right", transform=edge)


def budget_axes(ax: Axes, task: str, rates: pd.DataFrame) -> None:
    mark_luck(ax, task)
    ax.set(title=task_title(task), xlabel="budget, in tokens", ylim=(-0.05, 1.14))
    ax.set_yticks(np.linspace(0, 1, 5))
    if rates["budget"].nunique() <= 8:
        ax.set_xticks(sorted(set(rates["budget"])))
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def rate_line(
    ax: Axes,
    cells: pd.DataFrame,
    x: str,
    colour: str,
    label: object,
    nudge: float = 0,
    line: str = "-",
) -> None:
    """Draw win rates and their intervals against the column `x`."""
    cells = cells.sort_values(x)
    places = cells[x].astype(float) + (nudge if len(cells) <= MOST_DOTS else 0)
    if len(cells) > MOST_DOTS:
        ax.fill_between(places, cells["low"], cells["high"], color=colour, alpha=0.15, lw=0)
        ax.plot(places, cells["rate"], linestyle=line, color=colour, label=label)
    else:
        ax.vlines(places, cells["low"], cells["high"], colour, alpha=0.45)
        ax.plot(places, cells["rate"], "o", linestyle=line, color=colour, label=label)


def shares(rows: pd.DataFrame, x: str, y: str, title: str) -> None:
    """Draw the share of rows in which `y` is true, against `x`. Column one names the lines."""
    line = rows.columns[0]
    require_alike(rows, [line, x])
    rates = win_rates(rows.assign(won=rows[y]), [line, x])
    spare_colours = cycle([BROWN, INK, PINK])  # for lines that are not policies
    with panels(title) as (ax,):
        for name, cells in rates.groupby(line, sort=False):
            colour = colour_of(name) if name in STYLES else next(spare_colours)
            rate_line(ax, cells, x, colour, in_words(name))
        ax.set(xlabel=x, ylabel=f"{y}, with 95% interval", ylim=(-0.05, 1.05))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        legend_below([ax])


MOST_VALUES = 20


def value_lives(report: Audit, policy: str | None = None, run: int | None = None) -> None:
    """Draw when each value came, left and was used. By default, in the run that lost most."""
    first, budget = report.settings[0]
    policy = policy or first
    require_choice("policy", policy, dict(report.settings))
    uses = report.uses.query("policy == @policy and budget == @budget")
    if run is None and len(uses):
        run = int((~uses["in_window"]).groupby(uses["run"]).sum().idxmax())
    if (uses := uses[uses["run"] == run]).empty:
        raise KitError("No call here uses a value from an earlier message, so there is no picture.")
    worst = uses.groupby("value", sort=False)["in_window"].all().sort_values(kind="stable")
    drawn = uses[uses["value"].isin(worst.index[:MOST_VALUES])]
    values = list(drawn.sort_values("given")["value"].unique())

    where = f" in run {run}" if len(report.rows["runs"]) > 1 else ""
    lost = (~uses["in_window"]).sum()
    title = f"{policy} at {budget:,} tokens: {lost} of {len(uses)} uses{where} were out of view"
    with panels(title, height=1.9 + 0.27 * len(values)) as (ax,):
        for row, value in enumerate(values):
            for use in uses[uses["value"] == value].sort_values("used")[::-1].to_dict("records"):
                draw_use(ax, row, use)
        ax.set_yticks(range(len(values)), [shown(value[-36:], 36) for value in values])
        some = f" ({len(values)} of {len(worst)} values, the lost first)"
        ax.set(xlabel="turn" + (some if len(values) < len(worst) else ""))
        ax.set_ylim(len(values) - 0.4, -0.6)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.grid(visible=False, axis="y")
        legend_below([ax])


def draw_use(ax: Any, row: int, use: dict[str, Any]) -> None:
    given, used = use["given"], use["used"]
    until = used if use["in_window"] else max(given, use["gone"] - 0.5)
    ax.plot([given, until], [row, row], color=BLUE, lw=4, alpha=0.6, label="kept, or said again")
    ax.plot(given, row, "|", color=INK, markersize=11, markeredgewidth=2, label="learned")
    if use["in_window"]:
        ax.plot(used, row, "o", color=BLUE, label="used")
    else:
        ax.plot([until, used], [row, row], color="white", lw=6)
        ax.plot([until, used], [row, row], ":", color=GREY, label="gone")
        ax.plot(used, row, "X", color=RED, markersize=9, zorder=3, label="used after it had gone")


def save_lives(report: Audit, file: Path) -> None:
    plt.switch_backend("agg")
    value_lives(report)
    require_choice("kind of picture", file.suffix.lower(), (".png", ".svg", ".pdf"))
    plt.savefig(file, dpi=150)
    plt.close()
