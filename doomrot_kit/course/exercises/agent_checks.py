"""The checks of lessons 8 and 9. Each takes an answer, and returns what it did well."""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from doomrot_kit.context.formats import Message
from doomrot_kit.course.exercises.marking import case, expect, expect_about, require
from doomrot_kit.loading import load
from doomrot_kit.tasks.exchange import called

ORDERS = [
    {"id": "W11", "item": "red kettle"},
    {"id": "W22", "item": "blue lamp"},
    {"id": "W33", "item": "wool scarf"},
    {"id": "W44", "item": "oak table"},
]
TERMS = [  # each shares more words with a request than any order does
    "Please note that my colleagues refund the price of any item that comes back within a week.",
    "For a refund, please write to my desk, and say which item it was and when it was delivered.",
]


def shop(request: str) -> list[Message]:
    """Return a conversation in which two tools answer, and then the customer asks this."""
    return [
        {"role": "system", "content": "Help the customer."},
        {"role": "user", "content": "I am customer C7."},
        *called("orders", {"customer": "C7"}, "1", json.dumps(ORDERS)),
        *called("read", {"page": "P9"}, "2", json.dumps(TERMS)),
        {"role": "user", "content": request},
    ]


def picks_memory_tests(function: Any) -> str:
    right, wrong, none = ({"task": "signs", "sign": sign} for sign in ("right", "wrong", "none"))
    unwinnable = {"task": "signs", "sign": "none", "policy": "evict", "budget": 144}
    suites: list[tuple[list[Any], list[Any]]] = [
        ([right, wrong], [wrong]),
        ([none, unwinnable], [none]),
        ([right], []),
    ]
    for cases, useful in suites:
        with case(f"For the cases {cases}"):
            expect(list(function([dict(one) for one in cases])), useful, "the list of cases")
    return "It keeps only the cases that take a memory to pass."


def suite_score(score: Any) -> str:
    rate = load("signs").episodes.query("policy == 'evict'").groupby("sign")["won"].mean()
    for cued in (0, 1, 0.5, 0.1, 0.8):
        with case(f"With a share of {cued} cued"):
            expect_about(score(cued), rate["none"] + cued * (rate["right"] - rate["none"]))
    return f"With four cases in five cued, it scores {float(score(0.8)):.0%} with no memory at all."


def finds_old_results(recall: Any) -> str:
    results = [
        "Order W1: a red kettle.",
        "Order W2: a blue kettle, and a lamp.",
        "Open on Sundays.",
    ]
    messages = [{"role": "user", "content": "Where is my blue lamp kettle?"}]
    for result in results:
        messages += [{"role": "assistant", "content": ""}, {"role": "tool", "content": result}]
    asked = {"blue kettle": results[1], "RED kettle": results[0], "sundays": results[2]}
    for query, found in (asked | {"pen": None, "a toaster lamp": results[1]}).items():
        with case(f"For the query {query!r}, with the results {results}"):
            expect(recall(list(messages), query), found)
    return "It returns the best result whole, and nothing if none matches."


def matches_whole_values(is_in: Any) -> str:
    texts = {
        ("417", "Order 4417 was sent."): False,
        ("417", "Order 4170, and order 417."): True,
        ("#W23", 'Found {"id": "#W23"}'): True,
        ("12.50", "It costs 12x50."): False,
        ("red", "The room is cleared."): False,
        ("C++", "Written in C++, mostly."): True,
    }
    for (value, text), wanted in texts.items():
        with case(f"For the value {value!r} and the text {text!r}"):
            expect(bool(is_in(value, text)), wanted, "the answer")
    return "A value counts only where it stands whole."


def finds_lost_values(lost_values: Any) -> str:
    messages = [*shop("Refund my lamp."), *called("refund", {"id": "W22", "of": "C7"}, "3", "OK")]
    trimmers: dict[str, tuple[Callable[[list[Message]], list[Message]], list[str]]] = {
        "keeps everything": (list, []),
        "keeps the first two messages and the last": (lambda m: m[:2] + m[2:][-1:], ["W22"]),
        "keeps only the last message": (lambda m: m[-1:], ["C7", "W22"]),
    }
    calls = "orders(C7), read(P9) and refund(W22, C7)"
    for what, (trim, lost) in trimmers.items():
        with case(f"The user gave C7, a tool gave W22, and the calls are {calls}. If trim {what}"):
            expect(sorted(lost_values(deepcopy(messages), trim)), lost, "the list of lost values")
    return "It finds each value that was trimmed away, and none that was never there."


def keeps_whole_records(ledger: Any) -> str:
    for order in ORDERS[::-1]:
        messages = shop(request := f"Please refund my {order['item']}.")
        with case(f"For the request {request!r}, with four orders and two long terms of sale"):
            kept = list(ledger(deepcopy(messages)))
            expect(len(kept), 4, "the number of messages")
            expect([*kept[:2], kept[3]], [*messages[:2], messages[-1]], "the rest of the prompt")
            expect(kept[2]["role"], "user", "the note's role")
            note = kept[2]["content"]
            require(json.dumps(order) in note, f"the note lacks the record {json.dumps(order)}.")
            records = [*map(json.dumps, ORDERS), *TERMS]
            expect(sum(record in note for record in records), 2, "the number of whole records")
    return "It keeps the order that was asked about, whole."


CHECKS: dict[str, Callable[[Any], str]] = {
    "8.2": suite_score,
    "8.3": picks_memory_tests,
    "9.3": finds_old_results,
    "9.4": matches_whole_values,
    "9.5": finds_lost_values,
    "9.6": keeps_whole_records,
}
