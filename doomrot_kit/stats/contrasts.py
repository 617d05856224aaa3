"""A plan's contrasts, tested seed by seed. Rows are found by their settings, never by a label."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cache

import pandas as pd

from doomrot_kit.stats.estimates import (
    Estimate,
    Interval,
    holm,
    is_share,
    per_seed,
    seed_share,
    sign_flip,
    t_interval,
)
from doomrot_kit.studies.built_in import built_in_code, built_in_plans, listed
from doomrot_kit.studies.catalogue import labels_of, options_of
from doomrot_kit.studies.comparisons import (
    STANDARD,
    Comparison,
    Settings,
    comparisons_of,
    deciding_settings,
    matches,
)

FIGURES = ["value", "low", "high", "p", "holm_p"]
COLUMNS = ["comparison", "measure", *FIGURES, "seeds", "headline", "family"]
UNRECOGNISED = "unrecognised_condition"


def contrast_table(
    episodes: pd.DataFrame, comparisons: Sequence[Comparison], settings: Sequence[str]
) -> pd.DataFrame:
    """Test each contrast that the table can answer. Holm's correction is within a measure."""
    rows = []
    if "seed" in episodes:
        if "outcome" in episodes:
            for derive in listed("DERIVED"):
                derived = derive(episodes)  # a column that is already there may be a user's own
                episodes = episodes.join(derived.drop(columns=episodes.columns))
        arms = by_arm(episodes, settings)
        for asked in comparisons:
            if asked["measure"] in episodes and (estimate := tested(asked, arms)):
                rows.append(dict(asked) | {"comparison": asked["name"]} | asdict(estimate))
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(FIGURES, float))
    for _, raw in table[table["family"].isna()].groupby("measure")["p"]:
        table.loc[raw.index, "holm_p"] = holm(raw)
    return table


def tested(asked: Comparison, arms: list[tuple[Settings, pd.DataFrame]]) -> Estimate | None:
    deciding = deciding_settings(asked, [settings for settings, _ in arms])

    def by_seed(side: list[Settings]) -> pd.Series:
        parts = [rows for own, rows in arms if any(matches(own, arm, deciding) for arm in side)]
        if not parts:
            return pd.Series(dtype=float)
        return per_seed(pd.concat(parts).dropna(subset="won"), asked["measure"])

    values = by_seed(asked["first"])
    if asked["second"]:
        values = values - by_seed(asked["second"])
    if (seeds := asked.get("seeds")) is not None:
        values = values[values.index.isin(seeds)]
    if (values := values.dropna()).empty:
        return None
    if asked["family"] == "described":
        return seed_share(values)
    low, high = t_interval(values, *possible(asked, arms)) or (None, None)
    return replace(sign_flip(values), low=low, high=high)


def possible(asked: Comparison, arms: list[tuple[Settings, pd.DataFrame]]) -> Interval:
    """Return the least and the most that a contrast could be, if its measure is a share."""
    column = pd.concat([rows[asked["measure"]] for _, rows in arms]).dropna()
    if not (is_share(column) or (column.dtype.kind == "f" and column.abs().max() <= 1)):
        return -math.inf, math.inf
    least = -1 if column.min() < 0 else 0
    return (least - 1, 1 - least) if asked["second"] else (least, 1)


def by_arm(episodes: pd.DataFrame, settings: Sequence[str]) -> list[tuple[Settings, pd.DataFrame]]:
    return [
        ({name: None if pd.isna(v) else v for name, v in zip(settings, key, strict=True)}, rows)
        for key, rows in episodes.groupby(list(settings), dropna=False, sort=False)
    ]


def setting_columns(episodes: pd.DataFrame, own_options: Iterable[str] = ()) -> list[str]:
    """Return the columns that tell this table's arms apart."""
    tasks = built_in_code().tasks
    ours = [tasks[name] for name in episodes["task"].unique() if name in tasks]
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


@cache
def built_in_comparisons() -> list[Comparison]:
    """Return the contrasts of our own plans. One that two plans share is listed once."""
    found: dict[str, Comparison] = {}
    for plan in built_in_plans().values():
        for asked in comparisons_of(plan, built_in_code()):
            same = repr([asked["measure"], asked["first"], asked["second"], asked["seeds"]])
            found.setdefault(same, asked)
    return list(found.values())
