"""A recorded study as pandas tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from doomrot_kit.errors import KitError
from doomrot_kit.record import Episode
from doomrot_kit.studies.folder import find
from doomrot_kit.studies.manifest import planned_setups

if TYPE_CHECKING:
    import pandas as pd


@dataclass(repr=False)
class Study:
    manifest: dict[str, Any]
    records: list[Episode]

    @cached_property
    def episodes(self) -> "pd.DataFrame":
        """One row an episode. `won` is missing, not False, after a server failure."""
        table = as_table([episode.row() for episode in self.records])
        gappy = [name for name in ("won", "objective_on_arrival") if table[name].isna().any()]
        return table.astype({"budget": "Int64", "steps": "Int64"} | dict.fromkeys(gappy, "boolean"))

    @cached_property
    def turns(self) -> "pd.DataFrame":
        """One row a turn. It joins `episodes` on the column `episode`."""
        return as_table([row for episode in self.records for row in episode.turn_rows()])

    def episode(self, name: str) -> Episode:
        for episode in self.records:
            if episode.setup.name == name:
                return episode
        raise KitError(f"No episode {name!r}. The names are in the column `episode` of .episodes.")

    def __repr__(self) -> str:
        return f"<{self.manifest['study']}, {self.manifest['model']}: {len(self.records)} episodes>"


def load(study_or_dir: str | Path) -> Study:
    """A shipped study by name, or any folder that `doomrot sweep` wrote."""
    folder = find(study_or_dir)
    manifest = folder.manifest()
    order = {setup: place for place, setup in enumerate(planned_setups(manifest))}
    return Study(manifest, sorted(folder.episodes(), key=lambda e: order.get(e.setup, len(order))))


def as_table(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd  # half a second, which `doomrot play` need not wait for

    if not rows:
        raise KitError("This run has nothing finished yet. Run its sweep again to continue it.")
    return pd.DataFrame(rows)
