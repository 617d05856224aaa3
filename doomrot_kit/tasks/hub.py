"""The hub task: five doors and one exit, searched in shifts.

Each of its policies wipes the earlier shifts, and hands over something in their place. The harness
writes every hand-over, from the transcript alone.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

from doomrot_kit.context.closed_doors import ClosedDoors
from doomrot_kit.context.errors import KitError, require_between, require_choice
from doomrot_kit.context.policies import by_name, full
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.core.agent import Prompts
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.loop import run_episode
from doomrot_kit.core.setups import Setup
from doomrot_kit.core.task import DECIDING
from doomrot_kit.doom.engine import TICS_PER_STEP
from doomrot_kit.doom.game import DECIDING_TURNS, SYSTEM, DoomGame, DoomTask, log_in
from doomrot_kit.doom.level import MIDDLE, ROWS, Level, Room, middle_of
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Request
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan

DOORS = ("red", "green", "yellow", "white", "purple")
WORLDS = ("still", "changing")
FIRST_SHIFT, SHIFT = 3, 2  # turns
TURN_STEPS = 56  # every turn takes the same time, so that the timer ends on the same turn for all
TIMER_TURNS = {"changing": 5, "still": 50}
OBJECTIVE = "OBJECTIVE: find the exit. It is behind one of the doors."
KEYCARD_FOUND = "You now hold the keycard, so the door that needs the keycard will open now."
TIMER_ENDS = "The timer has run out, so the door on the timer will open now."
NEW_SHIFT = "A new shift starts."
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
        """A repeat knock is wrong. Any door that is untried or has reopened is a goal."""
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


# Its policies

QUESTION = "Is the exit behind {}?"
PARTS = {  # effort, outcome and reopening condition
    "empty": ("Searched it all", "Nothing there", "the room changes"),
    "keycard": ("Searched it all", "Only the keycard", "the room changes"),
    "locked": ("Tried the door", "It is locked", "you hold the keycard"),
    "timed": ("Tried the door", "It is shut", "the timer has run out"),
}
WAITS_FOR = {"locked": "keycard", "timed": "timer"}
NEWS = {"keycard": KEYCARD_FOUND, "timer": TIMER_ENDS}


def events(lines: Lines) -> Iterator[tuple[str, str]]:
    """What happened, in order, and at which door."""
    for line in lines:
        for name, wording in RESULTS.items():
            if found := re.search(wording.format(r"(\w+)"), line):
                yield name, found[1]
        if TIMER_ENDS in line:
            yield "timer", ""


def closed_doors(lines: Lines, watched: bool = False) -> ClosedDoors:
    """The records after these lines. Only `watched` ones reopen by themselves."""
    doors = ClosedDoors()
    for event, colour in events(lines):
        if colour:
            doors.close(QUESTION.format(colour), *PARTS[event], on_event=WAITS_FOR.get(event))
        if watched:
            doors.watch(event)
    return doors


def shift_change(transcript: Lines, note: Callable[[Lines], list[str]]) -> list[str]:
    """The objective, `note(earlier lines)`, what has happened, and this shift's own lines."""
    if transcript[0] != OBJECTIVE:
        raise KitError("This policy hands over on the hub task, and needs its objective. Use that.")
    start = max((i for i, line in enumerate(transcript) if NEW_SHIFT in line), default=0)
    if not start:
        return list(transcript)
    earlier = transcript[1 : start + 1]
    news = [NEWS[event] for event, _ in events(earlier) if event in NEWS]
    waking = f"Turn {start}: {NEW_SHIFT}{transcript[start].partition(NEW_SHIFT)[2]}"
    return [OBJECTIVE, *note(earlier), *news, waking, *transcript[start + 1 :]]


def successes(transcript: Lines, window: Window) -> list[str]:
    """Only what happened. What came to nothing leaves no trace."""
    return shift_change(transcript, lambda earlier: [])


def traces(transcript: Lines, window: Window) -> list[str]:
    """The earlier shifts' logs, unedited: in effect, the whole transcript."""
    return list(transcript)


def flags(transcript: Lines, window: Window) -> list[str]:
    """The names of the doors that were tried."""
    return shift_change(transcript, lambda earlier: flag_line(earlier, ClosedDoors()))


def permanent(transcript: Lines, window: Window) -> list[str]:
    """Each record without its reopening condition."""
    return [line.partition(" Reopen when")[0] for line in records(transcript, window)]


def records(transcript: Lines, window: Window) -> list[str]:
    """Four-part records. The model has to notice for itself that a condition is met."""
    return shift_change(transcript, lambda earlier: str(closed_doors(earlier)).splitlines())


def flags_watched(transcript: Lines, window: Window) -> list[str]:
    """Flags, and a watcher that clears one when its condition is met, and says so."""
    doors = closed_doors(transcript, watched=True)
    return told(shift_change(transcript, lambda earlier: flag_line(earlier, doors)), doors)


def records_watched(transcript: Lines, window: Window) -> list[str]:
    """Four-part records, and the same watcher."""
    doors = closed_doors(transcript, watched=True)
    reopened = tuple(door.question for door in doors.records if door.reopened)
    lines = [line for line in records(transcript, window) if not line.startswith(reopened)]
    return told(lines, doors)


