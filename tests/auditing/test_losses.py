import json
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doomrot_kit import KitError, audit, fit
from doomrot_kit.paths import LESSONS

HOTFIX = json.loads((LESSONS / "hotfix.json").read_text("utf-8"))


def user(content):
    return {"role": "user", "content": content}


def chat(*opening, turns=30):
    filler = [{"role": "assistant", "content": "Working on it."}, user("Carry on, please.")]
    return [*opening, *filler * turns]


def short(lines):
    return "In short."


def slow_turn_lost(messages, fact, policy, budget):
    """Fit every turn's prompt from scratch."""
    ends = [i for i, m in enumerate(messages) if m["role"] == "assistant"] + [len(messages)]
    for turn, end in zip(count(1), ends):
        sent = fit(messages[:end], policy, budget, summarise=short)
        if fact in str(messages[:end]) and fact not in str(sent):
            return turn
    return None


@pytest.mark.parametrize("policy", ["evict", "pin", "last_n", "compact", "summary", "ledger"])
@settings(max_examples=25)
@given(data=st.data(), budget=st.integers(110, 200))
def test_the_turn_is_the_first_on_which_fit_drops_the_fact(conversations, policy, data, budget):
    messages = data.draw(conversations)
    report = audit(messages, budget, ["c3", "a1", "b2"], policies=policy, summarise=short)
    for row in report.to_json()["losses"]:
        assert row["turn"] == slow_turn_lost(messages, row["fact"], policy, budget)


def test_every_policy_and_budget_gets_a_row_that_names_the_message():
    losses = audit(HOTFIX, [450, 5000], ["canary-eu-2", "200 EUR", "CHG-1"]).losses
    assert len(losses) == 3 * 4 * 2
    status = losses.set_index(["fact", "policy", "budget"]).status
    assert status["canary-eu-2", "evict", 450] == "leaves"
    assert status["canary-eu-2", "evict", 5000] == status["canary-eu-2", "pin", 450] == "kept"
    assert {*status["200 EUR"]} == {"kept"} and {*status["CHG-1"]} == {"absent"}
    newest = losses.message[0]
    assert "canary" in str(fit(HOTFIX[: newest - 2], "evict", 450))
    assert "canary" not in str(fit(HOTFIX[:newest], "evict", 450))


def test_pinning_what_it_lists_keeps_every_fact():
    report = audit(HOTFIX, 450, policies="evict")
    assert report.pins == [m["content"] for m in HOTFIX if m["role"] == "user"]
    assert 0 < report.pin_tokens < 120 and "Next: pin the 3 texts" in str(report)
    assert {*audit(HOTFIX, 450, policies="evict", notes=report.pins).losses.status} == {"kept"}


def test_it_takes_your_policy_counter_summariser_and_reserve():
    def turn(**options):
        return audit(HOTFIX, 450, "canary-eu-2", **options).to_json()["losses"][0]["turn"]

    def newest_only(transcript, window):
        return transcript[-1:]

    assert turn(policies=newest_only) == 2
    assert turn(reserve=150) < turn() < turn(count=lambda text: len(text) // 5)
    assert turn(policies="summary", summarise=lambda lines: "To canary-eu-2.") is None


def test_a_result_too_large_for_the_window_is_reported_and_clamp_gets_past_it():
    huge = [*HOTFIX[:3], HOTFIX[3] | {"content": "row " * 5000}, *HOTFIX[4:]]
    losses = audit(huge, 450, "canary-eu-2", policies=["pin", "clamp"]).losses
    assert list(losses.status) == ["overflows", "kept"] and losses.message[0] == 4


def test_with_no_fact_named_the_users_own_messages_are_followed():
    messages = chat(user("<env>bash</env>"), user("Lösche <b>nichts</b>."))
    losses = audit(messages, 100, policies="evict").losses
    assert list(losses.fact) == ["Lösche <b>nichts</b>.", "Carry on, please."]
    assert list(losses.status) == ["leaves", "kept"]


def test_safe_covers_the_users_messages_as_well_as_the_values():
    report = audit(HOTFIX, 450, policies="evict")
    assert report.uses.in_window.all() and "2 of the user's 3 messages" in " ".join(
        str(report).split()
    )
    at_safe, under = (str(fit(HOTFIX, "evict", report.safe_budget - n)) for n in (0, 1))
    assert "Do not email" in at_safe and "Do not email" not in under


@pytest.mark.parametrize(
    ("text", "fact", "found"),
    [
        ("order 4417", "417", False),
        ("ORDER\n 4417.", "order 4417", True),
        ("订单４４１７号", "4417", True),
        (json.dumps({"city": "Zürich 🏔"}), "zürich 🏔", True),
        (json.dumps({"path": r"C:\new\data"}), r"C:\new\data", True),
        ("Don’t go", "don't go", True),
        ("hello", "user", False),
    ],
)
def test_what_counts_as_a_match(text, fact, found):
    assert audit([user(text)], 100, fact).losses.status[0] == ("kept" if found else "absent")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"budget": 20}, "Raise the budget"),
        ({"budget": 0.5}, "whole number"),
        ({"facts": [" "]}, "some text"),
        ({"reserve": -1}, "0 or more"),
        ({"policies": "forget"}, "full, evict"),
        ({"policies": "compact"}, "writes summaries"),
        ({"model": "mock"}, "needs a question"),
        ({"messages": []}, "no messages"),
        ({"messages": [user("Hi.")] * 10_001}, "limit is 10,000"),
    ],
)
def test_bad_settings_get_advice(options, advice):
    with pytest.raises(KitError, match=advice):
        audit(**{"messages": HOTFIX, "budget": 450} | options)


def test_a_fact_is_given_on_the_first_turn_whose_prompt_holds_it():
    losses = audit(HOTFIX, 450, ["200 EUR", "ORD-58213", "CHG-7731", "CHG-1"], policies="pin")
    assert [row["given"] for row in losses.to_json()["losses"]] == [1, 1, 4, None]
