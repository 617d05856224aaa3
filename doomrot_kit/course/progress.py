"""`doomrot progress`: what the checks last printed in saved notebooks. It runs none of them."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.course.exercises.marking import SOLVED, UNTRIED, WRONG
from doomrot_kit.models.calls import digest
from doomrot_kit.paths import LESSONS
from doomrot_kit.terminal import shown

Cell = dict[str, Any]

STATES = ("solved", "wrong", "untried")
MAX_BYTES = 100_000_000


def progress_in(folder: Path) -> str:
    if not folder.is_dir():
        raise KitError(f"There is no folder {str(folder)!r}. Name one that holds saved notebooks.")
    rows, notes = [["notebook", *STATES]], []
    for file in sorted(folder.rglob("*.ipynb")):
        name = shown(file.relative_to(folder).as_posix(), 200)
        if any(part.startswith(".") for part in file.relative_to(folder).parts):
            continue  # Jupyter's checkpoints, and virtual environments
        try:
            states = states_in(cells_of(file))
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            notes.append(f"Left out {name}: it is no notebook, or is over 100 MB. Save it again.")
            continue
        if states:
            rows.append([name, *(" ".join(n for n in states if states[n] == s) for s in STATES)])
    if len(rows) == 1 and not notes:
        raise KitError(f"No notebook in {folder} has an exercise. Name a folder of saved lessons.")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, (c or "-" for c in row), widths)).rstrip() for row in rows)
    return "\n".join([*lines, *notes])


def cells_of(file: Path) -> list[Cell]:
    with file.open("rb") as data:
        return json.loads(data.read(MAX_BYTES))["cells"]


def states_in(cells: list[Cell]) -> dict[str, str]:
    """Return each exercise's state. Where a learner has copied its cells, the best one stands."""
    states: dict[str, str] = {}
    answer: Cell = {}
    for cell in cells:
        if has_tag(cell, "exercise"):
            answer = cell
        called = re.search(r"""^check_exercise\(\s*["']?(\d+\.\d+)""", source(cell), re.MULTILINE)
        if cell["cell_type"] == "code" and (called or has_tag(cell, "check")):
            number = called[1] if called else str(len(states) + 1)
            both = state_of(cell, answer, cells), states.get(number, "untried")
            states[number] = min(both, key=STATES.index)
    return states


def state_of(check: Cell, answer: Cell, cells: list[Cell]) -> str:
    outputs = check["outputs"]
    texts = (output.get("text", "") for output in outputs)
    marks = set(re.findall(f"^[{SOLVED}{WRONG}{UNTRIED}]", "\n".join(map("".join, texts)), re.M))
    if checked := {output.get("metadata", {}).get("answer") for output in outputs} - {None}:
        answer = next((cell for cell in cells if digest(source(cell)) in checked), {})
        has_changed = not answer
    else:  # `check` leaves no fingerprint, so only the order of the runs can tell
        has_changed = (answer.get("execution_count") or 0) > (check["execution_count"] or 0)
    if has_changed:
        return "untried"
    if marks == {SOLVED}:
        return "solved"
    return "wrong" if WRONG in marks and source(answer) not in stubs() else "untried"


@cache
def stubs() -> set[str]:
    """Return each exercise as shipped. Some hold a bug to mend, and so fail before any try."""
    cells = (cell for lesson in LESSONS.glob("*.ipynb") for cell in cells_of(lesson))
    return {source(cell) for cell in cells if has_tag(cell, "exercise")}


def source(cell: Cell) -> str:
    return "".join(cell.get("source", "")).strip()


def has_tag(cell: Cell, tag: str) -> bool:
    return tag in cell.get("metadata", {}).get("tags", [])
