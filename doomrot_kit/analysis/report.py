"""All that `doomrot stats` says about a study, a run folder or a CSV file."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from statsmodels.stats.multitest import multipletests

from doomrot_kit.analysis import findings
from doomrot_kit.analysis.spreadsheets import read_episodes, write_tables
from doomrot_kit.analysis.stats import difference, win_rates
from doomrot_kit.errors import KitError
from doomrot_kit.studies.folder import shipped
from doomrot_kit.studies.manifest import planned_setups
from doomrot_kit.studies.tables import load
from doomrot_kit.world.tasks import TASKS

FIGURES = ["value", "low", "high", "p", "holm_p"]
FAMILIES = {
    "planned": "Planned tests. The seed is the unit; the interaction is the gap under evict "
    "minus the gap under compact.",
    "further": "Further tests under evict. The seed is the unit, and p has Holm's correction.",
    "described": "After eviction. Shares are averaged within an episode, then within a seed.",
}


class Report:
    """`.cells`, `.by_budget` and `.tests` are tables, `.gap` is a dict, `.notes` is a list."""

    def __init__(self, episodes: pd.DataFrame, turns: pd.DataFrame | None = None) -> None:
        self.episodes, self.turns = episodes, turns
        self.notes: list[str] = []
        played = self._finished(episodes if "budget" in episodes else episodes.assign(budget=None))
        varied = [c for c in ("model", "condition") if c in played and played[c].nunique() > 1]
        self.cells = win_rates(played, [*varied, "task", "policy"])
        self.by_budget = win_rates(played, [*varied, "task", "policy", "budget"])

        played = self._comparable(played)
        if turns is not None:
            shares = findings.intent_shares(played, turns)[list(findings.KINDS)]
            played = played.join(shares).fillna(dict.fromkeys(findings.KINDS, 0.0))
        self.budgets = self._always_evicting(played[played["policy"] == "evict"])
        tight = played if self.budgets is None else played[played["budget"].isin(self.budgets)]
        self.gap = self._gap(tight[tight["policy"] == "evict"])
        self.tests = self._tests(tight, played)

    @classmethod
    def of(cls, source: str | Path) -> "Report":
        file = Path(source).expanduser()
        if file.is_file() and source not in [folder.path.name for folder in shipped()]:
            return cls(read_episodes(file))
        if file.suffix.lower() == ".csv" and not file.exists():
            raise KitError(f"There is no file {str(source)!r}. Check the path.")
        study = load(source)
        report = cls(study.episodes, study.turns if any(e.log for e in study.records) else None)
        if (planned := len(planned_setups(study.manifest))) > len(study.records):
            report.notes.append(f"Only {len(study.records)} of {planned} episodes are recorded.")
        return report

    def _finished(self, episodes: pd.DataFrame) -> pd.DataFrame:
        if unfinished := int(episodes["won"].isna().sum()):
            self.notes.append(f"Left out, and not scored as losses: {unfinished} with no result.")
        if unfinished == len(episodes):
            raise KitError("No episode here has a result. If a server failed, run the sweep again.")
        return episodes.dropna(subset="won").astype({"won": bool}).reset_index(drop=True)

    def _comparable(self, played: pd.DataFrame) -> pd.DataFrame:
        if "condition" in played and "standard" in set(played["condition"]):
            if played["condition"].nunique() > 1:
                self.notes.append("The gap and the tests use the standard condition only.")
            played = played[played["condition"] == "standard"]
        for column in ("model", "condition"):
            if column in played and (count := played[column].nunique()) > 1:
                self.notes.append(f"The gap and the tests pool {count} {column}s.")
        others = played.loc[~played["task"].isin(TASKS), "task"]
        if 0 < len(others) < len(played):
            self.notes.append(
                f"The gap and the tests leave out other tasks: {sorted({*others})[:5]}."
            )
        return played[played["task"].isin(TASKS) & played["policy"].isin(["evict", "compact"])]

    def _always_evicting(self, evict: pd.DataFrame) -> list[int] | None:
        """None where there are no budgets to choose from."""
        budgets = sorted(int(budget) for budget in evict["budget"].dropna().unique())
        if len(evict) and not budgets:
            self.notes.append("There are no budgets, so every evict row counts.")
            return None
        if unknown := int(evict["budget"].isna().sum()):
            self.notes.append(f"The gap and the tests leave out {unknown} rows with no budget.")
        if "objective_on_arrival" in evict and evict["objective_on_arrival"].notna().any():
            kept = evict.groupby("budget")["objective_on_arrival"].any()
            return [budget for budget in budgets if not kept[budget]]
        if len(budgets) > 3:
            self.notes.append(
                "There is no column objective_on_arrival, so the three smallest budgets are "
                "taken to be those that always evict."
            )
        return budgets[:3]

    def _gap(self, evicted: pd.DataFrame) -> dict[str, Any] | None:
        keycard, door = (evicted.loc[evicted["task"] == task, "won"] for task in TASKS)
        if keycard.empty or door.empty:
            self.notes.append(
                "No gap is measured: that takes the tasks keycard and door, under the policy "
                "evict, at a budget that always evicts the objective."
            )
            return None
        counts = int(keycard.sum()), len(keycard), int(door.sum()), len(door)
        gap = difference(*counts)
        return {
            "difference": gap.value,
            "low": gap.low,
            "high": gap.high,
            "fisher_p": gap.p,
            "budgets": self.budgets,
        } | dict(zip(("keycard_wins", "keycard_n", "door_wins", "door_n"), counts, strict=True))

    def _tests(self, tight: pd.DataFrame, played: pd.DataFrame) -> pd.DataFrame:
        evicted, families = tight[tight["policy"] == "evict"], {}
        if "seed" not in played:
            self.notes.append("There is no seed column, so the seed-aware tests are left out.")
        elif len(evicted):
            families = {
                "planned": findings.planned(tight),
                "further": findings.further(evicted, played[played["policy"] == "evict"]),
                "described": findings.described(evicted),
            }
            if self.gap and findings.seed_gaps(evicted).empty:
                self.notes.append("No seed has both tasks, so the planned tests are left out.")
        rows = [
            {"test": name, "family": family} | asdict(estimate)
            for family, found in families.items()
            for name, estimate in found
        ]
        tests = pd.DataFrame(rows, columns=["test", "family", *FIGURES, "seeds"])
        tests = tests.astype(dict.fromkeys(FIGURES, float)).set_index("test")
        if len(raw := tests.loc[tests["family"] == "further", "p"]):
            # A test that is not estimable was still planned, so it still counts in the family.
            corrected = multipletests(raw.fillna(1), method="holm")[1]
            tests.loc[raw.index, "holm_p"] = raw.where(raw.isna(), corrected)
        return tests

    def to_json(self) -> dict[str, Any]:
        tables = {
            "cells": self.cells,
            "by_budget": self.by_budget,
            "tests": self.tests.reset_index(),
        }
        return {
            name: json.loads(table.to_json(orient="records", double_precision=15))
            for name, table in tables.items()
        } | {"gap": self.gap, "notes": self.notes}

    def export(self, folder: str | Path) -> None:
        tables = {"cells": self.cells, "by_budget": self.by_budget, "episodes": self.episodes}
        tables |= {"tests": self.tests.reset_index(), "gap": pd.DataFrame([self.gap or {}])}
        write_tables(Path(folder), tables | ({} if self.turns is None else {"turns": self.turns}))

    def __repr__(self) -> str:
        labels = self.cells.columns[: self.cells.columns.get_loc("wins")]
        parts = [textwrap.fill("Wins, with 95% Wilson intervals that assume independence.", 80)]
        names = [" ".join(map(str, row)) for row in self.cells[labels].to_numpy()]
        for name, cell in zip(names, self.cells.to_dict("records"), strict=True):
            rate = with_interval(cell["rate"], cell["low"], cell["high"])
            parts.append(f"  {name:{max(map(len, names))}} {cell['wins']:>4}/{cell['n']:<4}{rate}")
        if gap := self.gap:
            where = f", at {', '.join(map(str, self.budgets))} tokens" if self.budgets else ""
            parts += [
                f"\nThe gap: keycard minus door under evict{where}.",
                "  {keycard_wins}/{keycard_n} minus {door_wins}/{door_n} =".format(**gap)
                + with_interval(gap["difference"], gap["low"], gap["high"])
                + f"  {p_text(gap['fisher_p'])}",
                "  (Newcombe's interval and Fisher's test, which assume independence)",
            ]
        for family, tests in self.tests.groupby("family", sort=False):
            parts.append("\n" + textwrap.fill(FAMILIES[str(family)], 80))
            for name, test in tests.iterrows():
                p = {"planned": test["p"], "further": test["holm_p"]}.get(str(family))
                figure = with_interval(test["value"], test["low"], test["high"])
                verdict = "" if p is None else p_text(p)
                parts.append(f"  {name:37}{figure:23}{verdict:16}{test['seeds']:>3} seeds")
        return "\n".join(parts + [f"\nNote: {note}" for note in self.notes])


def with_interval(value: float, low: float, high: float) -> str:
    figure = "" if pd.isna(value) else f"{value:z5.0%}"
    return figure if pd.isna(low) else f"{figure} ({low:z.0%} to {high:z.0%})"


def p_text(p: float) -> str:
    return "p not estimable" if pd.isna(p) else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
