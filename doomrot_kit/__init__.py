"""The library behind the DOOMROT lessons.

What an agent needs is imported at once, and takes only pydantic. The rest loads on first use.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from doomrot_kit.context import ClosedDoors, Map, Recall, fit
from doomrot_kit.context.errors import KitError

HOMES = {
    **dict.fromkeys(("play", "ask", "window_for", "summarise", "tokens"), "studies.playing"),
    **dict.fromkeys(("Plan", "Arm", "Contrast", "Gate"), "studies.plan"),
    **dict.fromkeys(("sweep", "verify"), "studies.sweeping"),
    **dict.fromkeys(("load", "Study"), "studies.study"),
    **dict.fromkeys(("Task", "Game"), "core.task"),
    **dict.fromkeys(("check", "check_exercise", "optional_step"), "course.exercises"),
    "Episode": "core.episode",
    "Scene": "core.scenes",
    "audit": "auditing.auditor",
    "Fact": "auditing.facts",
    "probe": "auditing.guesses",
    "read_log": "auditing.logs",
}
__all__ = ["ClosedDoors", "KitError", "Map", "Recall", "fit"]
__all__ += HOMES


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return sorted(__all__)


class ShortImports:
    """Lets lessons import two modules of `course/` without `course.` in the name."""

    NAMES = ("doomrot_kit.errand_maps", "doomrot_kit.hand_overs")

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.NAMES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(module.__name__.replace(".", ".course."))


sys.meta_path.append(ShortImports())
