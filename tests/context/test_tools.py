import json
import runpy
from copy import deepcopy
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doomrot_kit import ClosedDoors, Map, read_log
from doomrot_kit.paths import HOME

DOOR = {"question": "Is it up?", "effort": "Pinged", "outcome": "No", "reopen_when": "it is noon"}


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": "c", "type": "function", "function": function}


def test_a_step_is_the_same_however_it_is_spelled_and_false_is_false():
    plan = Map("Go.")
    plan.open("blue switch")
    plan.handle(call("check_step", step="Blue switch.", done="false", note=None))
    plan.check("BLUE  switch", "false")
    assert (plan.position, plan.open_ends) == ([], ["blue switch"])
    assert plan.handle(call("check_step", step="Blue switch", done="yes"))["tool_call_id"] == "c"
    assert plan.position == ["blue switch"]


@pytest.mark.parametrize("lead_in", ["", "Closed unless ", "When ", "Reopen when "])
def test_a_condition_reads_well_and_an_iso_time_is_watched(lead_in):
    doors, condition = ClosedDoors(), {"reopen_when": f"{lead_in}it is noon"}
    doors.handle(call("close_door", **DOOR | condition, at_time="2030-01-31T12:00"))
    assert str(doors) == "Is it up? Pinged. No. Reopen when it is noon."
    assert not doors.watch(now=datetime(2030, 1, 31, 11)) and doors.watch(now="2030-01-31T12:00")


@pytest.mark.parametrize(
    ("bad", "help"),
    [
        (call("close_door", **DOOR | {"reopen_when": "N/A"}), "worth another try"),
        (call("close_door", **DOOR, at_time="soon"), "2030-01-31T09:00"),
        (call("close_door", question="Is it up?"), "effort: Field required"),
        (call("forget_door", question="Is it down?"), "Is it up?"),
        (call("close_the_door"), "Did you mean 'close_door'"),
        (call("check_step", step="blue", done="maybe"), "done: Input should be a valid boolean"),
        (call("add_step", step=" "), "in a few words"),
        ({"function": {"name": "add_step", "arguments": '{"step": '}}, "one JSON object"),
    ],
)
def test_a_bad_call_changes_nothing_and_says_how_to_mend_it(bad, help):
    (doors := ClosedDoors()).close(**DOOR)
    notes = doors if "door" in bad["function"]["name"] else Map("Go.")
    before = deepcopy(notes)
    assert help in notes.handle(bad)["content"] and notes == before


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@pytest.mark.parametrize("notes", [Map("Go."), ClosedDoors()], ids=["map", "doors"])
@given(data=st.data())
def test_any_call_gets_a_tool_message(notes, data):
    function = data.draw(st.sampled_from(notes.tools()))["function"]
    fields = dict.fromkeys(function["parameters"]["properties"], ANYTHING)
    arguments = data.draw(st.fixed_dictionaries({}, optional=fields))
    for sent in (call(function["name"], **arguments), data.draw(ANYTHING)):
        assert notes.handle(sent)["role"] == "tool"


def test_the_example_loop_keeps_its_notes_for_a_fresh_process(server, tmp_path, monkeypatch):
    calls = [call("read_page", title="Billing"), call("check_step", step="find team", done=True)]
    calls += [call("close_door", **DOOR), call("recall", query="billing team")]

    def answer(body):
        status, reply = server.says("Pager 4417.")
        hidden = [{"type": "reasoning.encrypted", "data": "x9" * 9000}]
        reply["choices"][0]["message"]["reasoning_details"] = hidden
        reply["choices"][0]["message"]["tool_calls"] = calls and [calls.pop(0)]
        return status, reply

    server.answer = answer
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    for _ in range(2):
        assert runpy.run_path(str(HOME / "examples" / "agent_loop.py"))["run"]("m") == "Pager 4417."
    notes = server.requests[-1]["messages"][1]["content"]
    assert "Done: find team." in notes and "it is noon" in notes
    assert server.requests[4]["messages"][-1]["content"].count("belongs to team Osprey.")
    assert "Osprey" in str(server.requests[1]) and read_log("messages.json")[0].tools
