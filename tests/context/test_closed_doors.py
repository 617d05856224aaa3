from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doomrot_kit import ClosedDoors, KitError, Map
from doomrot_kit.context.closed_doors import PARTS

RECORD = {
    "question": "Is it the cache?",
    "effort": "Read a week of logs",
    "outcome": "No misses",
    "reopen_when": "the cache is redeployed",
}
QUESTION = RECORD["question"]
FORMAT_1 = """{"format": 1, "records": [
 {"question": "Is it the cache?", "effort": "Read a week of logs", "outcome": "No misses",
  "reopen_when": "the cache is redeployed", "glance": false, "on_event": "deploy",
  "at_time": 60.0, "reopened": false}
]}"""


@pytest.fixture
def doors():
    doors = ClosedDoors()
    doors.close(**RECORD, on_event="deploy", at_time=60)
    return doors


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("nothing", [None, "", " \n", "?"])
def test_a_missing_part_is_refused_by_name_and_the_old_record_stays(doors, part, nothing):
    before = str(doors)
    with pytest.raises(KitError, match=f"Add: {part}\\."):
        doors.close(**RECORD | {part: nothing})
    assert str(doors) == before


def test_only_a_glance_invites_another_look():
    doors = ClosedDoors()
    doors.close(**RECORD, glance=True)
    assert not doors.settled(QUESTION) and "look again" in str(doors)
    doors.close(**RECORD)
    doors.close(**RECORD | {"effort": "Skimmed"}, glance=True)
    assert doors.settled("is it  the CACHE") and "look again" not in str(doors)
    assert [door.effort for door in doors.records] == [RECORD["effort"]]


@pytest.mark.parametrize("cause", [{"event": "Deploy"}, {"now": 60}, {"event": "x", "now": 61}])
def test_its_event_or_its_time_reopens_it_and_the_agent_is_told_once(doors, cause):
    assert doors.watch() == doors.watch("restart", now=59) == [] and doors.settled(QUESTION)
    assert doors.watch(**cause) == [f"{QUESTION} Open again, now that the cache is redeployed."]
    assert doors.watch(**cause) == [] and not doors.settled(QUESTION)
    assert "No misses" not in doors.hand_over()
    doors.close(**RECORD)
    assert doors.settled(QUESTION)


def test_a_time_may_be_a_datetime_but_not_text():
    doors, noon = ClosedDoors(), datetime(2030, 1, 1, 12, tzinfo=UTC)
    doors.close(**RECORD, at_time=noon)
    assert not doors.watch(now=noon - timedelta(seconds=1)) and doors.watch(now=noon)
    with pytest.raises(KitError, match="number or a datetime"):
        doors.close(**RECORD, at_time="noon")


def test_it_keeps_a_maps_open_ends_in_step(doors):
    task = Map("Find the slowdown.")
    task.open(QUESTION, "Is it the disk?")
    doors.add_to(task)
    assert task.ruled_out == [QUESTION] and "until the cache is redeployed" in str(task)
    doors.watch("deploy")
    doors.add_to(task)
    assert task.open_ends == [QUESTION, "Is it the disk?"]


words = st.text(min_size=1, max_size=12).map("x{}".format)
histories = st.lists(st.tuples(words, words, st.booleans(), st.booleans()), max_size=12)


def after(history):
    doors = ClosedDoors()
    for question, text, glance, reopened in history:
        doors.close(question, text, text, text, glance=glance, on_event="now" * reopened or None)
    doors.watch("now")
    return doors


@given(history=histories, limit=st.integers(15, 400))
def test_a_hand_over_fits_and_drops_whole_records_with_the_reopened_last(history, limit):
    doors = after(history)
    lines = doors.hand_over(limit, count=len).splitlines()
    kept = [door for door in doors.records if str(door) in lines]
    lost = [door for door in doors.records if str(door) not in lines]
    assert len("\n".join(lines)) <= limit and len(lines) == len(kept) + bool(lost)
    assert not lost or lines[0] == f"({len(lost)} not shown)"
    assert not any(door.reopened for door in lost) or all(door.reopened for door in kept)


