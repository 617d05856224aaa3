"""All that `doomrot stats` says about a study, a run folder or a CSV file."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from doomrot_kit.analysis import text
from doomrot_kit.analysis.contrasts import (
    FIGURES,
    built_in_comparisons,
    contrast_rows,
    contrast_table,
)
from doomrot_kit.analysis.estimates import holm
from doomrot_kit.analysis.pooling import (
    CHOSEN,
    Mixed,
    setting_columns,
    win_rates,
    with_settings,
    with_text_hashes,
)
from doomrot_kit.analysis.spreadsheets import REQUIRED, read_episodes, write_tables
from doomrot_kit.context.errors import KitError
from doomrot_kit.loading import Study, load, verdict, with_plain_flags
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.studies.comparisons import Comparison
from doomrot_kit.studies.folder import (
    Manifest,
    RunFolder,
    arms_of,
    find,
    planned_setups,
    shipped,
    shipped_run,
)
from doomrot_kit.terminal import printable

ADDED_LATER = (
    "With the seeds that were added later. Whoever added them could have seen the result above,\n"
    "so these are not the planned tests, and their p-values may be too small."
)
REPEATED_GAMES = (
    "Some seeds play the same game, word for word. A repeat is no new evidence, so read those\n"
    "tests as being about those few games, and not about others like them."
)


class Report:
    """`.cells`, `.by_budget`, `.tests`, `.paired`, `.beside` and `.models` are tables.

    They are of the seeds that were frozen. If any were added later, `.added` is the report on all.
    """

    def __init__(
        self,
        episodes: pd.DataFrame,
        turns: pd.DataFrame | None = None,
        manifest: Manifest | None = None,
    ) -> None:
        """Test the manifest's contrasts. A table without one gets those of our own tasks."""
        if missing := [column for column in REQUIRED if column not in episodes]:
            raise KitError(f"A table of episodes needs the column {' and '.join(missing)}.")
        if not episodes["won"].dropna().isin([0, 1]).all():
            raise KitError("The column won must hold True and False, or 1 and 0.")
        self.episodes, self.turns = episodes, turns
        self.notes: list[str] = []
        self.beside, self.models = pd.DataFrame(), pd.DataFrame()
        # For a subclass with an analysis of its own: its figures, its text, and words on its tests
        self.summaries: dict[str, dict[str, Any] | None] = {}
        self.findings: list[str] = []
        self.headings: dict[str, str] = {}
        frozen = frozen_games(episodes, turns, manifest)
        self.added = None
        if manifest and len(frozen) < len(episodes):
            self.added = type(self)(episodes, turns, as_not_frozen(manifest))
        self.played = self._finished(frozen)
        self.cells = rates_by_arm(self.played, ["task", "policy"])
        self.by_budget = rates_by_arm(self.played, ["task", "policy", "budget"])
        contrasts = self._contrasts(frozen, manifest)
        in_a_family = contrasts["family"].notna()
        self.paired = contrasts[~in_a_family].drop(columns="family").reset_index(drop=True)
        tests = contrasts[in_a_family].rename(columns={"comparison": "test"})
        self.tests = tests_table(tests.to_dict("records"))

    def usual_contrasts(self) -> list[Comparison]:
        """Return what to test in a table that has no manifest."""
        return list(map(not_planned, built_in_comparisons()))

    def _contrasts(self, games: pd.DataFrame, manifest: Manifest | None) -> pd.DataFrame:
        asked = manifest.get("contrasts", []) if manifest else self.usual_contrasts()
        options = [name for arm in arms_of(manifest) for name in arm.options] if manifest else []
        try:
            rows = contrast_rows(games, asked, setting_columns(games, options))
        except Mixed as refusal:
            self.notes.append(f"The contrasts are left out. {refusal}")
            rows = []
        if manifest and len(rows) < len(asked):
            self.notes.append(f"Only {len(rows)} of {len(asked)} contrasts have a finished seed.")
        contrasts = contrast_table(rows)
        if (contrasts["games"] < contrasts["seeds"]).any():
            self.notes.append(REPEATED_GAMES)
        return contrasts

    @classmethod
    def of(cls, source: str | Path | pd.DataFrame) -> Self:
        """Return the report on a shipped study, a run folder, a CSV file or a table of episodes."""
        if isinstance(source, pd.DataFrame):
            return cls(source)
        if not isinstance(source, str | Path):
            raise KitError(
                f"A report is of a study's name, a path or a table of episodes, not {source!r:.60}."
            )
        file = Path(source).expanduser()
        if file.is_file() and not (isinstance(source, str) and shipped_run(source)):
            if file.suffix.lower() == ".py":
                raise KitError(f"{file} is a plan. Name the folder that its sweep wrote.")
            return cls(read_episodes(file))
        if file.suffix.lower() == ".csv" and not file.exists():
            raise KitError(f"There is no file {str(source)!r}. Check the path.")
        study, gate = load(source), find(source).gate
        report = cls(study.episodes, turns_of(study), study.manifest)
        if (planned := len(planned_setups(study.manifest))) > len(study.records):
            report.notes.append(f"Only {len(study.records)} of {planned} episodes are recorded.")
        if added := study.manifest.get("added seeds"):
            frozen = len(study.manifest["seeds"]) - len(added)
            report.notes.append(
                f"That is the {frozen} frozen seeds. {len(added)} were added later."
            )
        pilot = load(gate.path) if gate.manifest_file.exists() else study
        if pilot.manifest.get("marks"):
            report.notes.append(verdict(pilot)[1])
        if others := other_models(study.manifest):
            report.beside = beside(study, load(others[0].path))
            report.models = headlines([find(source), *others])
        return report

    def _finished(self, episodes: pd.DataFrame) -> pd.DataFrame:
        if unfinished := int(episodes["won"].isna().sum()):
            self.notes.append(f"Left out, and not scored as losses: {unfinished} with no result.")
        if unfinished == len(episodes):
            raise KitError("No episode here has a result. If a server failed, run the sweep again.")
        return episodes.dropna(subset="won").astype({"won": bool}).reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        tests = {"tests": self.tests.reset_index(), "paired": self.paired, "beside": self.beside}
        own = {"cells": self.cells, "by_budget": self.by_budget, "models": self.models} | tests
        added = self.added.tables() if self.added else {}
        return own | {f"{name}_with_added_seeds": t for name, t in added.items() if len(t)}

    def to_json(self) -> dict[str, Any]:
        tables = {
            name: json.loads(table.to_json(orient="records", double_precision=15))
            for name, table in self.tables().items()
        }
        return tables | self.summaries | {"notes": self.notes}

    def export(self, folder: str | Path) -> None:
        summaries = {name: pd.DataFrame([row]) for name, row in self.summaries.items() if row}
        episodes = with_plain_flags(self.episodes)
        tables = self.tables() | summaries | {"episodes": episodes, "turns": self.turns}
        write_tables(Path(folder), {n: t for n, t in tables.items() if t is not None and len(t)})

    def __repr__(self) -> str:
        # An analysis has its own account of budgets. Elsewhere each is an arm, and gets a line.
        apart = not self.findings and len(self.by_budget) > len(self.cells)
        parts = [text.cells(self.by_budget if apart else self.cells), text.beside(self.beside)]
        parts += [*self.findings, text.models(self.models), *text.tests(self.tests, self.headings)]
        parts += text.paired(self.paired, self.episodes)
        parts += [f"Note: {note}" for note in self.notes]
        if self.added:
            parts += [ADDED_LATER, repr(self.added)]
        return printable("\n\n".join(filter(None, parts)))


