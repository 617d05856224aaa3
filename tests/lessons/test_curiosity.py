"""What a learner does to a lesson, and what they must not see before they have run it."""

import ast
import inspect
import re
import shutil

import matplotlib.pyplot as plt
import pytest
from course import NUMBERS

from doomrot_kit import play
from doomrot_kit.context.errors import BudgetError
from doomrot_kit.paths import LESSONS

FIRST_GAME = re.compile(r"^\w+ = .*play\(", re.M | re.S)
CHANGES = [
    {"seed": 3},
    {"seed": 57},  # no reply is recorded for it
    {"policy": "evict", "budget": 225},  # lesson 3 shows that this one wins
    {"policy": "pin", "budget": 700},
]


def names_in_code(source, kind):
    nodes = list(ast.walk(ast.parse(source)))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is kind}
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return names | defined if kind is ast.Store else names


def cells_that_follow_from(first, later):
    """Yield the cells that use what the first defines, or what one of those defines."""
    changed = names_in_code(first, ast.Store)
    for source in later:
        if changed & names_in_code(source, ast.Load) and not source.startswith("check_exercise"):
            changed |= names_in_code(source, ast.Store)
            yield source


@pytest.fixture
def rerun(cells_of, names_in, monkeypatch, tmp_path):
    """Change a lesson's first such game, run the cells that follow from it, and give the names."""
    monkeypatch.chdir(shutil.copytree(LESSONS, tmp_path / "lessons"))

    def run(number, change, game=FIRST_GAME):
        def changed_play(*args, **options):
            given = inspect.signature(play).bind(*args, **options).arguments
            return play(**given.pop("options", {}) | given | change)

        code = [cell.source for cell in cells_of(number) if cell.cell_type == "code"]
        at = next(i for i, source in enumerate(code) if game.search(source))
        names = dict(names_in(number), play=changed_play)
        try:
            exec(code[at], names)
        except BudgetError:  # the one thing that cannot be played: too small for a desk's tools
            assert number == 9 and change["budget"] < 300
            return None
        names["play"] = play
        for source in cells_that_follow_from(code[at], code[at + 1 :]):
            exec(source, names)
            plt.close("all")
        return names

    return run


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("number", [number for number in NUMBERS[1:] if number != 5])
def test_with_a_changed_first_game_the_lesson_runs_to_its_end(number, rerun):
    for change in CHANGES:
        rerun(number, change)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("player", ["a script", "a function", "a server"])
@pytest.mark.parametrize(
    "number, first, later",
    [
        (1, "episode", []),
        (2, "game", ["episode", "trimmed"]),
        (3, "evicted", ["whole", "keycard"]),
        (4, "guessed", ["compacted", "pointed", "reported"]),
        (6, "lost", ["mapped", "trusting"]),
        (7, "forgetful", []),
        (8, "first", []),
    ],
)
def test_your_own_player_takes_the_lesson_to_its_end(number, first, later, player, rerun, server):
    def mine(prompt):
        return "explore"

    change, name = {
        "a script": ({"model": "reader"}, "scripted:reader"),
        "a function": ({"model": mine}, "scripted:mine"),
        "a server": ({"model": "mock", "base_url": server.url}, "mock"),
    }[player]
    names = rerun(number, change | {"seed": 57}, re.compile(rf"^{first} = play\(", re.M))
    players = {(names[game].model, names[game].setup.seed) for game in [first, *later]}
    assert players == {(name, 57)} and bool(server.requests) == (player == "a server")


@pytest.mark.slow
def test_the_window_lesson_holds_when_its_first_game_has_a_budget(rerun):
    names = rerun(2, {"policy": "evict", "budget": 144})
    assert names["too_long"] == [5, 6, 7, 8, 9]
    assert names["episode"].won and not names["trimmed"].won


@pytest.mark.parametrize("number", NUMBERS[1:])
def test_a_prediction_is_not_given_away_and_the_lesson_leads_on(number, cells_of):
    cells = cells_of(number)
    assert not any(
        re.search(r"^\s*assert ", c.source, re.M) for c in cells if c.cell_type == "code"
    )
    for at, cell in enumerate(cells):
        if "**Predict" in cell.source:
            after = next(c.source for c in cells[at + 1 :] if c.cell_type == "markdown")
            assert after.startswith(("<details>", "#", "**Try it", "To find out", "Keep your")), (
                after
            )
    last = "".join(cell.source for cell in cells).partition("## Elsewhere")[2]
    assert len(re.findall(r"\]\(http", last)) >= 2
    following = next((n for n in NUMBERS if n > number), 0)
    assert f"]({following:02}_" in last


@pytest.mark.parametrize("number", NUMBERS[1:])
def test_a_lesson_opens_on_its_question_and_ends_on_its_answer_and_one_box(number, cells_of):
    cells = cells_of(number)
    assert re.search(r"\*\*[^*]+\?\*\*", cells[0].source)
    _, answer, box, _ = re.split(r"^## .*", cells[-1].source, flags=re.M)
    assert cells[-1].source.startswith("## The answer")
    assert len(re.findall(r"\.\**\s", answer)) == 2 and 1 <= box.count("\n- ") <= 4
    headings = re.findall(r"^## (.*)", "\n".join(cell.source for cell in cells), re.M)
    assert headings.count("How sure are we?") == 1 and "What this does not show" not in headings
