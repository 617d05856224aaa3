import json

import nbformat
import pytest
from nbclient import NotebookClient

from doomrot_kit.paths import LESSONS


@pytest.fixture
def copy(doomrot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *flags: doomrot("lab", "--copy-only", *flags)


@pytest.fixture
def folder(copy, tmp_path):
    copy()
    return tmp_path / "doomrot-lessons"


def test_a_learners_copies_have_every_cell_and_no_output(folder):
    assert len(copies := sorted(folder.glob("*.ipynb"))) == 11
    for copy in copies:
        clean, whole = (nbformat.read(file, 4).cells for file in (copy, LESSONS / copy.name))
        assert [cell.source for cell in clean] == [cell.source for cell in whole]
        assert not any(cell.get("outputs") for cell in clean)
        assert any(cell.get("outputs") for cell in whole)


@pytest.mark.parametrize("name", ["1", "01", "marine", "01_Marine.ipynb"])
def test_a_fresh_copy_leaves_the_learners_work_alone(copy, folder, name):
    fresh = (folder / "01_marine.ipynb").read_bytes()
    for file in ("01_marine.ipynb", "01_marine_fresh1.ipynb"):
        (folder / file).write_text("my notes")
    (folder / "hotfix.json").unlink()
    assert "01_marine_fresh2.ipynb" in copy("--fresh", name)[1]
    assert [file.read_bytes() for file in sorted(folder.glob("01*"))] == [b"my notes"] * 2 + [fresh]
    assert (folder / "hotfix.json").exists()


def test_an_unknown_lesson_says_which_there_are(copy):
    assert "numbers: 0, 1, 2" in copy("--fresh", "77")[2]


def test_a_teachers_copy_has_hints_and_no_solutions(copy, tmp_path):
    copy("class", "--no-solutions")
    text = "".join(file.read_text("utf-8") for file in tmp_path.glob("class/*.ipynb"))
    assert text.count("<summary>Hint") == 24 and "Solution" not in text and "pop(1)" not in text
    copy("class", "--fresh", "2")
    assert "Solution" not in (tmp_path / "class" / "02_window_fresh1.ipynb").read_text("utf-8")
    copy("mine")
    assert "may still hold solutions" in copy("mine", "--no-solutions")[2]


def test_copies_of_the_first_edition_stay_and_the_way_to_the_new_is_given(copy, tmp_path):
    (folder := tmp_path / "old").mkdir()
    for name in ("04_compaction", "12_your_own_study"):
        nbformat.write(nbformat.v4.new_notebook(), folder / f"{name}.ipynb")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert "1 lessons there are of the first edition" in copy("old")[1]
    assert before == {file: file.read_bytes() for file in before}
    assert "first edition" not in copy("new")[1] + copy("new")[1]


def attempt(file, number, printed, answer=None, checked_last=True):
    notebook = nbformat.read(file, 4)
    (at,) = [i for i, c in enumerate(notebook.cells) if f'check_exercise("{number}' in c.source]
    stub, check = notebook.cells[at - 1 : at + 1]
    stub.source = answer or stub.source
    stub.execution_count, check.execution_count = (1, 2) if checked_last else (2, 1)
    check.outputs = [nbformat.v4.new_output("stream", name="stdout", text=printed)]
    nbformat.write(notebook, file)


def test_progress_reads_what_the_checks_printed_and_runs_nothing(doomrot, folder, tmp_path):
    risky = "open('ran', 'w')"
    attempt(folder / "01_marine.ipynb", "1.1", "✓ 1.1 is correct.", risky)
    attempt(folder / "01_marine.ipynb", "1.2", "✗ 1.2 is not right yet.", "luck = 1")
    attempt(folder / "06_maps.ipynb", "6.1", "✗ 6.1 is not right yet.")  # the stub, as it came
    attempt(folder / "06_maps.ipynb", "6.2", "✓ 6.2 is correct.", risky, checked_last=False)
    (folder / "half.ipynb").write_text('{"cells": [')
    (folder / "odd.ipynb").write_text(json.dumps({"cells": [7]}))
    (folder / ".ipynb_checkpoints").mkdir()
    (folder / ".ipynb_checkpoints" / "old.ipynb").write_text("")
    status, table, _ = doomrot("progress", tmp_path)
    rows = [line.split() for line in table.splitlines()]
    assert status == 0 and rows[0] == ["notebook", "solved", "wrong", "untried"]
    assert ["doomrot-lessons/01_marine.ipynb", "1.1", "1.2", "-"] in rows
    assert ["doomrot-lessons/06_maps.ipynb", "-", "-", "6.3", "6.1", "6.2"] in rows
    assert table.count("Left out") == 2 and not (tmp_path / "ran").exists()


def test_progress_with_no_lessons_says_so(doomrot, tmp_path):
    assert "has an exercise" in doomrot("progress", tmp_path)[2]
    assert "no folder" in doomrot("progress", tmp_path / "nowhere")[2]


def test_progress_follows_the_answer_that_was_checked_through_copies_and_restarts(
    doomrot, tmp_path
):
    answer = "def first_overflow(b, o, j, t):\n    return (b - o - j) // t + 1"
    sources = [
        "from doomrot_kit import check_exercise",
        answer,
        'check_exercise("2.1", first_overflow)',
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook).execute()

    def row():
        nbformat.write(notebook, tmp_path / "mine.ipynb")
        return doomrot("progress", tmp_path)[1].splitlines()[1].split()[1:]

    notebook.cells.append(nbformat.v4.new_code_cell(sources[2]))  # pasted, and never run
    assert row() == ["2.1", "-", "-"]
    notebook.cells[1].source = answer.removesuffix(" + 1")  # after a restart, it has the same count
    assert row() == ["-", "-", "2.1"]
