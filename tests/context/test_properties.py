"""What holds for every policy, in every format."""

import copy
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doomrot_kit import fit
from doomrot_kit.context import POLICIES
from doomrot_kit.context.errors import BudgetError

BOUNDED = [name for name in POLICIES if name != "full"]
VALUES = ["#W2378156", "-1250.75", "763 Main St", "/srv/отчёт 1.xlsx", "v4.1.0", "北京-7", "1.50"]

lines = st.lists(st.sampled_from(VALUES).map("saw {} there".format), min_size=1, max_size=12)
records = st.lists(st.tuples(st.sampled_from(VALUES), st.sampled_from(VALUES)), max_size=8)
results = lines.map("\n".join) | records.map(
    lambda pairs: json.dumps([{"id": a, "beside": b} for a, b in pairs], ensure_ascii=False)
)
steps = st.lists(st.lists(results, max_size=2), max_size=12)


def conversation(steps):
    messages = [{"role": "system", "content": "Work."}, {"role": "user", "content": "Do it."}]
    for n, outputs in enumerate(steps):
        ids = [f"{n}-{i}" for i in range(len(outputs))]
        function = {"name": "look", "arguments": json.dumps({"page": n})}
        calls = [{"id": i, "type": "function", "function": function} for i in ids]
        if calls:
            messages.append({"role": "assistant", "content": None, "tool_calls": calls})
            pairs = zip(ids, outputs, strict=True)
            messages += [{"role": "tool", "tool_call_id": i, "content": text} for i, text in pairs]
        else:
            messages.append({"role": "assistant", "content": "Go on?"})
            messages.append({"role": "user", "content": f"Yes, step {n}."})
    return messages


def words(text):
    return len(text.split())


def short(lines):
    return "In short."


@pytest.mark.parametrize("policy", BOUNDED)
@settings(max_examples=25)
@given(steps=steps, budget=st.integers(20, 260), notes=st.sampled_from([[], ["Be kind."]]))
@pytest.mark.filterwarnings("ignore:The notes were shortened")
def test_a_prompt_is_in_budget_valid_unaltered_and_settled(
    in_format, events, policy, steps, budget, notes
):
    messages = in_format(conversation(steps))
    before, options = copy.deepcopy(messages), {"count": words, "summarise": short, "notes": notes}
    try:
        sent = fit(messages, policy, budget, **options)
    except BudgetError:
        assert budget < 200
        return
    said, given = events(sent), events(messages)
    assert messages == before
    assert 4 * len(sent) + sum(words(text) for *_, text in said) <= budget
    assert {isinstance(message, dict) for message in sent} == {isinstance(messages[0], dict)}

    calls, results = ([i for kind, i, _ in said if kind == k] for k in ("call", "result"))
    assert calls == results
    order = "".join({"reasoning": "h"}.get(kind, kind[0]) for kind, *_ in said)
    assert re.fullmatch("s?u(h?c+r+|au)*", order)

    for line in "\n".join(text for *_, text in said).splitlines():
        if "saw" in line:
            assert re.fullmatch("saw (.*) there", line.strip())[1] in VALUES
        for record in re.findall(r"\{\W*id\b[^}]*\}?", line):
            first, second = re.fullmatch(
                r'\{"?id"?: "?(.*?)"?, "?beside"?: "?(.*?)"?\}', record
            ).groups()
            assert f'"id": "{first}", "beside": "{second}"' in str(given)
    if policy == "last_n":  # between cuts it has more than its four lines, though all would fit
        sent = fit(messages, policy, budget, slack=0, **options)
    assert fit(sent, policy, budget, **options) == sent


@pytest.mark.parametrize("policy", ["evict", "pin", "notice", "compact", "ledger"])
def test_a_kept_message_is_the_callers_own_object(in_format, policy):
    messages = in_format(conversation([["fine " * 30]] * 20))
    sent = fit(messages, policy, 400, summarise=short)
    assert len(sent) < len(messages) and sent[-1] is messages[-1] and sent[-2] is messages[-2]


@given(steps=steps, budget=st.integers(120, 260))
def test_an_earlier_call_changes_no_result(steps, budget):
    messages = conversation(steps)
    alone = fit(copy.deepcopy(messages), "ledger", budget, count=words)
    for end in range(2, len(messages)):
        fit(messages[:end], "ledger", budget, count=words)
    assert fit(messages, "ledger", budget, count=words) == alone
