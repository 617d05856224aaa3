"""The ledger beside LangChain's two ways to fit a window, on a file of tau-bench's runs.

python tests/benchmarks/lost_uses.py LOG

It searches the prompts itself, and shares no code with the audit. All three get the same counter.
"""

import json
import sys
from pathlib import Path

from langchain.agents.middleware import ClearToolUsesEdit
from langchain_core.messages import convert_to_messages, convert_to_openai_messages, trim_messages

from doomrot_kit import KitError, fit
from doomrot_kit.context.estimate import estimate


def text_of(message):
    functions = [call["function"] for call in message.get("tool_calls") or []]
    calls = (f"{function['name']}({function['arguments']})" for function in functions)
    return "\n".join(filter(None, [message["content"], *calls]))


def tokens(messages):
    return sum(4 + estimate(text_of(message)) for message in convert_to_openai_messages(messages))


def trimmed(messages, budget):
    kept = trim_messages(messages, max_tokens=budget, token_counter=tokens, include_system=True)
    return convert_to_openai_messages(kept)


def cleared_and_trimmed(messages, budget):
    messages = convert_to_messages(messages)
    ClearToolUsesEdit(trigger=budget).apply(messages, count_tokens=tokens)
    return trimmed(messages, budget)


def ledger(messages, budget):
    try:
        return fit(messages, "ledger", budget)
    except KitError:  # what must stay does not fit, so every use counts as lost
        return []


def records_in(data):
    """Yield the plain fields of each JSON object, at any depth."""
    if isinstance(data, dict):
        yield [str(field) for field in data.values() if isinstance(field, str | int | float)]
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from records_in(item)


def values_in(data):
    if isinstance(data, dict | list):
        return {
            v
            for item in (data.values() if isinstance(data, dict) else data)
            for v in values_in(item)
        }
    return {str(data)} if len(str(data)) >= 3 and not isinstance(data, bool) else set()


def uses_in(messages):
    """Yield each call's history, the values that it used, and the records seen by then."""
    for end, message in enumerate(messages):
        history = messages[:end]
        for call in message.get("tool_calls") or []:
            said = [m["content"] for m in history if m["role"] in ("user", "tool")]
            values = values_in(json.loads(call["function"]["arguments"]))
            used = [v for v in values if v not in history[0]["content"] and v in "\n".join(said)]
            results = [json.loads(text) for text in said if text.startswith(("{", "["))]
            yield history, used, list(records_in(results))


if __name__ == "__main__":
    runs = [run["traj"] for run in json.loads(Path(sys.argv[1]).read_bytes())]
    calls = [call for messages in runs for call in uses_in(messages) if call[1]]
    print(sum(len(used) for _, used, _ in calls), "uses. Lost, and kept with a whole record:")
    for method in (trimmed, cleared_and_trimmed, ledger):
        for room in (500, 1000, 2000):
            lost = whole = 0
            for history, used, records in calls:
                lines = "\n".join(map(text_of, method(history, tokens(history[:1]) + room))).split(
                    "\n"
                )
                for value in used:
                    holding = [line for line in lines if value in line]
                    its_records = [record for record in records if value in record]
                    lost += not holding
                    whole += any(all(f in line for f in r) for r in its_records for line in holding)
            print(f"{method.__name__:20}{room:6}{lost:6}{whole:6}", flush=True)
