"""`doomrot progress`: what the checks last printed in saved notebooks. It runs none of them."""

import ast
import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.course.exercises import SOLVED, UNTRIED, WRONG
from doomrot_kit.models.calls import digest
from doomrot_kit.paths import LESSONS
from doomrot_kit.terminal import shown

Cell = dict[str, Any]

STATES = ("solved", "wrong", "untried")
MAX_BYTES = 100_000_000
HEADING = re.compile(r"^##+ +(.+)", re.MULTILINE)
MAGIC = re.compile(r"^%+\w+ *", re.MULTILINE)  # such as %time


def progress_in(folder: Path) -> str:
    if not folder.is_dir():
        raise KitError(f"There is no folder {str(folder)!r}. Name one that holds saved notebooks.")
    rows, notes = [["notebook", "state", "exercise"]], []
    for file in sorted(folder.rglob("*.ipynb")):
        name = shown(file.relative_to(folder).as_posix(), 200)
        if any(part.startswith(".") for part in file.relative_to(folder).parts):
            continue  # Jupyter's checkpoints, and virtual environments
        try:
            states = states_in(cells_of(file))
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            notes.append(f"Left out {name}: it is no notebook, or is over 100 MB. Save it again.")
            continue
        rows += [[name, state, shown(title, 200)] for title, state in states.items()]
    if len(rows) == 1 and not notes:
        raise KitError(f"No notebook in {folder} has an exercise. Name a folder of saved lessons.")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([*lines, *notes])


def cells_of(file: Path) -> list[Cell]:
    with file.open("rb") as data:
        return json.loads(data.read(MAX_BYTES))["cells"]


def states_in(cells: list[Cell]) -> dict[str, str]:
    """Return each exercise's state, by title. Where its cells were copied, the best one stands."""
    states: dict[str, str] = {}
    titles: dict[str, str] = {}
    answer: Cell = {}
    heading = "Exercise"
    for place, cell in enumerate(cells, 1):
        if has_tag(cell, "exercise"):
            answer = cell
        if cell["cell_type"] != "code":
            heading = [heading, *HEADING.findall(source(cell))][-1]
        elif label_in(cell) or has_tag(cell, "check"):
            label = label_in(cell) or f"cell {place}"
            title = titles.setdefault(label, f"{heading} ({label})")
            both = state_of(cell, answer, cells), states.get(title, "untried")
            states[title] = min(both, key=STATES.index)
    return states


def label_in(cell: Cell) -> str | None:
    """Return the number that it gives `check_exercise`, or the label that it gives `check`."""
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(MAGIC.sub("", source(cell)))):
            match node:
                case (
                    ast.Call(ast.Name("check_exercise"), [ast.Constant(label), _])
                    | ast.Call(ast.Name("check"), [_, _, ast.Constant(label)])
                    | ast.Call(ast.Name("check"), _, [*_, ast.keyword("what", ast.Constant(label))])
                ):
                    return str(label)
    return None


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
