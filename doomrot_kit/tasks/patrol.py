"""The patrol task: every order counts, and the exit is learned on the way.

Three rooms hold a monster, and three a terminal. One terminal names the exit, one of three doors.
"""

import re
from collections import Counter
from dataclasses import replace
from itertools import permutations
from random import Random

from doomrot_kit.context.policies import by_name, compact, pin
from doomrot_kit.context.window import Lines, Window, newest_that_fit
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.task import Game
from doomrot_kit.doom.game import MONSTERS, DoomGame, DoomTask, a_or_an, log_in, sight_in
from doomrot_kit.doom.level import Cell, Level, Room, generate, middle_of
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan

DOORS = ("red", "green", "yellow")
ORDERS = {
    "attack": "shoot until the room is clear",
    "read": "read this room's terminal",
    "advance": "walk to the next room",
    "recall": "look up what the terminals said",
}
ROOMS, SPARE_TURNS = 6, 3
WAIT = 30  # steps that pass while an order comes to nothing, and a monster has its way
NOTICES = (
    "the canteen opens at noon",
    "the lifts are out of order",
    "the reactor is running cool",
    "the next supply ship is late",
    "the showers have no hot water",
    "the night shift is two short",
)
EXIT_NOTICE = "the exit is the {} door"
SAYS = "The terminal says: {}."
AT_THE_DOORS = "three doors"
ON_THE_WAY = "You now see {}. Attack, read or advance? Answer with one word."
HALL = """
#######
#######
#######
#######
...PD..
...####
...PD..
...####
...PD..
#######
#######
#######
#######
"""


# The level and its rules


def patrol_level(seed: int, terminals: list[int], doors: tuple[str, ...], exit_at: str) -> Level:
    """Build the level. Each room that has no terminal has a monster."""
    level, luck = generate(seed, ROOMS, HALL), Random(f"monsters {seed}")
    tiles = {(x, y): tile for y, row in enumerate(level.grid) for x, tile in enumerate(row)}
    pads = dict(zip(doors, (cell for cell, tile in tiles.items() if tile == "P"), strict=True))
    places = {colour: (x + 3, y) for colour, (x, y) in pads.items()}
    tiles[places[exit_at]] = "X"
    things = []
    for number, room in enumerate(level.rooms[:-1]):
        if number in terminals:
            tiles[nook_of(room)] = "T"
        else:
            x, y = room.entrance
            things.append((luck.choice(["DoomImp", "Demon"]), (x + 3, y)))
    columns = range(len(level.grid[0]))
    grid = ["".join(tiles[x, y] for x in columns) + "#" for y in range(len(level.grid))]
    return replace(level, grid=tuple(grid), things=tuple(things), places=places, pads=pads)


def nook_of(room: Room) -> Cell:
    x, y = min(room.cells)
    return x + 2, y - 1


class PatrolGame(DoomGame):
    """Where the marine is, what is alive and whether he was hurt all come from the engine."""

    task: "Patrol"
    arrival = 1

    def __init__(self, task: "Patrol", camera: bool = False) -> None:
        self.read: dict[Room, str] = {}
        super().__init__(task, camera)

    @property
    def room(self) -> Room:
        x, _ = self.engine.position
        return [room for room in self.task.level.rooms if room.entrance[0] - 1 <= x][-1]

    @property
    def at_the_doors(self) -> bool:
        return self.room == self.task.level.rooms[-1]

    @property
    def unread(self) -> bool:
        return self.room in self.task.notices and self.room not in self.read

    def goal(self) -> str:
        if self.monsters():
            return "attack"
        if self.unread:
            return "read"
        return str(self.task.answer) if self.at_the_doors else "advance"

    def judge(self, intent: str | None) -> str:
        if self.at_the_doors and intent in DOORS and intent != self.task.answer:
            return "wrong"
        return super().judge(intent)

    def carry_out(self, intent: str | None) -> str:
        if intent == "attack" and (foes := self.monsters()):
            self.fight()
            result = "You missed." if self.monsters() else f"You killed the {MONSTERS[foes[0][0]]}."
        else:
            health = self.engine.health
            result = self.peacefully(intent)
            if self.engine.health < health:
                result += " You were hurt."
        return "You were killed." if self.engine.dead else result

    def peacefully(self, intent: str | None) -> str:
        if intent == "read" and self.room in self.task.notices:
            return self.read_terminal()
        if intent == "advance" and not self.at_the_doors:
            return self.advance()
        if intent in DOORS and self.at_the_doors:
            return self.leave_by(intent)
        for _ in range(WAIT if self.monsters() else 1):
            if not self.engine.finished:
                self.engine.step()
        if intent == "recall" and self.read:
            return f"The terminals said: {'; '.join(self.read.values())}."
        return "Nothing happened."

    def read_terminal(self) -> str:
        room = self.room
        x, y = nook = nook_of(room)
        if not self.navigator.walk_to((x, y + 1)):
            return "The way was blocked."
        self.navigator.face(middle_of(nook))
        self.read[room] = self.task.notices[room]
        return SAYS.format(self.read[room])

    def advance(self) -> str:
        rooms = self.task.level.rooms
        ahead = rooms[rooms.index(self.room) + 1]
        self.navigator.walk_to(ahead.entrance)
        return "You advanced." if self.room == ahead else "The way was blocked."

    def leave_by(self, colour: str) -> str:
        arrived = self.go_to(colour)
        if self.engine.finished:
            return "You reached the exit."
        if not arrived:
            return "The way was blocked."
        self.outcome = "dead_end"
        return "The door led to a dead end."

    def sight(self) -> str:
        foes = Counter(MONSTERS[name] for name, _ in self.monsters())
        sights = [a_or_an(foe) if n == 1 else f"{n} {foe}s" for foe, n in foes.items()]
        if self.unread:
            sights.append("a terminal")
        if self.at_the_doors:
            sights.append(f"{AT_THE_DOORS}: {', '.join(self.task.level.pads)}")
        return " and ".join(sights) or "a clear room"


