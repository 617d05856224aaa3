"""Run the lessons (all, or those named) and save their outputs, ready to commit."""

import argparse
import shutil
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from doomrot_kit import KitError, tokens
from doomrot_kit.course.lab import lesson_called
from doomrot_kit.paths import LESSONS
from doomrot_kit.stills import keep_stills


def executed(path: Path, store_widget_state: bool = False) -> nbformat.NotebookNode:
    tokens("warm")  # fetches the tokenizer now, so that no output holds its progress bar
    lesson = nbformat.read(path, as_version=4)
    client = NotebookClient(lesson, store_widget_state=store_widget_state, record_timing=False)
    with tempfile.TemporaryDirectory() as folder:  # a lesson may write files
        client.execute(cwd=shutil.copytree(LESSONS, Path(folder, "lessons")))
    return lesson


def chosen_lessons(names: list[str], parser: argparse.ArgumentParser) -> list[Path]:
    """Return the lessons with these numbers, names or paths, or all of them if there is none."""
    try:
        chosen = [Path(name) if Path(name).is_file() else lesson_called(name) for name in names]
    except KitError as error:
        parser.error(str(error))
    return chosen or sorted(LESSONS.glob("*.ipynb"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="their numbers, names or paths (all)")
    for path in chosen_lessons(parser.parse_args().lessons, parser):
        lesson = executed(path)
        keep_stills(lesson)
        nbformat.write(lesson, path)
        print(path.name)
