import json

import pytest

from doomrot_kit import Fact, KitError, audit, probe
from doomrot_kit.paths import LESSONS

HOTFIX = LESSONS / "hotfix.json"
TARGET = Fact("canary-eu-2", "Which target?")


def guessing(server, *without):
    """A model that reads the fact when it is there, and otherwise says one of these."""

    def answer(body):
        told = "canary-eu-2" in body["messages"][-1]["content"]
        return server.says(
            "It is **Canary-EU-2**." if told else without[body["seed"] % len(without)]
        )

    server.answer = answer
    return {"model": "mock", "base_url": server.url}


@pytest.mark.parametrize(
    ("without", "verdict"),
    [
        (["canary-eu-2"], "lost but guessable"),
        (
            ["prod-us-1", "To prod-us-1.", "<think>canary-eu-2?</think>PROD-US-1"],
            "confidently wrong",
        ),
        (["unknown"], "lost"),
        (["I don't know."], "lost"),
        (["I don't have that information."], "lost"),
        (["There is no mention of it."], "lost"),
        (["Could you tell me which?"], "lost"),
        ([""], "lost"),
        (["prod", "staging", "canary-eu-2"], "lost"),
    ],
)
def test_each_verdict(server, without, verdict):
    report = audit(HOTFIX, 450, [TARGET], **guessing(server, *without))
    assert list(report.verdicts.verdict) == [verdict] and verdict in str(report)
    assert sum("canary-eu-2" in str(body) for body in server.requests) == 5
    assert len(server.requests) == 10


def test_a_question_that_fails_even_with_the_fact_is_unclear(server):
    server.answer = lambda _: server.says("prod-us-1")
    assert probe(TARGET, "It is built.", "mock", server.url).verdict == "unclear"


def test_a_kept_fact_costs_no_calls(server):
    report = audit(HOTFIX, 450, [TARGET], policies="pin", **guessing(server, "prod"))
    assert list(report.verdicts.verdict) == ["kept"] and not server.requests


def test_the_command_asks_each_question_and_pins_in_the_order_said(doomrot, server):
    def answer(body):
        log, _, question = body["messages"][-1]["content"].partition("Question:")
        if "language" in question:
            return server.says("Python")
        return server.says("CHG-7731" if "CHG-7731" in log else "CHG-0001")

    server.answer = answer
    flags = [
        "--ask",
        "Python",
        "Which language?",
        "--ask",
        "quote the approval",
        "Code?",
        "CHG-7731",
    ]
    flags += ["--fact", "ORD-58213", "--model", "mock", "--base-url", server.url, "--json"]
    found = json.loads(doomrot("audit", HOTFIX, "--budget", 450, *flags)[1])
    verdicts = [row["verdict"] for row in found["verdicts"]]
    assert verdicts == ["leaves", "lost but guessable", "confidently wrong"]
    assert [pin["text"][:5] for pin in found["pins"]] == ["A cus", "Good.", "Yes, "]
    assert found["pin_tokens"] == sum(pin["tokens"] for pin in found["pins"])


def test_no_answer_is_an_error_and_never_a_verdict(server):
    for answer, advice in [
        (server.refuses(500, "down"), "failed"),
        (server.says("<think>Well,", "length"), "max_tokens"),
    ]:
        server.answer = lambda _, answer=answer: answer
        with pytest.raises(KitError, match=advice):
            audit(HOTFIX, 450, [TARGET], "mock", server.url)
