"""What an audit found, as tables and as a report to print."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from doomrot_kit.terminal import shown

if TYPE_CHECKING:
    import pandas as pd

Rows = list[dict[str, Any]]
Setting = tuple[str, int]  # a policy's name, and a budget

COLUMNS = {
    "uses": "value source given used in_window gone overflow tool argument whole message "
    "policy budget run",
    "losses": "fact policy budget status given turn message run",
    "dropped": "value after message seen_again run",
    "verdicts": "fact verdict",
    "cost": "policy budget sent uncached",
}


@dataclass(repr=False)
class Audit:
    """What an audit found. Printed, it is the report."""

    rows: dict[str, Rows]
    notes: list[str]
    settings: list[Setting]  # the headline, the verdicts and the pins are for the first
    safe_budget: int | None  # at it and above it, the first policy loses nothing
    estimated: bool
    unread: Counter[str]  # each kind of thing in the logs that was not understood
    pins_are_enough: bool  # whether the first setting loses nothing once it has them

    @property
    def uses(self) -> "pd.DataFrame":
        """A row for each value that a call used, for each policy and budget."""
        return self._table("uses").astype({"gone": "Int64", "in_window": bool, "overflow": bool})

    @property
    def dropped(self) -> "pd.DataFrame":
        """A row for each value that a log's own compaction dropped, and a later call used."""
        return self._table("dropped")

    @property
    def losses(self) -> "pd.DataFrame":
        """A row for each fact, policy and budget. If none was named, for each user's message."""
        return self._table("losses").astype(dict.fromkeys(["given", "turn", "message"], "Int64"))

    @property
    def verdicts(self) -> "pd.DataFrame":
        """A row for each fact, under the first policy at the first budget."""
        table = self._table("verdicts")
        return table.astype(dict.fromkeys(table.select_dtypes("number"), "Int64"))

    @property
    def cost(self) -> "pd.DataFrame":
        """A row for each policy and budget: tokens sent, and those that no cache serves."""
        return self._table("cost")

    @property
    def pins(self) -> list[str]:
        """The texts to pin, in the order that they were said. Hand them to `fit` as its notes."""
        return [row["text"] for row in self.rows["pins"]]

    @property
    def pin_tokens(self) -> int:
        return sum(row["tokens"] for row in self.rows["pins"])

    @property
    def turns(self) -> int:
        return self._total("turns")

    @property
    def summary(self) -> str:
        runs = f"{len(self.rows['runs']):,} runs, " if len(self.rows["runs"]) > 1 else ""
        messages, tokens = self._total("messages"), self._total("tokens")
        size = f"about {tokens:,} tokens (estimated)" if self.estimated else f"{tokens:,} tokens"
        turns = f"{self.turns:,} turns (calls of the model)"
        return f"Read: {runs}{messages:,} messages, {size}, {turns}."

    def under(self, setting: Setting, table: str = "uses") -> Rows:
        return [row for row in self.rows[table] if (row["policy"], row["budget"]) == setting]

    def lost(self, setting: Setting, table: str = "uses") -> Rows:
        """Return the rows that are losses: a value not in the window, or any row with a turn."""
        rows = self.under(setting, table)
        return [row for row in rows if row.get("turn") or row.get("in_window") is False]

    def faults(self, setting: Setting) -> Rows:
        """Return every loss: values, the user's messages, facts, turns too big, and flaws."""
        tables = ("uses", "messages", "facts", "overflows", "flaws")
        return [row for table in tables for row in self.lost(setting, table)]

    def never_said(self) -> list[str]:
        said = {row["fact"] for row in self.rows["facts"] if row["status"] != "absent"}
        return list(dict.fromkeys(r["fact"] for r in self.rows["facts"] if r["fact"] not in said))

    def to_json(self) -> dict[str, Any]:
        figures = {"safe_budget": self.safe_budget, "pin_tokens": self.pin_tokens}
        remarks = {"not_understood": dict(self.unread), "notes": self.notes}
        return {"summary": self.summary, **self.rows, **figures, **remarks}

    def __repr__(self) -> str:
        return printout(self)

    def _total(self, column: str) -> int:
        return sum(run[column] for run in self.rows["runs"])

    def _table(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self.rows[name])
        return table.reindex(columns=list(dict.fromkeys([*COLUMNS[name].split(), *table])))


