"""A figure's rows: games that may be counted together, each lot under a name in words."""

from collections.abc import Sequence

import pandas as pd

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.show.style import SCRIPTS, in_words
from doomrot_kit.stats.pooling import NAMES, count_groups, kept_apart


def rows_of(
    episodes: pd.DataFrame, by: Sequence[str], also: Sequence[str] = ()
) -> dict[str, pd.DataFrame]:
    """Group the episodes by `by`, and by those columns of `also` that would split a group.

    Other players and settings get rows of their own. A server's failure is in no row.
    """
    played = episodes.dropna(subset="won")
    if played.empty:
        raise KitError("This table has no finished episodes to draw. Check how it was filtered.")
    columns = [*by, *kept_apart(played, by)]
    for column in (column for column in also if column in played):
        if count_groups(played, [*columns, column]) > count_groups(played, columns):
            columns.insert(0 if column == "task" else len(by), column)
    unnamed = set() if "model" in by else sole_model(played)

    groups = []
    for key, runs in episodes.groupby(columns, dropna=False, sort=False):
        if runs["won"].isna().all():
            continue
        words = []
        for column, value in zip(columns, key, strict=True):
            is_bare_value = column not in (*by, *also, *NAMES)
            if not pd.isna(value) and value not in unnamed:
                words += [f"{column} {value}"] if is_bare_value else str(value).split(", ")
        groups.append((words, runs.dropna(subset="won")))
    shared = set.intersection(*(set(words) for words, _ in groups)) - {*played["policy"]}
    return {name_from(words, shared): runs for words, runs in groups}


def names_of(games: Sequence[Episode]) -> list[str]:
    """Return a name for each game: its policy, and its player or setting where those differ."""
    table = pd.DataFrame([game.row() for game in games]).assign(won=True)
    rows = rows_of(table, ["policy"], also=["task"])
    names = {place: name for name, runs in rows.items() for place in runs.index}
    return [names[place] for place in table.index]


def sole_model(played: pd.DataFrame) -> set[str]:
    """Return the model's name if there is only one, since its rows then need not say it."""
    if "model" not in played:
        return set()
    scripts = played["model"].str.startswith(SCRIPTED)
    if "yardstick" in played:  # a function that played a whole sweep stands for the model
        scripts &= played["yardstick"].notna()
    models = set(played.loc[~scripts, "model"])
    return models if len(models) == 1 else set()


def name_from(words: list[str], shared: set[str]) -> str:
    """Return a row's name: its words once each, less those that go without saying."""
    is_luck = not SCRIPTS.keys().isdisjoint(words)  # which takes no notice of the transcript
    left_out = shared | {"standard", "full"} if is_luck else shared | {"standard"}
    said: dict[str, str] = {}
    for word in [word for word in words if word not in left_out] or words or ["none"]:
        said.setdefault(word.removeprefix(SCRIPTED), in_words(word))
    return " · ".join(said.values())
