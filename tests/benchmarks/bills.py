"""What a long loop costs, with and without `fit`. It exits with 1 if a default costs more.

A server's cache serves the messages that a prompt shares with the start of the one before.
"""

import json
import random
import sys
from functools import cache

from doomrot_kit import fit
from doomrot_kit.context.estimate import estimate

CALLS, BUDGET = 200, 100_000
CACHED, UNCACHED = 0.30, 3.75  # dollars for a million tokens
SENTENCE = "the parser reads each line and then hands its fields on to a small table of rules"
count = cache(estimate)  # each prompt has the last one's texts again


def histories(user_every):
    """Yield the history before each call. A call adds about 1,075 tokens."""
    luck, words = random.Random(0), SENTENCE.split()
    messages = [{"role": "user", "content": "Read the repository, and tidy it."}]
    for n in range(1, CALLS + 1):
        function = {"name": "read_file", "arguments": json.dumps({"path": f"src/part_{n}.py"})}
        call = {"id": f"c{n}", "type": "function", "function": function}
        text = "\n".join(" ".join(luck.choices(words, k=20)) for _ in range(luck.randint(30, 47)))
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        if user_every and n % user_every == 0:
            messages.append({"role": "assistant", "content": "Those are tidy. What next?"})
            messages.append({"role": "user", "content": f"Go on from part {n + 1}."})
        yield list(messages)


def tokens(messages):
    calls = [call["function"] for m in messages for call in m.get("tool_calls", [])]
    texts = [m["content"] or "" for m in messages] + [c["name"] + c["arguments"] for c in calls]
    return 4 * len(messages) + sum(map(count, texts))


def bill(policy, user_every, budget=BUDGET, **options):
    """Return the tokens sent, those that the cache could not serve, and the cost."""
    sent, uncached, last = 0, 0, []
    for history in histories(user_every):
        prompt = fit(history, policy, budget, count=count, **options)
        shared = next((i for i, m in enumerate(prompt) if last[i : i + 1] != [m]), len(prompt))
        sent, uncached, last = sent + tokens(prompt), uncached + tokens(prompt[shared:]), prompt
    return sent, uncached, (CACHED * (sent - uncached) + UNCACHED * uncached) / 1e6


def report(name, policy, user_every, **options):
    sent, uncached, cost = bill(policy, user_every, **options)
    print(f"  {name:16}{sent:12,} sent{uncached:12,} uncached   ${cost:.2f}", flush=True)
    return cost


if __name__ == "__main__":
    missed = False
    for user_every in (0, 5):
        print(f"The user speaks every {user_every} calls" if user_every else "One request")
        untrimmed = report("no trimming", "full", user_every, budget=None)
        report("pin, slack=0", "pin", user_every, slack=0)
        for policy in sys.argv[1:] or ("pin", "mask", "ledger"):
            missed |= report(policy, policy, user_every) > untrimmed
    sys.exit(missed)
