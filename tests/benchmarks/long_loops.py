"""`fit` in a long loop, a long map, and an audit of a long log. It exits with 1 on a miss."""

import json
import os
import random
import sys
from time import process_time

from langchain_core.messages import convert_to_messages, trim_messages

from doomrot_kit import Map, audit, fit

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


def one_long_line(size):
    luck, messages = random.Random(0), history(8)
    words = [f"word{n}" for n in range(1000, 9999)]
    messages[-1]["content"] = " ".join(luck.choices(words, k=size // 9))
    return messages


def with_a_talkative_user(messages):
    """A third of the messages are the user's: one after each result."""
    talk = messages[:2]
    for n, (call, result) in enumerate(zip(messages[2::2], messages[3::2], strict=True)):
        talk += [call, result, {"role": "user", "content": f"Good. Now look at page {n + 1}."}]
    return talk


def check_steps(count):
    luck, task = random.Random(0), Map("Tidy up.")
    for _ in range(count):
        task.check(f"tidy the module {''.join(luck.choices('abcdefghijklmnop', k=12))}", True)


def seconds(function, *args, repeats=3, **options):
    times = []
    for _ in range(repeats):
        start = process_time()
        function(*args, **options)
        times.append(process_time() - start)
    return min(times)


def new_text(policy):
    """The share of prompt text that does not repeat the last prompt's start."""
    messages = history(600)
    prompts = [json.dumps(fit(messages[:end], policy, BUDGET)) for end in range(100, 600, 2)]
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
    small, large = (
        seconds(fit, one_long_line(n), "ledger", BUDGET, repeats=1) for n in (10**6, 10**7)
    )
    yield f"ledger, a line of 10 MB over 1 MB ({large:.1f} s)", large / small, 15
    short, long = (seconds(check_steps, n) for n in (40, 400))
    yield f"Map.check, 400 steps over 40 ({long:.2f} s)", long / short, 15
    for policy in ("ledger", "pin", "mask"):
        yield f"{policy}: new prompt text, %", 100 * new_text(policy), 20

    short, long = (seconds(audit, with_uses(history(n)), BUDGET) for n in (300, 3000))
    yield f"an audit, 3,000 messages over 300 ({long:.1f} s)", long / short, 15
    longest = with_uses(history(10_000))
    for budget in (BUDGET, 128_000):
        yield (
            f"an audit of 10,000 messages at {budget:,}, s",
            seconds(audit, longest, budget, repeats=1),
            300,
        )
    talk = with_a_talkative_user(with_uses(history(6666)))
    yield "the same at 4,000, a third the user's, s", seconds(audit, talk, BUDGET, repeats=1), 40


if __name__ == "__main__":
    missed = False
    for name, value, target in measurements():
        missed |= value > target
        print(f"{name:64}{value:8.2f}   target {target}", "MISSED" * (value > target), flush=True)
    sys.exit(missed)
