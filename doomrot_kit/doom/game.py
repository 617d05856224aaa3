"""What every game in the engine shares: an intent goes in, and a line of text comes out."""

import math
from abc import abstractmethod
from collections import Counter
from random import Random
from typing import Any, ClassVar

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.task import APPROACH, DECIDING, Game, Task
from doomrot_kit.doom.engine import (
    MAX_FIGHT,
    Navigator,
    borrow_engine,
    engine_is_installed,
    give_back,
)
from doomrot_kit.doom.level import Cell, Level, Point, Room
from doomrot_kit.doom.playback import recorded_game
from doomrot_kit.doom.wad import sector_of, sectors

SYSTEM = "You control a DOOM marine."
DECIDING_TURNS = 6
MONSTERS = {"DoomImp": "imp", "Zombieman": "zombie", "Demon": "demon"}
ITEMS = {"Medikit": "a medikit", "Shell": "some shells", "GreenArmor": "some armour"}


class DoomTask(Task):
    system = SYSTEM
    win = "exit"
    game: ClassVar[type["DoomGame"]]
    caption: ClassVar[str] = ""  # beside its name, in a figure
    chance: ClassVar[tuple[float, str] | None] = None  # the win rate of luck, and what to call it

    seed: int
    level: Level
    turns = DECIDING_TURNS  # from the arrival

    def __init__(self, seed: int, level: Level) -> None:
        self.seed, self.level, self.grid = seed, level, level.grid

    def start(self, camera: bool = False) -> Any:
        """Return a `DoomGame`, or without the engine one that is looked up in the records."""
        return self.game(self, camera) if engine_is_installed() else recorded_game(self)

    def help(self, intent: str) -> str:
        """Say what an intent does, for a person at the controls."""
        return {"explore": "walk round the room", "exit": "go through the exit door"}[intent]

    def asks_after(self, observation: str) -> str | None:
        """Return a question for this turn alone, or None for the task's usual one."""
        return None

    def oracle(self, prompt: str, game: Game) -> str:
        """Reply as `reader` would if it were handed the objective beside the present line."""
        return self.reader("\n".join([self.objective, game.observation, self.question]))

    def guesser(self, prompt: str, luck: Random) -> str:
        return "exit" if "exit" in sight_in(prompt) else "explore"

    def parrot(self, prompt: str) -> str:
        return super().parrot(sight_in(prompt))


class DoomGame(Game):
    shutters = False  # whether it asks the engine which are open

    def __init__(self, task: DoomTask, camera: bool = False) -> None:
        self.task = task
        self.engine = borrow_engine(camera, self.shutters)
        self.engine.load(task.level, task.seed)
        self.navigator = Navigator(self.engine, task.level)
        self.turn, self.path = 1, list(self.engine.path)
        self.observe()

    @property
    def arrival(self) -> int:
        """The first turn whose intent counts."""
        return len(self.task.level.rooms)

    @abstractmethod
    def carry_out(self, intent: str | None) -> str:
        """Play an intent in the deciding room, and say what came of it."""

    @abstractmethod
    def sight(self) -> str:
        """Return what the marine sees now."""

    def heard(self) -> list[str]:
        return []

    def act(self, intent: str | None) -> None:
        if self.outcome:
            raise KitError(f"This game ended in {self.outcome!r}. Start a new one.")
        steps = len(self.engine.path)
        # The approach ignores the intent. If it did not, the marine's own acts would be
        # in the transcript, and would carry the objective past its eviction.
        result = self.move_on() if self.phase == APPROACH else self.carry_out(intent)
        self.path = self.engine.path[steps - 1 :]
        self.turn += 1
        if self.engine.finished:
            self.outcome = "died" if self.engine.dead else "exit"
        elif self.turn == self.arrival + self.task.turns:
            self.outcome = self.outcome or "timeout"
        self.observe(result)

    def observe(self, *result: str) -> None:
        self.phase = APPROACH if self.turn < self.arrival else DECIDING
        present = [] if self.outcome else [*self.heard(), f"You see {self.sight()}."]
        self.observation = " ".join([f"Turn {self.turn}:", *result, *present])
        self.asks = self.task.asks_after(self.observation)

    def close(self) -> None:
        give_back(self.engine)

    def move_on(self) -> str:
        """Clear this room of the approach, and walk to the next."""
        room, next_room = self.task.level.rooms[self.turn - 1 : self.turn + 1]
        foes = self.monsters()
        self.fight()
        for name, cell in self.task.level.things:
            if name in ITEMS and cell in room.cells:
                self.navigator.walk_to(cell)
        self.navigator.walk_to(next_room.entrance)
        if not foes:
            return f"You crossed the {room.look}."
        return f"You fought the {MONSTERS[foes[0][0]]}{'s' if len(foes) > 1 else ''}."

    def fight(self) -> None:
        for _ in range(MAX_FIGHT):
            if self.engine.finished or not (alive := self.monsters()):
                break
            nearest = min((at for _, at in alive), key=lambda p: math.dist(p, self.engine.position))
            self.navigator.shoot_at(nearest)

    def go_to(self, place: str) -> bool:
        """Walk to a place, and say whether the way was clear. The exit ends the level."""
        arrived = self.navigator.walk_to(self.task.level.places[place])
        if not self.engine.finished:
            self.engine.step()  # a level ends a tic after its exit line is crossed
        return arrived

    def stand_still(self) -> str:
        self.engine.step()
        return "Nothing happened."

    def pace_the_room(self) -> str:
        for corner in (max(self.room.cells), min(self.room.cells), self.room.entrance):
            self.navigator.walk_to(corner)
        return "You explored the room."

    def contents(self) -> str:
        """Describe a room of the approach, in words."""
        foes = Counter(MONSTERS[name] for name, _ in self.monsters())
        sights = [a_or_an(foe) if n == 1 else f"two {foe}s" for foe, n in foes.items()]
        sights += [ITEMS[name] for name, _ in self.things_here() if name in ITEMS]
        return f"a {self.room.look} with {' and '.join(sights) or 'nothing in it'}"

    @property
    def room(self) -> Room:
        return self.task.level.rooms[: self.turn][-1]

    @property
    def keycard_lies_there(self) -> bool:
        return any(name == "BlueCard" for name, _ in self.engine.things)

    def is_open(self, shutter: Cell | None) -> bool:
        level = self.task.level
        if shutter is None:
            return False
        return self.engine.ceilings[sectors(level).index(sector_of(level, shutter))] != 0

    def things_here(self) -> list[tuple[str, Point]]:
        columns = [x for x, _ in self.room.cells]
        west, east = min(columns) - 1, max(columns) + 1  # a monster may have reached the doorway
        return [(name, at) for name, at in self.engine.things if west <= at[0] < east]

    def monsters(self) -> list[tuple[str, Point]]:
        return [(name, at) for name, at in self.things_here() if name in MONSTERS]


def a_or_an(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def sight_in(prompt: str) -> str:
    return prompt.rpartition("You see")[2].partition("\n")[0]


def log_in(prompt: str) -> str:
    """Return the prompt in lower case, without its last line, which is the menu."""
    return prompt.rpartition("\n")[0].lower()
