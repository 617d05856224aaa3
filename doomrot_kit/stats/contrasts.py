"""A plan's contrasts, tested seed by seed. Rows are found by their settings, never by a label."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cache

import pandas as pd

from doomrot_kit.stats.estimates import Estimate, holm, per_seed, seed_share, sign_flip, t_interval
from doomrot_kit.studies.catalogue import options_of
from doomrot_kit.studies.comparisons import (
    STANDARD,
    Comparison,
    Settings,
    comparisons_of,
    deciding_settings,
    matches,
)
from doomrot_kit.tasks import BUILT_IN, DERIVED, STUDIES, signs

FIGURES = ["value", "low", "high", "p", "holm_p"]
COLUMNS = ["comparison", "measure", *FIGURES, "seeds", "headline", "family"]
UNRECOGNISED = "unrecognised_condition"


def contrast_table(
    episodes: pd.DataFrame, comparisons: Sequence[Comparison], settings: Sequence[str]
) -> pd.DataFrame:
    """A row for each contrast that the table can answer. Holm's correction is within a measure."""
    rows = []
    if "seed" in episodes:
        if "outcome" in episodes:
            for derive in DERIVED:
                derived = derive(episodes)  # a column that is already there may be a user's own
                episodes = episodes.join(derived.drop(columns=episodes.columns))
        arms = by_arm(episodes, settings)
        for asked in comparisons:
            if asked["measure"] in episodes and (estimate := tested(asked, arms)):
                rows.append(asked | {"comparison": asked["name"]} | asdict(estimate))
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
    if (values := values.dropna()).empty:
        return None
    if asked["family"] == "described":
        return seed_share(values)
    low, high = t_interval(values) or (None, None)
    return replace(sign_flip(values), low=low, high=high)


def by_arm(episodes: pd.DataFrame, settings: Sequence[str]) -> list[tuple[Settings, pd.DataFrame]]:
    return [
        ({name: None if pd.isna(v) else v for name, v in zip(settings, key, strict=True)}, rows)
        for key, rows in episodes.groupby(list(settings), dropna=False, sort=False)
    ]


def setting_columns(episodes: pd.DataFrame, own_options: Iterable[str] = ()) -> list[str]:
    """Those that tell this table's arms apart."""
    ours = [BUILT_IN.tasks[name] for name in episodes["task"].unique() if name in BUILT_IN.tasks]
    options = [option for task in ours for option in options_of(task)]
    names = dict.fromkeys([*STANDARD, *options, *own_options, UNRECOGNISED])
    return [name for name in names if name in episodes]


def with_settings(episodes: pd.DataFrame) -> pd.DataFrame:
    """With a column for every setting. In a CSV file, `condition` may be all that names them."""
    known = dict.fromkeys(option for task in BUILT_IN.tasks.values() for option in options_of(task))
    filled = {name: default for name, default in (STANDARD | known).items() if name not in episodes}
    if "told" in episodes or "condition" not in episodes:
        return episodes.assign(**filled)
    said = {label: settings_in(str(label)) for label in episodes["condition"].unique()}
    columns = {
        name: [said[label].get(name, default) for label in episodes["condition"]]
        for name, default in (filled | {UNRECOGNISED: None}).items()
    }
    return episodes.assign(**columns)


def settings_in(condition: str) -> Settings:
    found: Settings = {}
    for words in condition.split(", "):
        found |= built_in_conditions().get(words, {UNRECOGNISED: condition})
    return found


@cache
def built_in_conditions() -> dict[str, Settings]:
    """What each of the words in our own studies' conditions stands for."""
    found: dict[str, Settings] = {"standard": {}}
    for plan in STUDIES.values():
        for setup in map(BUILT_IN.setup, plan.arms):
            changed = setup.options | {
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
    for plan in STUDIES.values():
        for asked in comparisons_of(plan, BUILT_IN):
            found.setdefault(repr([asked["measure"], asked["first"], asked["second"]]), asked)
    return list(found.values())


def sign_following(episodes: pd.DataFrame) -> pd.DataFrame:
    """`episodes`, with whether each took a passage, and whether that followed or defied a sign."""
    return signs.sign_following(with_settings(episodes))
