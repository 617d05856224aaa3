"""A recorded study, as episodes and as pandas tables."""

import pickle
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode
from doomrot_kit.models.json_data import collector_paused
from doomrot_kit.playing import play_again
from doomrot_kit.studies.comparisons import comparisons_of, words_for
from doomrot_kit.studies.folder import Manifest, RunFolder, find, planned_setups
from doomrot_kit.studies.manifest import marks_of
from doomrot_kit.tasks import CATALOGUE, PLANS, STANDING_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

NO_EPISODE = "No episode {!r}. The names are in the column `episode` of .episodes."


@dataclass(repr=False)
class Study:
    manifest: Manifest
    records: list[Episode]

    @cached_property
    def episodes(self) -> "pd.DataFrame":
        """One row an episode. `won` is missing, not False, after a server failure."""
        return episode_table([episode.row() for episode in self.records])

    @cached_property
    def turns(self) -> "pd.DataFrame":
        """One row a turn. It joins `episodes` on the column `episode`."""
        return as_table([row for episode in self.records for row in episode.turn_rows()])

    @property
    def own_games(self) -> list[Episode]:
        """The episodes of the study's model, without those of the scripts beside it."""
        return [episode for episode in self.records if episode.model == self.manifest["model"]]

    def episode(self, name: str) -> Episode:
        for episode in self.records:
            if episode.setup.name == name:
                return episode
        raise KitError(NO_EPISODE.format(name))

    def __repr__(self) -> str:
        return f"<{self.manifest['study']}, {self.manifest['model']}: {len(self.records)} episodes>"


@dataclass(repr=False)
class Studies:
    """Several studies as one. The column `study` names each, and starts each episode's name."""

    parts: dict[str, Study]

    @cached_property
    def episodes(self) -> "pd.DataFrame":
        return with_plain_flags(episode_table(self._rows(lambda episode: [episode.row()])))

    @cached_property
    def turns(self) -> "pd.DataFrame":
        return as_table(self._rows(Episode.turn_rows))

    def episode(self, name: str) -> Episode:
        for study, part in self.parts.items():
            if name.startswith(f"{study}/"):
                return part.episode(name.removeprefix(f"{study}/"))
        raise KitError(NO_EPISODE.format(name))

    def _rows(self, rows_of: Callable[[Episode], list[Row]]) -> list[Row]:
        return [
            {"study": study, **row, "episode": f"{study}/{row['episode']}"}
            for study, part in self.parts.items()
            for episode in part.records
            for row in rows_of(episode)
        ]

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.parts.values()))


@overload
def load(study_or_dir: str | Path) -> Study: ...
@overload
def load(study_or_dir: list[str] | list[Path] | list[str | Path]) -> Studies: ...
@collector_paused()
def load(study_or_dir: Any) -> Study | Studies:
    """Open a shipped study by name, any folder that a sweep wrote, or a list of those as one.

    It runs no code in a folder.
    """
    if isinstance(study_or_dir, list | tuple):
        paths = [find(each).path for each in study_or_dir]
        if not paths or len(set(paths)) < len(paths):
            raise KitError("List one study or more, and each only once.")
        names = [path.name for path in paths]
        if len(set(names)) < len(names):
            names = list(map(str, study_or_dir))
        return Studies({name: load(path) for name, path in zip(names, paths, strict=True)})
    folder = find(study_or_dir)
    files = [file.stat() for file in (folder.manifest_file, folder.episodes_file) if file.exists()]
    state = tuple((file.st_size, file.st_mtime_ns) for file in files)
    return pickle.loads(read_once(folder.path, state))


@lru_cache(maxsize=32)
def read_once(path: Path, state_of_its_files: object) -> bytes:
    """Return the study pickled, so that each caller gets a copy that is safe to change."""
    folder = RunFolder(path)
    manifest = folder.manifest()
    if manifest["format"] == 1 and (plan := PLANS.get(manifest["study"])):
        manifest["contrasts"], manifest["marks"] = comparisons_of(plan, CATALOGUE), marks_of(plan)
    order = {setup: place for place, setup in enumerate(planned_setups(manifest))}
    episodes = sorted(folder.episodes(), key=lambda episode: order.get(episode.setup, len(order)))
    if not any(manifest.get("own", {}).values()):  # a folder holds no code of a user's
        for episode in episodes:
            episode.plays_again = play_again
    return pickle.dumps(Study(manifest, list(map(CATALOGUE.completed, episodes))))


def verdict(pilot: Study) -> tuple[bool, str]:
    """Return whether the model passes a gate, and a sentence that says so."""
    played = [episode for episode in pilot.records if episode.won is not None]
    seeds, marks = len({episode.setup.seed for episode in played}), pilot.manifest["marks"] or {}
    if not seeds:
        return False, "The competence gate has not been played."
    partly = f", on {seeds} of its {marks['seeds']} seeds" if seeds < (marks["seeds"] or 0) else ""
    if failed := shortfalls(played, marks):
        return False, (
            f"The model fails the competence gate{partly}: {', '.join(failed)}. It loses with all "
            "that it needs in view, so its other losses cannot be put down to its context."
        )
    return True, f"The model passes the competence gate{partly}."


def shortfalls(played: list[Episode], marks: dict[str, Any]) -> list[str]:
    results: dict[tuple[str, float], list[bool]] = defaultdict(list)
    for episode in played:
        arm = " ".join(word for word in words_for(episode.setup) if word != "full")
        results[arm, marks["each arm"]].append(bool(episode.won))
        if episode.answer and marks["each answer"]:
            name = f"{episode.win} {episode.answer}"
            results[name, marks["each answer"]].append(bool(episode.won))
    return [
        f"{name} {sum(wins)}/{len(wins)} (needs {needed:.0%})"
        for (name, needed), wins in sorted(results.items())
        if sum(wins) / len(wins) < needed
    ]


def episode_table(rows: list[Row]) -> "pd.DataFrame":
    rows = [row | {column: row.get(column) for column in STANDING_COLUMNS} for row in rows]
    table = as_table(rows)
    gappy = [name for name in ("won", "objective_on_arrival") if table[name].isna().any()]
    # Left alone, pandas turns whole numbers with gaps into floats.
    numbers = ["budget", *(column for column, kind in STANDING_COLUMNS.items() if kind is int)]
    whole = [c for c in numbers if all(isinstance(row[c], int | None) for row in rows)]
    return table.astype(dict.fromkeys(whole, "Int64") | dict.fromkeys(gappy, "boolean"))


def with_plain_flags(episodes: "pd.DataFrame") -> "pd.DataFrame":
    """Return the table with False for a flag that is unset. `won` stays missing after an error."""
    from pandas.api.types import infer_dtype

    flags = [
        name for name in episodes if name != "won" and infer_dtype(episodes[name]) == "boolean"
    ]
    return episodes.assign(**{name: episodes[name].isin([True]).astype(bool) for name in flags})


def as_table(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd  # half a second, which `doomrot play` need not wait for

    if not rows:
        raise KitError("This run has nothing finished yet. Run its sweep again to continue it.")
    return pd.DataFrame(rows)
