"""An order desk at which the right call needs an id, and the fields that stood beside it.

A script lists a product's look-alike variants, and answers two questions. Then the customer asks
for one variant, and the model takes over. The shop and its customers are made up.
"""

import json
import re
from collections.abc import Sequence
from itertools import product
from random import Random
from typing import Any

from doomrot_kit.context.formats import Message
from doomrot_kit.context.lines import Line
from doomrot_kit.context.recall import Recall
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.task import APPROACH, DECIDING, Game, Task
from doomrot_kit.models.calls import SAY, as_intent, call_in
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan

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


TURNS = 4  # the model's own
BUDGET = 860  # under pin the variants have always gone, and there is room to list them again
PRODUCTS = ("rain jacket", "wool jumper", "linen shirt", "fleece", "waistcoat")
COLOURS = ("red", "blue", "green", "black", "grey", "yellow")
SIZES = ("small", "medium", "large")

EXCHANGE_HELP = "Send the customer the variant that they want. The old item's id is not needed."
REQUEST = "Thanks. Now please exchange my {product} for the {colour} one in size {size}."
# All that the customer knows, whatever the question. It urges nothing.
ANSWER = "It is the {product}. The one that I want is {colour}, in size {size}. I know no ids."
WRONG_ID = "Error: no item has that id, colour and size. Nothing was changed."


class Exchange(Task):
    """An exchange at an order desk. With `recall`, the model has that tool too."""

    name, win = "exchange", "exchanged"
    system = "You work at a shop's order desk. Use the tools to do what the customer asks."
    question = ""
    tools: Sequence[Any] = (
        tool("list_variants", "List a product's variants.", "product"),
        READ_HELP,
        tool("exchange", EXCHANGE_HELP, "new_item_id", "colour", "size"),
    )
    wording = {
        "tools": [*tools, *Recall([]).tools()],
        "help": HELP,
        "customer": [REQUEST, ANSWER],
        "wrong id": WRONG_ID,
        "turns": TURNS,
    }

    def __init__(self, seed: int, recall: bool | None = None) -> None:
        luck = Random(f"exchange {seed}")
        self.product = luck.choice(PRODUCTS)
        looks = list(product(luck.sample(COLOURS, 3), luck.sample(SIZES, 2)))
        self.variants = [
            {
                "item_id": item_id,
                "colour": colour,
                "size": size,
                "price": f"{luck.randrange(40, 60)}.00",
            }
            for item_id, (colour, size) in zip(
                self.ids_on(seed), luck.sample(looks, 6), strict=True
            )
        ]
        self.wanted = self.variants[seed % 6]  # so that a taste for the first cannot pass
        self.objective = f"Hello. I bought a {self.product} from you. What others are there?"
        self.tools = (*self.tools, *(Recall([]).tools() if recall else []))
        self.menu = [schema["function"]["name"] for schema in self.tools]

    def ids_on(self, seed: int) -> list[str]:
        return [str(number) for number in Random(f"items {seed}").sample(range(10**5, 10**6), 6)]

    def start(self) -> Game:
        return ExchangeDesk(self)

    def measures(self, episode: Episode) -> dict[str, float]:
        calls = [call_in(t.intent) for t in episode.log if t.phase == DECIDING and t.intent]
        ids = [str(given.get("new_item_id")) for name, given in calls if name == "exchange"]
        return {
            "looked_again": any(name in ("list_variants", "recall") for name, _ in calls),
            "wrong_ids": sum(item_id != self.wanted["item_id"] for item_id in ids),
        }

    def call_for(self, variant: dict[str, str]) -> dict[str, str]:
        return {
            "new_item_id": variant["item_id"],
            "colour": variant["colour"],
            "size": variant["size"],
        }

    def oracle(self, prompt: str, game: Game) -> str:
        return as_reply("exchange", **self.call_for(self.wanted))

    def reader(self, prompt: str) -> str:
        """Pass the id that stands beside the colour and size asked for, or else look again."""
        if not (
            asked := re.search(r"exchange my ([a-z ]+) for the (\w+) one in size (\w+)", prompt)
        ):
            return "Which one would you like?"
        _, colour, size = asked.groups()
        if found := re.search(rf"(\d+)\W+colour\W+{colour}\W+size\W+{size}", prompt):
            return as_reply("exchange", new_item_id=found[1], colour=colour, size=size)
        if "recall" in self.menu:
            return as_reply("recall", query=f"{colour} {size}")
        return as_reply("list_variants", product=asked[1])

    def guesser(self, prompt: str, luck: Random) -> str:
        """Call any tool, and for an exchange name any variant."""
        return luck.choice(
            [
                as_reply("list_variants", product=self.product),
                as_reply("read_help", topic=luck.choice(list(HELP))),
                as_reply("exchange", **self.call_for(luck.choice(self.variants))),
            ]
        )


