import json

import pytest

from doomrot_kit import audit, load, play, stats, sweep, verify, window_for
from doomrot_kit.course.tasks.helpdesk import BUDGET, Helpdesk
from doomrot_kit.course.tasks.order_desk import as_reply
from doomrot_kit.models.tool_text import read_call


def desk(model, policy="full", seed=0, task=Helpdesk, **options):
    budget = None if policy == "full" else BUDGET
    return play(task, policy, budget, seed, model, ask_on_approach=False, **options)


def test_it_can_be_won_and_only_by_passing_the_right_id():
    assert all(desk("oracle", seed=seed).won for seed in range(100))
    constant = as_reply("refund", order_id=Helpdesk(0).wanted["order_id"])
    assert {desk(lambda _: constant, seed=seed).outcome for seed in range(1, 30)} == {"invented"}
    other = as_reply("refund", order_id=Helpdesk(0).orders[1]["order_id"])
    assert desk(lambda _: other).outcome == "wrong_order"
    assert desk(lambda _: "Which order?").outcome == "no_refund"
    assert stats.power(30, 0.9, 0.5) > 0.8


@pytest.mark.parametrize("policy", ["pin", "mask", "ledger"])
def test_a_reader_must_look_again_unless_there_is_a_ledger(policy):
    for seed in range(30):
        episode = desk("reader", policy, seed)
        assert episode.won and episode.row()["looked_again"] == (policy != "ledger")


@pytest.mark.parametrize("policy", ["pin", "mask"])
def test_once_the_orders_are_out_the_prompt_is_the_same_whatever_their_ids(policy):
    other_ids = {"name": "other", "ids_on": lambda *_: ["W111111", "W222222", "W333333"]}
    tasks = Helpdesk, type("Other", (Helpdesk,), other_ids)
    assert len({desk("oracle", policy, task=task).arrival.prompt for task in tasks}) == 1


@pytest.mark.parametrize(
    ("reply", "intent"),
    [
        ('<tool_call>\n{"name": "f", "arguments": {"b": 1, "a": 2}}', 'f({"a": 2, "b": 1})'),
        ('<|tool_call|>[{"arguments": {}, "name": "f"}]', "f({})"),
        ("Which {one}?", 'say({"text": "Which {one}?"})'),
        ('<tool_call>{"name": "f", "argu', None),
        ('<tool_call>{"arguments": {}}', None),
        ("", None),
    ],
)
def test_a_call_is_read_from_a_reply(reply, intent):
    assert read_call(reply) == intent


def test_the_record_is_a_conversation_to_audit(server, tmp_path):
    def answer(body):
        log = "\n".join(message["content"] for message in body["messages"])
        function = json.loads(Helpdesk(0).reader(log))
        function["arguments"] = json.dumps(function["arguments"])
        message = {"content": None, "tool_calls": [{"id": "x", "function": function}]}
        return 200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]}

    server.answer = answer
    sweep("helpdesk", tmp_path, "mock", server.url, seeds=2)
    assert verify(tmp_path) == [] and "the headline" in str(stats.Report.of(tmp_path))
    episode = load(tmp_path).episode("helpdesk-full-seed0")
    assert episode.won
    assert window_for(episode, None).count(episode.transcript) == episode.arrival.prompt_tokens
    uses = audit(episode.messages, 300, policies="pin").uses
    assert list(uses.query("not in_window").value) == [Helpdesk(0).wanted["order_id"]]


def test_the_ledger_keeps_the_orders_while_the_talk_goes_on():
    for seed in range(1000, 1010):
        episode = desk(lambda _: "One moment.", "ledger", seed)
        wanted = Helpdesk(seed).wanted["order_id"]
        assert all(wanted in turn.prompt for turn in episode.log)
