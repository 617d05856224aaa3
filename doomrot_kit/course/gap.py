"""The gap between the guessable goal and the arbitrary one: the course's one analysis of two tasks.

It reads any table with those tasks under `evict`, and chooses its budgets from the data.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from doomrot_kit.analysis import report
from doomrot_kit.analysis.estimates import (
    Estimate,
    clustered,
    correlation_p,
    difference,
    p_text,
    per_seed,
    seed_share,
    sign_flip,
)
from doomrot_kit.analysis.pooling import Mixed, different_games, main_games, with_settings
from doomrot_kit.context.errors import KitError
from doomrot_kit.studies.comparisons import Comparison
from doomrot_kit.studies.coverage import spans
from doomrot_kit.studies.folder import Manifest
from doomrot_kit.tasks import CATALOGUE
from doomrot_kit.tasks.door import COIN
from doomrot_kit.tasks.keycard import LUCK
from doomrot_kit.tasks.rot import ARBITRARY, GUESSABLE, PLANNED_TESTS
from doomrot_kit.tasks.signs import sign_measures

Findings = Iterator[tuple[str, Estimate]]

TASKS = [GUESSABLE.name, ARBITRARY.name]
CHANCES = [(ARBITRARY.name, "a coin", COIN), (GUESSABLE.name, "luck", LUCK)]
KINDS = ("goal", "wrong", "explore", "other", "invalid")
INTERACTION = "The interaction is the gap under evict minus the gap under compact."
HEADINGS = {
    "planned": INTERACTION,
    "unplanned": INTERACTION,
    "further": "They are under evict, unless they name a policy.",
    "described": "All are after eviction.",
}
NO_GAP = (
    "No gap is measured: that takes the tasks keycard and door, under the policy {}, at a "
    "budget that always evicts the objective."
)


class Report(report.Report):
    """A report that also measures the gap, as `.gap`, and puts the gap's tests in `.tests`."""

    def __init__(
        self,
        episodes: pd.DataFrame,
        turns: pd.DataFrame | None = None,
        manifest: Manifest | None = None,
    ) -> None:
        super().__init__(episodes, turns, manifest)
        self.gap: dict[str, Any] | None = None
        tasks = set(self.played["task"])
        # Someone's own table may have meant to hold the two tasks, so it is told what is lacking.
        if tasks & set(TASKS) or (not manifest and tasks - set(CATALOGUE.tasks)):
            is_planned = manifest and PLANNED_TESTS[0] in manifest.get("planned tests", [])
            self._measure_the_gap("planned" if is_planned else "unplanned")
        self.summaries["gap"] = self.gap

    def usual_contrasts(self) -> list[Comparison]:
        return [c for c in super().usual_contrasts() if c["first"][0]["task"] not in TASKS]

    def _measure_the_gap(self, family: str) -> None:
        games = self._comparable(self.played)
        if self.turns is not None:
            shares = intent_shares(games, self.turns)[list(KINDS)]
            games = games.join(shares).fillna(dict.fromkeys(KINDS, 0.0))
        budgets = always_evicting(games)
        self.notes += doubts_about_budgets(games[games["policy"] == "evict"])
        tight = at_budgets(games, budgets)
        evicted = tight[tight["policy"] == "evict"]
        if set(evicted["task"]) == set(TASKS):
            self.gap = summary_of(evicted, budgets)
            self.findings, self.headings = [in_words(self.gap)], HEADINGS
        else:
            self.notes.append(NO_GAP.format("evict"))
        if "seed" not in games:
            self.notes.append("There is no seed column, so the seed-aware tests are left out.")
        elif len(evicted):
            self._add_tests(family, tight, games[games["policy"] == "evict"])

    def _add_tests(self, family: str, tight: pd.DataFrame, at_any_budget: pd.DataFrame) -> None:
        evicted = tight[tight["policy"] == "evict"]
        families = {
            family: main_tests(tight),
            "further": further(evicted, at_any_budget),
            "described": described(evicted),
        }
        rows = [
            {"test": name, "family": its_family} | asdict(estimate)
            for its_family, found in families.items()
            for name, estimate in found
        ]
        self.tests = report.tests_table([*rows, *self.tests.reset_index().to_dict("records")])
        if self.gap and gaps_by_seed(evicted).empty:
            self.notes.append("No seed has both tasks, so the tests of the gap are left out.")
        seeds, games = evicted["seed"].nunique(), different_games(evicted)
        if games and games < seeds:
            self.notes.append(f"The gap's {seeds} seeds are only {games} different games.")

    def _comparable(self, played: pd.DataFrame) -> pd.DataFrame:
        others = played.loc[~played["task"].isin(TASKS), "task"]
        if 0 < len(others) < len(played):
            self.notes.append(f"The gap and its tests leave out the tasks {sorted({*others})[:5]}.")
        played = played[played["task"].isin(TASKS) & played["policy"].isin(["evict", "compact"])]
        try:
            games = main_games(played)
        except Mixed as refusal:
            self.notes.append(f"The gap and its tests are left out. {refusal}")
            return played.iloc[:0]
        if len(games) < len(played):
            self.notes.append("The gap and its tests use the standard condition only.")
        return games


