"""A learner's own copy of the lessons, and JupyterLab on it."""

import json
import os
import re
import sysconfig
import warnings
from argparse import Namespace
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from urllib.parse import quote

from doomrot_kit.context.errors import KitError
from doomrot_kit.models.calls import digest
from doomrot_kit.models.tokens import token_counter
from doomrot_kit.paths import LESSONS

START = "00_start_here.ipynb"
OWN_COPY = Path("doomrot-lessons")
HINT = "<summary>Hint</summary>"
SOLUTION = re.compile(r"<details><summary>Solution</summary>.*?</details>\n?", re.DOTALL)


def copy_lessons(folder: Path, solutions: bool = True) -> None:
    """Copy the lessons into a folder. A file that is already there is left alone."""
    originals = [*LESSONS.glob("*.ipynb"), *LESSONS.glob("*.json")]
    new = [file for file in originals if not (folder / file.name).exists()]
    for file in new:
        copy(file, folder / file.name, solutions)
    print(f"Your lessons are in {folder}.", flush=True)
    if kept := len(originals) - len(new):
        print(f"{kept} files were there, and are as you left them. For a new copy: --fresh LESSON")
    for lesson in sorted(LESSONS.glob("*.ipynb")):
        if not any(edition_of(lesson) in text for text in texts_in(folder, lesson.stem)):
            number = int(lesson.stem[:2])
            print(f"Your lesson {number} is out of date, and may not run. Add: --fresh {number}")
    if not solutions and any(map(SOLUTION.search, texts_in(folder))):
        warnings.warn("Those may still hold solutions. Name an empty folder.", stacklevel=1)


def texts_in(folder: Path, name: str = "[0-9][0-9]_") -> list[str]:
    """Return the text of the folder's lessons, damaged or not, whose names start with this."""
    files = filter(Path.is_file, folder.glob(f"{name}*.ipynb"))
    return [file.read_text("utf-8", errors="replace") for file in files]


def edition_of(lesson: Path) -> str:
    """Return a fingerprint of the lesson's words and code. Each copy is stamped with it."""
    cells = json.loads(lesson.read_bytes())["cells"]
    return digest("".join("".join(cell["source"]) for cell in cells))


def lesson_called(name: str) -> Path:
    """Return the lesson with this number, or this name with or without its number."""
    lessons, wanted = sorted(LESSONS.glob("*.ipynb")), Path(name.strip().lower()).stem
    for lesson in lessons:
        if wanted.zfill(2) in (lesson.stem, *lesson.stem.split("_", 1)):
            return lesson
    numbers = ", ".join(str(int(lesson.stem[:2])) for lesson in lessons)
    raise KitError(f"There is no lesson {name!r}. Give one of these numbers: {numbers}.")


def fresh_copy(lesson: Path, folder: Path, solutions: bool = True) -> Path:
    """Add a new copy beside the learner's own, which may be open and must not move."""
    names = (folder / f"{lesson.stem}_fresh{n}.ipynb" for n in count(1))
    file = next(name for name in names if not name.exists())
    copy(lesson, file, solutions)
    print(f"A fresh copy is in {file}.", flush=True)
    return file


def copy(original: Path, file: Path, solutions: bool) -> None:
    content = unrun(original, solutions) if original.suffix == ".ipynb" else original.read_bytes()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    except OSError as error:
        raise KitError(
            f"Cannot copy the lessons to {file.parent} ({error.strerror}). "
            "Name a folder that you can write to: doomrot lab DIR"
        ) from error


def unrun(lesson: Path, solutions: bool) -> bytes:
    import nbformat

    notebook = nbformat.read(lesson, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        elif not solutions:
            cell.source = SOLUTION.sub("", cell.source)
    notebook.metadata["doomrot"] = {"edition": edition_of(lesson)}
    return nbformat.writes(notebook).encode()


def open_lab(first: Path, for_jupyter: Sequence[str]) -> int:
    """Run JupyterLab in this process, so that whatever stops the command stops it too."""
    from jupyterlab.labapp import LabApp

    try:
        token_counter()  # the only download: after it, the lessons run with the network off
    except KitError as error:
        warnings.warn(f"{error} Until then the lessons can be read, but not run.", stacklevel=1)
    os.chdir(first.parent)
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    ours = [f"--LabApp.default_url=/lab/tree/{quote(first.name)}"]
    if os.name == "posix":  # named, or its terminal may be a login shell, which resets the path
        terminal = {"shell_command": [os.environ.get("SHELL", "bash")]}
        ours.append(f"--ServerApp.terminado_settings={terminal}")
    theirs = {flag.partition("=")[0] for flag in for_jupyter}
    LabApp.launch_instance([*(f for f in ours if f.partition("=")[0] not in theirs), *for_jupyter])
    return 0


def lab_command(args: Namespace) -> int:
    address = [f"--{name}={vars(args)[name]}" for name in ("ip", "port") if vars(args)[name]]
    if args.originals:
        if args.dir or args.fresh or args.no_solutions or args.copy_only:
            raise KitError("--originals opens the lessons where they are. It makes no copy.")
        return open_lab(LESSONS / START, address + args.for_jupyter)
    folder = (args.dir or OWN_COPY).expanduser()
    is_for_a_class = any(HINT in text and not SOLUTION.search(text) for text in texts_in(folder))
    solutions = not (args.no_solutions or is_for_a_class)
    first = folder / START
    if args.fresh:
        first = fresh_copy(lesson_called(args.fresh), folder, solutions)
    copy_lessons(folder, solutions)
    return 0 if args.copy_only else open_lab(first, address + args.for_jupyter)
