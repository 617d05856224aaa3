"""A test of a claim works out its figures, writes the sentence, and looks for it in the page."""

import re
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

import nbformat

ONES = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
SPELT = {word: str(number) for number, word in enumerate([*ONES, "eleven"])}
SPELT |= {"no": "0", "sixteen": "16", "twenty": "20", "thirty": "30", "forty": "40", "sixty": "60"}


def plain(text: str) -> str:
    """Return the text with no capitals, emphasis or line breaks, and with numbers in digits."""
    text = " ".join(text.lower().replace("*", "").split())
    return re.sub(r"[a-z]+", lambda word: SPELT.get(word[0], word[0]), text)


@cache
def prose_of(page: Path) -> str:
    if page.suffix != ".ipynb":
        return plain(page.read_text("utf-8"))
    cells = nbformat.read(page, as_version=4).cells
    return plain("\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))


def says(page: Path, *sentences: str) -> None:
    """Require each sentence in the page, and only once, since a copy could hide a change."""
    prose = prose_of(page)
    for sentence in map(plain, sentences):
        # So that "won 3" is not found in "won 30", nor "3 points" in "-3 points".
        found = re.findall(rf"(?<![\w.,-]){re.escape(sentence)}(?!\w|[.,]\d)", prose)
        assert len(found) == 1, f"{page.name} must say once: {sentence}\n{nearest(sentence, prose)}"


def nearest(sentence: str, prose: str) -> str:
    match = SequenceMatcher(None, sentence, prose, autojunk=False).find_longest_match()
    start = max(match.b - match.a, 0)
    return f"The nearest passage is: {prose[start : start + len(sentence) + 20]}"
