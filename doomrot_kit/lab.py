"""Open the lessons in JupyterLab."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from doomrot_kit.models.tokens import token_counter
from doomrot_kit.paths import HOME, LESSONS, PACKAGE

FIRST_LESSON = "01_marine.ipynb"


def lessons_folder(destination: Path | None) -> Path:
    """A checkout's own lessons, or else copies. A file that is already there is left alone."""
    if destination is None and HOME != PACKAGE:
        return LESSONS
    destination = destination or Path("doomrot-lessons")
    destination.mkdir(parents=True, exist_ok=True)
    for lesson in LESSONS.glob("*.ipynb"):
        if not (destination / lesson.name).exists():
            shutil.copyfile(lesson, destination / lesson.name)
    return destination


def open_lab(destination: Path | None, for_jupyter: Sequence[str]) -> int:
    token_counter()  # the only download: after it, the lessons run with the network off
    command = [sys.executable, "-m", "jupyterlab", FIRST_LESSON, *for_jupyter]
    with subprocess.Popen(command, cwd=lessons_folder(destination)) as lab:
        while lab.poll() is None:
            try:
                lab.wait()
            except KeyboardInterrupt:
                continue  # JupyterLab gets the Ctrl-C too, and asks before it stops
    return lab.returncode
