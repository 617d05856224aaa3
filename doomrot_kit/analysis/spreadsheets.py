"""CSV files: reading episodes as people save them, and writing tables that are safe to open."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path

import pandas as pd

from doomrot_kit.context.errors import KitError
from doomrot_kit.studies.comparisons import STANDARD

MAX_BYTES = 20_000_000
HEADER_WITHIN = 100  # lines
SPARE_COLUMNS = 8  # past the header, where a row may trail off in empty cells
REQUIRED = ("task", "policy", "won")
BLANK = ("", "na", "n/a", "nan", "<na>", "none", "null", "-")
YES = ("true", "t", "yes", "y", "won", "win", "1", "1.0", "1,0", "1.00", "1,00")
NO = ("false", "f", "no", "n", "lost", "loss", "0", "0.0", "0,0", "0.00", "0,00")


def name(text: str) -> str:
    if not text:
        raise ValueError("it must not be empty")
    return text.lower().rstrip(".")


def yes_or_no(text: str) -> bool | None:
    if text.lower() not in YES + NO + BLANK:
        raise ValueError("write true or false, yes or no, or 1 or 0")
    return None if text.lower() in BLANK else text.lower() in YES


def whole_number(text: str) -> int | None:
    if text.lower() in BLANK:
        return None
    if found := re.fullmatch(r"(\d{1,3}(?:[, ']\d{3}){1,3}|\d{1,12})(?:[.,]0{1,2})?", text):
        return int(re.sub(r"\D", "", found[1]))
    if re.fullmatch(r"\d(\.\d+)?[eE]\+?0?\d", text) and float(text).is_integer():
        return int(float(text))
    raise ValueError("write a whole number")


def seed(text: str) -> str:
    """Read a seed. Any label will do, and 7, 07 and 7.0 are the same one."""
    return re.sub(r"^0*(\d+)(?:[.,]0{1,2})?$", r"\1", name(text))


def any_value(text: str) -> object:
    try:
        return json.loads(text.lower() or "null")
    except ValueError:
        return text


READERS: dict[str, Callable[[str], object]] = {
    "task": name,
    "policy": name,
    "won": yes_or_no,
    "budget": whole_number,
    "seed": seed,
    "outcome": str.lower,
    "objective_on_arrival": yes_or_no,
    "model": lambda text: text or "(no model)",
    "condition": lambda text: text.lower() or "standard",
}
TYPES = {"won": "boolean", "objective_on_arrival": "boolean", "budget": "Int64"}


def read_episodes(file: Path) -> pd.DataFrame:
    """Read one episode from each row, passing over columns that the statistics do not use."""
    if file.stat().st_size > MAX_BYTES:
        raise KitError(f"{file} is over the limit of 20 MB. Keep only: {', '.join(READERS)}.")
    data = file.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise KitError(f'{file} is not in UTF-8. In Excel, save it as "CSV UTF-8".') from None
    cells = read_cells(text, file)
    if cells.empty:
        raise KitError(f"{file} has a header but no episodes under it.")
    used = [c for c in READERS if c in REQUIRED or c in cells and cells[c].ne("").any()]
    table = pd.DataFrame({column: read_column(cells[column], file) for column in used})
    if all(column in cells for column in STANDARD):  # an export: it has every setting and measure
        for column in cells.columns.difference(used):
            table[column] = cells[column].astype(object).map(any_value).convert_dtypes()
    table = table.astype({column: kind for column, kind in TYPES.items() if column in table})
    if "outcome" in table:
        table["won"] = table["won"].mask(table["outcome"] == "error")
    return table.reset_index(drop=True)


def read_column(cells: pd.Series, file: Path) -> pd.Series:
    values = {}
    for line, text in cells.drop_duplicates().items():
        try:
            values[text] = READERS[str(cells.name)](text)
        except ValueError as error:
            raise KitError(
                f"Line {line} of {file}: {cells.name} is {text!r:.40}; {error}."
            ) from None
    return cells.astype(object).map(values)


def read_cells(text: str, file: Path) -> pd.DataFrame:
    """Return the text of each cell under the header, indexed by its row in a spreadsheet."""
    source = io.StringIO(text, newline=None)
    start, separator, header = find_header(list(islice(source, HEADER_WITHIN)), file)
    source.seek(0)
    for _ in range(start):
        source.readline()
    width = len(header) + SPARE_COLUMNS
    first_row = separator * (width - 1) + "\n"  # pandas sizes the table by it
    try:
        cells = pd.read_csv(
            io.BytesIO((first_row + source.read()).encode()),
            sep=separator,
            header=None,
            usecols=range(width),
            dtype="category",  # a column has few distinct texts, so each is tidied only once
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError:
        raise KitError(f"{file} is not valid CSV. Look for an unclosed quote.") from None
    cells.index += start
    cells = cells.apply(lambda column: column.map(tidy).astype("category"))
    if len(overlong := cells.index[cells.iloc[:, len(header) :].ne("").any(axis=1)]):
        raise KitError(f"Line {overlong[0]} of {file} has more cells than the header.")
    cells = cells.iloc[:, : len(header)].set_axis(header, axis=1)
    cells = cells.loc[:, ~cells.columns.duplicated()]
    # Files get joined end to end, so the header may come again.
    is_header = cells["won"].str.fullmatch(r"(?i)\W*won\W*") & cells["task"].str.contains(
        "(?i)task"
    )
    return cells[cells.ne("").any(axis=1) & ~is_header]


def tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def find_header(lines: list[str], file: Path) -> tuple[int, str, list[str]]:
    """Find the line and the separator that give most of the required columns."""
    candidates = [
        (
            number,
            separator,
            column_names(next(csv.reader([line[:20_000]], delimiter=separator), [])),
        )
        for number, line in enumerate(lines, 1)
        for separator in ",;\t|"
    ]
    best = max(candidates, key=lambda c: len({*c[2]} & {*REQUIRED}), default=(0, ",", []))
    header = best[2]
    if missing := [column for column in REQUIRED if column not in header]:
        raise KitError(
            f"{file} has no column {' or '.join(missing)}. It needs a header line with task, "
            "policy and won, parted by commas, semicolons or tabs."
        )
    if doubled := [column for column in READERS if header.count(column) > 1]:
        raise KitError(f"{file} has two columns named {doubled[0]}. Remove or rename one.")
    return best


def column_names(cells: list[str]) -> list[str]:
    return ["_".join(re.findall(r"\w+", cell.lower())) for cell in cells]


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    files = {folder / f"{title}.csv": table for title, table in tables.items()}
    if taken := [file for file in files if file.exists()]:
        raise KitError(f"{taken[0]} is already there, so nothing was written. Use a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, table in files.items():
        safe = table.astype(object).map(as_plain_text).rename(columns=as_plain_text)
        # Excel takes a file for UTF-8 only if it starts with a byte order mark. And a cell with a
        # bare carriage return is quoted only if that is a part of the line's ending.
        safe.to_csv(file, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def as_plain_text(cell: object) -> object:
    """Put a quote before text that a spreadsheet would run as a formula, such as =1+1."""
    if isinstance(cell, list):
        cell = "\n".join(map(str, cell))
    if isinstance(cell, dict):
        cell = json.dumps(cell)
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
