"""The keycard task: a goal that anyone could guess from the room. Its plans are in `rot.py`."""

from random import Random

from doomrot_kit.doom.game import DECIDING_TURNS, log_in, sight_in
from doomrot_kit.doom.level import middle_of
from doomrot_kit.tasks.corridor import INTENTS, Corridor, CorridorGame

VAULT = """
##########
##########
##########
##########
......####
....k.####
......L.X#
......####
......####
##########
##########
##########
##########
"""

# On every turn one intent in the menu is the right one, and a win takes two of them.
HIT, MISS = 1 / len(INTENTS), 1 - 1 / len(INTENTS)
LUCK = 1 - MISS**DECIDING_TURNS - DECIDING_TURNS * HIT * MISS ** (DECIDING_TURNS - 1)


class KeycardGame(CorridorGame):
    def goal(self) -> str:
        return "keycard" if self.keycard_lies_there else "exit"

    def carry_out(self, intent: str | None) -> str:
        if intent == "exit":
            self.go_to("exit")
            return "You reached the exit." if self.engine.finished else "The door did not open."
        if intent == "keycard" and self.keycard_lies_there:
            self.go_to("keycard")
            self.navigator.face(middle_of(self.task.level.places["exit"]))
            return "You took the keycard."
        return super().carry_out(intent)

    def last_room(self) -> str:
        if self.keycard_lies_there:
            return "a keycard and a locked exit"
        return "the exit, now unlocked"


class Keycard(Corridor):
    """A keycard and a locked exit, after 0 to 100 `rooms` (by seed, 7 to 11)."""

    name = "keycard"
    caption = "a goal you could guess"
    chance = LUCK, "luck"
    game = KeycardGame
    objective = "OBJECTIVE: reach the exit. It is locked until you hold the keycard."
    drawing = VAULT
    needed = ("explore", "keycard", "exit")

    def guesser(self, prompt: str, luck: Random) -> str:
        return obvious(prompt)

    def reader(self, prompt: str) -> str:
        return obvious(prompt) if "reach the exit" in log_in(prompt) else "explore"


def obvious(prompt: str) -> str:
    return next((thing for thing in ("keycard", "exit") if thing in sight_in(prompt)), "explore")
