"""A report's tables as text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from doomrot_kit.analysis.estimates import is_share, p_text
from doomrot_kit.terminal import shown

FAMILIES = {
    "planned": "Planned tests. The seed is the unit.",
    "unplanned": "Usual tests for these tasks, which are not from a plan. The seed is the unit.",
    "further": "Further tests. The seed is the unit, and p has Holm's correction.",
    "described": "Shares, averaged within an episode and then within a seed.",
}


def table(title: str, names: Iterable[str], *columns: Iterable[str]) -> str:
    rows = pd.DataFrame(zip(*columns, strict=True), index=[shown(n, 120) for n in names])
    lines = rows.to_string(header=False).splitlines()
    return "\n".join([textwrap.fill(title, 100), *(f"  {line.rstrip()}" for line in lines)])


def cells(rates: pd.DataFrame) -> str:
    named = rates.loc[:, :"wins"].drop(columns="wins").to_numpy()
    names = [" · ".join(str(part) for part in row if not pd.isna(part)) for row in named]
    return table("Wins, with 95% Wilson intervals that assume independence.", names, *wins(rates))


def beside(rates: pd.DataFrame) -> str:
    if rates.empty:
        return ""
    names = rates["task"] + " · " + rates["policy"] + " · " + rates["condition"]
    title = "{model}, and beside it {model_shipped} on the same episodes.".format(**rates.iloc[0])
    sides = *wins(rates), *wins(rates, "_shipped")
    return table(title, names.str.removesuffix(" · standard"), *sides)


def models(headlines: pd.DataFrame) -> str:
    """Return each model's result on each headline test, as a table for each test."""
    tables = []
    for (name, measure), rows in (
        headlines.groupby(["comparison", "measure"]) if len(headlines) else ()
    ):
        columns = figures(rows[["value", "low", "high"]], ".0%" if measure == "won" else ".2f")
        gates = ["fails the gate" if passed is False else "" for passed in rows["passed_gate"]]
        title = (
            f"The headline for each model, in {measure}: {name}. 95% t interval, sign-flip test."
        )
        tables.append(
            table(title, rows["model"], *columns, seeds(rows), map(p_text, rows["p"]), gates)
        )
    return "\n\n".join(tables)


def wins(rates: pd.DataFrame, side: str = "") -> list[list[str]]:
    counts = [f"{won}/{n}" for won, n in rates[["wins" + side, "n" + side]].to_numpy()]
    return [counts, *figures(rates[["rate" + side, "low" + side, "high" + side]])]


def tests(found: pd.DataFrame, headings: Mapping[str, str]) -> Iterator[str]:
    for family, rows in found.groupby("family", sort=False):
        columns = figures(rows[["value", "low", "high"]])
        if p := {"planned": "p", "unplanned": "p", "further": "holm_p"}.get(str(family)):
            columns.append(list(map(p_text, rows[p])))
        title = f"{FAMILIES[str(family)]} {headings.get(str(family), '')}"
        yield table(title, rows.index, *columns, seeds(rows))


def paired(contrasts: pd.DataFrame, episodes: pd.DataFrame) -> Iterator[str]:
    for measure, rows in contrasts.groupby("measure", sort=False):
        style = ".0%" if is_share(episodes[measure]) else ".1f"
        columns = figures(rows[["value", "low", "high"]], style)
        corrected = map(correction, rows["headline"], rows["holm_p"])
        title = f"Difference in {measure}, paired by seed: 95% t interval and sign-flip test."
        yield table(
            title, rows["comparison"], *columns, seeds(rows), map(p_text, rows["p"]), corrected
        )


def correction(is_headline: bool, holm_p: float) -> str:
    if is_headline:
        return "the headline"
    return "" if pd.isna(holm_p) else f"with Holm {p_text(holm_p)}"


def figures(estimates: pd.DataFrame, style: str = ".0%") -> list[list[str]]:
    """Return two columns, from a table of values and the two ends of their intervals."""
    rows = estimates.to_numpy()
    return [
        ["" if pd.isna(value) else f"{value:z{style}}" for value, _, _ in rows],
        ["" if pd.isna(low) else f"({low:z{style}} to {high:z{style}})" for _, low, high in rows],
    ]


def seeds(rows: pd.DataFrame) -> list[str]:
    """Return each test's number of seeds, and of different games where those are fewer."""
    said = []
    for count, games in zip(rows["seeds"], rows["games"], strict=True):
        words = "1 seed" if count == 1 else f"{count} seeds"
        if pd.notna(games) and games < count:
            words += ", all one game" if games == 1 else f", only {games:.0f} different games"
        said.append(words)
    return said
