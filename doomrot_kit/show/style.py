"""How every figure looks: one palette, and words in place of names from the code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.axes import Axes

from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.studies.built_in import built_in_code, listed

BLUE, AMBER, GREEN, RED, PINK, BROWN, _, GREY, _, SKY = sns.color_palette("colorblind").as_hex()
INK = "#2b2f36"
NAMED = {"blue": BLUE, "amber": AMBER, "red": RED, "pink": PINK, "sky": SKY, "ink": INK}
POLICY_STYLES = {
    "full": ("Whole transcript", INK),
    "evict": ("Oldest dropped", RED),
    "pin": ("Objective pinned", GREEN),
    "compact": ("Pinned and summarised", BLUE),
    "summary": ("All summarised", PINK),
    "mask": ("Old results hidden", AMBER),
    "ledger": ("Ledger", SKY),
} | {name: (words, NAMED[colour]) for name, words, colour in listed("POLICY_STYLES")}
SCRIPTS = {
    "random": "Random moves",
    "guesser": "A guesser",
    "wanderer": "A wanderer",
    "parrot": "A parrot",
}
RC_PARAMS = {
    **sns.axes_style("whitegrid", {"grid.color": ".92", "font.sans-serif": ["DejaVu Sans"]}),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "text.parse_math": False,  # a name with dollar signs in it is still a name
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
}


def in_words(name: object) -> str:
    """Return what a figure calls a policy or a script. Any other name stays as it is."""
    script = SCRIPTS.get(str(name).removeprefix(SCRIPTED))
    return script or POLICY_STYLES.get(str(name), (str(name),))[0]


def colour_of(policy: object) -> str:
    return POLICY_STYLES.get(str(policy), (BROWN,))[-1]


@contextmanager
def panels(title: str, count: int = 1, height: float = 3.4) -> Iterator[Sequence[Axes]]:
    """Yield a new figure's axes. Our style holds only in here, and not in a learner's plots."""
    # Made first, because the style's end would undo a notebook's set-up of its first figure.
    figure = plt.figure(figsize=(9, height), layout="constrained")
    with plt.rc_context(RC_PARAMS):
        axes = figure.subplots(1, count, sharey=True, squeeze=False)
        figure.suptitle(title, x=0.01, ha="left", weight="bold", size=12)
        yield axes[0]


def legend_below(axes: Sequence[Axes]) -> None:
    lines: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        lines |= dict(zip(labels, handles, strict=True))
    axes[0].figure.legend(list(lines.values()), list(lines), loc="outside lower center", ncols=3)


def task_title(task: str) -> str:
    caption = getattr(built_in_code().tasks.get(task), "caption", "")
    return f"{task}: {caption}" if caption else task


def chance_of(task: str) -> tuple[float, str] | None:
    return getattr(built_in_code().tasks.get(task), "chance", None)
