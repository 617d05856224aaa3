import nbformat

from doomrot_kit.lab import lessons_folder
from doomrot_kit.paths import LESSONS


def test_a_second_copy_keeps_the_learners_edits(tmp_path):
    lessons_folder(tmp_path)
    (tmp_path / "01_marine.ipynb").write_text("my notes")
    (tmp_path / "hotfix.json").unlink()
    lessons_folder(tmp_path, clean=True)
    assert (tmp_path / "01_marine.ipynb").read_text() == "my notes"
    assert (tmp_path / "hotfix.json").exists()


def test_clean_copies_have_every_cell_and_no_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copies = sorted(lessons_folder(None, clean=True).glob("*.ipynb"))
    assert len(copies) == 9
    for copy in copies:
        clean, whole = (nbformat.read(file, 4).cells for file in (copy, LESSONS / copy.name))
        assert [cell.source for cell in clean] == [cell.source for cell in whole]
        assert not any(cell.get("outputs") for cell in clean)
        assert any(cell.get("outputs") for cell in whole)
