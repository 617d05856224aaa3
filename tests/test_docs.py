import re
import shlex

import pytest

from doomrot_kit.paths import HOME

PAGES = [HOME / "README.md", HOME / "data" / "README.md", *sorted(HOME.glob("docs/*.md"))]


@pytest.mark.parametrize("page", ["library.md", "logs.md", "audit.md", "your_study.md"])
def test_the_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (HOME / "docs" / page).read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        exec(example, {})


def test_the_audit_commands_run(doomrot, monkeypatch):
    monkeypatch.chdir(HOME)
    page = (HOME / "docs" / "audit.md").read_text("utf-8")
    results = [doomrot(*shlex.split(line)) for line in re.findall(r"^doomrot (.*)", page, re.M)]
    assert [result[0] for result in results] == [0, 0, 0]
    assert "confidently wrong" in results[-1][1]


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(HOME.glob("lessons/*.ipynb"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([\w./]+\.\w+)[#)]", page.read_text("utf-8"))
    assert links and [link for link in links if not (page.parent / link).exists()] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", (HOME / "README.md").read_text("utf-8"), re.M)
    assert command in (HOME / ".ci" / "run").read_text().splitlines()
