"""The errand task: switches to turn on in an arbitrary order, some of which jam.

Its policies keep a map. The harness keeps it, from the transcript alone.
"""

import re
from random import Random

from doomrot_kit.context.errors import KitError, require_between, require_choice
from doomrot_kit.context.map import Map
from doomrot_kit.context.policies import by_name, full
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.core.agent import Prompts
from doomrot_kit.core.loop import run_episode
from doomrot_kit.core.setups import Setup
from doomrot_kit.doom.game import SYSTEM, DoomGame, DoomTask, log_in
from doomrot_kit.doom.level import MIDDLE, ROWS, Cell, Level, Room, Switch, middle_of
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Request
from doomrot_kit.models.scripted import Scripted
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.tasks.radio_log import LOG_LINE, radio_log

COLOURS = ("red", "blue", "green", "yellow", "white", "purple", "orange", "pink")
SHORT, LONG = 2, 6  # steps
MAX_STEPS = len(COLOURS)
SPARE_TURNS = 3
MOST_NOISE = 100_000  # tokens

# Radio talk about somewhere else. A near miss names a switch, in as many tokens as plain talk.
FILLERS = {
    "plain": ("old", "big", "spare", "broken", "small", "last", "main", "new"),
    "near-miss": COLOURS,
}
TALK = {
    "plain": "Radio: another squad carried out the {} crate in another building.",
    "near-miss": "Radio: another squad turned on the {} switch in another building.",
}
RESULTS = {
    "on": "You turned on {}, so that step is done.",
    "jammed": "The {} switch jammed, so it needs another pull.",
    "already": "The {} switch was already on.",
    "shut": "The {} switch is behind a shutter.",
    "locked": "The {} did not open.",
}


# The level and its rules


def errand_objective(order: list[str]) -> str:
    return (
        f"OBJECTIVE: turn on the switches in this order: {', '.join(order)}. "
        "Choose exit when the exit is unlocked."
    )