def summary_of(evicted: pd.DataFrame, budgets: list[int] | None) -> dict[str, Any]:
    keycard, door = (evicted.loc[evicted["task"] == task, "won"] for task in TASKS)
    counts = int(keycard.sum()), len(keycard), int(door.sum()), len(door)
    gap = difference(*counts)
    found = {"difference": gap.value, "low": gap.low, "high": gap.high, "fisher_p": gap.p}
    names = "keycard_wins", "keycard_n", "door_wins", "door_n"
    return found | {"budgets": budgets} | dict(zip(names, counts, strict=True))


def in_words(gap: dict[str, Any]) -> str:
    where = f", at {spans(gap['budgets'])} tokens" if gap["budgets"] else ""
    sums = "{keycard_wins}/{keycard_n} minus {door_wins}/{door_n} = {difference:z.0%}"
    return (
        f"The gap: keycard minus door under evict{where}.\n"
        f"  {sums.format(**gap)} ({gap['low']:z.0%} to {gap['high']:z.0%})"
        f"  {p_text(gap['fisher_p'])}\n"
        "  (Newcombe's interval and Fisher's test, which assume independence)"
    )


def always_evicting(games: pd.DataFrame) -> list[int] | None:
    """Return the budgets at which `evict` always loses the objective, or None if it has none.

    If the table does not say, only the smallest is taken: where any budget evicts, that one does.
    """
    evicted = games[games["policy"] == "evict"]
    if not (budgets := sorted(int(budget) for budget in evicted["budget"].dropna().unique())):
        return None
    if not says_what_evicts(evicted):
        return budgets[:1]
    kept = evicted.groupby("budget")["objective_on_arrival"].max()
    return [budget for budget in budgets if pd.notna(kept[budget]) and not kept[budget]]


def says_what_evicts(games: pd.DataFrame) -> bool:
    return "objective_on_arrival" in games and games["objective_on_arrival"].notna().any()


def doubts_about_budgets(evicted: pd.DataFrame) -> Iterator[str]:
    unknown = int(evicted["budget"].isna().sum())
    if 0 < unknown == len(evicted):
        yield "There are no budgets, so every evict row counts."
    elif unknown:
        yield f"The gap and its tests leave out {unknown} rows with no budget."
    if unknown < len(evicted) and not says_what_evicts(evicted):
        yield (
            "There is no column objective_on_arrival, so only the smallest budget counts, and it "
            "is taken always to evict."
        )


def at_budgets(games: pd.DataFrame, budgets: list[int] | None) -> pd.DataFrame:
    return games if budgets is None else games[games["budget"].isin(budgets)]


def gap_games(episodes: pd.DataFrame, policy: str = "evict") -> pd.DataFrame:
    """Return the games that a gap is measured on: the main ones, at budgets that always evict."""
    wanted = episodes["task"].isin(TASKS) & episodes["policy"].isin(["evict", policy])
    games = main_games(episodes[wanted].dropna(subset="won"))
    evicted = games[games["policy"] == "evict"]
    if evicted["budget"].nunique() > 1 and not says_what_evicts(evicted):
        raise KitError(
            "Nothing says which budgets evict. Add the column objective_on_arrival, or select one."
        )
    games = at_budgets(games, always_evicting(games))
    return games[games["policy"] == policy]


def seed_gaps(episodes: pd.DataFrame, policy: str = "evict") -> pd.Series:
    """Return keycard minus door win rate, for each seed that has both.

    Scripts, side conditions and budgets that may keep the objective are left out.
    """
    if (gaps := gaps_by_seed(gap_games(episodes, policy), policy)).empty:
        raise KitError(NO_GAP.format(policy))
    return gaps