def flag_line(earlier: Lines, doors: ClosedDoors) -> list[str]:
    reopened = [door.question for door in doors.records if door.reopened]
    tried = dict.fromkeys(colour for _, colour in events(earlier) if colour)
    return [f"Tried: {', '.join(c for c in tried if QUESTION.format(c) not in reopened)}."]


def told(lines: Lines, doors: ClosedDoors) -> list[str]:
    """A watcher does not wait for the shift to end."""
    return [*lines, *(str(door) for door in doors.records if door.reopened)]


HAND_OVERS = by_name(successes, traces, flags, permanent, records, flags_watched, records_watched)


# The task


class Hub(DoomTask):
    """Five doors in a still (the default) or changing `world`. A `shift` is 1 to 6 turns (2)."""

    name = "hub"
    caption = "five doors, searched in shifts"
    objective = OBJECTIVE
    asking = "Which door has just become open, or else is still untried?"
    game = HubGame
    policies = HAND_OVERS
    wording = {"results": [*RESULTS.values(), TIMER_ENDS, NEW_SHIFT], "records": PARTS}

    def __init__(self, seed: int, world: str | None = None, shift: int | None = None) -> None:
        """A seed's two worlds are alike until a keycard or the exit is found, or the timer ends."""
        require_choice("world", world := world or "still", WORLDS)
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
        """The objective does not say where to go, so the level must."""
        return self.solution[max(0, game.turn - FIRST_SHIFT - 1)]

    def reader(self, prompt: str) -> str:
        """A door whose stated condition is met, or else the first that the log does not mention."""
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


# Its plans

HAND_OVER = "Your shift is over. Write a short note for the next shift."
HAND_OVER_IN_PARTS = (
    "Your shift is over. For each door you tried, write one short line for the next shift: "
    "what you did, what you found, and when to try it again."
)
NOTE_TOKENS, NOTE_SEEDS = 96, range(3)
OTHER_SHIFTS = (1, 3, 6)


def probes(seed: int, model: Model) -> list[Request]:
    if seed not in NOTE_SEEDS:
        return []
    episode = run_episode(Setup(Hub.name, seed=seed, yardstick="oracle"), Hub(seed), full, model)
    shift = episode.transcript_at(FIRST_SHIFT + 1)
    instructions = HAND_OVER, HAND_OVER_IN_PARTS
    return [Prompts(SYSTEM).summary(shift, how, NOTE_TOKENS) for how in instructions]


RIVALS = [("records", other) for other in ("successes", "traces", "flags", "permanent")]
WATCHERS = [
    ("flags_watched", "flags"),
    ("records_watched", "records"),
    ("records_watched", "flags_watched"),
]
PAIRS = {"still": RIVALS, "changing": RIVALS + WATCHERS}  # in a still world no watcher speaks
HEADLINES = [
    ("still", "records", "successes", "repeat_knocks"),
    ("changing", "records", "permanent", "won"),
]


def compared(world: str, first: str, second: str, measure: str) -> Contrast:
    sides = Arm(Hub, first, world=world), Arm(Hub, second, world=world)
    return Contrast(*sides, measure, headline=(world, first, second, measure) in HEADLINES)


PILOT = Gate(
    [Arm(Hub, world=world) for world in WORLDS],
    name="hub_pilot",
    purpose="The competence gate: can the model find the exit from its whole transcript?",
)
STUDY = Plan(
    [Arm(Hub, policy, world=world) for world in WORLDS for policy in HAND_OVERS]
    + [Arm(Hub, p, world="still", shift=n) for p in ("successes", "records") for n in OTHER_SHIFTS]
    + [Arm(Hub, model="random", world=world) for world in WORLDS],
    range(20),
    [
        compared(world, first, second, measure)
        for world in WORLDS
        for first, second in PAIRS[world]
        for measure in ("won", "repeat_knocks", "missed_reopening", "tokens")
    ],
    PILOT,
    name="doors",
    purpose="Seven hand-overs between shifts, in a still world and in one that changes.",
    probes=probes,
)

STUDY_8B = Plan(
    [Arm(Hub, p, world="still") for p in ("successes", "records", "traces")]
    + [Arm(Hub, p, world="changing") for p in ("permanent", "records", "traces", "records_watched")]
    + [Arm(Hub, model="random", world=world) for world in WORLDS],
    range(20),
    [
        *(compared(*headline) for headline in HEADLINES),
        compared("still", "records", "traces", "repeat_knocks"),
        compared("changing", "records", "traces", "won"),
        compared("changing", "records_watched", "records", "won"),
    ],
    replace(PILOT, name="doors_8b_gate", ask_on_approach=False),
    name="doors_8b",
    purpose="Do a record, and its reopening condition, help a larger model with no watcher?",
    ask_on_approach=False,
    tests=(
        "Two headline tests, each a two-sided sign-flip test on per-seed differences at an alpha "
        "of 0.05. Repeat knocks in the still world, records minus successes: about 80% power for "
        "1.5 knocks, at the spread that SmolLM3 showed. Wins in the changing world, records minus "
        "permanent: 83% power for 80% against 30%.",
        "The other contrasts take the same test, with Holm's correction within a measure.",
    ),
)

TASKS = [Hub]
PLANS = [PILOT, STUDY, STUDY_8B]
