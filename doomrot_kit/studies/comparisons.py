"""A contrast as a manifest stores it: the settings of each side, and no code."""

from collections.abc import Sequence
from typing import Any, NotRequired

from typing_extensions import TypedDict

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.setup import Setup
from doomrot_kit.studies.catalogue import Catalogue, options_of
from doomrot_kit.studies.plan import Plan

Settings = dict[str, Any]

STANDARD = Setup(task="", policy="").settings


class Comparison(TypedDict):
    name: str
    measure: str
    headline: bool
    family: str | None
    first: list[Settings]
    second: list[Settings]
    seeds: NotRequired[list[int] | None]  # None is all of them


def comparisons_of(plan: Plan, code: Catalogue, **shared: Any) -> list[Comparison]:
    arms = [code.setup(arm, **shared) for arm in plan.arms]
    everywhere = set.intersection(*(set(words_for(arm)) for arm in arms))
    if script := shared.get("yardstick"):  # it stands for the model, whatever other arms hold
        everywhere.add(script)
    found: list[Comparison] = []
    for contrast in plan.contrasts:
        first, second = ([code.setup(arm, **shared) for arm in side] for side in contrast.sides)
        found.append(
            {
                "name": contrast.name or name_for(first, second, everywhere),
                "measure": contrast.measure,
                "headline": contrast.headline,
                "family": contrast.family,
                "first": [every_setting(arm, code) for arm in first],
                "second": [every_setting(arm, code) for arm in second],
                "seeds": None if contrast.seeds is None else list(map(int, contrast.seeds)),
            }
        )
    return found


def every_setting(setup: Setup, code: Catalogue) -> Settings:
    return setup.settings | dict.fromkeys(options_of(code.tasks[setup.task])) | setup.options


def deciding_settings(comparison: Comparison, played: Sequence[Settings]) -> list[str]:
    """Return the settings that a row must match: those that a side sets, or that vary.

    So `rooms=0` on every row spoils no contrast, and a filler on some rows keeps those apart.
    """
    arms = comparison["first"] + comparison["second"]
    played = [row for row in played if row["task"] in {arm["task"] for arm in arms}]
    return [
        name
        for name in dict.fromkeys(name for settings in [*arms, *played] for name in settings)
        if any(arm.get(name) != STANDARD.get(name) for arm in arms)
        or len({row.get(name) for row in played}) > 1
    ]


def matches(row: Settings, arm: Settings, deciding: Sequence[str]) -> bool:
    return all(row.get(name) == arm.get(name) for name in deciding)


def check_comparisons(comparisons: Sequence[Comparison], arms: Sequence[Setup]) -> None:
    """Refuse a contrast with a side that nothing plays, before any call is paid for."""
    played = [arm.settings for arm in arms]
    for comparison in comparisons:
        name, deciding = comparison["name"], deciding_settings(comparison, played)
        if not comparison["first"] or comparison["first"] == comparison["second"]:
            raise KitError(f"The contrast {name!r} needs two different arms.")
        for arm in comparison["first"] + comparison["second"]:
            if not any(matches(row, arm, deciding) for row in played):
                raise KitError(f"The contrast {name!r} has an arm that the plan does not. Add it.")


def words_for(setup: Setup) -> list[str]:
    budget = [f"{setup.budget} tokens"] if setup.budget else []
    return [setup.task, setup.policy, *budget, *setup.changes]


def name_for(first: list[Setup], second: list[Setup], everywhere: set[str]) -> str:
    """Return a name such as "6 steps: map_only minus full", less what all arms share."""
    a, b = (
        list(dict.fromkeys(w for arm in side for w in words_for(arm))) for side in (first, second)
    )
    context = [word for word in a if word in b and word not in everywhere and word != "full"]
    only_a = ", ".join(word for word in a if word not in b).split() or ["standard"]
    only_b = ", ".join(word for word in b if word not in a).split() or ["standard"]
    if len(only_a) > 1 and only_a[-1] == only_b[-1]:  # "144 minus 192 tokens"
        only_a.pop()
    difference = " ".join([*only_a, "minus", *only_b] if second else only_a)
    return f"{', '.join(context)}: {difference}" if context else difference
