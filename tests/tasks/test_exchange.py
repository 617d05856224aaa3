import re

import pytest

from doomrot_kit import audit, load, play, stats, sweep, verify, window_for
from doomrot_kit.paths import DATA
from doomrot_kit.studies.folder import RunFolder
from doomrot_kit.tasks.exchange import BUDGET, WRONG_ID, Exchange, as_reply

GRANITE = "ibm-granite/granite-3.3-8b-instruct"


def desk(model, policy="full", seed=0, task=Exchange, **options):
    budget = None if policy == "full" else BUDGET
    return play(
        task, policy, budget, seed, model, ask_on_approach=False, tokenizer=GRANITE, **options
    )


def test_it_can_be_won_and_no_constant_reply_wins():
    assert all(desk("oracle", seed=seed).won for seed in range(100))
    constant = Exchange(0).oracle("", None)
    assert not any(desk(lambda _: constant, seed=seed).won for seed in range(1, 30))
    assert stats.power(30, 0.9, 0.5) > 0.8


def test_a_wrong_id_gets_an_error_and_another_turn():
    task = Exchange(0)
    right, other = task.call_for(task.wanted), task.call_for(task.variants[1])
    calls = [right | {"new_item_id": "1"}, right | {"new_item_id": other["new_item_id"]}, right]
    episode = desk(lambda _: as_reply("exchange", **calls.pop(0)))
    assert episode.won and episode.row()["wrong_ids"] == 2
    assert sum(message["content"] == WRONG_ID for message in episode.messages) == 2
    assert desk(lambda _: as_reply("exchange", **other)).outcome == "wrong_item"


def test_the_customer_says_what_they_want_and_urges_nothing():
    episode, wanted = desk(lambda _: "Which one?"), Exchange(0).wanted
    answer = episode.messages[-1]["content"]
    assert episode.outcome == "no_exchange" and "lease" not in answer
    assert (
        wanted["colour"] in answer and wanted["size"] in answer and wanted["item_id"] not in answer
    )


@pytest.mark.parametrize(("policy", "recall"), [("pin", None), ("pin", True), ("ledger", None)])
def test_every_arm_can_be_won_by_reading_and_only_the_ledger_needs_no_second_look(policy, recall):
    for seed in range(30):
        episode = desk("reader", policy, seed, recall=recall)
        assert episode.won and episode.row()["looked_again"] == (policy == "pin")


@pytest.mark.parametrize("recall", [None, True])
def test_once_the_variants_are_out_the_prompt_is_the_same_whatever_their_ids(recall):
    other_ids = {"name": "other", "ids_on": lambda *_: [str(n) * 6 for n in range(1, 7)]}
    tasks = Exchange, type("Other", (Exchange,), other_ids)
    assert len({desk("oracle", "pin", task=t, recall=recall).arrival.prompt for t in tasks}) == 1


def test_a_server_gets_the_tools_and_the_earlier_calls_as_text(server, tmp_path):
    def answer(body):
        log = "\n".join(message["content"] for message in body["messages"])
        return server.says(f"<tool_call>{Exchange(0).reader(log)}</tool_call>")

    server.answer = answer
    sweep("exchange", tmp_path, "mock", server.url, seeds=2, tokenizer=GRANITE, workers=1)
    assert verify(tmp_path) == [] and "the headline" in str(stats.Report.of(tmp_path))
    assert list(load(tmp_path).episodes.query("yardstick.isna()").won) == [True] * 8
    system, _, call, result, *_ = server.requests[0]["messages"]
    assert "tools" not in server.requests[0] and '"name": "exchange"' in system["content"]
    assert '"name": "list_variants"' in call["content"] and "item_id" in result["content"]


def test_the_record_is_a_conversation_to_audit():
    episode = play("exchange", model="reader", ask_on_approach=False)
    assert window_for(episode, None).count(episode.transcript) == episode.arrival.prompt_tokens
    uses = audit(episode.messages, 300, policies="pin").uses
    assert list(uses.query("not in_window").value) == [Exchange(0).wanted["item_id"]]


def test_the_ledger_keeps_the_wanted_variant_while_the_talk_goes_on():
    for seed in range(1000, 1010):
        episode = desk(lambda _: "One moment.", "ledger", seed)
        assert all(Exchange(seed).wanted["item_id"] in turn.prompt for turn in episode.log)


def test_by_default_a_reply_has_room_for_the_call(server):
    server.answer = lambda _: server.says(Exchange(0).oracle("", None))
    assert desk("mock", base_url=server.url).won
    replies = RunFolder(DATA / "exchange").replies().values()
    calls = [r for r in replies if re.fullmatch(r"<tool_call>[^<]*</tool_call>", r.text)]
    assert server.requests[0]["max_tokens"] > max(call.reply_tokens for call in calls)
