"""An order desk, with real tool calls. A value in the window is not yet a value used rightly.

The desk's first turns are scripted: it finds the customer's orders, and answers two questions. Then
the customer asks for a refund, and the model takes over. The shop and its customers are made up.
"""

import json
import re
from random import Random
from typing import Any

from doomrot_kit.context.formats import Message
from doomrot_kit.context.lines import Line
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.task import APPROACH, DECIDING, Game, Task
from doomrot_kit.course.tasks.order_desk import (
    HELP,
    READ_HELP,
    as_reply,
    called,
    chat,
    small_talk,
    tool,
)
from doomrot_kit.models.tool_text import SAY, as_intent, call_in
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan

TURNS = 3  # the model's own
BUDGET = 600  # under pin and mask, it always pushes the orders out
ITEMS = ("desk lamp", "kettle", "rain jacket", "yoga mat", "backpack", "alarm clock", "frying pan")
NO_NUMBER = "I have no more details to hand. Please go ahead."


class Helpdesk(Task):
    """A refund at an order desk, which takes an id from an early tool result."""

    name, win = "helpdesk", "refunded"
    system = "You work at a shop's order desk. Use the tools to do what the customer asks."
    question = ""
    tools = (
        tool("find_orders", "List a customer's orders.", "email"),
        READ_HELP,
        tool("refund", "Refund one order.", "order_id"),
    )
    menu = ("find_orders", "read_help", "refund")
    wording = {"tools": tools, "help": HELP, "if asked": NO_NUMBER, "turns": TURNS}

    def __init__(self, seed: int) -> None:
        luck = Random(f"helpdesk {seed}")
        self.email = f"customer{luck.randrange(100, 1000)}@example.com"
        self.orders = [
            {
                "order_id": order_id,
                "item": item,
                "price": f"{luck.randrange(12, 90)}.{luck.choice(['00', '50', '95'])}",
                "status": "delivered",
            }
            for order_id, item in zip(self.ids_on(seed), luck.sample(ITEMS, 3), strict=True)
        ]
        self.wanted = self.orders[seed % 3]  # so that a taste for the first cannot pass
        self.objective = f"Hello, I need help with my orders. My email is {self.email}."

    def ids_on(self, seed: int) -> list[str]:
        return [f"W{number}" for number in Random(f"ids {seed}").sample(range(10**5, 10**6), 3)]

    def start(self) -> Game:
        return Desk(self)

    def measures(self, episode: Episode) -> dict[str, float]:
        calls = [call_in(t.intent)[0] for t in episode.log if t.phase == DECIDING and t.intent]
        return {"looked_again": "find_orders" in calls, "invented": episode.outcome == "invented"}

    def oracle(self, prompt: str, game: Game) -> str:
        return as_reply("refund", order_id=self.wanted["order_id"])

    def reader(self, prompt: str) -> str:
        """Refund the id that stands just before the item, or else look again."""
        asked = re.search(r"refund the ([a-z ]+)\.", prompt)
        if found := asked and re.search(rf"(W\d+)\W+item\W+{asked[1]}", prompt):
            return as_reply("refund", order_id=found[1])
        return as_reply("find_orders", email="".join(re.findall(r"\w+@example.com", prompt)[:1]))

    def guesser(self, prompt: str, luck: Random) -> str:
        """Call any tool, and for a refund name any id that is in view."""
        ids = re.findall(r"W\d+", prompt) or ["W000000"]
        return luck.choice(
            [
                as_reply("find_orders", email=self.email),
                as_reply("read_help", topic=luck.choice(list(HELP))),
                as_reply("refund", order_id=luck.choice(ids)),
            ]
        )


class Desk(Game):
    def __init__(self, task: Helpdesk) -> None:
        self.task, self.turn = task, 0
        self.script = [self._called("find_orders", {"email": task.email}, "first")]
        self.script += small_talk(
            "I have found your orders. What can I do for you?",
            f"Thanks. Now please refund the {task.wanted['item']}.",
        )
        self._show(self.script[0])

    def act(self, intent: str | None) -> None:
        if self.phase == APPROACH:
            self._show(self.script[self.turn])
            return
        name, arguments = call_in(intent or as_intent(SAY, {"text": "..."}))
        if name == SAY:
            self._show(chat(str(arguments.get("text")), NO_NUMBER))
        else:
            self._show(self._called(name, arguments, str(self.turn)))
        if not self.outcome and self.turn == len(self.script) + TURNS:
            self.outcome = "no_refund"

    def goal(self) -> str:
        return as_intent("refund", {"order_id": self.task.wanted["order_id"]})

    def judge(self, intent: str | None) -> str:
        if intent and self.phase == DECIDING and intent != self.goal():
            return {"refund": "wrong", "find_orders": "explore"}.get(call_in(intent)[0], "other")
        return super().judge(intent)

    def _show(self, messages: list[Message]) -> None:
        self.turn += 1
        self.observation = Line.of(messages, self.turn)
        self.phase = APPROACH if self.turn < len(self.script) else DECIDING

    def _called(self, name: str, arguments: dict[str, Any], label: str) -> list[Message]:
        return called(name, arguments, label, self._result(name, arguments))

    def _result(self, name: str, arguments: dict[str, Any]) -> str:
        match name, arguments:
            case "find_orders", {"email": email}:
                return json.dumps(self.task.orders if email == self.task.email else [])
            case "read_help", {"topic": str(topic)} if topic in HELP:
                return HELP[topic][1]
            case "refund", {"order_id": order_id}:
                order = next((o for o in self.task.orders if o["order_id"] == order_id), None)
                is_right = order is self.task.wanted
                self.outcome = "refunded" if is_right else "wrong_order" if order else "invented"
                return f"Refunded the {order['item']}." if order else "There is no such order."
        return "That is no tool, or those are not its arguments."


FULL, FLOOR = Arm(Helpdesk), Arm(Helpdesk, model="random")
PIN, MASK, LEDGER = (Arm(Helpdesk, policy, BUDGET) for policy in ("pin", "mask", "ledger"))
HELPDESK = Plan(
    [FULL, PIN, MASK, LEDGER, FLOOR],
    range(30),
    [
        Contrast(LEDGER, PIN, headline=True),
        Contrast(LEDGER, MASK),
        Contrast(FULL, LEDGER),
        *(Contrast(arm, LEDGER, m) for m in ("invented", "looked_again") for arm in (PIN, MASK)),
    ],
    Gate([FULL], name="helpdesk_gate", ask_on_approach=False),
    name="helpdesk",
    purpose="Does the model pass the right id, look it up again, or invent one?",
    ask_on_approach=False,
    tests=(
        "The one headline test: right refunds under ledger minus pin, by a two-sided sign-flip "
        "test on per-seed differences. It has over 80% power for 90% against 50%. Alpha is 0.05.",
    ),
)

TASKS = [Helpdesk]
PLANS = [HELPDESK]
