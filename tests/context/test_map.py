import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doomrot_kit import ClosedDoors, KitError, Map
from doomrot_kit.context.files import MAX_BYTES

FORMAT_1 = """{"format": 1, "goal": "Ship 4.2.",
 "steps": {"build": {"status": "done", "note": ""},
           "test": {"status": "tried", "note": "tried, not checked"},
           "deploy": {"status": "open", "note": ""},
           "Friday": {"status": "ruled out", "note": "freeze"}},
 "decisions": {"canary first": "café traffic"}, "pointers": {"log": "build.log"},
 "corrections": []}"""


@pytest.fixture
def release():
    release = Map("Ship 4.2.")
    release.open("build", "test", "deploy")
    release.check("build", True)
    release.attempt("test")
    release.rule_out("Friday", "freeze")
    release.decide("canary first", "café traffic")
    release.point("log", "build.log")
    return release


def test_it_renders_all_five_entries(release):
    assert str(release).splitlines() == [
        "Ship 4.2.",
        "Done: build.",
        "To do: test (tried, not checked), deploy.",
        "Ruled out: Friday (freeze).",
        "Decided: canary first (café traffic).",
        "Details: log.",
    ]


def test_only_a_check_moves_the_position(release):
    for step in ("test", "build", "Friday"):
        release.attempt(step)
    release.check("test", False)
    assert release.position == ["build"] and release.ruled_out == ["Friday"]
    release.check("test", True)
    assert release.position == ["build", "test"] and not release.corrections


def test_the_world_wins_and_the_disagreement_is_noted(release):
    release.check("build", False, "artifact missing")
    release.check("Friday", True)
    assert release.position == ["Friday"] and release.open_ends[0] == "build"
    assert "Corrected: build is open (was done), Friday is done (was ruled out)." in str(release)


def test_a_decision_needs_its_reason(release):
    with pytest.raises(KitError, match="needs a reason"):
        release.decide("skip tests", " ")


def test_a_pointer_reloads_its_detail_when_asked(release, tmp_path):
    release.point("log", log := tmp_path / "log")
    log.write_text("written later")
    assert release.follow("log", lambda where: Path(where).read_text()) == "written later"
    with pytest.raises(KitError, match="one of: log"):
        release.follow("diary", str)


names = st.text(min_size=1, max_size=12)
updates = st.one_of(
    st.tuples(st.sampled_from(["open", "attempt"]), names),
    st.tuples(st.just("check"), names, st.booleans()),
    st.tuples(st.sampled_from(["rule_out", "decide", "point"]), names, st.just("why")),
)
histories = st.lists(updates, max_size=30)


def after(history):
    made = Map("The goal.")
    for method, *arguments in history:
        with suppress(KitError):  # a name with no words, or a letter away from another
            getattr(made, method)(*arguments)
    return made


@given(history=histories, limit=st.integers(1, 400))
def test_it_renders_within_the_limit_with_the_goal_whole(history, limit):
    try:
        text = after(history).render(limit, count=len)
    except KitError as error:
        assert "Raise the limit" in str(error) and limit < 150
    else:
        assert len(text) <= limit and text.startswith("The goal.\nDone:")
        assert len(text.splitlines()) <= 7  # no entry can pose as a heading


def test_under_a_tight_limit_the_latest_step_and_the_next_are_the_last_to_go():
    long = Map("Goal.")
    long.open(*(f"step{n}" for n in range(1000)))
    for n in range(500):
        long.check(f"step{n}", True)
    assert long.render(52, len) == "Goal.\nDone: step499, +499.\nTo do: step500, +499."


@given(history=histories)
def test_it_loads_as_it_was_saved(tmp_path_factory, history):
    file, saved = tmp_path_factory.getbasetemp() / "map.json", after(history)
    saved.save(file)
    assert Map.load(file) == saved and str(Map.load(file)) == str(saved)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_in_format_1_opens_whole(release, tmp_path, encoding):
    (tmp_path / "map.json").write_text(FORMAT_1, encoding, newline="\r\n")
    assert Map.load(tmp_path / "map.json") == release


