"""The library behind the DOOMROT lessons."""

from doomrot_kit.api import play
from doomrot_kit.errors import KitError
from doomrot_kit.record import Episode
from doomrot_kit.studies.tables import Study, load

__all__ = ["Episode", "KitError", "Study", "load", "play"]
