"""Which lines the picture of the window calls kept, evicted or written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doomrot_kit.views.window_panel import WindowView


def fates(transcript, lines):
    return WindowView("", "O", list(transcript), list(lines), 0, None).fates()


@pytest.mark.parametrize(
    "transcript, lines, expected",
    [
        ("Oabcab", "Oab", "keeekk"),  # of equal lines, the newer
        ("Oaba", "Oab", "kkke"),
        ("Oabc", "OSc", "keewk"),
        ("Oabc", "ObcO", "kekkw"),  # the objective, said again at the end
        ("Oa", "", "ee"),
    ],
)
def test_each_lines_fate(transcript, lines, expected):
    assert "".join(fate[0] for fate, _ in fates(transcript, lines)) == expected


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans())))
def test_a_policy_that_only_drops_lines_writes_none(choices):
    transcript, lines = [line for line, _ in choices], [line for line, keep in choices if keep]
    found = fates(transcript, lines)
    assert [line for _, line in found] == transcript
    assert [line for fate, line in found if fate == "kept"] == lines
