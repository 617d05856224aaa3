"""All that `doomrot stats` says about a study, a run folder or a CSV file."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

import pandas as pd

from doomrot_kit.context.errors import KitError
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.stats import text
from doomrot_kit.stats.contrasts import FIGURES, built_in_comparisons, contrast_table
from doomrot_kit.stats.estimates import Estimate, holm
from doomrot_kit.stats.pooling import CHOSEN, Mixed, win_rates, with_text_hashes
from doomrot_kit.stats.settings import setting_columns, with_settings
from doomrot_kit.stats.spreadsheets import REQUIRED, read_episodes, write_tables
from doomrot_kit.studies.built_in import built_in_code, listed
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
from doomrot_kit.studies.study import Study, load, verdict, with_plain_flags
from doomrot_kit.terminal import printable

ADDED_LATER = (
    "With the seeds that were added later. Whoever added them could have seen the result above,\n"
    "so these are not the planned tests, and their p-values may be too small."
)
REPEATED_GAMES = (
    "Some seeds play the same game, word for word. A repeat is no new evidence, so read those\n"
    "tests as being about those few games, and not about others like them."
)


class Analysis(Protocol):
    """A further section of a report, about certain tasks. Printed, it gives its summary.

    It is made from the episodes, their turns, and the planned tests in the plan's own words.
    """

    name: str  # of its summary: in JSON, in an export, and as an attribute of the report
    tasks: list[str]
    summary: dict[str, Any] | None
    families: dict[str, Iterator[tuple[str, Estimate]]]  # rows for the report's `tests`
    headings: dict[str, str]  # a sentence about each family
    notes: list[str]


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
        self.added = report_with_added_seeds(episodes, turns, manifest) if manifest else None
        everything = with_settings(on_frozen_seeds(episodes, manifest)).reset_index(drop=True)
        everything = with_text_hashes(everything, turns)
        played = self._finished(everything)
        planned: list[str] = manifest.get("planned tests", []) if manifest else []
        self.analyses: list[Analysis] = [
            resolve_name(analysis)(played, turns, planned) for analysis in listed("ANALYSES")
        ]
        vars(self).update({analysis.name: analysis.summary for analysis in self.analyses})
        if manifest:
            asked = manifest.get("contrasts", [])
            own_options = [option for arm in arms_of(manifest) for option in arm.options]
        else:
            analysed = [task for analysis in self.analyses for task in analysis.tasks]
            ours = [c for c in built_in_comparisons() if c["first"][0]["task"] not in analysed]
            asked, own_options = list(map(not_planned, ours)), []
        settings = setting_columns(everything, own_options)
        self.cells = rates_by_arm(played, ["task", "policy"])
        self.by_budget = rates_by_arm(played, ["task", "policy", "budget"])

        try:
            contrasts = contrast_table(everything, asked, settings)
        except Mixed as refusal:
            self.notes.append(f"The contrasts are left out. {refusal}")
            contrasts = contrast_table(everything, [], settings)
        in_a_family = contrasts["family"].notna()
        self.paired = contrasts[~in_a_family].drop(columns="family").reset_index(drop=True)
        self.tests = tests_table(self.analyses, contrasts[in_a_family])
        if manifest and len(contrasts) < len(asked):
            self.notes.append(
                f"Only {len(contrasts)} of {len(asked)} contrasts have a finished seed."
            )
        if (contrasts["games"] < contrasts["seeds"]).any():
            self.notes.append(REPEATED_GAMES)
        # Someone's own table may have meant to hold those tasks, so it is told what is lacking.
        tasks = set(played["task"])
        for analysis in self.analyses:
            if tasks & {*analysis.tasks} or (not manifest and tasks - {*built_in_code().tasks}):
                self.notes += analysis.notes

    @classmethod
    def of(cls, source: str | Path | pd.DataFrame) -> "Report":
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
        return tables | {a.name: a.summary for a in self.analyses} | {"notes": self.notes}

    def export(self, folder: str | Path) -> None:
        summaries = {a.name: pd.DataFrame([a.summary]) for a in self.analyses if a.summary}
        episodes = with_plain_flags(self.episodes)
        tables = self.tables() | summaries | {"episodes": episodes, "turns": self.turns}
        write_tables(Path(folder), {n: t for n, t in tables.items() if t is not None and len(t)})

    def __repr__(self) -> str:
        found = [analysis for analysis in self.analyses if analysis.summary]
        # An analysis has its own account of budgets. Elsewhere each is an arm, and gets a line.
        apart = not found and len(self.by_budget) > len(self.cells)
        headings = {family: words for a in found for family, words in a.headings.items()}
        parts = [text.cells(self.by_budget if apart else self.cells), text.beside(self.beside)]
        parts += [*map(str, found), text.models(self.models), *text.tests(self.tests, headings)]
        parts += text.paired(self.paired, self.episodes)
        parts += [f"Note: {note}" for note in self.notes]
        if self.added:
            parts += [ADDED_LATER, repr(self.added)]
        return printable("\n\n".join(filter(None, parts)))


def turns_of(study: Study) -> pd.DataFrame | None:
    return study.turns if any(episode.log for episode in study.records) else None


def on_frozen_seeds(episodes: pd.DataFrame, manifest: Manifest | None) -> pd.DataFrame:
    added = manifest and manifest.get("added seeds")
    return episodes[~episodes["seed"].isin(added)] if added else episodes


def report_with_added_seeds(
    episodes: pd.DataFrame, turns: pd.DataFrame | None, manifest: Manifest
) -> Report | None:
    """Return the report on every seed, if some were added after the freeze. It has no headline."""
    if len(on_frozen_seeds(episodes, manifest)) == len(episodes):
        return None
    unplanned = manifest.copy()
    unplanned["added seeds"], unplanned["planned tests"] = [], []
    unplanned["contrasts"] = list(map(not_planned, manifest.get("contrasts", [])))
    return Report(episodes, turns, unplanned)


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


def tests_table(analyses: list[Analysis], contrasts: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {"test": name, "family": family} | asdict(estimate)
        for analysis in analyses
        for family, found in analysis.families.items()
        for name, estimate in found
    ]
    rows += contrasts.rename(columns={"comparison": "test"}).to_dict("records")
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
        episodes = with_settings(on_frozen_seeds(study.episodes, study.manifest))
        episodes = with_text_hashes(episodes, turns_of(study))
        asked = [
            contrast for contrast in study.manifest.get("contrasts", []) if contrast["headline"]
        ]
        passed = verdict(load(folder.gate.path))[0] if folder.gate.manifest_file.exists() else None
        table = contrast_table(episodes, asked, setting_columns(episodes))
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
