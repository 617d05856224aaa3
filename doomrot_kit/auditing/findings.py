"""What an audit found, as tables and JSON."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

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
}


@dataclass(repr=False)
class Findings:
    rows: dict[str, Rows]
    notes: list[str]
    settings: list[Setting]  # the headline, the verdicts and the pins are for the first
    safe_budget: int | None  # the smallest at which the first policy loses nothing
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
        runs, size = len(self.rows["runs"]), f"{self._total('tokens'):,} tokens"
        return (
            f"Read: {f'{runs:,} runs, ' if runs > 1 else ''}{self._total('messages'):,} messages, "
            f"{f'about {size} (estimated)' if self.estimated else size}, {self.turns:,} turns "
            "(calls of the model)."
        )

    def under(self, setting: Setting, table: str = "uses") -> Rows:
        return [row for row in self.rows[table] if (row["policy"], row["budget"]) == setting]

    def lost(self, setting: Setting, table: str = "uses") -> Rows:
        """Return the rows that are losses: a value not in the window, or any row with a turn."""
        rows = self.under(setting, table)
        return [row for row in rows if row.get("turn") or row.get("in_window") is False]

    def faults(self, setting: Setting) -> Rows:
        """Return every loss: values, the user's messages, facts, and turns that cannot fit."""
        tables = ("uses", "messages", "facts", "overflows")
        return [row for table in tables for row in self.lost(setting, table)]

    def never_said(self) -> list[str]:
        said = {row["fact"] for row in self.rows["facts"] if row["status"] != "absent"}
        return list(dict.fromkeys(r["fact"] for r in self.rows["facts"] if r["fact"] not in said))

    def to_json(self) -> dict[str, Any]:
        figures = {"safe_budget": self.safe_budget, "pin_tokens": self.pin_tokens}
        remarks = {"not_understood": dict(self.unread), "notes": self.notes}
        return {"summary": self.summary, **self.rows, **figures, **remarks}

    def _total(self, column: str) -> int:
        return sum(run[column] for run in self.rows["runs"])

    def _table(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self.rows[name])
        return table.reindex(columns=list(dict.fromkeys([*COLUMNS[name].split(), *table])))
