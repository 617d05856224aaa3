"""Run the lessons (all, or those named) and save their outputs, ready to commit."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from doomrot_kit.paths import LESSONS

WIDGET = "application/vnd.jupyter.widget-view+json"


def run(path: Path) -> None:
    lesson = nbformat.read(path, as_version=4)
    NotebookClient(lesson, store_widget_state=False, record_timing=False).execute(cwd=LESSONS)
    for cell in lesson.cells:
        for output in cell.get("outputs", []):
            # Without its kernel a widget shows an error. Dropping it leaves its still picture.
            output.get("data", {}).pop(WIDGET, None)
    nbformat.write(lesson, path)
    print(path.name)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(LESSONS.glob("*.ipynb")):
        run(path)
