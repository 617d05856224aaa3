import csv
import json
import re

import pandas as pd
import pytest

from doomrot_kit import KitError, load, stats
from doomrot_kit.analysis import spreadsheets
from doomrot_kit.stats import Report

CLEAN = "task,policy,budget,seed,won\n" + "".join(
    f"keycard,evict,1024,{seed},{seed < 9}\ndoor,evict,1024,{seed},False\n" for seed in range(10)
)


@pytest.fixture
def report_on(tmp_path):
    def report(text, encoding="utf-8"):
        (file := tmp_path / "runs.csv").write_bytes(text.encode(encoding))
        return Report.of(file)

    return report


def test_nine_of_ten_against_none(report_on):
    found = report_on(CLEAN).to_json()
    assert [(cell["wins"], cell["n"]) for cell in found["cells"]] == [(9, 10), (0, 10)]
    assert found["cells"][1]["high"] == pytest.approx(0.2775, abs=5e-5)
    assert found["gap"]["difference"] == 0.9
    assert found["gap"]["fisher_p"] == pytest.approx(0.000119, abs=5e-7)
    tests = {test["test"]: test for test in found["tests"]}
    assert tests["gap, sign-flip"]["p"] == pytest.approx(2 / 512)
    coin, luck = tests["door wins against a coin (50%)"], tests["keycard wins against luck (26%)"]
    assert (luck["holm_p"], coin["holm_p"]) == pytest.approx((2 * luck["p"], coin["p"]))


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs and CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "capitals and spaces": CLEAN.upper().replace(",", " , "),
    "a title and empty rows": "Résultats, semaine 3\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "yes and no": CLEAN.replace("True", "Yes").replace("False", "no"),
    "floats": CLEAN.replace("True", "1.0").replace("False", "0.0").replace("1024", "1024.0"),
    "thousands": CLEAN.replace("1024", '"1,024"'),
    "an exponent": CLEAN.replace("1024", "1.024E+03"),
    "full stops": CLEAN.replace("evict", "evict.", 3),
    "an index column": "".join(f"{i or ''},{row}\n" for i, row in enumerate(CLEAN.splitlines())),
    "a quoted comma in the header": "".join(f'"a, b",{row}\n' for row in CLEAN.splitlines()),
    "trailing empty cells": CLEAN.replace("False\n", "False" + "," * 40 + "\n"),
    "a repeated header": CLEAN + CLEAN.splitlines()[0],
}


@pytest.mark.parametrize("how", SAVED_AS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(report_on, how, encoding):
    found = report_on(SAVED_AS[how], encoding).episodes
    pd.testing.assert_frame_equal(found, report_on(CLEAN).episodes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column task"),
        ("task,policy,result\ndoor,evict,1\n", "no column won"),
        ("task,policy,won\n", "no episodes"),
        ("task,policy,won,Won\ndoor,evict,1,0\n", "two columns named won"),
        ("task,policy,won\ndoor,evict,1\ndoor,evict,0.5\n", "Line 3 .* won is '0.5'"),
        ("task,policy,won\n,evict,1\n", "Line 2 .* task is ''"),
        ("task,policy,won\ndoor,evict,1,5\n", "Line 2 .* more cells"),
        ("task,policy,won,budget\ndoor,evict,1,1.024\n", "budget is '1.024'"),
        ("task,policy,won,seed\ndoor,evict,1,0\ndoor,evict,1,\n", "Line 3 .* seed"),
        ('task,policy,won\n"door,evict,1\ndoor,evict,1\n', "unclosed quote"),
        ("task,policy,won\ndoor,evict,\n", "No episode here has a result"),
    ],
)
def test_what_is_wrong_is_named(report_on, text, cause):
    with pytest.raises(KitError, match=cause):
        report_on(text)


@pytest.mark.parametrize("sign", "€°½✓─é")
def test_utf_8_is_utf_8_and_another_encoding_is_never_guessed_at(report_on, sign):
    text = f"task,policy,won\ntier {sign}5,evict,1\n"
    assert list(report_on(text).cells.task) == [f"tier {sign}5"]
    if sign in "€°½é":
        with pytest.raises(KitError, match="CSV UTF-8"):
            report_on(text, "cp1252")


def test_a_huge_cell_is_read(report_on):
    assert len(report_on(f'task,policy,won,log\ndoor,evict,1,"{"x" * 200_000}"\n').episodes) == 1


def test_a_file_past_the_limit_is_refused(report_on):
    with pytest.raises(KitError, match="20 MB"):
        report_on("x" * (spreadsheets.MAX_BYTES + 1))


def test_three_columns_are_enough(report_on):
    report = report_on(
        "task,policy,won\nkeycard,evict,1\ndoor,evict,0\ndoor,evict,1\ndoor,evict,\n"
    )
    assert report.gap["difference"] == 0.5 and report.tests.empty
    for said in ("no seed column", "every evict row counts", "1 with no result"):
        assert said in str(report)


def test_a_misspelt_task_is_not_dropped_in_silence(report_on):
    assert "the tasks ['dor']" in str(report_on(CLEAN.replace("door", "dor", 1)))


def test_your_own_tasks_get_win_rates_and_no_gap(report_on):
    report = report_on("task,policy,won,seed\nrefund,trim,1,1\nrefund,trim,0,2\n")
    assert list(report.cells.rate) == [0.5] and report.gap is None and "No gap" in str(report)


def test_the_gap_is_measured_where_the_objective_is_always_gone(doomrot):
    gap = json.loads(doomrot("stats", "--json")[1])["gap"]
    wins = load("rot").episodes.query("policy == 'evict' and budget < 200").groupby("task").won
    assert gap["budgets"] == [144, 168, 192] and gap["door_n"] == 30
    assert gap["difference"] == pytest.approx(wins.mean()["keycard"] - wins.mean()["door"])


