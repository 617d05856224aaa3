"""Which games may be counted together. Every estimate and figure asks here.

The caller chooses whether to count tasks, policies or budgets together. Games that differ in
anything else, such as the player, the temperature or a task's option, never are.
"""

from collections.abc import Sequence

import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.stats.settings import setting_columns, with_settings
from doomrot_kit.studies.comparisons import STANDARD

CHOSEN = ("task", "policy", "budget")
NAMES = ("condition", "model", "study")  # the columns that say in words how games differ
RATE_COLUMNS = ("wins", "n", "rate", "low", "high")
TEXT_HASH = "_text_hash"  # a column that is equal for two games if they read the same


class Mixed(KitError):
    """Games would be counted together that must not be."""


def kept_apart(episodes: pd.DataFrame, by: Sequence[str]) -> list[str]:
    """Return the columns to group by as well, so that a group has one player in one setting."""
    for column in by:
        require_choice("column", column, list(episodes))
    # A policy's name alone would pass a script's games off as the model's.
    unnamed = set(by) <= set(CHOSEN)
    further: list[str] = []
    for column in [*NAMES, *setting_columns(episodes)]:
        if column in episodes and column not in (*CHOSEN, *by):
            within = [] if unnamed and column in ("condition", "model") else [*by, *further]
            if count_groups(episodes, [*within, column]) > count_groups(episodes, within):
                further.append(column)
    return further


def count_groups(episodes: pd.DataFrame, columns: Sequence[str]) -> int:
    return len(episodes.drop_duplicates(list(columns))) if columns else 1


def require_alike(episodes: pd.DataFrame, by: Sequence[str] = ()) -> None:
    """Refuse a table that `by` does not sort into groups of one player in one setting."""
    if further := kept_apart(episodes, by):
        values = ", ".join(repr(str(value)) for value in episodes[further[0]].unique()[:4])
        raise Mixed(f"These games differ in their {further[0]} ({values}). Select one of those.")


def main_games(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return the model's games and not a script's, in the standard setting and not a side one.

    A table with only scripts, or only a side setting, is taken as it is. One that still holds
    several players or settings is refused.
    """
    games = with_settings(episodes)
    standard = pd.Series(True, games.index)
    for name in set(setting_columns(games)) - {*CHOSEN, "yardstick"}:
        usual = STANDARD.get(name)
        standard &= games[name].isna() if usual is None else games[name] == usual
    players = games.get("model", pd.Series("", games.index)).astype(str)
    games = games.assign(_standard=standard, _script=players.str.startswith(SCRIPTED))
    for preferred in ("~_script", "yardstick.isna()", "yardstick != 'random'", "_standard"):
        if len(chosen := games.query(preferred, engine="python")):
            games = chosen
    games = games.drop(columns=["_standard", "_script"])
    require_alike(games, CHOSEN)
    return games


def draws(episodes: pd.DataFrame, column: str) -> pd.Series:
    """Return a value for each episode. A situation that is asked several questions gives one."""
    values = episodes[column].astype(float)
    if "question_number" in episodes and episodes["question_number"].notna().all():
        values = values.groupby(episodes["seed"].to_numpy()).mean()
    return values.dropna()


def win_rates(episodes: pd.DataFrame, by: Sequence[str] = ("task", "policy")) -> pd.DataFrame:
    """Return each group's wins, with an interval that assumes its episodes are independent.

    Other players and settings get rows of their own, and a column that names them. Server errors
    are left out. A column of `by` that has one of the results' names gets a `_`.
    """
    by = [by] if isinstance(by, str) else list(by)
    played = episodes.dropna(subset="won")
    names = [*reversed(kept_apart(played, by)), *by]
    keys = [played[name].rename(f"{name}_" if name in RATE_COLUMNS else name) for name in names]
    groups = played.groupby(keys, dropna=False, sort=False)
    table = groups["won"].agg(wins="sum", n="size").astype(int).reset_index()
    rate, independent = table["wins"] / table["n"], table["n"]
    if "question_number" in played:
        independent = pd.Series([len(draws(rows, "won")) for _, rows in groups])
    low, high = proportion_confint(rate * independent, independent, method="wilson")
    return table.assign(rate=rate, low=low, high=high)


def with_text_hashes(episodes: pd.DataFrame, turns: pd.DataFrame | None) -> pd.DataFrame:
    """Return the table with a hash of each game's answer, lines and prompts, if those are known."""
    if turns is None or "prompt" not in turns or "answer" not in episodes:
        return episodes
    hashes = pd.util.hash_pandas_object(turns[["turn", "observation", "prompt"]], index=False)
    texts = episodes["episode"].map(hashes.groupby(turns["episode"]).sum().astype(str))
    return episodes.assign(**{TEXT_HASH: texts + episodes["answer"].fillna("").astype(str)})


def different_games(episodes: pd.DataFrame) -> int | None:
    """Count the seeds, taking as one those whose games read the same. None if that is unknown."""
    if TEXT_HASH not in episodes:
        return None
    # Random moves would make one game read in many ways.
    steady = episodes[episodes["yardstick"] != "random"]
    by_seed = (steady if len(steady) else episodes).groupby("seed")[TEXT_HASH]
    return len({frozenset(hashes) for _, hashes in by_seed})