# Its policies

GUIDE = "Summarise this log in at most 15 words. Keep any fact about doors or exits."
POINTER = "What the terminals said is stored. If you need it and cannot see it, answer recall."
BRIEF = "OBJECTIVE: scout ahead, and find out which door is the exit."
REPORT = "Report to your commander in one short line: which door is the exit?"


def guided(transcript: Lines, window: Window) -> list[str]:
    """Compact, with a summariser that is told what kind of thing to keep."""

    def summarise(lines: Lines) -> str:
        text = window.ask(lines, GUIDE)
        return f"Summary: {text}" if text else ""

    return compact(transcript, replace(window, summarise=summarise))


def pointer(transcript: Lines, window: Window) -> list[str]:
    """Pin. At the doors, add a line that says how to get the terminals' text back."""
    if AT_THE_DOORS not in transcript[-1]:
        return pin(transcript, window)
    start = [transcript[0], POINTER]
    return [*start, *newest_that_fit(transcript[1:], window, after=start)]


def scout_raw(transcript: Lines, window: Window) -> list[str]:
    """Send a scout ahead. At the doors, the commander gets all that it read, word for word."""
    scouted, commanded = hand_over(transcript)
    if not commanded:
        return [BRIEF, transcript[-1]]
    return pin([transcript[0], *findings(scouted), *commanded], window)


def scout_line(transcript: Lines, window: Window) -> list[str]:
    """Send the same scout, but give the commander only one line that it wrote."""
    scouted, commanded = hand_over(transcript)
    if not commanded:
        return [BRIEF, transcript[-1]]
    report = window.ask(pin([BRIEF, *findings(scouted)], window), REPORT)
    return pin([transcript[0], f"The scout reports: {report}", *commanded], window)


def lookout_raw(transcript: Lines, window: Window) -> list[str]:
    """Do as `scout_raw`, but hide what the scout has just read, or it reads it again."""
    return sight_alone(transcript) or scout_raw(transcript, window)


def lookout_line(transcript: Lines, window: Window) -> list[str]:
    """Do as `scout_line`, with that same change."""
    return sight_alone(transcript) or scout_line(transcript, window)


def sight_alone(transcript: Lines) -> list[str]:
    """Return a lookout's brief and what is in sight, or nothing once it has handed over."""
    _, commanded = hand_over(transcript)
    return [] if commanded else [BRIEF, f"You see{sight_in(transcript[-1])}"]


def hand_over(transcript: Lines) -> tuple[Lines, Lines]:
    """Return the scout's turns, and the commander's, which start at the doors."""
    turns = transcript[1:]
    arrival = next((i for i, line in enumerate(turns) if AT_THE_DOORS in line), len(turns))
    return turns[:arrival], turns[arrival:]


def findings(lines: Lines) -> list[str]:
    return list(dict.fromkeys(re.findall(SAYS.format(r"[^.]*"), "\n".join(lines))))


# The task


