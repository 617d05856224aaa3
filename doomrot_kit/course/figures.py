"""The figures that are made for one of our own studies."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter

from doomrot_kit.analysis.estimates import per_seed, seed_share
from doomrot_kit.analysis.pooling import require_alike, win_rates
from doomrot_kit.context.errors import KitError
from doomrot_kit.course.gap import gap_games
from doomrot_kit.tasks.door import COIN, Door
from doomrot_kit.tasks.keycard import LUCK
from doomrot_kit.views.figures import rate_line
from doomrot_kit.views.intervals import Mark, Panel, interval_plot
from doomrot_kit.views.style import (
    AMBER,
    BLUE,
    GREY,
    INK,
    colour_of,
    in_words,
    legend_below,
    panels,
    rows_of,
)

TASKS = {  # its label, colour, rate by luck, and the rate that the original study reported
    "keycard": ("Keycard: a goal that can be guessed", BLUE, LUCK, 0.62),
    "door": ("Door: an arbitrary goal", AMBER, COIN, 0.04),
}
WIDTH = 0.36


def gap_by_model(episodes: Mapping[str, pd.DataFrame], title: str) -> None:
    """Draw two bars for each model, from the games in its table that a gap is measured on."""
    games = {model: gap_games(table) for model, table in episodes.items()}
    with panels(title, height=4) as (ax,):
        for side, (task, (label, colour, luck, reported)) in enumerate(TASKS.items()):
            places = [place + (side - 0.5) * WIDTH for place in range(len(episodes) + 1)]
            for x, (model, table) in zip(places, games.items(), strict=False):
                evicted = table.query("task == @task")
                if evicted.empty:
                    raise KitError(
                        f"{model} has no games of {task} under evict, at a budget that always "
                        "evicts. Check its table."
                    )
                cell = win_rates(evicted).iloc[0]
                ax.bar(x, cell["rate"], WIDTH, color=colour, label=label)
                ax.vlines(x, cell["low"], cell["high"], INK)
                ax.text(x, cell["high"] + 0.02, f"{cell['wins']}/{cell['n']}", ha="center")
            ax.bar(places[-1], reported, WIDTH, color="white", edgecolor=colour, hatch="//")
            ax.text(places[-1], reported + 0.02, f"{reported:.0%}", ha="center")
            for x in places[:-1]:  # the original's levels differ from ours, and so may its luck
                ends = [x - WIDTH / 2, x + WIDTH / 2]
                ax.plot(ends, [luck, luck], ":", color=INK, label="Wins by luck")
        ax.set_xticks(range(len(episodes) + 1), [*episodes, "The original study,\nas reported"])
        ax.set(ylabel="games won, with 95% interval", ylim=(0, 1.08))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(visible=False, axis="x")
        legend_below([ax])


AT_THE_FORK = {
    "goal": "the right way",
    "wrong": "the wrong way",
    "explore": "explore",
    "rest": "anything else",
}


def fork_shares(episodes: pd.DataFrame, by: str, title: str) -> None:
    """Draw what the turns at the fork were spent on. `episodes` comes from `intent_shares`."""
    door = episodes[episodes["task"] == Door.name]
    groups = rows_of(door.assign(rest=door["other"] + door["invalid"]), [by])
    rows = {f"{name} ({runs['seed'].nunique()} seeds)": runs for name, runs in groups.items()}

    def mark(runs: pd.DataFrame, kind: str) -> Mark:
        share: Any = seed_share(per_seed(runs, kind))
        return Mark(share.value, share.low, share.high)

    parts = [
        Panel(heading, {name: mark(runs, kind) for name, runs in rows.items()})
        for kind, heading in AT_THE_FORK.items()
    ]
    interval_plot(title, rows, parts, "share of an episode's turns at the fork")


def wins_by_noise(episodes: pd.DataFrame, title: str) -> None:
    """Draw wins against the errand's noise, with a line for each policy and one for luck."""
    if "noise" not in episodes or episodes["noise"].isna().all():
        raise KitError("None of these episodes has any noise. Try load('buried').")
    noisy = episodes.dropna(subset=["noise", "won"])
    played, luck = noisy.query("yardstick != 'random'"), noisy.query("yardstick == 'random'")["won"]
    require_alike(played, ["policy", "noise"])
    rates = win_rates(played, ["policy", "noise"])
    with panels(title, height=3.8) as (ax,):
        for policy, cells in rates.groupby("policy", sort=False):
            rate_line(ax, cells, "noise", colour_of(policy), in_words(policy))
            for cell in cells.to_dict("records"):
                count = f"{cell['wins']}/{cell['n']}"
                ax.text(cell["noise"], cell["high"] + 0.035, count, ha="center")
        if len(luck):
            label = f"{in_words('random')}: {luck.sum()}/{len(luck)}"
            ax.axhline(luck.mean(), color=GREY, linestyle=":", label=label)
        ax.set(xscale="log", xlabel="tokens of noise in a perfect game", ylim=(-0.05, 1.12))
        ax.set(ylabel="games won, with 95% interval")
        lengths = sorted(set(rates["noise"]))
        ax.set_xticks(lengths, [f"{length:,}" for length in lengths])
        ax.minorticks_off()
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        legend_below([ax])
