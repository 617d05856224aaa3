"""What the course adds to the general code. With `course/` absent, it adds nothing.

A module in `course/tasks/` may define any of these lists:

TASKS, PLANS        Its tasks and studies.
OWN_POLICIES        Policies that can be played by name, beside those of its tasks.
STANDING_COLUMNS    Options that every study's table has a column for, each with its type.
POLICY_STYLES       A policy's name, with its words and its colour in every figure.
DERIVED             Functions that add a contrast's measure to a table of episodes.
ANALYSES            Further sections of a report, as "module:Class". See `stats.report.Analysis`.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from doomrot_kit.paths import PACKAGE
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.plan import Plan


@cache
def listed(name: str) -> list[Any]:
    """Return all that the course's task modules list under this name."""
    found = iter_modules([str(PACKAGE / "course" / "tasks")], "doomrot_kit.course.tasks.")
    return [entry for module in found for entry in getattr(import_module(module.name), name, [])]


@cache
def built_in_code() -> Catalogue:
    """Return the tasks and policies that can be played by name."""
    return Catalogue.of(listed("TASKS"), listed("OWN_POLICIES"))


@cache
def built_in_plans() -> dict[str, Plan]:
    return {plan.name: plan for plan in listed("PLANS")}
