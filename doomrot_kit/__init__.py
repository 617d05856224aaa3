"""The library behind the DOOMROT lessons."""

from doomrot_kit.api import ask, play, summarise, tokens, window_for
from doomrot_kit.auditing.auditor import audit
from doomrot_kit.auditing.facts import Fact
from doomrot_kit.auditing.guesses import probe
from doomrot_kit.auditing.logs import read_log
from doomrot_kit.context import ClosedDoors, Map, Recall, fit
from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.task import Game, Task
from doomrot_kit.exercises import check, check_exercise
from doomrot_kit.runs import load, sweep, verify
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.studies.study import Study

__all__ = [
    "Arm",
    "ClosedDoors",
    "Contrast",
    "Episode",
    "Fact",
    "Game",
    "Gate",
    "KitError",
    "Map",
    "Plan",
    "Recall",
    "Study",
    "Task",
    "ask",
    "audit",
    "check",
    "check_exercise",
    "fit",
    "load",
    "play",
    "probe",
    "read_log",
    "summarise",
    "sweep",
    "tokens",
    "verify",
    "window_for",
]
