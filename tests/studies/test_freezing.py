"""What was frozen stays the question, whatever is seen afterwards."""

import json
import linecache
import runpy
import sys
from dataclasses import replace

import pytest

from doomrot_kit import Arm, Contrast, KitError, Plan, load, stats, sweep, verify


@pytest.fixture
def plan(example):
    arms = [example.mine, example.pin, example.floor]
    return Plan(arms, range(3), [Contrast(*arms[:2], headline=True), Contrast(arms[0], arms[2])])


def test_a_report_on_one_seed_says_so(plan, tmp_path):
    sweep(plan, tmp_path, "reader", seeds=1)
    printed = str(stats.Report.of(tmp_path))
    assert "1 seed " in printed and "1 seeds" not in printed


def test_seeds_added_later_never_change_the_headline(plan, doomrot, tmp_path):
    sweep(plan, tmp_path, "reader")
    frozen = stats.Report.of(tmp_path)
    for seeds in (6, 12):
        sweep(plan, tmp_path, "reader", seeds=seeds)
    report = stats.Report.of(tmp_path)
    assert report.paired.equals(frozen.paired) and report.cells.equals(frozen.cells)
    assert list(report.added.paired.seeds) == [12, 12] and not report.added.paired.headline.any()
    first, _, later = str(report).partition("With the seeds that were added later")
    assert "p = 0.250" in first and "3 frozen seeds. 9 were added later" in first
    assert "12 seeds" in later and "the headline" not in later
    exported = json.loads(doomrot("stats", tmp_path, "--json")[1])
    assert exported["paired_with_added_seeds"][0]["seeds"] == 12
    assert verify(tmp_path, plan) == []


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("part", ["contrasts", "purpose"])
def test_the_question_cannot_be_changed(plan, tmp_path, part, recorded):
    other = {"contrasts": [replace(c, headline=not c.headline) for c in plan.contrasts]}
    changed = replace(plan, **{part: other.get(part, "I knew it all along.")})
    sweep(plan, tmp_path, "reader", freeze=not recorded)
    with pytest.raises(KitError, match=f"other settings .{part}"):
        sweep(changed, tmp_path, "reader")
    if recorded and part == "contrasts":
        assert verify(tmp_path, changed) == ["the headline in manifest.json is not the plan's"]


def test_a_policy_cannot_be_changed_before_the_first_call_either(example, tmp_path):
    kept = [2]

    def mine(transcript, window):
        return transcript[-kept[0] :]

    def freeze():
        sweep(Plan([Arm(example.Courier, mine)], [0]), tmp_path, "reader", freeze=True)

    freeze()
    kept[0] = 3  # its source is the same, but it plays differently
    with pytest.raises(KitError, match="other settings .code"):
        freeze()

    def mine(transcript, window):  # noqa: F811  It differs only where the rehearsal does not go.
        return transcript[-2:] if len(transcript) < 99 else transcript

    with pytest.raises(KitError, match="other settings .code"):
        freeze()


def test_a_loaded_study_is_a_copy_and_follows_its_files(plan, tmp_path):
    sweep(plan, tmp_path, "reader")
    load(tmp_path).records[0].log.clear()
    assert load(tmp_path).records[0].log
    sweep(plan, tmp_path, "reader", seeds=4)
    assert len(load(tmp_path).records) == 12


def test_a_plans_name_cannot_drive_the_terminal(plan, server, tmp_path, capsys):
    sweep(replace(plan, name="\x1b[2J"), tmp_path, "mock", server.url, seeds=1)
    said = "".join(capsys.readouterr()) + str(stats.Report.of(tmp_path))
    assert "[2J" in said and "\x1b" not in said


RULES = """
from dataclasses import dataclass
from functools import cache
from doomrot_kit import Arm, Game, Plan, Task
import house_rules

LUCKY = [7]
SEEN = 8
calls, turns = [], 0

@dataclass
class Limit:
    seed: int

LIMIT = Limit(9)

@cache
def is_barred(seed):
    return seed == 5

def newest(transcript, window):
    return keep(transcript)

def keep(transcript):
    return transcript[:99]

class Base(Game):
    _unlucky = 4
    def goal(self):
        return "red"

class Round(Base):
    observation = "Choose."
    def __init__(self, seed):
        self.seed = seed
    def act(self, intent):
        global turns
        turns += 1
        calls.append(intent)
        odd = self.seed in (3, self._unlucky, SEEN, LIMIT.seed, house_rules.BAD, *LUCKY)
        self.outcome = "lost" if odd or is_barred(self.seed) else "won"

class Own(Task):
    name, win, menu, objective = "own", "won", ["red", "blue"], "Say red."
    def __init__(self, seed):
        self.seed = seed
    def start(self):
        return Round(self.seed)

plan = Plan([Arm(Own, newest)], range(12))
"""


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Write a plan and the module that it imports, with one change, as a new process sees them."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(old="", new=""):
        for name, text in {"plan.py": RULES, "house_rules.py": "BAD = 6\n"}.items():
            (tmp_path / name).write_text(text.replace(old, new))
        sys.modules.pop("house_rules", None)
        linecache.clearcache()
        return tmp_path / "plan.py"

    return write


@pytest.mark.parametrize(
    "old, new",
    [
        ("in (3,", "in (2,"),
        ("_unlucky = 4", "_unlucky = 2"),
        ("seed == 5", "seed == 2"),
        ("BAD = 6", "BAD = 2"),
        ("[7]", "[2]"),
        ("SEEN = 8", "SEEN = 2"),
        ("Limit(9)", "Limit(2)"),
        ("[:99]", "[:98]"),
    ],
)
def test_no_rule_can_change_after_the_freeze_though_no_game_so_far_shows_it(
    old, new, edit, tmp_path
):
    sweep(edit(), run := tmp_path / "run", "reader", seeds=2)
    with pytest.raises(KitError, match=r"other settings \(sources\)"):
        sweep(edit(old, new), run, "reader")
    (problem,) = verify(run, edit(old, new))
    assert "is not that which was frozen" in problem


def test_other_edits_and_playing_itself_change_no_fingerprint(edit, tmp_path):
    own = runpy.run_path(str(edit()))["plan"]
    for seeds in (2, 3):
        sweep(own, run := tmp_path / "run", "reader", seeds=seeds)
    moved = edit("LUCKY = [7]", "# A note.\nintent = seed = 'unused'\nLUCKY = [7]")
    sweep(moved, run, "reader")
    assert verify(run, moved) == []


def test_code_with_no_source_file_is_frozen_too(edit, tmp_path):
    def typed(text):
        edit()
        exec(text, names := {"__name__": "typed"})
        return names["plan"]

    without_dataclass = RULES.replace("@dataclass", "").replace("Limit(9)", "Limit; Limit.seed = 9")
    for _ in range(2):
        sweep(typed(without_dataclass), tmp_path / "run", "reader", freeze=True)
    with pytest.raises(KitError, match=r"other settings \(sources\)"):
        sweep(typed(without_dataclass.replace("in (3,", "in (2,")), tmp_path / "run", "reader")
