"""What mypy says of a user's file, outside the checkout and with the real openai package."""

import os
import re
import subprocess
import sys

import pytest

from doomrot_kit.paths import HOME

PROGRAM = """
from pathlib import Path

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam

from doomrot_kit.auditing.auditor import audit
from doomrot_kit.auditing.facts import Fact
from doomrot_kit.auditing.guesses import probe
from doomrot_kit.auditing.logs import read_log
from doomrot_kit.context import ClosedDoors, Map, Recall, Window, fit, ledger


def mine(transcript: list[str], window: Window) -> list[str]:
    return ledger(transcript, window)


def summarise(lines: list[str]) -> str:
    return lines[0]


client, plan, doors = OpenAI(), Map.load("map.json"), ClosedDoors()
plain = [{"role": "user", "content": "Go."}]
messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": "Go."}]
recall = Recall(messages)
tools = [*recall.tools(), *plan.tools(), *doors.tools()]
client.chat.completions.create(model="m", messages=fit(plain, "pin", 99), tools=recall.tools())
prompt = fit(messages, mine, 99, notes=[plan, doors, "Hi."], tools=tools, summarise=summarise)
reply = client.chat.completions.create(model="m", messages=prompt, tools=tools)
for call in reply.choices[0].message.tool_calls or []:
    messages.append(recall.handle(call))
audit(messages, range(99, 999), ["4417", Fact("red", "Which?")], policies=["pin", mine])
audit([Path("a.json"), "b.json"], 99, policies=lambda messages: messages[-5:])
audit(read_log({"messages": plain}), [99], "4417", notes=plan, tools=tools)

fit("Go.", "pin", 99)  # wrong
fit(messages, 99, "pin")  # wrong
fit(messages, summarise, 99)  # wrong
fit(messages, "pin", 99, notes=7)  # wrong
fit(messages, "pin", 99, tools=["recall"])  # wrong
audit(7, 99)  # wrong
audit(messages, "99")  # wrong
audit(messages, 99, facts=[4417])  # wrong
audit(messages, 99, policies=7)  # wrong
audit(messages, 99).safe_budgets  # wrong
read_log(7)  # wrong
probe("red", "A wall.")  # wrong
Recall("Go.")  # wrong
recall.tools()[0]["name"]  # wrong
plan.render("99")  # wrong
doors.close("Open?", glance="yes")  # wrong
ledger("Go.", 99)  # wrong
"""


@pytest.mark.slow
def test_it_reports_each_wrong_argument_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "agent.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "agent.py"]
    environment = os.environ | {"MYPYPATH": str(HOME)}
    said = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    reported = {int(n) for n in re.findall(r"^agent.py:(\d+): error", said.stdout, re.MULTILINE)}
    wrong = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert reported == wrong, said.stdout + said.stderr
