"""Record the scripted games that the lessons play, for machines that have no engine.

It only ever adds, since learners hold copies of earlier lessons.
"""

import argparse
import contextlib
import io
import re
import shutil
import tempfile
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import matplotlib
import nbformat

from doomrot_kit import Episode, play
from doomrot_kit.core.loop import run_episode
from doomrot_kit.doom.game import DoomTask
from doomrot_kit.doom.playback import LESSON_GAMES, moves_of, recorded_games
from doomrot_kit.models.json_data import append_line
from doomrot_kit.paths import LESSONS
from doomrot_kit.tasks import CATALOGUE
from doomrot_kit.tasks.corridor import INTENTS

BY_HAND = [("keycard", 0), ("door", 0), ("door", 7)]  # the first lesson's buttons


def run_lessons() -> None:
    """Every cell, and each exercise's check a second time with its solution."""
    for lesson in sorted(LESSONS.glob("*.ipynb")):
        namespace: dict[str, object] = {}
        cells = nbformat.read(lesson, as_version=4).cells
        for before, cell in zip(cells, cells[1:], strict=False):
            if cell.cell_type == "code":
                exec(cell.source, namespace)
            elif solution := re.search(r"Solution.*?```python\n(.*?)```", cell.source, re.S):
                exec(solution[1] + before.source, namespace)


def press(task: str, seed: int, buttons: tuple[str, ...]) -> None:
    """These buttons, and then the right ones."""
    left, reader = list(buttons), CATALOGUE.tasks[task](seed).reader
    play(task, seed=seed, rooms=0, model=lambda p: left.pop(0) if left else reader(p))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    matplotlib.use("Agg")
    matplotlib.rcParams["figure.max_open_warning"] = 0
    played: list[Episode] = []

    def watched(setup, task, *others):
        episode = run_episode(setup, task, *others)
        if isinstance(task, DoomTask):
            played.append(episode)
        return episode

    quiet = contextlib.redirect_stdout(io.StringIO())
    with (
        patch("doomrot_kit.playing.run_episode", watched),
        patch("doomrot_kit.studies.catalogue.run_episode", watched),
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(shutil.copytree(LESSONS, f"{folder}/lessons")),
        quiet,
    ):
        run_lessons()
        for (task, seed), buttons in product(BY_HAND, product(INTENTS, repeat=2)):
            press(task, seed, buttons)

    known = {moves_of(episode) for games in recorded_games().values() for episode in games}
    new = {moves_of(episode): episode for episode in played if moves_of(episode) not in known}
    for episode in new.values():  # only the engine's side is ever read back
        log = [replace(turn, window=[], question="", system="") for turn in episode.log]
        append_line(LESSON_GAMES, replace(episode, log=log).to_json())
    print(f"{len(new)} games added")
