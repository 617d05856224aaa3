import json

import pytest

from doomrot_kit import ClosedDoors, KitError, Map, fit
from doomrot_kit.context.errors import BudgetError
from doomrot_kit.paths import LESSONS

HOTFIX = json.loads((LESSONS / "hotfix.json").read_text("utf-8"))


def words(text):
    return len(text.split())


def size(messages):
    calls = [call["function"] for m in messages for call in m.get("tool_calls", [])]
    texts = [m["content"] or "" for m in messages] + [c["name"] + c["arguments"] for c in calls]
    return 4 * len(messages) + sum(map(words, texts))


def test_a_conversation_that_fits_is_sent_as_it_is():
    assert fit(HOTFIX, "evict", 10_000) == HOTFIX


def test_mask_hides_results_and_keeps_their_calls():
    sent = fit(HOTFIX, "mask", 600)
    assert [m.get("tool_calls") for m in sent] == [m.get("tool_calls") for m in HOTFIX]
    assert sent[3] == HOTFIX[3] | {"content": "[...]"} and sent[-3] == HOTFIX[-3]


def test_clamp_cuts_a_huge_result_and_leaves_it_a_tool_message():
    huge = [*HOTFIX[:3], HOTFIX[3] | {"content": "row " * 5000}]
    *_, call, result = fit(huge, "clamp", 300)
    assert call == HOTFIX[2] and result["role"] == "tool" and "[...]" in result["content"]
    with pytest.raises(BudgetError):
        fit(huge, "pin", 300)


def test_pin_keeps_the_request_behind_a_greeting():
    greeted = [HOTFIX[0], {"role": "assistant", "content": "Hello."}, *HOTFIX[1:]]
    assert HOTFIX[1] in fit(greeted, "pin", 250)


def test_a_map_and_closed_doors_are_always_sent_and_are_counted():
    release, doors = Map("Ship the fix."), ClosedDoors()
    doors.close("Can we deploy?", "Tried twice", "Frozen", "the freeze has ended")
    system, *_, notes, _, newest = sent = fit(
        HOTFIX, "evict", 200, notes=[release, doors], count=words
    )
    assert notes["role"] == "user" and notes["content"].endswith(f"]\n{release}\n{doors}")
    assert size(sent) <= 200 and system is HOTFIX[0] and newest is HOTFIX[-1]


def test_reserved_tokens_come_off_the_budget():
    assert fit(HOTFIX, "evict", 500, reserve=200) == fit(HOTFIX, "evict", 300) != HOTFIX


def test_your_own_policy_is_held_to_the_budget():
    assert fit(HOTFIX, lambda lines, window: lines[-1:], 100) == [HOTFIX[0], HOTFIX[-1]]
    with pytest.raises(KitError, match="over the budget"):
        fit(HOTFIX, lambda lines, window: lines, 100)
