"""The columns of a table that say what was played, and what to take where one is missing."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from doomrot_kit.stats.estimates import is_share
from doomrot_kit.studies.built_in import built_in_code, built_in_plans
from doomrot_kit.studies.catalogue import labels_of, options_of
from doomrot_kit.studies.comparisons import STANDARD, Settings

UNRECOGNISED = "unrecognised_condition"


def setting_columns(episodes: pd.DataFrame, own_options: Iterable[str] = ()) -> list[str]:
    """Return the columns that tell this table's arms apart."""
    tasks = built_in_code().tasks
    played = episodes["task"].unique() if "task" in episodes else []
    ours = [tasks[name] for name in played if name in tasks]
    options = [option for task in ours for option in options_of(task)]
    names = dict.fromkeys([*STANDARD, *options, *own_options, UNRECOGNISED])
    return [name for name in names if name in episodes]


def with_settings(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return the table with a column for every setting, and no blank where there is a standard.

    In a CSV file, `condition` may be all that names the settings.
    """
    tasks = built_in_code().tasks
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
    for plan in built_in_plans().values():
        for setup in map(built_in_code().setup, plan.arms):
            labelled = labels_of(built_in_code().tasks[setup.task], setup.options)
            changed = {name: setup.options[name] for name in labelled} | {
                name: setup.settings[name]
                for name in ("told", "temperature", "yardstick")
                if setup.settings[name] != STANDARD[name]
            }
            for words, (name, value) in zip(setup.changes, changed.items(), strict=True):
                found[words] = {name: value}
    return found
