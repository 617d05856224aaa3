"""The hub task: five doors and one exit, searched in shifts."""

import re
from itertools import product
from random import Random
from typing import Any

from doomrot_kit.context.errors import require_between, require_choice
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.task import DECIDING
from doomrot_kit.doom.engine import TICS_PER_STEP
from doomrot_kit.doom.game import DECIDING_TURNS, DoomGame, DoomTask, log_in
from doomrot_kit.doom.level import MIDDLE, ROWS, Level, Room, middle_of

DOORS = ("red", "green", "yellow", "white", "purple")
WORLDS = ("still", "changing")
FIRST_SHIFT, SHIFT = 3, 2  # turns
TURN_STEPS = 56  # every turn takes the same time, so that the timer ends on the same turn for all
TIMER_TURNS = {"changing": 5, "still": 50}
OBJECTIVE = "OBJECTIVE: find the exit. It is behind one of the doors."
KEYCARD_FOUND = "You now hold the keycard, so the door that needs the keycard will open now."
TIMER_ENDS = "The timer has run out, so the door on the timer will open now."
NEWS = {"keycard": KEYCARD_FOUND, "timer": TIMER_ENDS}
NEW_SHIFT = "A new shift starts."
PARTS = {  # effort, outcome and reopening condition
    "empty": ("Searched it all", "Nothing there", "the room changes"),
    "keycard": ("Searched it all", "Only the keycard", "the room changes"),
    "locked": ("Tried the door", "It is locked", "you hold the keycard"),
    "timed": ("Tried the door", "It is shut", "the timer has run out"),
}
RESULTS = {
    "empty": "You searched behind the {} door and found nothing.",
    "locked": "The {} door is locked and needs the keycard.",
    "timed": "The {} door is on a timer, so you left it to run.",
    "keycard": "The {} room is a dead end. " + KEYCARD_FOUND,
}


# The level and its rules


def hub_room(
    colours: list[str], locked: str, timed: str, turns: int, exit_at: str, keycard_at: str | None
) -> Level:
    floor = frozenset((x, MIDDLE + y) for x in range(1, 8) for y in (-1, 0, 1))
    tiles, pads, doors, places = dict.fromkeys(floor, "."), {}, {}, {}
    for i, colour in enumerate(colours):
        x, side = (2, 3, 4, 5, 6)[i], (-1, 1)[i % 2]
        pads[colour], doors[colour], room, places[colour] = (
            (x, MIDDLE + side * depth) for depth in (2, 3, 4, 5)
        )
        tiles |= {pads[colour]: "P", doors[colour]: {locked: "L", timed: "G"}.get(colour, "D")}
        tiles |= {room: str(i), places[colour]: "X" if colour == exit_at else str(i)}
    grid = tuple("".join(tiles.get((x, y), "#") for x in range(9)) for y in range(ROWS))
    things = (("BlueCard", places[keycard_at]),) if keycard_at else ()
    timer = doors[timed], (turns * TURN_STEPS - 12) * TICS_PER_STEP
    return Level(grid, things, (Room("hub", (4, MIDDLE), floor),), places, pads=pads, timer=timer)


