import re

import pytest

from doomrot_kit.paths import HOME

PAGES = [HOME / "README.md", HOME / "data" / "README.md", *sorted(HOME.glob("docs/*.md"))]


def test_the_librarys_examples_run():
    examples = re.findall(
        r"```python\n(.*?)```", (HOME / "docs/library.md").read_text("utf-8"), re.S
    )
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(HOME.glob("lessons/*.ipynb"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([\w./]+\.\w+)[#)]", page.read_text("utf-8"))
    assert links and [link for link in links if not (page.parent / link).exists()] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", (HOME / "README.md").read_text("utf-8"), re.M)
    assert command in (HOME / ".ci" / "run").read_text().splitlines()
