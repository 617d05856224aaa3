"""The errand task: switches to turn on in an arbitrary order, some of which jam."""

import re
from collections.abc import Sequence
from random import Random

from doomrot_kit.context.errors import require_between, require_choice
from doomrot_kit.doom.game import DoomGame, DoomTask, log_in
from doomrot_kit.doom.level import MIDDLE, ROWS, Cell, Level, Room, Switch, middle_of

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
# Noise: a log of other squads' switches, in which every line is a near miss.
LOG = "Radio log from other buildings:\n{lines}\nEnd of log. In your own room:"
LOG_LINE = "squad={squad} building={building} switch={switch} result={result}"
TOKENS_PER_LINE = 15  # on average, in Granite's tokens. The log's frame takes as many
SQUADS = ("Alpha", "Bravo", "Delta", "Echo", "Kilo", "Lima", "Tango", "Victor")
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
    """Build the room. Each switch but the first has a shutter, which the one before it opens."""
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


def radio_log(tokens: float, colours: Sequence[str], luck: Random) -> str:
    """Return about so many tokens of log, and a line at least.

    With the same luck, a longer log starts with the shorter one.
    """
    lines = [
        LOG_LINE.format(
            squad=luck.choice(SQUADS),
            building=luck.randrange(2, 10),
            switch=luck.choice(colours),
            result=luck.choice(["on", "on", "jammed"]),
        )
        for _ in range(max(1, round(tokens / TOKENS_PER_LINE) - 1))
    ]
    return LOG.format(lines="\n".join(lines))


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

    def observe(self, *result: str) -> None:
        task = self.task
        if task.noise:
            luck = Random(f"radio log {task.seed} {self.turn}")
            log = radio_log(task.noise / task.fewest_turns, list(task.level.switches), luck)
            result = (log, *result)
        super().observe(*result)

    def heard(self) -> list[str]:
        task = self.task
        if not task.filler:
            return []
        talked_of = Random(f"radio {task.seed} {self.turn}").choice(list(task.level.switches))
        return [TALK[task.filler].format(FILLERS[task.filler][COLOURS.index(talked_of)])]


# The task


class Errand(DoomTask):
    """1 to 8 `steps` (2), each a switch. `filler` adds radio talk: plain or near-miss.

    `noise` spreads about so many tokens of other squads' logs over a perfect game.
    """

    name = "errand"
    caption = "switches in an arbitrary order"
    asking = "Which comes next?"
    game = ErrandGame
    wording = {"results": RESULTS, "fillers": TALK, "spare turns": SPARE_TURNS}

    def __init__(
        self,
        seed: int,
        steps: int | None = None,
        filler: str | None = None,
        noise: int | None = None,
    ) -> None:
        """Draw the errand. Up to six steps, a seed's room and menu are always the same."""
        steps = SHORT if steps is None else require_between("steps", steps, 1, MAX_STEPS)
        if filler is not None:
            require_choice("filler", filler, FILLERS)
        if noise is not None:
            require_between("noise", noise, 1, MOST_NOISE)
            self.wording = {**self.wording, "noise": [LOG, LOG_LINE]}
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
