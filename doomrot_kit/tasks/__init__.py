"""A module for each task: its level, rules, options, own policies, oracle, plans and contrasts.

A module in this folder is found by itself. It may list `TASKS`, `PLANS`, and in `DERIVED` any
functions that add its contrasts' measures to a table of episodes.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.plan import Plan


def listed_in_modules(name: str) -> list[Any]:
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    return [entry for module in modules for entry in getattr(module, name, [])]


BUILT_IN = Catalogue.of(listed_in_modules("TASKS"))
STUDIES: dict[str, Plan] = {plan.name: plan for plan in listed_in_modules("PLANS")}
DERIVED = listed_in_modules("DERIVED")