def test_controls_are_not_pooled_into_the_gap():
    report = Report.of("controls")
    assert set(report.cells.n) == {10} and report.gap is None


def test_shares_are_averaged_within_an_episode_first():
    episodes = pd.DataFrame({"episode": ["short", "long"], "won": [True, False]})
    turns = [("short", "goal", "deciding"), ("short", "other", "approach")]
    turns += [("long", "explore", "deciding")] * 6
    report = Report(
        episodes.assign(task="door", policy="evict", seed=[0, 1]),
        pd.DataFrame(turns, columns=["episode", "kind", "phase"]),
    )
    assert list(report.tests.value[["fork turns: right way", "fork turns: explore"]]) == [0.5, 0.5]


def test_an_export_reads_back_and_is_never_overwritten(doomrot, tmp_path):
    assert doomrot("stats", "rot", "--csv", tmp_path)[0] == 0
    assert Report.of(tmp_path / "episodes.csv").gap == Report.of("rot").gap
    (tmp_path / "cells.csv").write_text("mine")
    assert doomrot("stats", "rot", "--csv", tmp_path)[0] == 1
    assert (tmp_path / "cells.csv").read_text() == "mine"


def test_exported_text_stays_text(tmp_path):
    table = pd.DataFrame({"reply": ["=1+1", " @me", "north"], "gap": [-0.5, 0, 1]})
    spreadsheets.write_tables(tmp_path, {"turns": table})
    rows = list(csv.reader((tmp_path / "turns.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1:] == [["'=1+1", "-0.5"], ["' @me", "0.0"], ["north", "1.0"]]


def test_arms_are_paired_by_seed_whatever_the_order_of_the_rows():
    arm = pd.DataFrame({"task": "hub", "condition": "still world", "seed": range(6), "won": True})
    records = arm.assign(policy="records", repeat_knocks=[0, 1, 2, 3, 4, 5])
    flags = arm.assign(policy="flags", repeat_knocks=[1, 2, 3, 4, 5, 9])
    report = Report(pd.concat([records, flags[::-1]]))
    won, knocks = report.paired.to_dict("records")
    assert knocks["comparison"] == "still world: records minus flags"
    assert (knocks["value"], knocks["p"]) == (-1.5, 2 / 2**6)
    assert pd.isna([won["low"], won["p"]]).all() and "not estimable" in repr(report)


@pytest.mark.parametrize("study", ["maps", "doors", "signs", "controls"])
def test_no_result_depends_on_how_a_condition_is_worded(study):
    episodes = pd.concat(
        load(name).episodes
        for name in {study, "replication"}
        if name == study or study == "controls"
    )
    labels = list(episodes.condition.unique())
    swapped = episodes.assign(
        condition=episodes.condition.map(dict(zip(labels, labels[1:] + labels[:1], strict=True)))
    )
    before, after = Report(episodes), Report(swapped)
    assert len(before.paired) + len(before.tests) > 0 and after.gap == before.gap
    pd.testing.assert_frame_equal(after.paired, before.paired)
    pd.testing.assert_frame_equal(after.tests, before.tests)


@pytest.mark.parametrize(
    "columns", [None, ["task", "policy", "budget", "seed", "condition", "outcome", "won"]]
)
@pytest.mark.parametrize("study", ["doors", "signs"])
def test_a_csv_file_gets_the_same_contrasts_by_its_settings_or_else_its_conditions(
    study, columns, tmp_path
):
    load(study).episodes.to_csv(file := tmp_path / "runs.csv", columns=columns, index=False)
    found, expected = Report.of(file), Report.of(study)
    for table, rows in (("tests", "family != ''"), ("paired", "measure == 'won'")):
        ours, theirs = (getattr(report, table).query(rows).value for report in (found, expected))
        assert list(ours) == pytest.approx(list(theirs))


def test_a_study_of_several_models_gives_each_ones_headline(doomrot):
    models = Report.of("confirmation").models.set_index("model")
    granite, smol = models.loc["ibm-granite/granite-3.3-2b-instruct"], models.iloc[0]
    assert (smol.value, granite.value) == pytest.approx((0.27, 0.88)) and models.p.max() < 0.001
    assert re.search(
        r"granite-3.3-2b-instruct +88%.*fails the gate", doomrot("stats", "confirmation")[1]
    )


def test_no_cell_or_heading_of_an_export_starts_a_formula(tmp_path):
    spreadsheets.write_tables(tmp_path, {"turns": pd.DataFrame({"=2+2": ["red\r=1+1"]})})
    with (tmp_path / "turns.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=2+2"], ["red\r=1+1"]]


def test_no_interval_passes_what_is_possible_and_no_p_value_reads_as_zero():
    report = Report.of("confirmation")
    assert report.paired.high.max() == 1
    shown = str(report) + stats.readable(report.paired).to_string()
    assert "< 0.001" in shown and not re.search(r"0\.000|10[1-9]%", shown)


@pytest.mark.parametrize(("column", "rows"), [("told", 1), ("temperature", 1), ("steps", 2)])
def test_a_blank_cell_takes_the_standard_or_else_gets_a_row_that_says_so(report_on, column, rows):
    runs = load("errand_pilot").episodes.astype(object)
    runs.loc[0, column] = None
    names = report_on(runs.to_csv(index=False)).cells.loc[:, :"wins"].drop(columns="wins")
    assert len(names) == len(names.drop_duplicates()) == rows
    assert ("steps blank" in names.to_string()) == (rows == 2)
