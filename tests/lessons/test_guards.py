"""What guards the lessons must pass a harmless change, and fail on a changed result."""

import re
from pathlib import Path

import pytest
from nbval.plugin import get_sanitize_patterns
from prose import says
from results import wins

PATTERNS = get_sanitize_patterns(Path(__file__).with_name("nbval.cfg").read_text("utf-8"))


def sanitised(output):
    for pattern, replacement in PATTERNS:
        output = re.sub(pattern, replacement, output)
    return output


@pytest.mark.parametrize(
    "old, new, is_noticed",
    [
        ("max-width: 900px", "max-width: 800px", False),
        ("vertical-align: top", "vertical-align: bottom", False),
        ('style="width: ', 'style="width:', False),
        ("base64,/9j/", "base64,/8j/", False),
        ("jpeg;base64", "png;base64", False),
        ("<td>52%</td>", "<td>53%</td>", True),
        (" of 144 tokens", " of 145 tokens", True),
        ("objective gone", "objective in view", True),
    ],
)
def test_nbval_compares_text_and_numbers_and_no_style_or_picture(old, new, is_noticed, cells_of):
    outputs = [output for cell in cells_of(3) for output in cell.get("outputs", [])]
    stored = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert old in stored
    assert (sanitised(stored.replace(old, new)) != sanitised(stored)) == is_noticed


@pytest.mark.parametrize(
    "prose",
    ["13 wins of 20", "-3 wins of 20", "0.3 wins of 20", "3 wins of 200", "3 wins of 20.5"]
    + ["Four wins of twenty", "3 wins of 20, or 3 wins of 20"],
)
def test_a_sentence_is_found_only_once_and_with_its_own_numbers(prose, tmp_path):
    (tmp_path / "right.md").write_text("It had **Three** wins\nof twenty.")
    says(tmp_path / "right.md", "3 wins of 20")
    (tmp_path / "wrong.md").write_text(prose)
    with pytest.raises(AssertionError, match="must say once"):
        says(tmp_path / "wrong.md", "3 wins of 20")


def test_a_selection_of_no_games_is_never_a_count_of_zero():
    with pytest.raises(AssertionError, match="No row"):
        wins("pilot", policy="Whole transcript")
