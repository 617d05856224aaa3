import json
import re
import runpy
import sys

import nbformat
import pytest
from course import NUMBERS
from nbclient import NotebookClient

from doomrot_kit.paths import HOME, LESSONS


@pytest.fixture
def copy(doomrot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *flags: doomrot("lab", "--copy-only", *flags)


@pytest.fixture
def folder(copy, tmp_path):
    copy()
    return tmp_path / "doomrot-lessons"


def test_a_learners_copies_have_every_cell_and_no_output(folder):
    copies = sorted(folder.glob("*.ipynb"))
    assert [int(copy.name[:2]) for copy in copies] == NUMBERS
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
    hints = sum(file.read_text("utf-8").count("<summary>Hint") for file in LESSONS.glob("*.ipynb"))
    assert text.count("<summary>Hint") == hints > 0
    assert "Solution" not in text and "pop(1)" not in text
    copy("class", "--fresh", "2")
    assert "Solution" not in (tmp_path / "class" / "02_window_fresh1.ipynb").read_text("utf-8")
    copy("mine")
    assert "may still hold solutions" in copy("mine", "--no-solutions")[2]


def test_a_class_folder_with_no_stamp_does_not_get_its_solutions_back(copy, tmp_path):
    (tmp_path / "class").mkdir()
    hint = nbformat.v4.new_markdown_cell("<details><summary>Hint</summary>Think.</details>")
    nbformat.write(nbformat.v4.new_notebook(cells=[hint]), tmp_path / "class/11_own_notes.ipynb")
    copy("class", "--fresh", "2")
    texts = [file.read_text("utf-8") for file in tmp_path.glob("class/*.ipynb")]
    assert len(texts) > len(NUMBERS) and "Solution" not in "".join(texts)


@pytest.mark.parametrize("stamp", [{}, {"edition": 2, "solutions": True}, {"edition": "0a1b"}])
def test_an_older_copy_stays_and_is_named_until_there_is_a_fresh_one(copy, folder, stamp):
    old = folder / "08_guessability.ipynb"
    nbformat.write(nbformat.v4.new_notebook(metadata={"doomrot": stamp}), old)
    attempt(folder / "01_marine.ipynb", "1.2", "", "luck = 1")  # a learner's edit is not age
    before = old.read_bytes()
    assert re.findall(r"out of date.*--fresh (\d+)", copy()[1]) == ["8"]
    assert "out of date" not in copy("--fresh", "8")[1] + copy()[1]
    assert old.read_bytes() == before


@pytest.mark.parametrize("script", ["build_site", "run_lessons", "record_lesson_games"])
def test_a_scripts_help_is_only_help(script, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(HOME / "scripts")
    monkeypatch.setattr(sys, "argv", [script, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(HOME / "scripts" / f"{script}.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith("usage:") and not list(tmp_path.iterdir())


def states_in(table):
    """Each exercise's state, by its title."""
    rows = [re.split(r"  +", line) for line in table.splitlines()]
    assert rows[0] == ["notebook", "state", "exercise"]
    return {row[2]: row[1] for row in rows[1:] if len(row) == 3}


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
    tried = {title: state for title, state in states_in(table).items() if state != "untried"}
    assert status == 0 and "A map of the errand (6.3)" in states_in(table)
    assert tried == {"Win both tasks (1.1)": "solved", "Work out luck (1.2)": "wrong"}
    assert table.count("Left out") == 2 and not (tmp_path / "ran").exists()


def test_progress_with_no_lessons_says_so(doomrot, tmp_path):
    assert "has an exercise" in doomrot("progress", tmp_path)[2]
    assert "no folder" in doomrot("progress", tmp_path / "nowhere")[2]


def test_progress_follows_the_answers_that_were_checked_however_they_are_written(doomrot, tmp_path):
    answer = "def first_overflow(b, o, j, t):\n    return (b - o - j) // t + 1"
    sources = [
        "from doomrot_kit import check, check_exercise\nfirst_overflow = luck = ...",
        f"%%time\n{answer}",
        'check_exercise("2.1", first_overflow)',
        "%time luck: float = 0.2632",
        '%time check_exercise("1.2", luck)',
        'check(0.1 + 0.2, 0.3, "a sum")',
        'check(\n    "south",\n    "north",\n    what="the way",\n)',
    ]
    cells = [nbformat.v4.new_markdown_cell("### Mine"), *map(nbformat.v4.new_code_cell, sources)]
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook).execute()

    def states():
        nbformat.write(notebook, tmp_path / "mine.ipynb")
        return states_in(doomrot("progress", tmp_path)[1])

    notebook.cells.append(nbformat.v4.new_code_cell(sources[2]))  # pasted, and never run
    solved = dict.fromkeys(["Mine (2.1)", "Mine (1.2)", "Mine (a sum)"], "solved")
    assert states() == solved | {"Mine (the way)": "wrong"}
    for place in (2, 4):  # after a restart, an edited cell has the same count
        notebook.cells[place].source += " + 1"
    assert states()["Mine (2.1)"] == states()["Mine (1.2)"] == "untried"
