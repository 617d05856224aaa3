"""What was frozen stays the question, whatever is seen afterwards."""

import json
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