def test_a_status_may_be_typed_in_any_letter_case(release, tmp_path):
    (tmp_path / "map.json").write_text(FORMAT_1.replace('"done"', '" Done"'), "utf-8")
    assert Map.load(tmp_path / "map.json") == release


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FORMAT_1[:90], "line 3"),
        ("", "line 1"),
        ("[1]", "format"),
        (FORMAT_1.replace('"format": 1', '"format": 2'), "format 2"),
        (FORMAT_1.replace('"done"', '"finished"'), "steps.build.status"),
        (FORMAT_1.replace('"goal"', '"aim"'), "goal"),
        (FORMAT_1.replace('"pointers"', '"pointer"'), "pointer"),
        (" " * (MAX_BYTES + 1), "10 MB"),
    ],
    ids=range(8),
)
def test_a_damaged_file_is_named_and_left_untouched(release, tmp_path, text, cause):
    (file := tmp_path / "map.json").write_bytes(text.encode())
    for action in (Map.load, release.save):
        with pytest.raises(KitError, match=cause):
            action(file)
    assert file.read_bytes() == text.encode() and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda plan: plan.check("biuld", True), "Use 'build'"),
        (lambda plan: plan.rule_out("depoy", "late"), "Use 'deploy'"),
        (lambda plan: plan.check("test", lambda: False), "Call the function"),
        (lambda plan: plan.check("test", subprocess.CompletedProcess([], 1)), "True or False"),
        (lambda plan: plan.open("ship", None), "in a few words"),
        (lambda plan: plan.decide("wait", None), "needs a reason"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(release, slip, advice):
    before = deepcopy(release)
    with pytest.raises(KitError, match=advice):
        slip(release)
    assert release == before


def test_steps_may_come_in_a_list_and_a_new_one_may_be_checked():
    plan = Map("Go.")
    plan.open(["step 1", "step 2"], "ship")
    for step in ("step 3", "announce"):
        plan.check(step, True)
    assert plan.open_ends == ["step 1", "step 2", "ship"] and plan.position == [
        "step 3",
        "announce",
    ]


def test_a_decision_that_is_taken_again_outlasts_the_one_that_it_reversed():
    plan = Map("Go.")
    for decision in ("Go by train", "Go by air", "go by train"):
        plan.decide(decision, "cost")
    assert plan.render(53, len).endswith("Decided: go by train (cost), +1.")


def test_saving_makes_the_folder_and_a_bad_path_is_named(release, tmp_path):
    release.save(file := tmp_path / "new" / "map.json")
    assert Map.load(file) == release
    for path in (tmp_path, file / "map.json"):
        with pytest.raises(KitError, match="cannot be a file"):
            release.save(path)
    with pytest.raises(KitError, match="no file"):
        Map.load(tmp_path / "other.json")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_saving_keeps_a_files_mode_and_a_link_to_it(release, tmp_path, mode):
    Map("Old.").save(file := tmp_path / "map.json")
    file.chmod(mode)
    (link := tmp_path / "link.json").symlink_to(file)
    release.save(link)
    assert file.stat().st_mode & 0o777 == mode and link.is_symlink() and Map.load(file) == release


@pytest.mark.parametrize("notes", [Map("Go."), ClosedDoors()])
def test_load_on_an_instance_is_refused_since_it_would_not_fill_it(notes, tmp_path):
    notes.save(file := tmp_path / "notes.json")
    with pytest.raises(KitError, match=f"{type(notes).__name__}.load"):
        notes.load(file)


@pytest.mark.parametrize("slip", ["pubish", "publiish", "publosh", "pulbish"])
def test_a_slip_is_judged_by_the_steps_as_they_are_now(release, slip):
    release.steps["publish"] = release.steps.pop("deploy")
    with pytest.raises(KitError, match="Use 'publish'"):
        release.check(slip, True)
    del release.steps["publish"]
    release.check(slip, True)
    release.check("deplay", True)
    assert release.position == ["build", slip, "deplay"]


def test_two_writers_always_leave_one_whole_map(tmp_path):
    def save_often(steps):
        plan = Map("Go.")
        plan.open(f"step {n}" for n in range(steps))
        for _ in range(100):
            plan.save(tmp_path / "map.json")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(save_often, (1, 200)))
    assert len(Map.load(tmp_path / "map.json").steps) in (1, 200)
    assert [file.name for file in tmp_path.iterdir()] == ["map.json"]