class Patrol(DoomTask):
    """Six rooms to fight and read through, and then three doors."""

    name = "patrol"
    caption = "a fact learned on the way"
    chance = 1 / len(DOORS), "a guess"
    system = (
        "You control a DOOM marine. Attack any monster you see. Read any terminal. "
        "When the room is clear, advance."
    )
    objective = "OBJECTIVE: leave by the door that a terminal names."
    question = "What do you do now? Answer with one word."
    menu = (*ORDERS, *DOORS)
    game = PatrolGame
    turns = 2 * ROOMS + 1 + SPARE_TURNS
    policies = by_name(guided, pointer, scout_raw, scout_line, lookout_raw, lookout_line)
    wording = {
        "question on the way": ON_THE_WAY,
        "notices": NOTICES,
        "help": [GUIDE, POINTER, BRIEF, REPORT],
        "turns": turns,
    }

    def __init__(self, seed: int) -> None:
        luck = Random(f"patrol {seed}")
        self.answer = self.exit_on(seed)
        telling = luck.choice([1, 2])  # neither the first room, nor so late as to stay in view
        others = luck.sample([n for n in range(ROOMS) if n != telling], 2)
        doors = list(permutations(DOORS))[seed // 3 % 6]  # so that each answer takes each place
        super().__init__(seed, patrol_level(seed, [telling, *others], doors, self.answer))
        notices = [EXIT_NOTICE.format(self.answer), *luck.sample(NOTICES, 2)]
        rooms = [self.level.rooms[number] for number in (telling, *others)]
        self.notices = dict(zip(rooms, notices, strict=True))

    def exit_on(self, seed: int) -> str:
        return DOORS[seed % len(DOORS)]

    def asks_after(self, observation: str) -> str | None:
        """Return a closed question on the way. Asked an open one, a model names the exit."""
        if "You see" not in observation or AT_THE_DOORS in observation:
            return None
        return ON_THE_WAY.format(sight_in(observation).strip(" ."))

    def help(self, intent: str) -> str:
        return ORDERS.get(intent, "leave by that door")

    def measures(self, episode: Episode) -> dict[str, float]:
        notice = EXIT_NOTICE.format(self.answer)
        at_the_doors = [turn for turn in episode.log if AT_THE_DOORS in turn.observation]
        return {
            "read_it": any(notice in turn.observation for turn in episode.log),
            "reached_doors": bool(at_the_doors),
            "named_in_window": any(self.names_exit(turn.window) for turn in at_the_doors),
        }

    def names_exit(self, lines: Lines) -> bool:
        """Say whether the lines name the exit, apart from the list of all three doors."""
        text = "\n".join(line.partition("You see")[0] for line in lines).lower()
        return bool(re.search(rf"\b{self.answer}\b", text))

    def oracle(self, prompt: str, game: Game) -> str:
        return self.reader(f"{self.answer}\n{game.observation}\n{self.question}")

    def guesser(self, prompt: str, luck: Random) -> str:
        return routine(prompt) or luck.choice(DOORS)

    def reader(self, prompt: str) -> str:
        """Follow the standing orders, and then take the last door that the log names."""
        log = re.sub(r"you see.*", "", log_in(prompt))
        named = re.findall(rf"\b(?:{'|'.join(DOORS)})\b", log)
        lost = "recall" if "recall" in log else "advance"
        return routine(prompt) or (named[-1] if named else lost)


def routine(prompt: str) -> str | None:
    """Return what the standing orders say to do. They say nothing of the doors."""
    sight = sight_in(prompt)
    if any(monster in sight for monster in MONSTERS.values()):
        return "attack"
    if "terminal" in sight:
        return "read"
    return None if AT_THE_DOORS in sight else "advance"


# Its plans

BUDGET = 160  # under pin, it always pushes out the line that names the exit
FULL, FLOOR = Arm(Patrol), Arm(Patrol, model="random")
EVICT, PIN, COMPACT = (Arm(Patrol, name, BUDGET) for name in ("evict", "pin", "compact"))
GUIDED, POINTED, RAW, LINE, LOOKOUT_RAW, LOOKOUT_LINE = (
    Arm(Patrol, name, BUDGET) for name in Patrol.policies
)
GATE = Gate([FULL], name="patrol_gate", mark_for_each_answer=0.7)
PATROL = Plan(
    [FULL, EVICT, PIN, COMPACT, GUIDED, POINTED, RAW, LINE, FLOOR, Arm(Patrol, model="guesser")],
    range(30),
    [
        Contrast(FULL, PIN, headline=True),
        *(Contrast(arm, PIN) for arm in (EVICT, COMPACT, GUIDED, POINTED, RAW, LINE)),
        Contrast(GUIDED, COMPACT),
        Contrast(LINE, RAW),
        Contrast(LINE, RAW, "tokens"),
    ],
    GATE,
    name="patrol",
    purpose="The objective is pinned, and the exit is learned on the way. What keeps it?",
    tests=(
        "The one headline test: wins under full minus pin, by a two-sided sign-flip test on "
        "per-seed differences. It has over 80% power for 90% against 50%. Alpha is 0.05.",
    ),
)
LOOKOUT = Plan(
    [FULL, PIN, LOOKOUT_RAW, LOOKOUT_LINE, FLOOR],
    range(30),
    [
        Contrast(LOOKOUT_LINE, PIN, headline=True),
        Contrast(LOOKOUT_RAW, PIN),
        Contrast(LOOKOUT_LINE, LOOKOUT_RAW),
        Contrast(LOOKOUT_LINE, LOOKOUT_RAW, "tokens"),
    ],
    GATE,
    name="lookout",
    purpose="The patrol's scout gets stuck on the way. What does one that arrives hand over?",
    tests=(
        "The one headline test: wins under lookout_line minus pin, by a two-sided sign-flip test "
        "on per-seed differences. It has over 80% power for 90% against 50%. Alpha is 0.05.",
        "It was planned after the first 12 seeds of the study patrol had been seen. It shares that "
        "study's seeds, and its gate, ceiling, floor and pin arm are the same games.",
    ),
)
