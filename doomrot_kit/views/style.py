"""How every figure looks: one palette, and words in place of names from the code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from doomrot_kit.analysis.pooling import NAMES, are_scenes, count_groups, kept_apart, of_the_model
from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.tasks import CATALOGUE, POLICY_STYLES

BLUE, AMBER, GREEN, RED, PINK, BROWN, _, GREY, _, SKY = sns.color_palette("colorblind").as_hex()
INK = "#2b2f36"
NAMED = {"blue": BLUE, "amber": AMBER, "red": RED, "pink": PINK, "sky": SKY, "ink": INK}
STYLES = {  # each policy's words and colour
    "full": ("Whole transcript", INK),
    "evict": ("Eviction", RED),
    "pin": ("Objective pinned", GREEN),
    "compact": ("Compaction", BLUE),
    "summary": ("Summary with no pin", PINK),
    "mask": ("Old results hidden", AMBER),
    "ledger": ("Ledger", SKY),
} | {name: (words, NAMED[colour]) for name, (words, colour) in POLICY_STYLES.items()}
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
    return script or STYLES.get(str(name), (str(name),))[0]


def colour_of(policy: object) -> str:
    return STYLES.get(str(policy), (BROWN,))[-1]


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
    caption = getattr(CATALOGUE.tasks.get(task), "caption", "")
    return f"{task}: {caption}" if caption else task


def chance_of(task: str) -> tuple[float, str] | None:
    return getattr(CATALOGUE.tasks.get(task), "chance", None)


# A figure's rows: games that may be counted together, each lot under a name in words


def rows_of(
    episodes: pd.DataFrame, by: Sequence[str], also: Sequence[str] = ()
) -> dict[str, pd.DataFrame]:
    """Return the finished episodes, in named groups. A server's failure is in no row."""
    if episodes["won"].isna().all():
        raise KitError("This table has no finished episodes to draw. Check how it was filtered.")
    rows = {name: runs.dropna(subset="won") for name, runs in groups_of(episodes, by, also).items()}
    return {name: runs for name, runs in rows.items() if len(runs)}


def names_of(games: Sequence[Episode]) -> list[str]:
    """Return a name for each game: its policy, and its player or setting where those differ."""
    groups = groups_of(pd.DataFrame([game.row() for game in games]), ["policy"], also=["task"])
    names = {place: name for name, runs in groups.items() for place in runs.index}
    return [names[place] for place in range(len(games))]


def groups_of(
    episodes: pd.DataFrame, by: Sequence[str], also: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Group by `by`, by player and setting, and by the columns of `also` that split a group."""
    columns = [*by, *kept_apart(episodes, by)]
    for column in (column for column in also if column in episodes):
        if count_groups(episodes, [*columns, column]) > count_groups(episodes, columns):
            columns.insert(0 if column == "task" else len(by), column)
    models = set(of_the_model(episodes).get("model", []))
    unnamed = models if len(models) == 1 and "model" not in by else set()  # it goes without saying

    groups = []
    for key, runs in episodes.groupby(columns, dropna=False, sort=False):
        words = []
        for column, value in zip(columns, key, strict=True):
            is_bare_value = column not in (*by, *also, *NAMES)
            if not pd.isna(value) and value not in unnamed:
                words += [f"{column} {value}"] if is_bare_value else str(value).split(", ")
        groups.append((words, runs))
    shared = set.intersection(*(set(words) for words, _ in groups))
    if not are_scenes(episodes):  # a game's row always names its policy
        shared -= set(episodes["policy"])
    return {name_from(words, shared): runs for words, runs in groups}


def name_from(words: list[str], shared: set[str]) -> str:
    """Return a row's name: its words once each, less those that go without saying."""
    is_luck = not SCRIPTS.keys().isdisjoint(words)  # which takes no notice of the transcript
    left_out = shared | {"standard", "full"} if is_luck else shared | {"standard"}
    said: dict[str, str] = {}
    for word in [word for word in words if word not in left_out] or words or ["none"]:
        said.setdefault(word.removeprefix(SCRIPTED), in_words(word))
    return " · ".join(said.values())
