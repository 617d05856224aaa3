"""The library behind the DOOMROT lessons."""

from doomrot_kit.api import play
from doomrot_kit.auditing.facts import Fact
from doomrot_kit.audits import audit, probe
from doomrot_kit.context import ClosedDoors, Map, fit
from doomrot_kit.errors import KitError
from doomrot_kit.exercises import check
from doomrot_kit.prompts import ask, summarise, tokens, window_for
from doomrot_kit.record import Episode
from doomrot_kit.studies.run import sweep
from doomrot_kit.studies.tables import Study, load

__all__ = [
    "ClosedDoors",
    "Episode",
    "Fact",
    "KitError",
    "Map",
    "Study",
    "ask",
    "audit",
    "check",
    "fit",
    "load",
    "play",
    "probe",
    "summarise",
    "sweep",
    "tokens",
    "window_for",
]
