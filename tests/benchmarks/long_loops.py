"""`fit` in a long loop, and an audit of a long log. It exits with 1 if a target is missed."""

import json
import os
import random
import sys
from time import process_time

from langchain_core.messages import convert_to_messages, trim_messages

from doomrot_kit import audit, fit

BUDGET = 4000


def turns(count):
    """Each is a call, and a result of about 100 tokens with an identifier in it."""
    luck = random.Random(0)
    for n in range(count):
        function = {"name": "read_ticket", "arguments": json.dumps({"page": n})}
        call = {"id": f"c{n}", "type": "function", "function": function}
        text = "The customer wrote in again about the same thing. " * luck.randint(2, 6)
        result = json.dumps({"ticket": f"T-{luck.randrange(10**6)}", "state": "open", "text": text})
        yield [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": result},
        ]


def history(messages):
    opening = [
        {"role": "system", "content": "Work."},
        {"role": "user", "content": "Go through the open tickets, and say which need a reply."},
    ]
    return opening + [message for turn in turns(messages // 2 - 1) for message in turn]


def with_uses(messages):
    """Each call passes the ticket from five turns before."""
    for call, result in zip(messages[12::2], messages[3::2], strict=False):
        ticket = json.loads(result["content"])["ticket"]
        call["tool_calls"][0]["function"]["arguments"] = json.dumps({"after": ticket})
    return messages


def one_large_result(size):
    rows = [
        {"sku": f"S-{n:07}", "name": "a plain white mug", "price": n} for n in range(size // 65)
    ]
    messages = history(8)
    messages[-1]["content"] = json.dumps(rows)
    return messages


def seconds(function, *args, repeats=3, **options):
    times = []
    for _ in range(repeats):
        start = process_time()
        function(*args, **options)
        times.append(process_time() - start)
    return min(times)


def new_text(policy, slack):
    """The share of prompt text that does not repeat the last prompt's start."""
    messages = history(600)
    prompts = [
        json.dumps(fit(messages[:end], policy, BUDGET, slack=slack)) for end in range(100, 600, 2)
    ]
    repeated = sum(len(os.path.commonprefix(prompts[i : i + 2])) for i in range(len(prompts) - 1))
    return 1 - repeated / sum(map(len, prompts[1:]))


def measurements():
    trimming = {"max_tokens": BUDGET, "token_counter": "approximate", "include_system": True}
    for kind, convert in {"dicts": list, "LangChain's objects": convert_to_messages}.items():
        messages = convert(history(4000))
        ours, theirs = (
            seconds(fit, messages, "ledger", BUDGET),
            seconds(trim_messages, messages, **trimming),
        )
        yield f"ledger over trim_messages, on {kind} ({ours:.3f} s)", ours / theirs, 2
    short, long = (seconds(fit, history(n), "ledger", BUDGET) for n in (400, 4000))
    yield "ledger, 4,000 messages over 400", long / short, 10
    small, large = (
        seconds(fit, one_large_result(n), "ledger", BUDGET) for n in (200_000, 2_000_000)
    )
    yield f"ledger, a result of 2 MB over 200 KB ({large:.1f} s)", large / small, 15
    for policy, slack in [("ledger", None), ("pin", 0.25), ("mask", 0.25)]:
        yield f"{policy}, slack {slack}: new prompt text, %", 100 * new_text(policy, slack), 20

    short, long = (seconds(audit, with_uses(history(n)), BUDGET) for n in (300, 3000))
    yield f"an audit, 3,000 messages over 300 ({long:.1f} s)", long / short, 15
    longest = with_uses(history(10_000))
    for budget in (BUDGET, 128_000):
        yield (
            f"an audit of 10,000 messages at {budget:,}, s",
            seconds(audit, longest, budget, repeats=1),
            300,
        )


if __name__ == "__main__":
    missed = False
    for name, value, target in measurements():
        missed |= value > target
        print(f"{name:64}{value:8.2f}   target {target}", "MISSED" * (value > target), flush=True)
    sys.exit(missed)
