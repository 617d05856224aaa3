"""All that `doomrot stats` says about a study, a run folder or a CSV file."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from doomrot_kit.context.errors import KitError
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.runs import load
from doomrot_kit.stats import text
from doomrot_kit.stats.contrasts import (
    FIGURES,
    built_in_comparisons,
    contrast_table,
    setting_columns,
    with_settings,
)
from doomrot_kit.stats.estimates import holm, win_rates
from doomrot_kit.stats.gap import TASKS, Gap
from doomrot_kit.stats.spreadsheets import read_episodes, write_tables
from doomrot_kit.studies.folder import (
    Manifest,
    RunFolder,
    arms_of,
    find,
    planned_setups,
    shipped,
    shipped_run,
)
from doomrot_kit.studies.study import Study, verdict
from doomrot_kit.tasks import BUILT_IN


class Report:
    """`.cells`, `.by_budget`, `.tests`, `.paired`, `.beside` and `.models` are tables."""

    def __init__(
        self,
        episodes: pd.DataFrame,
        turns: pd.DataFrame | None = None,
        manifest: Manifest | None = None,
    ) -> None:
        """The manifest names the contrasts. A table without one gets those of our own tasks."""
        self.episodes, self.turns = episodes, turns
        self.notes: list[str] = []
        self.beside, self.models = pd.DataFrame(), pd.DataFrame()
        everything = with_settings(episodes).reset_index(drop=True)
        played = self._finished(everything)
        if manifest:
            asked = manifest.get("contrasts", [])
            own_options = [option for arm in arms_of(manifest) for option in arm.options]
        else:
            asked = [c for c in built_in_comparisons() if c["first"][0]["task"] not in TASKS]
            own_options = []
        settings = setting_columns(everything, own_options)

        shown = [c for c in ("model", "condition") if c in played and played[c].nunique() > 1]
        hidden = [c for c in settings if c not in ("task", "policy", "budget")]
        shown += ["task", "policy"]
        self.cells = win_rates(played, [*shown, *hidden]).drop(columns=hidden)
        self.by_budget = win_rates(played, [*shown, "budget", *hidden]).drop(columns=hidden)

        contrasts = contrast_table(everything, asked, settings)
        in_a_family = contrasts["family"].notna()
        self.paired = contrasts[~in_a_family].drop(columns="family").reset_index(drop=True)
        if manifest and len(contrasts) < len(asked):
            self.notes.append(
                f"Only {len(contrasts)} of {len(asked)} contrasts have a finished seed."
            )

        gap = Gap(played, turns)
        self.gap, self.budgets = gap.summary, gap.budgets
        # Someone's own table may have meant to hold the gap, so it is told why there is none.
        tasks = set(played["task"])
        if tasks & set(TASKS) or (not manifest and tasks - BUILT_IN.tasks.keys()):
            self.notes += gap.notes
        self.tests = tests_table(gap, contrasts[in_a_family])

    @classmethod
    def of(cls, source: str | Path) -> "Report":
        file = Path(source).expanduser()
        if file.is_file() and not (isinstance(source, str) and shipped_run(source)):
            if file.suffix.lower() == ".py":
                raise KitError(f"{file} is a plan. Name the folder that its sweep wrote.")
            return cls(read_episodes(file))
        if file.suffix.lower() == ".csv" and not file.exists():
            raise KitError(f"There is no file {str(source)!r}. Check the path.")
        study, gate = load(source), find(source).gate
        turns = study.turns if any(episode.log for episode in study.records) else None
        report = cls(study.episodes, turns, study.manifest)
        if (planned := len(planned_setups(study.manifest))) > len(study.records):
            report.notes.append(f"Only {len(study.records)} of {planned} episodes are recorded.")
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
        return {"cells": self.cells, "by_budget": self.by_budget, "models": self.models} | tests

    def to_json(self) -> dict[str, Any]:
        return {
            name: json.loads(table.to_json(orient="records", double_precision=15))
            for name, table in self.tables().items()
        } | {"gap": self.gap, "notes": self.notes}

    def export(self, folder: str | Path) -> None:
        gap = pd.DataFrame([self.gap] if self.gap else [])
        tables = self.tables() | {"gap": gap, "episodes": self.episodes, "turns": self.turns}
        write_tables(Path(folder), {n: t for n, t in tables.items() if t is not None and len(t)})

    def __repr__(self) -> str:
        # The gap has its own account of budgets. Elsewhere each is an arm, and gets a line.
        apart = not self.gap and len(self.by_budget) > len(self.cells)
        parts = [
            text.cells(self.by_budget if apart else self.cells),
            text.beside(self.beside),
            text.gap(self.gap),
            text.models(self.models),
        ]
        parts += [*text.tests(self.tests), *text.paired(self.paired, self.episodes)]
        parts += [f"Note: {note}" for note in self.notes]
        return "\n\n".join(filter(None, parts))


def tests_table(gap: Gap, contrasts: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {"test": name, "family": family} | asdict(estimate)
        for family, found in gap.families.items()
        for name, estimate in found
    ]
    rows += contrasts.rename(columns={"comparison": "test"}).to_dict("records")
    tests = pd.DataFrame(rows, columns=["test", "family", *FIGURES, "seeds"])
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
        episodes = with_settings(study.episodes)
        asked = [
            contrast for contrast in study.manifest.get("contrasts", []) if contrast["headline"]
        ]
        passed = verdict(load(folder.gate.path))[0] if folder.gate.manifest_file.exists() else None
        table = contrast_table(episodes, asked, setting_columns(episodes))
        tables.append(table.assign(model=study.manifest["model"], passed_gate=passed))
    columns = [
        "model",
        "comparison",
        "measure",
        "value",
        "low",
        "high",
        "p",
        "seeds",
        "passed_gate",
    ]
    return pd.concat(tables, ignore_index=True)[columns]


def beside(yours: Study, other: Study) -> pd.DataFrame:
    """Over the episodes that both finished, so that a short run is set against the same seeds."""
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