MOST_LISTED, WIDTH = 5, 96


def printout(found: Audit) -> str:
    sections = (by_policy, lost_values, lost_messages, named_facts, compactions, notes)
    parts = ["\n".join(paragraph(singular(text)) for text in (headline(found), found.summary))]
    parts += ["\n".join(section(found)) for section in sections]
    return "\n\n".join(filter(None, [*parts, paragraph(singular(f"Next: {next_step(found)}"))]))


def headline(found: Audit) -> str:
    policy, budget = setting = found.settings[0]
    things = {
        "uses": "the {:,} values that calls used",
        "messages": "the user's {:,} messages",
        "facts": "the {:,} facts named",
    }
    counts = []
    for table, what in things.items():
        if rows := found.under(setting, table):
            counts.append(f"{len(found.lost(setting, table)):,} of {what.format(len(rows))}")
    lost = ", and ".join(counts) or "nothing"
    runs, failing = len(found.rows["runs"]), {row["run"] for row in found.faults(setting)}
    where = f", in {len(failing)} of {runs} runs" if runs > 1 and failing else ""
    text = f"At {budget:,} tokens, `{policy}` would have lost {lost}{where}."
    if overflows := len(found.under(setting, "overflows")):
        text += f" Turns that do not fit at all: {overflows:,}."
    if found.safe_budget is None:
        return text
    return f"{text} Any budget of {found.safe_budget:,} tokens or more is safe."


def by_policy(found: Audit) -> Iterator[str]:
    columns = {"uses": "values lost", "messages": "messages lost", "facts": "facts lost"}
    columns["overflows"] = "turns too big"
    columns = {table: heading for table, heading in columns.items() if found.rows[table]}
    headings = ["   budget", *columns.values(), "tokens sent", "  uncached"]
    yield "  ".join([*headings, "policy"])
    for setting, cost in zip(found.settings, found.rows["cost"], strict=True):
        losses = [len(found.lost(setting, table)) for table in columns]
        numbers = [cost["budget"], *losses, cost["sent"], cost["uncached"]]
        cells = [f"{n:{len(heading)},}" for n, heading in zip(numbers, headings, strict=True)]
        yield "  ".join([*cells, shown(cost["policy"], 40)])


def lost_values(found: Audit) -> Iterator[str]:
    groups: dict[str, Rows] = {}
    for row in found.lost(found.settings[0]):
        groups.setdefault(f"{row['tool']}({row['argument']})", []).append(row)
    if groups:
        yield "Values out of the window when a call used them. The agent might have looked again."
    for name, rows in sorted(groups.items(), key=lambda group: -len(group[1]))[:MOST_LISTED]:
        row = min(rows, key=lambda row: not row["whole"])
        life = f"from the {row['source']} on turn {row['given']}, used on {row['used']}"
        yield f"{len(rows):6,}  {shown(name, 60)}"
        yield f"{'':8}such as “{shown(row['value'], 40)}”, {life}{of_run(row, found)}"
    if rest := sorted(map(len, groups.values()), reverse=True)[MOST_LISTED:]:
        yield f"{sum(rest):6,}  in other arguments"


def lost_messages(found: Audit) -> Iterator[str]:
    if lost := found.lost(found.settings[0], "messages"):
        yield "The user's messages that leave, with the turn:"
    for row in lost[:3]:
        yield f"{row['turn']:6,}  “{shown(row['fact'], 72)}”{of_run(row, found)}"
    if lost[3:]:
        yield f"{'':8}and {len(lost) - 3:,} more"