class HubGame(DoomGame):
    """The engine holds the lock and runs the timer."""

    task: "Hub"
    shutters = True
    arrival = FIRST_SHIFT + 1

    def __init__(self, task: "Hub", camera: bool = False) -> None:
        self.closed: dict[str, str] = {}  # each door that is not worth another knock, and why
        super().__init__(task, camera)

    def goal(self) -> str:
        *on_the_way, way_out = self.task.solution
        return next((door for door in on_the_way if door not in self.closed), way_out)

    def judge(self, intent: str | None) -> str:
        """Call a repeat knock wrong, and any door that is untried or reopened a goal."""
        if self.phase == DECIDING and intent in DOORS:
            return "wrong" if intent in self.closed else "goal"
        return {None: "invalid", "explore": "explore"}.get(intent, "other")

    def move_on(self) -> str:
        # The navigator works the first shift, so that every arm inherits the same closed doors.
        return self.carry_out(self.task.first_shift[self.turn - 1])

    def carry_out(self, intent: str | None) -> str:
        end = len(self.engine.path) + TURN_STEPS
        if intent in DOORS:
            result = self.knock(intent)
        elif intent == "explore":
            result = self.pace_the_room()
        else:
            result = self.stand_still()
        while len(self.engine.path) < end and not self.engine.finished:
            self.engine.step()
        return result

    def knock(self, colour: str) -> str:
        level, had_keycard = self.task.level, self.keycard_lies_there
        x, y = level.pads[colour]
        entered = self.go_to(colour)
        if self.engine.finished:
            return "You reached the exit."
        self.navigator.walk_to((x, self.room.entrance[1]))
        self.navigator.face(middle_of((x, y)))
        if not entered:
            found = "timed" if level.timer and level.timer[0][0] == x else "locked"
        elif had_keycard and not self.keycard_lies_there:
            found = "keycard"
            self.reopen("locked")
        else:
            found = "empty"
        self.closed[colour] = found
        return RESULTS[found].format(colour)

    def reopen(self, why: str) -> None:
        self.closed = {door: found for door, found in self.closed.items() if found != why}

    def heard(self) -> list[str]:
        heard, timer = [], self.task.level.timer
        if "timed" in self.closed.values() and timer and self.is_open(timer[0]):
            self.reopen("timed")
            heard.append(TIMER_ENDS)
        if self.phase == DECIDING and (self.turn - self.arrival) % self.task.shift == 0:
            heard.append(NEW_SHIFT)
        return heard

    def sight(self) -> str:
        return "five doors"


# The task


class Hub(DoomTask):
    """Five doors in a still (the default) or changing `world`. A `shift` is 1 to 6 turns (2)."""

    name = "hub"
    caption = "five doors, searched in shifts"
    objective = OBJECTIVE
    asking = "Which door has just become open, or else is still untried?"
    game = HubGame
    wording = {"results": [*RESULTS.values(), TIMER_ENDS, NEW_SHIFT], "records": PARTS}

    def __init__(self, seed: int, world: str | None = None, shift: int | None = None) -> None:
        """Draw the hub. Its worlds are alike until a keycard, the exit or the timer's end."""
        world = world or "still"
        require_choice("world", world, WORLDS)
        self.shift = SHIFT if shift is None else require_between("shift", shift, 1, DECIDING_TURNS)
        rng = Random(f"hub {seed}")
        on_walls = rng.sample(DOORS, len(DOORS))
        locked, timed, empty, other, prize = rng.sample(DOORS, len(DOORS))
        self.menu = tuple(rng.sample([*DOORS, "explore"], len(DOORS) + 1))
        self.first_shift = rng.sample([locked, timed, empty], FIRST_SHIFT)
        timer, keycard_at = TIMER_TURNS["still"], None
        if world == "still":
            self.solution = [prize]  # from the second shift on
        elif seed % 2 == 0:
            self.solution, keycard_at = [prize, locked], prize
        else:
            self.solution, timer = [other, prize, timed], TIMER_TURNS["changing"]
        level = hub_room(on_walls, locked, timed, timer, self.solution[-1], keycard_at)
        super().__init__(seed, level)

    @classmethod
    def label(cls, option: str, value: object) -> str:
        return f"shifts of {value}" if option == "shift" else super().label(option, value)

    def help(self, intent: str) -> str:
        return "try that door" if intent in DOORS else super().help(intent)

    def measures(self, episode: Episode) -> dict[str, float]:
        # The exit is always behind the door that reopens, so to try it again is to win.
        changed = any(news in turn.observation for turn in episode.log for news in NEWS.values())
        return {
            "repeat_knocks": sum(turn.kind == "wrong" for turn in episode.log),
            "missed_reopening": changed and episode.won is False,
        }

    def oracle(self, prompt: str, game: Any) -> str:
        """Follow the level's solution, since the objective does not say where to go."""
        return self.solution[max(0, game.turn - FIRST_SHIFT - 1)]

    def reader(self, prompt: str) -> str:
        """Pick a door whose condition is met, or else the first that the log does not name."""
        log = log_in(prompt)
        if "behind one of the doors" not in log:
            return "explore"
        news = " ".join(line for line in log.splitlines() if "reopen when" not in line)
        met = [name for name in NEWS if re.search(f"hold the {name}|{name} has", news)]
        doors = [intent for intent in self.menu if intent in DOORS]
        for door, name in product(doors, met):
            if re.search(rf"{door}( door is [^.]*|\?.*(when|now that) [^.]*){name}", log):
                return door
        return next((door for door in doors if not re.search(rf"\b{door}\b", log)), "explore")
