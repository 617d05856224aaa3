from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doomrot_kit import audit, fit
from doomrot_kit.context.formats import GAP, parts_of
from doomrot_kit.context.lines import ASKS_FOR_NOTE, METER, turns_in


def tokens(messages):
    return sum(METER(parts_of(message)) for message in messages)


def bill(messages, policy, budget, **options):
    """Fit every turn's prompt from scratch, and compare it with the one before."""
    ends = [i for i, m in enumerate(messages) if m["role"] == "assistant"] + [len(messages)]
    prompts = [fit(messages[:end], policy, budget, **options) for end in ends]
    sent = sum(map(tokens, prompts))
    return [sent, sent - sum(tokens(repeated(*pair)) for pair in pairwise(prompts))]


def repeated(first, second):
    """The whole turns that both start with. A filler belongs to the turn after it."""
    start = []
    for one, other in zip(turns_in(first), turns_in(second), strict=False):
        if one != other:
            break
        start += [message for message, _ in one]
    return start[:-1] if start and start[-1]["content"] in (GAP, ASKS_FOR_NOTE) else start


@pytest.mark.parametrize("policy", ["full", "evict", "pin", "mask", "ledger"])
@settings(max_examples=15)
@given(
    data=st.data(),
    budget=st.integers(200, 300),
    slack=st.sampled_from([None, 0]),
    notes=st.sampled_from([[], ["Be kind."]]),
)
def test_it_is_the_cost_of_what_fit_sends(conversations, policy, data, budget, slack, notes):
    messages, options = data.draw(conversations), {"slack": slack, "notes": notes}
    (row,) = audit(messages, budget, policies=policy, **options).to_json()["cost"]
    assert [row["sent"], row["uncached"]] == bill(messages, policy, budget, **options)


def test_with_nothing_cut_each_token_is_uncached_once_and_the_reply_is_not_sent(booking):
    tools = [{"name": "find", "description": "Finds seats. " * 20}]
    report = audit(booking, 9999, policies=["full", lambda m: m], tools=tools, reserve=500)
    size = report.rows["runs"][0]["tokens"] - 500
    sent = bill(booking, "full", 9999)[0] + report.turns * (size - tokens(booking))
    assert list(report.cost.uncached) == [size] * 2 and list(report.cost.sent) == [sent] * 2


def test_there_is_a_row_for_each_policy_and_budget_over_all_the_runs(booking):
    runs, options = [booking, booking[:9]], {"budget": [250, 400], "policies": ["pin", "mask"]}
    report = audit({"runs": runs}, **options)
    assert list(report.cost) == ["policy", "budget", "sent", "uncached"]
    first, second = (audit(run, **options).cost.set_index(["policy", "budget"]) for run in runs)
    assert len(first) == 4 and report.cost.set_index(["policy", "budget"]).equals(first + second)
    for row in report.cost.itertuples():
        assert f"{row.sent:,} {row.uncached:,} {row.policy}" in " ".join(str(report).split())
