"""Each used value's life in an audit: learned, gone, used."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import MaxNLocator

from doomrot_kit.auditing.auditor import Audit
from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.show.style import BLUE, GREY, INK, RED, legend_below, panels
from doomrot_kit.terminal import shown

MOST_VALUES = 20


def value_lives(report: Audit, policy: str | None = None, run: int | None = None) -> None:
    """Draw when each value came, left and was used. By default, in the run that lost most."""
    first, budget = report.settings[0]
    require_choice("policy", policy := policy or first, dict(report.settings))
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