def named_facts(found: Audit) -> Iterator[str]:
    rows, setting = found.under(found.settings[0], "facts"), found.settings[0]
    if rows:
        yield "The facts that you named, found by literal match:"
    if len(found.rows["runs"]) > 1:
        lost = Counter(row["fact"] for row in found.lost(setting, "facts"))
        for fact in dict.fromkeys(row["fact"] for row in rows):
            yield f"  {f'leaves in {lost[fact]} runs':22}{shown(fact, 66)}"
    for row, verdict in zip(rows, found.rows["verdicts"], strict=False):
        when = f" on turn {row['turn']}" if row["turn"] and "samples" not in verdict else ""
        yield f"  {verdict['verdict'] + when:22}{shown(row['fact'], 66)}"
        if "samples" in verdict:
            counts = "right {right_with}/{samples} with it and {right_without}/{samples} without"
            usual = max(verdict["said_without"], key=verdict["said_without"].count)
            yield f"{'':24}{counts.format(**verdict)}; it said “{shown(usual, 28)}”"


def compactions(found: Audit) -> Iterator[str]:
    if count := sum(run["compactions"] for run in found.rows["runs"]):
        dropped = found.rows["dropped"]
        example = f", such as “{shown(dropped[0]['value'], 30)}”" if dropped else ""
        yield paragraph(
            f"Real compactions: {count}. "
            f"Values dropped there, and used later: {len(dropped)}{example}."
        )


def notes(found: Audit) -> Iterator[str]:
    if found.unread:
        kinds = ", ".join(f"{count} of “{kind}”" for kind, count in found.unread.most_common(8))
        yield paragraph(f"Not understood: {kinds}.")
    yield from (paragraph(f"Note: {note}") for note in found.notes[:MOST_LISTED])
    if found.notes[MOST_LISTED:]:
        yield f"There are {len(found.notes)} notes in all. The JSON has the rest."


def next_step(found: Audit) -> str:
    policy, budget = first = found.settings[0]
    if absent := found.never_said():
        return f"check the wording of what was never said: {', '.join(absent)}."
    if not found.faults(first):
        if found.unread:
            return "convert what was not understood, since this result does not cover it."
        return "nothing to mend at this budget. To keep it so, add a strict audit to your tests."
    if flaws := found.under(first, "flaws"):
        return f"mend `{policy}`, which on turn {flaws[0]['turn']} {flaws[0]['flaw']}."
    # A prompt that a server would refuse is no remedy, however little it loses.
    sound = [
        setting
        for setting in found.settings
        if setting[1] == budget
        and not (found.under(setting, "overflows") or found.under(setting, "flaws"))
    ]
    best = min(sound, key=lambda setting: len(found.faults(setting)), default=first)
    if not found.faults(best):
        return f"use `{best[0]}`, which loses nothing here."
    if found.pins_are_enough:
        return (
            f"pin the {len(found.pins)} texts in this report's `pins` ({found.pin_tokens:,} "
            "tokens), by passing them to `fit` as notes. Then nothing is lost."
        )
    left = len(found.faults(best))
    if left < 0.8 * len(found.faults(first)):
        advice = "so give the model `Recall` to get them back"
        return f"use `{best[0]}`. It would still lose {left:,}, {advice}."
    if found.safe_budget:
        return f"raise the budget to {found.safe_budget:,} tokens."
    return "try the policy `ledger`, with `Recall`."


def of_run(row: dict, found: Audit) -> str:
    return f" (run {row['run']})" if len(found.rows["runs"]) > 1 else ""


def singular(text: str) -> str:
    return re.sub(r"(?<![\d,])(1 (?:value|message|fact|turn|text))s", r"\1", text)


def paragraph(text: str) -> str:
    return textwrap.fill(shown(text, 2000), WIDTH, break_long_words=False, break_on_hyphens=False)
