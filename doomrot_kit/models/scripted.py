"""Yardsticks: a few lines of script each, to show what luck, or plain reading, would score."""

import random
import re
from collections.abc import Callable, Sequence
from itertools import product

from doomrot_kit.calls import Reply, Request
from doomrot_kit.models.base import Model
from doomrot_kit.models.tokens import TokenCounter

Script = Callable[[Request], str]


def wanderer(request: Request) -> str:
    return "explore"


def random_intent(request: Request) -> str:
    return random.Random(f"random {request.seed}").choice(request.intents)


def guesser(request: Request) -> str:
    """Never reads the objective. It does the obvious thing, and at a bare fork tosses a coin."""
    sight = request.user.rpartition("You see")[2].partition("\n")[0]
    if signed := re.search(r"sign over the (\w+)", sight):
        return signed[1]
    if "passages" in sight:
        return random.Random(f"guess {request.seed}").choice(["north", "south"])
    return "keycard" if "keycard" in sight else "exit" if "exit" in sight else "explore"


def reader(request: Request) -> str:
    """Does what the prompt tells it to, and explores when the prompt does not say."""
    log = request.user.rpartition("\n")[0].lower()  # the last line is the menu
    if "switches in this order" in log:
        return next_on_errand(log, request.intents)
    if "behind one of the doors" in log:
        return next_door(log, request.intents)
    obvious = guesser(request)
    if obvious in ("north", "south"):
        named = re.findall(r"(?<!sign over the )\b(?:north|south)\b", log)
        return named[-1] if named else obvious if "sign over" in log else "explore"
    return obvious if "reach the exit" in log else "explore"


def next_on_errand(log: str, menu: Sequence[str]) -> str:
    """Trust a to-do list if there is one. Otherwise go by the last switch that was reached."""
    if listed := re.search(r"^to do: (\w+)", log, re.MULTILINE):
        return listed[1]
    told = log.partition("switches in this order")[2].partition(".")[0]
    order = [word for word in re.findall(r"\w+", told) if word in menu]
    reached = re.findall(
        r"(\w+)(, so that step is done| switch was already on| switch jammed)", log
    )
    places = [order.index(name) + ("jammed" not in how) for name, how in reached if name in order]
    return [*order, "exit"][max(places, default=0)]


def next_door(log: str, menu: Sequence[str]) -> str:
    """A door whose stated condition is met, or else the first that the log does not mention."""
    lines = log.splitlines()
    news = " ".join(line for line in lines if "reopen when" not in line)
    met = [name for name in ("keycard", "timer") if re.search(f"hold the {name}|{name} has", news)]
    doors = [intent for intent in menu if intent != "explore"]
    for door, name in product(doors, met):
        if re.search(rf"{door}( door is [^.]*|\?.*(when|now that) [^.]*){name}", log):
            return door
    return next((door for door in doors if not re.search(rf"\b{door}\b", log)), "explore")


# The oracle reads too, but is handed the objective on every turn, whatever the window holds.
YARDSTICKS: dict[str, Script] = {
    "oracle": reader,
    "guesser": guesser,
    "wanderer": wanderer,
    "random": random_intent,
    "reader": reader,
}


class Scripted(Model):
    def __init__(self, name: str, script: Script, counter: TokenCounter) -> None:
        self.name = f"scripted:{name}"  # so that no table can pass it off as a model
        self.script = script
        self.counter = counter

    def ask(self, request: Request) -> Reply:
        return Reply(self.script(request) if request.intents else "Earlier turns went by.")