def gaps_by_seed(episodes: pd.DataFrame, policy: str = "evict") -> pd.Series:
    played = episodes[episodes["policy"] == policy].astype({"won": float})
    rates = played.groupby(["seed", "task"])["won"].mean().unstack().reindex(columns=TASKS)
    return (rates[GUESSABLE.name] - rates[ARBITRARY.name]).dropna()


def intent_shares(episodes: pd.DataFrame, turns: pd.DataFrame) -> pd.DataFrame:
    """Return `episodes`, with each one's share of deciding-room turns of each kind."""
    if "turn" in turns and turns.duplicated(["episode", "turn"]).any():
        raise Mixed("Two episodes have one name. To join studies, use load([one, another]).")
    deciding = turns[turns["phase"] == "deciding"]
    shares = deciding.groupby("episode")["kind"].value_counts(normalize=True).unstack(fill_value=0)
    return episodes.join(shares.reindex(columns=list(KINDS), fill_value=0.0), "episode", "inner")


def main_tests(tight: pd.DataFrame) -> Findings:
    """Yield the tests that `rot` planned, on the episodes at the budgets that always evict."""
    coded = tight.assign(
        keycard=(tight["task"] == GUESSABLE.name).astype(int),
        evict=(tight["policy"] == "evict").astype(int),
    )
    gaps, compacted_gaps = gaps_by_seed(tight), gaps_by_seed(tight, "compact")
    if len(gaps):
        yield "gap, sign-flip", sign_flip(gaps)
        yield "gap, clustered", clustered(coded[coded["evict"] == 1], "won ~ keycard", "keycard")
    if len(changes := (gaps - compacted_gaps).dropna()):
        yield "interaction, sign-flip", sign_flip(changes)
        yield (
            "interaction, clustered",
            clustered(coded, "won ~ keycard * evict", "keycard:evict", largest=2),
        )


def further(evicted: pd.DataFrame, at_any_budget: pd.DataFrame) -> Findings:
    """Yield the tests that share Holm's correction. Both tables hold `evict` episodes only."""
    for task, name, chance in CHANCES:
        if len(wins := per_seed(evicted[evicted["task"] == task], "won")):
            yield f"{task} wins against {name} ({chance:.0%})", seed_share(wins, chance)
    for task, played in at_any_budget.dropna(subset="budget").groupby("task"):
        by_seed = [rows for _, rows in played.groupby("seed") if rows["budget"].nunique() > 1]
        if by_seed:
            yield f"{task} trend, per 100 tokens", sign_flip([100 * slope(s) for s in by_seed])
    if "goal" in evicted and len(keycard := evicted[evicted["task"] == GUESSABLE.name]):
        won, lost = (keycard.loc[keycard["won"] == result, "goal"] for result in (True, False))
        wins = per_seed(keycard, "won")
        lead = Estimate(seeds=len(wins))
        if len(won) and len(lost):
            p = correlation_p(per_seed(keycard, "goal"), wins)
            lead = replace(lead, value=float(won.mean() - lost.mean()), p=p)
        yield "keycard goal-seeking, won minus lost", lead


def described(evicted: pd.DataFrame) -> Findings:
    keycard, door = (evicted[evicted["task"] == task] for task in TASKS)
    if "outcome" in door and len(door):
        taken = door.assign(taken=door["outcome"].isin(["exit", "dead_end"]))
        yield "door runs that take a passage", seed_share(per_seed(taken, "taken"))
    if "goal" not in evicted:
        return
    for kind in KINDS if len(door) else ():
        name = {"goal": "right way", "wrong": "wrong way"}.get(kind, kind)
        yield f"fork turns: {name}", seed_share(per_seed(door, kind))
    for won, runs in keycard.groupby("won"):
        name = f"keycard goal-seeking in {'won' if won else 'lost'} runs"
        yield name, seed_share(per_seed(runs, "goal"))


def slope(episodes: pd.DataFrame) -> float:
    return float(np.polyfit(episodes["budget"].astype(float), episodes["won"].astype(float), 1)[0])


def sign_following(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return `episodes`, with whether each took a passage, and whether that followed a sign."""
    return sign_measures(with_settings(episodes))