def test_a_limit_that_holds_nothing_is_refused(doors):
    with pytest.raises(KitError, match="Raise the limit"):
        doors.hand_over(1)


@given(history=histories)
def test_it_loads_as_it_was_saved(tmp_path_factory, history):
    file, saved = tmp_path_factory.getbasetemp() / "doors.json", after(history)
    saved.save(file)
    assert ClosedDoors.load(file) == saved


def test_a_file_in_format_1_opens_whole(doors, tmp_path):
    (tmp_path / "doors.json").write_text(FORMAT_1, "utf-8-sig", newline="\r\n")
    assert ClosedDoors.load(tmp_path / "doors.json") == doors


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FORMAT_1[:90], "line 2"),
        (FORMAT_1.replace('"format": 1', '"format": 2'), "format 2"),
        (FORMAT_1.replace("No misses", ""), "outcome"),
        (FORMAT_1.replace('"effort": "Read a week of logs",', ""), "records.0.effort"),
        (FORMAT_1.replace("60.0", "NaN"), "at_time"),
        ('{"format": 1, "goal": "This is a map."}', "goal"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_named_and_left_untouched(doors, tmp_path, text, cause):
    (file := tmp_path / "doors.json").write_bytes(text.encode())
    for action in (ClosedDoors.load, doors.save):
        with pytest.raises(KitError, match=f"doors.json.*{cause}"):
            action(file)
    assert file.read_bytes() == text.encode() and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("time", [60, datetime(2030, 1, 1), "2030-01-01T09:00"])
def test_a_time_in_the_events_place_is_a_time(doors, time):
    assert not doors.watch(45) and doors.watch(time)


def test_adding_to_a_map_never_undoes_a_finished_step(doors):
    task = Map("Go.")
    task.check(QUESTION.upper(), True)
    doors.add_to(task)
    assert task.position == [QUESTION.upper()] and not task.corrections


@pytest.mark.parametrize(
    ("condition", "closed", "reopened"),
    [
        ("After 5 pm", "Reopen after 5 pm.", "Open again, after 5 pm."),
        ("on Friday", "Reopen on Friday.", "Open again, on Friday."),
        ("at least one is up", "Reopen when at least one is up.", "now that at least one is up."),
        ("retry once a day", "Reopen once a day.", "Open again, once a day."),
        ("closed until it is up", "Reopen when it is up.", "now that it is up."),
        ("as soon as it is up", "Reopen when it is up.", "now that it is up."),
    ],
)
def test_a_condition_reads_as_english(condition, closed, reopened):
    doors = ClosedDoors()
    door = doors.close(**RECORD | {"reopen_when": condition}, on_event="go")
    assert str(door).endswith(closed) and doors.watch("go")[0].endswith(reopened)


@pytest.mark.parametrize(
    "lead_in", ["Retry unless", "try again until", "unless", "until", "closed if", "Closed, when"]
)
def test_a_condition_that_may_say_the_opposite_is_refused(lead_in):
    with pytest.raises(KitError, match=f"Reopen when.*{lead_in} the disk is full"):
        ClosedDoors().close(**RECORD | {"reopen_when": f"{lead_in} the disk is full"})


@pytest.mark.parametrize("condition", ["never", "Never.", "forever"])
def test_never_is_no_condition(condition):
    with pytest.raises(KitError, match="worth another try"):
        ClosedDoors().close(**RECORD | {"reopen_when": condition})


def test_a_date_is_its_midnight():
    doors = ClosedDoors()
    doors.close(**RECORD, at_time=date(2030, 2, 1))
    assert not doors.watch(now=datetime(2030, 1, 31, 23, 59))
    assert len(doors.watch(date(2030, 2, 1))) == 1