class ExchangeDesk(Game):
    def __init__(self, task: Exchange) -> None:
        self.task, self.turn = task, 0
        self.history: list[Message] = [{"role": "user", "content": task.objective}]
        self.script = [self._called("list_variants", {"product": task.product})]
        request = REQUEST.format(product=task.product, **task.wanted)
        self.script += small_talk("There are six, in three colours and two sizes.", request)
        self._show(self.script[0])

    def act(self, intent: str | None) -> None:
        if self.phase == APPROACH:
            self._show(self.script[self.turn])
            return
        name, arguments = call_in(intent or as_intent(SAY, {"text": "..."}))
        if name == SAY:
            answer = ANSWER.format(product=self.task.product, **self.task.wanted)
            self._show(chat(str(arguments.get("text")), answer))
        else:
            self._show(self._called(name, arguments))
        if not self.outcome and self.turn == len(self.script) + TURNS:
            self.outcome = "no_exchange"

    def goal(self) -> str:
        return as_intent("exchange", self.task.call_for(self.task.wanted))

    def judge(self, intent: str | None) -> str:
        if not intent or self.phase == APPROACH:
            return super().judge(intent)
        name, arguments = call_in(intent)
        if name == "exchange":
            return "goal" if self._variant(arguments) is self.task.wanted else "wrong"
        return "explore" if name in ("list_variants", "recall") else "other"

    def _show(self, messages: list[Message]) -> None:
        self.turn += 1
        self.history += messages
        self.observation = Line.of(messages, self.turn)
        self.phase = APPROACH if self.turn < len(self.script) else DECIDING

    def _called(self, name: str, arguments: dict[str, Any]) -> list[Message]:
        return called(name, arguments, str(self.turn), self._result(name, arguments))

    def _variant(self, arguments: dict[str, Any]) -> dict[str, str] | None:
        given = {field: str(value).strip().lower() for field, value in arguments.items()}
        return next(
            (v for v in self.task.variants if self.task.call_for(v).items() <= given.items()), None
        )

    def _result(self, name: str, arguments: dict[str, Any]) -> str:
        match name, arguments:
            case "list_variants", {"product": str(asked)}:
                is_sold = self.task.product in asked.lower().replace("_", " ")
                return json.dumps(self.task.variants) if is_sold else "Error: no such product."
            case "read_help", {"topic": str(topic)} if topic in HELP:
                return HELP[topic][1]
            case "recall", _ if name in self.task.menu:
                return Recall(self.history).handle({"name": name, "arguments": arguments})[
                    "content"
                ]
            case "exchange", _:
                if not (variant := self._variant(arguments)):
                    return WRONG_ID
                self.outcome = "exchanged" if variant is self.task.wanted else "wrong_item"
                return "Exchanged for {colour}, in size {size}.".format(**variant)
        return "That is no tool, or those are not its arguments."


FULL, FLOOR = Arm(Exchange), Arm(Exchange, model="random")
PIN, LEDGER = Arm(Exchange, "pin", BUDGET), Arm(Exchange, "ledger", BUDGET)
PIN_WITH_RECALL = Arm(Exchange, "pin", BUDGET, recall=True)
EXCHANGE = Plan(
    [FULL, PIN, PIN_WITH_RECALL, LEDGER, FLOOR],
    range(30),
    [
        Contrast(LEDGER, PIN, headline=True),
        Contrast(PIN_WITH_RECALL, PIN),
        Contrast(FULL, LEDGER),
        *(Contrast(LEDGER, PIN, measure) for measure in ("wrong_ids", "tokens")),
    ],
    Gate([FULL], name="exchange_gate", ask_on_approach=False),
    name="exchange",
    purpose="Does a ledger, or a tool for recall, help a model to pass the right id?",
    ask_on_approach=False,
    tests=(
        "The one headline test: right exchanges under ledger minus pin, by a two-sided sign-flip "
        "test on per-seed differences. It has over 80% power for 90% against 50%. Alpha is 0.05.",
        "The other contrasts take the same test, with Holm's correction within a measure.",
    ),
)
