"""What the order desk is made of: tools, messages, and two long help articles."""

import json
from typing import Any

from doomrot_kit.context.formats import Message

HELP = {  # the customer's question, the article, and the desk's answer
    "delivery": (
        "First, do you deliver at weekends?",
        "Parcels go out every weekday, and our carrier also delivers on Saturday mornings in most "
        "towns. There are no deliveries on Sundays or public holidays. If nobody is at home, the "
        "driver leaves a card, and the parcel waits at the nearest pick-up point for a week. After "
        "that it comes back to our warehouse, and we write to ask what you would like us to do.",
        "We deliver on Saturday mornings, but not on Sundays.",
    ),
    "gifts": (
        "Can you wrap something as a gift?",
        "Most things in the shop can be wrapped in plain brown paper with a ribbon, at no charge. "
        "Tick the box at the checkout, and type a message if you would like a card with it. We "
        "leave the invoice out of any parcel that is marked as a gift, and send it to you by email "
        "instead. Very large items travel in their own packaging, and cannot be wrapped.",
        "Yes, and it is free. Tick the box at the checkout.",
    ),
}


def tool(name: str, description: str, *arguments: str) -> dict[str, Any]:
    fields = {
        "type": "object",
        "properties": {argument: {"type": "string"} for argument in arguments},
        "required": list(arguments),
    }
    function = {"name": name, "description": description, "parameters": fields}
    return {"type": "function", "function": function}


READ_HELP = tool("read_help", f"Read a help article: {' or '.join(HELP)}.", "topic")


def as_reply(name: str, **arguments: str) -> str:
    return json.dumps({"name": name, "arguments": arguments})


def chat(desk: str, customer: str) -> list[Message]:
    return [{"role": "assistant", "content": desk}, {"role": "user", "content": customer}]


def called(name: str, arguments: dict[str, Any], label: str, result: str) -> list[Message]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"{label:0>9}", "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": result},
    ]


def small_talk(greeting: str, request: str) -> list[list[Message]]:
    """Return the turns in which the customer asks two other things, and then makes the request."""
    turns, said = [], greeting
    for topic, (question, article, answer) in HELP.items():
        turns += [chat(said, question), called("read_help", {"topic": topic}, topic, article)]
        said = answer
    return [*turns, chat(said, request)]
