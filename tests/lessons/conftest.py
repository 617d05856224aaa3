import contextlib
import io
import shutil
from functools import cache

import matplotlib.pyplot as plt
import nbformat
import pytest
from course import file_of

from doomrot_kit.paths import LESSONS


@pytest.fixture(scope="session")
def cells_of():
    """A lesson's cells, by its number."""
    return lambda number: nbformat.read(file_of(number), as_version=4).cells


@pytest.fixture(scope="session")
def run_cells(tmp_path_factory):
    """Run code as a notebook would, beside a copy of the lessons. It returns the names defined."""

    def run(sources):
        names, folder = {}, shutil.copytree(LESSONS, tmp_path_factory.mktemp("run") / "lessons")
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            for source in sources:
                exec(source, names)
                plt.close("all")
        return names

    return run


@pytest.fixture(scope="session")
def names_in(cells_of, run_cells):
    """What a lesson has defined by its end. Its pictures are left undrawn."""

    @cache
    def names(number):
        code = [cell.source for cell in cells_of(number) if cell.cell_type == "code"]
        return run_cells(s for s in code if not s.startswith(("show.", "check_exercise")))

    return names
