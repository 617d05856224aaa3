"""A learner's own copy of the lessons, and JupyterLab on it."""

import json
import os
import re
import sysconfig
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote

from doomrot_kit.context.errors import KitError
from doomrot_kit.models.tokens import token_counter
from doomrot_kit.paths import LESSONS

START = "00_start_here.ipynb"
EDITION = 2
OWN_COPY = Path("doomrot-lessons")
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
    stamps = stamps_in(folder)
    if older := sum(stamp.get("edition") != EDITION for stamp in stamps):
        print(
            f"{older} lessons there are of the first edition. For the new ones, name a new folder."
        )
    if not solutions and any(stamp.get("solutions", True) for stamp in stamps):
        warnings.warn("Those may still hold solutions. Name an empty folder.", stacklevel=1)


def stamps_in(folder: Path) -> list[dict[str, object]]:
    """Return how each of the folder's lessons was copied: its edition, and if with solutions."""
    stamps = []
    for lesson in LESSONS.glob("*.ipynb"):
        with suppress(OSError, ValueError, LookupError, TypeError):  # it is gone, or damaged
            copied = json.loads((folder / lesson.name).read_bytes())
            stamps.append(dict(copied["metadata"].get("doomrot", {})))
    return stamps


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
    copy(lesson, file := next(name for name in names if not name.exists()), solutions)
    print(f"A fresh copy is in {file}.", flush=True)
    return file


def copy(original: Path, file: Path, solutions: bool) -> None:
    is_lesson = original.suffix == ".ipynb"
    content = unrun(original, solutions) if is_lesson else original.read_bytes()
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
    notebook.metadata["doomrot"] = {"edition": EDITION, "solutions": solutions}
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
    address = [f"--{name}={value}" for name in ("ip", "port") if (value := vars(args)[name])]
    if args.originals:
        if args.dir or args.fresh or args.no_solutions or args.copy_only:
            raise KitError("--originals opens the lessons where they are. It makes no copy.")
        return open_lab(LESSONS / START, address + args.for_jupyter)
    folder = (args.dir or OWN_COPY).expanduser()
    solutions = not args.no_solutions and all(s.get("solutions", True) for s in stamps_in(folder))
    fresh = args.fresh and lesson_called(args.fresh)
    copy_lessons(folder, solutions)
    first = fresh_copy(fresh, folder, solutions) if fresh else folder / START
    return 0 if args.copy_only else open_lab(first, address + args.for_jupyter)
