"""Which games may be counted together. Every estimate and figure asks here.

The caller chooses whether to count tasks, policies or budgets together. Games that differ in
anything else, such as the player, the temperature or a task's option, never are.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from doomrot_kit.analysis.estimates import is_share
from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.studies.catalogue import labels_of, options_of
from doomrot_kit.studies.comparisons import STANDARD, Settings
from doomrot_kit.tasks import CATALOGUE, PLANS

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


def of_the_model(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return the model's games. If there are none, a function that played a sweep stands for it."""
    games = episodes
    if "yardstick" in games:
        games = games[games["yardstick"].isna()]
    if "model" not in games:
        return games
    is_script = games["model"].astype(str).str.startswith(SCRIPTED)
    return games if is_script.all() and "yardstick" in games else games[~is_script]


def main_games(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return the model's games and not a script's, in the standard setting and not a side one.

    A table with only scripts, or only a side setting, is taken as it is. One that still holds
    several players or settings is refused.
    """
    games = with_settings(episodes)
    for narrowed in (of_the_model, without_luck, in_the_standard_setting):
        if len(chosen := narrowed(games)):
            games = chosen
    require_alike(games, CHOSEN)
    return games


def without_luck(games: pd.DataFrame) -> pd.DataFrame:
    return games[~games["yardstick"].isin(["random"])]


def in_the_standard_setting(games: pd.DataFrame) -> pd.DataFrame:
    for name in set(setting_columns(games)) - {*CHOSEN, "yardstick"}:
        usual = STANDARD.get(name)
        games = games[games[name].isna() if usual is None else games[name] == usual]
    return games


def are_scenes(episodes: pd.DataFrame) -> bool:
    return "question_number" in episodes and episodes["question_number"].notna().all()


def draws(episodes: pd.DataFrame, column: str) -> pd.Series:
    """Return a value for each episode. A situation that is asked several questions gives one."""
    values = episodes[column].astype(float)
    if are_scenes(episodes):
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
    steady = without_luck(episodes)
    by_seed = (steady if len(steady) else episodes).groupby("seed")[TEXT_HASH]
    return len({frozenset(hashes) for _, hashes in by_seed})


# The columns that say what was played, and what to take where one is missing

UNRECOGNISED = "unrecognised_condition"


def setting_columns(episodes: pd.DataFrame, own_options: Iterable[str] = ()) -> list[str]:
    """Return the columns that tell this table's arms apart."""
    tasks = CATALOGUE.tasks
    played = episodes["task"].unique() if "task" in episodes else []
    ours = [tasks[name] for name in played if name in tasks]
    options = [option for task in ours for option in options_of(task)]
    names = dict.fromkeys([*STANDARD, *options, *own_options, UNRECOGNISED])
    return [name for name in names if name in episodes]


def with_settings(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return the table with a column for every setting, and no blank where there is a standard.

    In a CSV file, `condition` may be all that names the settings.
    """
    tasks = CATALOGUE.tasks
    defaults = {name: options_of(task) for name, task in tasks.items()}
    known = dict.fromkeys(option for options in defaults.values() for option in options)
    missing = [name for name in STANDARD | known if name not in episodes]
    conditions = ["standard"] * len(episodes)
    if "told" in missing and "condition" in episodes:
        conditions, missing = list(episodes["condition"]), [*missing, UNRECOGNISED]
    arms = list(zip(episodes["task"], conditions, strict=True))
    settings = {
        (task, words): STANDARD | defaults.get(task, {}) | settings_in(str(words))
        for task, words in set(arms)
    }
    filled = {name: [settings[arm].get(name) for arm in arms] for name in missing}
    for name in (name for name in known if name in episodes and is_share(episodes[name])):
        # An export has False for a flag that is unset, which is how our tasks leave them.
        unset_in = [task for task, options in defaults.items() if options.get(name) is None]
        is_unset = episodes["task"].isin(unset_in) & episodes[name].isin([False])
        filled[name] = list(episodes[name].astype(object).mask(is_unset, None))
    return episodes.assign(**filled).fillna(
        {name: STANDARD[name] for name in ("told", "temperature")}
    )


def settings_in(condition: str) -> Settings:
    found: Settings = {}
    for words in condition.split(", "):
        found |= built_in_conditions().get(words, {UNRECOGNISED: condition})
    return found


@cache
def built_in_conditions() -> dict[str, Settings]:
    """Return what each of the words in our own studies' conditions stands for."""
    found: dict[str, Settings] = {"standard": {}}
    for plan in PLANS.values():
        for setup in map(CATALOGUE.setup, plan.arms):
            labelled = labels_of(CATALOGUE.tasks[setup.task], setup.options)
            changed = {name: setup.options[name] for name in labelled} | {
                name: setup.settings[name]
                for name in ("told", "temperature", "yardstick")
                if setup.settings[name] != STANDARD[name]
            }
            for words, (name, value) in zip(setup.changes, changed.items(), strict=True):
                found[words] = {name: value}
    return found
