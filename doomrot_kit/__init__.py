"""The library behind the DOOMROT lessons."""

from doomrot_kit.api import play
from doomrot_kit.context import ClosedDoors, Map
from doomrot_kit.errors import KitError
from doomrot_kit.exercises import check
from doomrot_kit.prompts import ask, summarise, tokens, window_for
from doomrot_kit.record import Episode
from doomrot_kit.studies.tables import Study, load

__all__ = [
    "ClosedDoors",
    "Episode",
    "KitError",
    "Map",
    "Study",
    "ask",
    "check",
    "load",
    "play",
    "summarise",
    "tokens",
    "window_for",
]