def switch_room(colours: list[str], order: list[str], jamming: list[str]) -> Level:
    """Every switch but the first is behind a shutter, which the one before it opens."""
    east = 2 * ((len(colours) + 1) // 2) + 2
    floor = frozenset((x, MIDDLE + y) for x in range(1, east + 1) for y in (-1, 0, 1))
    gate, way_out = (east + 1, MIDDLE), (east + 3, MIDDLE)
    tiles = dict.fromkeys([*floor, (east + 2, MIDDLE)], ".") | {gate: "G", way_out: "X"}
    nooks: dict[str, tuple[Cell, Cell]] = {}
    for i, colour in enumerate(colours):
        x, side = 3 + 2 * (i // 2), (-1, 1)[i % 2]
        pad, cell = nooks[colour] = (x, MIDDLE + 2 * side), (x, MIDDLE + 3 * side)
        tiles |= {pad: "P", cell: "P" if colour == order[0] else "G"}
    opens = dict(zip(order, [*(nooks[colour][1] for colour in order[1:]), gate], strict=True))
    switches = {c: Switch(*nooks[c], opens.get(c), c in jamming) for c in colours}
    grid = tuple("".join(tiles.get((x, y), "#") for x in range(east + 5)) for y in range(ROWS))
    return Level(grid, (), (Room("room", (1, MIDDLE), floor),), {"exit": way_out}, switches)


class ErrandGame(DoomGame):
    """Whether a switch worked is read from the shutter that it moves."""

    task: "Errand"
    shutters = True

    def __init__(self, task: "Errand", camera: bool = False) -> None:
        self.on: list[str] = []
        super().__init__(task, camera)

    def goal(self) -> str:
        return next((colour for colour in self.task.order if colour not in self.on), "exit")

    def judge(self, intent: str | None) -> str:
        wrong = intent in self.task.level.switches and intent != self.goal()
        return "wrong" if wrong else super().judge(intent)

    def carry_out(self, intent: str | None) -> str:
        if intent == "explore":
            result = self.pace_the_room()
            self.navigator.face(middle_of(self.task.level.places["exit"]))
            return result
        if intent == "exit":
            self.go_to("exit")
            if self.engine.finished:
                return "You reached the exit."
            return RESULTS["locked"].format("exit")
        if intent is None or intent not in self.task.level.switches:
            return self.stand_still()
        result = self.pull(intent)
        switch = self.task.level.switches[intent]
        self.navigator.walk_to((switch.pad[0], self.room.entrance[1]))
        self.navigator.face(middle_of(switch.cell))
        return RESULTS[result].format(intent)

    def pull(self, colour: str) -> str:
        switch = self.task.level.switches[colour]
        (x, y), before = middle_of(switch.cell), self.is_open(switch.opens)
        if not self.navigator.walk_to(switch.cell):
            return "shut"
        self.navigator.face((x, y + 9 * (switch.cell[1] - switch.pad[1])))  # square on to the wall
        self.navigator.press()
        if not self.is_open(switch.opens):
            return "jammed"
        self.on.append(colour)
        return "already" if before else "on"

    def sight(self) -> str:
        last = self.task.level.switches[self.task.order[-1]]
        return "the exit, now unlocked" if self.is_open(last.opens) else "the switches"

    def heard(self) -> list[str]:
        task, switches, heard = self.task, list(self.task.level.switches), []
        if task.filler:
            talked_of = Random(f"radio {task.seed} {self.turn}").choice(switches)
            heard.append(TALK[task.filler].format(FILLERS[task.filler][COLOURS.index(talked_of)]))
        if task.noise:
            luck = Random(f"radio log {task.seed} {self.turn}")
            log = radio_log(task.noise / task.fewest_turns, switches, luck)
            heard.append(f"\n{log}\n")
        return heard


# Its policies


def chart(transcript: Lines, trusting: bool = False) -> Map:
    """The map after these lines. A `trusting` one takes every attempt for a success."""
    objective, *turns = transcript
    if not (objective.startswith("OBJECTIVE") and (order := colours_in(objective))):
        raise KitError("This policy maps the errand task, and needs its objective. Use that task.")
    errand = Map(objective)
    errand.open(*order, "exit")
    for number, line in enumerate(turns, 1):
        result, step = event_in(line)
        if step not in errand.steps and result != "shut":
            continue
        errand.attempt(step)
        errand.point(step, str(number))
        if result in ("on", "already") or trusting:
            errand.check(step, True)
        elif result == "jammed":
            errand.check(step, False)
        else:
            errand.rule_out(step, result)
        if result == "on":  # something moved, so what was shut may not be now
            errand.open(*(s for s in errand.ruled_out if s in (*order, "exit")))
    return errand


def colours_in(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if word in COLOURS]


def event_in(line: str) -> tuple[str, str]:
    for result, wording in RESULTS.items():
        if found := re.match(r"Turn \d+: " + wording.format(r"(\w+)"), line):
            return result, found[1]
    return "", ""


def drawn(errand: Map, window: Window, before: Lines = (), after: Lines = ()) -> list[str]:
    """The map's lines between other lines. A one-word reply cannot follow a pointer."""
    errand.pointers.clear()

    def prompt(text: str) -> list[str]:
        goal, *entries = text.splitlines()
        return [goal, *before, *entries, *after]

    return prompt(errand.render(window.budget, lambda text: window.count(prompt(text))))


def map_only(transcript: Lines, window: Window) -> list[str]:
    """The map and the present."""
    return drawn(chart(transcript), window, after=transcript[-1:])


def both(transcript: Lines, window: Window) -> list[str]:
    """The whole transcript, with the map just before the present."""
    return drawn(chart(transcript), window, transcript[1:-1], transcript[-1:])


def trusting_map(transcript: Lines, window: Window) -> list[str]:
    """A map that moves on every attempt, and the present."""
    return drawn(chart(transcript, trusting=True), window, after=transcript[-1:])


def stale_map(transcript: Lines, window: Window) -> list[str]:
    """The map as first drawn, and the present."""
    return drawn(chart(transcript[:1]), window, after=transcript[-1:])


def both_stale(transcript: Lines, window: Window) -> list[str]:
    """The whole transcript, with the map as first drawn."""
    return drawn(chart(transcript[:1]), window, transcript[1:-1], transcript[-1:])


def misread_map(transcript: Lines, window: Window) -> list[str]:
    """A map kept without fault, of the objective with its last switch overlooked."""
    order = chart(transcript[:1]).open_ends[:-1]
    misread = errand_objective(order[:-1] or order)
    return map_only([misread, *transcript[1:]], window)


def restart(transcript: Lines, window: Window) -> list[str]:
    """Half-way, the agent starts afresh with the objective and what is in front of it."""
    turn = len(chart(transcript[:1]).steps) // 2 + 2
    if len(transcript) <= turn:
        return list(transcript)
    sight = transcript[turn].rpartition("You see")[2]
    return [
        transcript[0],
        f"Turn {turn}: You were restarted. You see{sight}",
        *transcript[turn + 1 :],
    ]


def restart_with_map(transcript: Lines, window: Window) -> list[str]:
    """The same restart, with a map kept before it and after."""
    lines = restart(transcript, window)
    return drawn(chart(transcript), window, lines[1:-1], lines[-1:])


MAP_POLICIES = by_name(
    map_only, both, trusting_map, stale_map, both_stale, misread_map, restart, restart_with_map
)


# The task


class Errand(DoomTask):
    """1 to 8 `steps` (2), each a switch. `filler` adds radio talk: plain or near-miss.

    `noise` spreads about so many tokens of other squads' logs over a perfect game.
    """

    name = "errand"
    caption = "switches in an arbitrary order"
    asking = "Which comes next?"
    game = ErrandGame
    policies = MAP_POLICIES
    wording = {"results": RESULTS, "fillers": TALK, "spare turns": SPARE_TURNS}

    def __init__(
        self,
        seed: int,
        steps: int | None = None,
        filler: str | None = None,
        noise: int | None = None,
    ) -> None:
        """Up to six steps, a seed's room and menu are the same at every length."""
        steps = SHORT if steps is None else require_between("steps", steps, 1, MAX_STEPS)
        if filler is not None:
            require_choice("filler", filler, FILLERS)
        if noise is not None:
            require_between("noise", noise, 1, MOST_NOISE)
            self.wording = {**self.wording, "noise": LOG_LINE}
        rng = Random(f"errand {seed}")
        colours = COLOURS[: max(steps, LONG)]
        on_walls = rng.sample(colours, len(colours))
        self.order = rng.sample(colours, len(colours))[:steps]
        self.menu = tuple(rng.sample([*colours, "exit", "explore"], len(colours) + 2))
        jamming = rng.sample(self.order, (steps + 2) // 3)
        super().__init__(seed, switch_room(on_walls, self.order, jamming))
        self.objective, self.filler, self.noise = errand_objective(self.order), filler, noise
        self.fewest_turns = steps + len(jamming) + 1  # the pulls, and the walk to the exit
        self.turns = self.fewest_turns + SPARE_TURNS

    @classmethod
    def label(cls, option: str, value: object) -> str:
        return f"{value} tokens of noise" if option == "noise" else super().label(option, value)

    def help(self, intent: str) -> str:
        return "pull that switch" if intent in COLOURS else super().help(intent)

    def reader(self, prompt: str) -> str:
        """Trust a to-do list if there is one. Otherwise go by the last switch that was reached."""
        log = log_in(prompt)
        if "switches in this order" not in log:
            return "explore"
        if listed := re.search(r"^to do: (\w+)", log, re.MULTILINE):
            return listed[1]
        told = log.partition("switches in this order")[2].partition(".")[0]
        order = [word for word in re.findall(r"\w+", told) if word in self.menu]
        done = re.findall(r"(\w+)(?:, so that step is done| switch was already on)", log)
        jammed = re.findall(r"(\w+) switch jammed", log)
        places = [order.index(colour) + 1 for colour in done if colour in order]
        places += [order.index(colour) for colour in jammed if colour in order]
        return [*order, "exit"][max(places, default=0)]


# Its plans

WHAT_IS_RULED_OUT = "Which switches are ruled out right now? Name only their colours."
WRITE_A_MAP = "Write a short note for your replacement: goal, done, still to do, ruled out."
NOTE_TOKENS, NOTE_SEEDS = 96, range(3)


def fumbled(seed: int, model: Model) -> list[str]:
    """A transcript of the long errand: a wrong start, three switches on, then two wrong pulls."""
    task = Errand(seed, LONG)
    order, switches = task.order, task.level.switches
    pulls = [colour for colour in order[:3] for _ in range(2 if switches[colour].jams else 1)]
    moves = [order[1], *pulls, order[5], order[4]]
    replies = iter(moves)
    fumbler = Scripted("fumbler", lambda request: next(replies, "explore"), model.counter)
    episode = run_episode(Setup(task.name, seed=seed), task, full, fumbler)
    return episode.transcript_at(len(moves) + 1)


def probes(seed: int, model: Model) -> list[Request]:
    transcript, prompts = fumbled(seed, model), Prompts(SYSTEM)
    views = transcript, map_only(transcript, Window(None, len))
    requests = [prompts.summary(lines, WHAT_IS_RULED_OUT) for lines in views]
    if seed in NOTE_SEEDS:
        requests.append(prompts.summary(transcript, WRITE_A_MAP, NOTE_TOKENS))
    return requests


def pairs_on(steps: int) -> list[tuple[Arm, Arm]]:
    policies = [("map_only", "full"), ("both", "full"), ("trusting_map", "map_only")]
    policies += [("stale_map", "map_only"), ("restart_with_map", "restart")]
    if steps == SHORT:
        policies += [("both_stale", "full"), ("misread_map", "map_only")]
    pairs = [(Arm(Errand, a, steps=steps), Arm(Errand, b, steps=steps)) for a, b in policies]
    near_miss, plain = (Arm(Errand, steps=steps, filler=kind) for kind in ("near-miss", "plain"))
    return [*pairs, (near_miss, plain)]


PAIRS = pairs_on(LONG) + pairs_on(SHORT)
HEADLINE = Arm(Errand, "map_only", steps=LONG), Arm(Errand, steps=LONG), "won"

PILOT = Gate(
    [Arm(Errand, steps=SHORT)],
    name="errand_pilot",
    purpose="The competence gate: can the model run the short errand from its whole transcript?",
)
STUDY = Plan(
    [arm for first, second in PAIRS for arm in (second, first)]
    + [Arm(Errand, model="random", steps=steps) for steps in (SHORT, LONG)],
    range(16),
    [
        Contrast(first, second, measure, headline=(first, second, measure) == HEADLINE)
        for first, second in PAIRS
        for measure in ("won", "wasted_turns", "tokens")
    ],
    PILOT,
    name="maps",
    purpose="A map against the whole transcript, with nothing evicted.",
    probes=probes,
)

TASKS = [Errand]
PLANS = [PILOT, STUDY]
