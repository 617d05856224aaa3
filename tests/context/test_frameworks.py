"""Each loop in docs/your_agent.md, with the real library against a mock server."""

import json
import re

import pytest

from doomrot_kit import Map
from doomrot_kit.context.lines import LEDGER
from doomrot_kit.paths import HOME

PAGE = (HOME / "docs" / "your_agent.md").read_text("utf-8")
TASK, CALLS = "Read every page, and keep the code.", 14


def documented(library, **given):
    (code,) = [code for code in re.findall(r"```py\n(.*?)```", PAGE, re.S) if library in code]
    exec(code, given)
    return given


def read(page: int) -> str:
    """Read a page."""
    lines = 3000 if page == CALLS else 60  # the last is too long for any prompt
    return "\n".join(
        [f"The code on page {page} is #K-{page}.", *["and so on, and so forth"] * lines]
    )


READS = [("read", {"page": page}) for page in range(1, CALLS + 1)]
HELPED = [("recall", {"query": "code page 2"}), ("check_step", {"step": "read", "done": True})]


@pytest.fixture
def reading(server):
    """The model makes the calls in `server.script`, in whichever API it is asked through."""
    server.script = READS

    def answer(body):
        page = len(server.requests)
        done, call_id = page > len(server.script), f"c{page}"
        name, given = server.script[0 if done else page - 1]
        arguments = json.dumps(given)
        usage = {"input_tokens": 1, "output_tokens": 1}
        if "input" in body:
            text = {"type": "output_text", "text": "Done.", "annotations": []}
            said = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
            thought = {
                "type": "reasoning",
                "id": f"rs{page}",
                "summary": [],
                "encrypted_content": "x",
            }
            call = {
                "type": "function_call",
                "call_id": call_id,
                "name": name,
                "arguments": arguments,
            }
            output = [said | {"status": "completed"}] if done else [thought, call]
            return 200, {"id": f"r{page}", "object": "response", "output": output}
        if body["model"] == "claude":
            thought = {"type": "thinking", "thinking": "Next.", "signature": "c2ln"}
            call = {"type": "tool_use", "id": call_id, "name": name, "input": given}
            content = [{"type": "text", "text": "Done."}] if done else [thought, call]
            return 200, {"type": "message", "role": "assistant", "content": content, "usage": usage}
        status, reply = server.says(
            "Done." if done else None, id="r", model="m", created=1, object="chat.completion"
        )
        reply["choices"][0]["index"] = 0
        if not done:
            function = {"name": name, "arguments": arguments}
            call = {"id": call_id, "type": "function", "function": function}
            reply["choices"][0]["message"]["tool_calls"] = [call]
        return status, reply

    server.answer = answer
    return server


def last_prompt(server):
    """It must hold the task, one note with an old call in it, and the newest result."""
    body = server.requests[-1]
    prompt = json.dumps(body.get("messages") or body["input"])
    assert len(server.requests) == CALLS + 1 and len(prompt) < 4000 * 5
    assert TASK in prompt and prompt.count(LEDGER) == 1 and f"#K-{CALLS}." in prompt
    assert re.search(r"read\(page: (\d+)\)\\n  The code on page \1 is #K-\1\.", prompt)
    return prompt


def test_openai(reading):
    from openai import OpenAI

    def run_tool(call):
        text = read(**json.loads(call.function.arguments))
        return {"role": "tool", "tool_call_id": call.id, "content": text}

    client, messages = (
        OpenAI(base_url=reading.url, api_key="made-up"),
        [{"role": "user", "content": TASK}],
    )
    given = {
        "client": client,
        "messages": messages,
        "MODEL": "m",
        "TOOLS": [],
        "run_tool": run_tool,
    }
    documented("chat.completions", plan=Map("Ship it."), **given)
    assert "Ship it." in last_prompt(reading) and len(messages) == 2 * CALLS + 2


def with_anthropic(server, plan):
    from anthropic import Anthropic

    def run_tool(call):
        return {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}

    client = Anthropic(base_url=server.url, api_key="made-up")
    given = {"client": client, "MODEL": "claude", "TOOLS": [], "run_tool": run_tool, "plan": plan}
    documented("client.messages", messages=[{"role": "user", "content": TASK}], **given)
    tools = server.requests[-1]["tools"]
    assert all(tool.keys() == {"name", "description", "input_schema"} for tool in tools)
    return [tool["name"] for tool in tools]


def with_langchain(server, plan):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="m", base_url=server.url, api_key="made-up")
    agent = documented("create_agent", MODEL=model, TOOLS=[read], plan=plan)["agent"]
    assert agent.invoke({"messages": [("user", TASK)]})["messages"][-1].content == "Done."
    return [tool["function"]["name"] for tool in server.requests[-1]["tools"]]


@pytest.mark.parametrize("run", [with_anthropic, with_langchain])
def test_a_recipe_fits_the_window(reading, run):
    run(reading, Map("Ship it."))
    assert "Ship it." in (prompt := last_prompt(reading)) and "signature" not in prompt


@pytest.mark.parametrize("run", [with_anthropic, with_langchain])
def test_a_recipe_offers_and_runs_the_tools_of_recall_and_a_map(reading, run):
    reading.script, plan = [*READS[:-1], *HELPED], Map("Ship it.")
    assert {"recall", "check_step"} <= set(run(reading, plan))
    recalled, checked = (json.dumps(request["messages"][-1]) for request in reading.requests[-2:])
    assert "The code on page 2 is #K-2." in recalled and f'"c{CALLS}"' in recalled
    assert "Noted." in checked and plan.position == ["read"]


def test_with_no_notes_anthropic_gets_signed_thinking_only_after_what_it_followed(reading):
    class NoNotes(Map):
        def __str__(self):
            return ""

    with_anthropic(reading, NoNotes(""))
    assert "signature" not in last_prompt(reading)
    prompts = [request["messages"] for request in reading.requests]
    assert "signature" in str(prompts[3])
    for prompt in prompts:
        signed = [i for i, message in enumerate(prompt) if "signature" in str(message)]
        assert all(prompt[:i] in prompts for i in signed)


def test_the_agents_sdk(reading):
    from agents import Agent, OpenAIResponsesModel, Runner, function_tool, set_tracing_disabled
    from openai import AsyncOpenAI

    set_tracing_disabled(True)  # or it would send a trace to OpenAI
    model = OpenAIResponsesModel("m", AsyncOpenAI(base_url=reading.url, api_key="made-up"))
    agent = Agent(name="reader", model=model, tools=[function_tool(read)])
    config = documented("RunConfig")["config"]
    assert Runner.run_sync(agent, TASK, run_config=config, max_turns=20).final_output == "Done."
    assert (
        re.findall(r'"rs(\d+)"', prompt := last_prompt(reading))
        == re.findall(r'"c(\d+)"', prompt)[::2]
    )
