import re

import pytest

from doomrot_kit import KitError, Recall, fit
from doomrot_kit.context.estimate import estimate

ROWS = [
    {"sku": f"S-{n:04}", "name": "lamp" if n == 321 else "mug", "price": -n} for n in range(400)
]


@pytest.fixture
def shop(chat):
    return chat.user("Go.").calls("list", ROWS, page=1).says("Rules?").user("No cash.").works(9)


def ask(recall, query):
    call = {"id": "r", "function": {"name": "recall", "arguments": {"query": query}}}
    return recall.handle(call)["content"]


def test_a_handle_from_the_prompt_pages_through_every_record_whole(shop, in_format, events):
    messages = in_format(shop)
    prompt = str(events(fit(messages, "ledger", 400)))
    query, seen = re.search(r"recall ([a-z]{5})\]", prompt)[1], set()
    while query:
        reply = ask(Recall(messages), query)
        assert estimate(reply) < 1000 and reply.startswith("list(page: 1)")
        seen |= set(re.findall(r"\{sku: (S-\d+), name: \w+, price: -?\d+\}", reply))
        query = (more := re.search(r"more\. Recall (\S+)", reply)) and more[1]
    assert seen == {row["sku"] for row in ROWS}


def test_words_find_a_record_or_what_the_user_said(shop):
    assert "{sku: S-0321, name: lamp, price: -321}" in ask(Recall(shop), "the LAMP")
    assert ask(Recall(shop), "cash") == "The user said:\n  No cash."
    assert "more. Ask with other words" in ask(Recall(shop), "mug")
    assert "Nothing earlier" in ask(Recall(shop), "zebra")


def test_the_request_that_a_query_echoes_does_not_hide_the_record(shop, chat):
    shop += chat.user("Please swap my mug for that lamp.")
    reply = ask(Recall(shop), "swap my mug for that lamp")
    assert "{sku: S-0321, name: lamp, price: -321}" in reply and " more. " not in reply


def test_it_reads_the_list_as_it_is_now_and_not_its_own_answers(shop, chat):
    recall = Recall(shop)
    shop += chat.calls("recall", "zebra, as recalled", query="zebra")
    assert "Nothing earlier" in ask(recall, "zebra")
    shop += chat.user("A zebra!")
    assert "A zebra!" in ask(recall, "zebra")


@pytest.mark.parametrize("text", ["word " * 5000, "字" * 5000, "🙂" * 900], ids=range(3))
def test_a_line_too_long_for_a_reply_comes_in_marked_parts(chat, text):
    reply = ask(Recall(chat.user("Go.").calls("fetch", text)), "fetch")
    assert estimate(reply) < 1000 and "(part 1 of " in reply and " more. " in reply


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ({"type": "tool_use", "id": "r", "input": {"query": "cash"}}, "'tool_use_id': 'r'"),
        ({"type": "function_call", "call_id": "r", "arguments": '{"query": "cash"}'}, "_output"),
        ({"type": "tool_call", "id": "r", "args": {"query": "cash"}}, "ToolMessage("),
    ],
)
def test_the_answer_is_in_the_format_of_the_call(shop, call, shape):
    answer = repr(Recall(shop).handle(call | {"name": "recall"}))
    assert shape in answer and "No cash." in answer


def test_it_is_refused_anything_but_a_list():
    with pytest.raises(KitError, match="list of messages"):
        Recall("log.json")
