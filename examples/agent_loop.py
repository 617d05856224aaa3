"""An openai agent that fits its window, recalls what left it, and keeps a map and closed doors.

OPENAI_BASE_URL=http://localhost:11434/v1 OPENAI_API_KEY=any python agent_loop.py MODEL
"""

import json
import sys
from datetime import datetime
from pathlib import Path

from openai import OpenAI

from doomrot_kit import ClosedDoors, Map, Recall, fit

TASK = "Find which team owns the billing service, and tell me who is on call for it."
SYSTEM = "Use the tools. Keep your map up to date, and record each look that comes to nothing."
PAGES = {"billing": "Billing belongs to team Osprey.", "osprey": "On call this week: pager 4417."}
READ_PAGE = {
    "name": "read_page",
    "description": "Read a page of the wiki, by its one-word title.",
    "parameters": {"type": "object", "properties": {"title": {"type": "string"}}},
}
MAP_FILE, DOORS_FILE, LOG_FILE = Path("map.json"), Path("doors.json"), Path("messages.json")


def read_page(call):
    try:
        text = PAGES[json.loads(call.function.arguments)["title"].lower()]
    except (ValueError, LookupError, TypeError, AttributeError):
        text = "There is no such page."
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def run(model, most_turns=30):
    # With these two files, a fresh process carries on where a killed one stopped.
    plan = Map.load(MAP_FILE) if MAP_FILE.exists() else Map(TASK)
    doors = ClosedDoors.load(DOORS_FILE) if DOORS_FILE.exists() else ClosedDoors()
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": TASK}]
    tools, handlers = [{"type": "function", "function": READ_PAGE}], {}
    for helper in (plan, doors, Recall(messages)):
        tools += helper.tools()
        handlers |= {tool["function"]["name"]: helper.handle for tool in helper.tools()}
    client = OpenAI()

    for _ in range(most_turns):
        doors.watch(now=datetime.now())
        prompt = fit(messages, "ledger", 3000, notes=[plan, doors], tools=tools, reserve=500)
        reply = client.chat.completions.create(model=model, messages=prompt, tools=tools)
        message = reply.choices[0].message
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls or []:
            messages.append(handlers.get(call.function.name, read_page)(call))
        plan.save(MAP_FILE)
        doors.save(DOORS_FILE)
        LOG_FILE.write_text(json.dumps({"messages": messages, "tools": tools}))  # to audit later
        if not message.tool_calls:
            return message.content
    return f"Stopped after {most_turns} turns. Run it again to carry on."


if __name__ == "__main__":
    print(run(sys.argv[1]) if sys.argv[1:] else __doc__)
