"""A plan's contrasts, tested seed by seed. Rows are found by their settings, never by a label."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import pandas as pd

from doomrot_kit.analysis.estimates import (
    Interval,
    holm,
    is_share,
    per_seed,
    seed_share,
    sign_flip,
    t_interval,
)
from doomrot_kit.analysis.pooling import different_games, require_alike
from doomrot_kit.studies.comparisons import (
    Comparison,
    Settings,
    comparisons_of,
    deciding_settings,
    matches,
)
from doomrot_kit.tasks import CATALOGUE, DERIVED, PLANS

FIGURES = ["value", "low", "high", "p", "holm_p"]
COLUMNS = ["comparison", "measure", *FIGURES, "seeds", "games", "headline", "family"]


def contrast_rows(
    episodes: pd.DataFrame, comparisons: Sequence[Comparison], settings: Sequence[str]
) -> list[dict[str, Any]]:
    """Test each contrast that the table can answer."""
    if "seed" not in episodes:
        return []
    if "outcome" in episodes:
        for derive in DERIVED:  # a column that is already there may be a user's own
            episodes = episodes.join(derive(episodes).drop(columns=episodes.columns))
    arms, rows = by_arm(episodes, settings), []
    for asked in comparisons:
        if asked["measure"] in episodes and (result := tested(asked, arms)):
            rows.append(dict(asked) | {"comparison": asked["name"]} | result)
    return rows


def contrast_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Return tested contrasts as a table, with Holm's correction within each measure."""
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(FIGURES, float))
    for _, raw in table[table["family"].isna()].groupby("measure")["p"]:
        table.loc[raw.index, "holm_p"] = holm(raw)
    return table


def tested(asked: Comparison, arms: list[tuple[Settings, pd.DataFrame]]) -> dict[str, Any] | None:
    """Return a contrast's estimate and its number of different games, if a seed has each side."""
    deciding = deciding_settings(asked, [settings for settings, _ in arms])
    sides = []
    for side in filter(None, (asked["first"], asked["second"])):
        parts = [rows for own, rows in arms if any(matches(own, arm, deciding) for arm in side)]
        if not parts:
            return None
        sides.append(pd.concat(parts).dropna(subset="won"))
    values, *second = (per_seed(rows, asked["measure"]) for rows in sides)
    values = (values - second[0] if second else values).dropna()
    if (seeds := asked.get("seeds")) is not None:
        values = values[values.index.isin(seeds)]
    if values.empty:
        return None
    used = pd.concat(sides).query("seed in @values.index")
    require_alike(used[used["yardstick"].isna()].filter(["model"]))
    if asked["family"] == "described":
        estimate = seed_share(values)
    else:
        low, high = t_interval(values, *possible(asked, arms)) or (None, None)
        estimate = replace(sign_flip(values), low=low, high=high)
    return asdict(estimate) | {"games": different_games(used)}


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


@cache
def built_in_comparisons() -> list[Comparison]:
    """Return the contrasts of our own plans. One that two plans share is listed once."""
    found: dict[str, Comparison] = {}
    for plan in PLANS.values():
        for asked in comparisons_of(plan, CATALOGUE):
            same = repr([asked["measure"], asked["first"], asked["second"], asked["seeds"]])
            found.setdefault(same, asked)
    return list(found.values())