def turns_of(study: Study) -> pd.DataFrame | None:
    return study.turns if any(episode.log for episode in study.records) else None


def frozen_games(
    episodes: pd.DataFrame, turns: pd.DataFrame | None, manifest: Manifest | None
) -> pd.DataFrame:
    """Return the games of the seeds that were frozen, with the columns that a test needs."""
    if manifest:
        episodes = episodes[~episodes["seed"].isin(manifest.get("added seeds", []))]
    return with_text_hashes(with_settings(episodes).reset_index(drop=True), turns)


def as_not_frozen(manifest: Manifest) -> Manifest:
    """Return a manifest that counts the seeds which were added later, and so has no headline."""
    unplanned = manifest.copy()
    unplanned["added seeds"], unplanned["planned tests"] = [], []
    unplanned["contrasts"] = list(map(not_planned, manifest.get("contrasts", [])))
    return unplanned


def not_planned(asked: Comparison) -> Comparison:
    """Return a contrast as one that nobody planned for these games."""
    family = "unplanned" if asked["family"] == "planned" else asked["family"]
    return asked | {"headline": False, "family": family}


def rates_by_arm(played: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the wins of each arm. A setting that `condition` does not name is put in words."""
    rates = win_rates(played, by)
    for setting in set(setting_columns(played)) & set(rates) - set(CHOSEN):
        values = rates[setting].astype(object).fillna("blank")
        rates[setting] = [f"{setting} {value}" for value in values]
    return rates


def tests_table(rows: list[dict[Any, Any]]) -> pd.DataFrame:
    tests = pd.DataFrame(rows, columns=["test", "family", *FIGURES, "seeds", "games"])
    tests = tests.astype(dict.fromkeys(FIGURES, float))
    if len(raw := tests.loc[tests["family"] == "further", "p"]):
        tests.loc[raw.index, "holm_p"] = holm(raw)
    return tests.set_index("test")


def other_models(manifest: Manifest) -> list[RunFolder]:
    """Return the same study as shipped on other models. A gate has only our main model's."""
    name, found = manifest["study"], []
    for folder in shipped():
        theirs = folder.manifest()
        is_other = theirs["study"] == name and theirs["model"] != manifest["model"]
        if is_other and not (manifest.get("marks") and folder.path.name != name):
            found.append(folder)
    return found


def headlines(folders: list[RunFolder]) -> pd.DataFrame:
    """Return a row for each run's headline tests, with whether its model passed the gate."""
    tables = []
    for folder in folders:
        study = load(folder.path)
        games = frozen_games(study.episodes, turns_of(study), study.manifest)
        asked = [c for c in study.manifest.get("contrasts", []) if c["headline"]]
        passed = verdict(load(folder.gate.path))[0] if folder.gate.manifest_file.exists() else None
        table = contrast_table(contrast_rows(games, asked, setting_columns(games)))
        tables.append(table.assign(model=study.manifest["model"], passed_gate=passed))
    columns = ["model", "comparison", "measure", *FIGURES[:4], "seeds", "games", "passed_gate"]
    return pd.concat(tables, ignore_index=True)[columns]


def beside(yours: Study, other: Study) -> pd.DataFrame:
    """Return both models' wins on the episodes that both finished, so that the seeds match."""
    sides = [
        {
            replace(episode.setup, max_tokens=1): episode  # a thinking model needs a longer reply
            for episode in study.records
            if episode.won is not None and not episode.model.startswith(SCRIPTED)
        }
        for study in (yours, other)
    ]
    if not (shared := [setup for setup in sides[0] if setup in sides[1]]):
        return pd.DataFrame()
    arm = ["task", "policy", "condition"]
    tables = [pd.DataFrame(side[setup].row() for setup in shared) for side in sides]
    cells = [win_rates(table, [*arm, "model"]) for table in tables]
    return pd.merge(*cells, on=arm, suffixes=("", "_shipped"))
