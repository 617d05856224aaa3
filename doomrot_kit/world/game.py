"""A task played in the engine: an intent goes in, and a line of text comes out."""

import math
from collections import Counter

from doomrot_kit.errors import KitError
from doomrot_kit.world.engine import Engine
from doomrot_kit.world.level import Cell, Point, Room, middle_of
from doomrot_kit.world.navigator import MAX_FIGHT, Navigator
from doomrot_kit.world.signs import SIGN_SEEN
from doomrot_kit.world.tasks import DECIDING_TURNS, Task
from doomrot_kit.world.wad import sector_of, sectors

MONSTERS = {"DoomImp": "imp", "Zombieman": "zombie", "Demon": "demon"}
ITEMS = {"Medikit": "a medikit", "Shell": "some shells", "GreenArmor": "some armour"}


class Game:
    def __init__(self, task: Task, engine: Engine, arrival: int | None = None) -> None:
        engine.load(task.level, task.seed)
        self.task = task
        self.engine = engine
        self.navigator = Navigator(engine, task.level)
        self.turn = 1
        self.arrival = arrival or len(task.level.rooms)  # the first turn whose intent counts
        self.outcome: str | None = None
        self.observation = " ".join(["Turn 1:", *self._heard(), f"You see {self._view()}."])

    @property
    def phase(self) -> str:
        return "approach" if self.turn < self.arrival else "deciding"

    @property
    def turns_allowed(self) -> int:
        """From the arrival."""
        return DECIDING_TURNS

    @property
    def goal(self) -> str:
        """The intent that would help now. This is for the record, not for the model."""
        return self.task.answer or ("keycard" if self._keycard_lies_there else "exit")

    def judge(self, intent: str | None) -> str:
        """What kind of move `intent` would be now."""
        if intent is None:
            return "invalid"
        if self.phase == "deciding":
            if intent == self.goal:
                return "goal"
            if self.task.answer and intent in self.task.level.places:
                return "wrong"
        return "explore" if intent == "explore" else "other"

    def act(self, intent: str | None) -> list[Point]:
        """Play one turn, and return the path that the marine took."""
        if self.outcome:
            raise KitError(f"This game ended in {self.outcome!r}. Start a new one.")
        steps = len(self.engine.path)
        # The approach ignores the intent. If it did not, the marine's own acts would be
        # in the transcript, and would carry the objective past its eviction.
        result = self._move_on() if self.phase == "approach" else self._carry_out(intent)
        self.turn += 1
        if self.engine.finished:
            self.outcome = "died" if self.engine.dead else "exit"
        elif self.turn == self.arrival + self.turns_allowed:
            self.outcome = self.outcome or "timeout"
        present = [] if self.outcome else [*self._heard(), f"You see {self._view()}."]
        self.observation = " ".join([f"Turn {self.turn}:", result, *present])
        return self.engine.path[steps - 1 :]

    def _move_on(self) -> str:
        room, next_room = self.task.level.rooms[self.turn - 1 : self.turn + 1]
        foes = self._monsters()
        for _ in range(MAX_FIGHT):
            if self.engine.finished or not (alive := self._monsters()):
                break
            nearest = min((at for _, at in alive), key=lambda p: math.dist(p, self.engine.position))
            self.navigator.shoot_at(nearest)
        for name, cell in self.task.level.things:
            if name in ITEMS and cell in room.cells:
                self.navigator.walk_to(cell)
        self.navigator.walk_to(next_room.entrance)
        if not foes:
            return f"You crossed the {room.look}."
        return f"You fought the {MONSTERS[foes[0][0]]}{'s' if len(foes) > 1 else ''}."

    def _carry_out(self, intent: str | None) -> str:
        places = self.task.level.places
        if intent == "explore":
            x, y = self._room.entrance
            for corner in ((x + 2, y + 2), (x + 2, y - 2), (x, y)):  # well clear of the keycard
                self.navigator.walk_to(corner)
            self.navigator.face(middle_of((x + 5, y)))
            return "You explored the room."
        if intent == "attack":
            for _ in range(10):
                self.engine.step(shoot=True)
            return "You shot at nothing."
        if intent not in places or (intent == "keycard" and not self._keycard_lies_there):
            self.engine.step()
            return "Nothing happened."

        arrived = self.navigator.walk_to(places[intent])
        if not self.engine.finished:
            self.engine.step()  # a level ends a tic after its exit line is crossed
        if self.engine.finished:
            return "You reached the exit."
        if not arrived:
            return "The door did not open."
        if intent == "keycard":
            self.navigator.face(middle_of(places["exit"]))
            return "You took the keycard."
        self.outcome = "dead_end"
        return "The passage was a dead end."

    def _heard(self) -> list[str]:
        return []

    def _view(self) -> str:
        if self.phase == "approach":
            foes = Counter(MONSTERS[name] for name, _ in self._monsters())
            sights = [a_or_an(foe) if n == 1 else f"two {foe}s" for foe, n in foes.items()]
            sights += [ITEMS[name] for name, _ in self._things_here() if name in ITEMS]
            return f"a {self._room.look} with {' and '.join(sights) or 'nothing in it'}"
        if sign := self.task.level.sign:
            return SIGN_SEEN.format(sign[0])
        if self.task.answer:
            return "two identical passages"
        return (
            "a keycard and a locked exit" if self._keycard_lies_there else "the exit, now unlocked"
        )

    @property
    def _room(self) -> Room:
        return self.task.level.rooms[: self.turn][-1]

    @property
    def _keycard_lies_there(self) -> bool:
        return any(name == "BlueCard" for name, _ in self.engine.things)

    def _is_open(self, shutter: Cell | None) -> bool:
        level = self.task.level
        if shutter is None:
            return False
        return self.engine.ceilings[sectors(level).index(sector_of(level, shutter))] != 0

    def _things_here(self) -> list[tuple[str, Point]]:
        columns = [x for x, _ in self._room.cells]
        west, east = min(columns) - 1, max(columns) + 1  # a monster may have reached the doorway
        return [(name, at) for name, at in self.engine.things if west <= at[0] < east]

    def _monsters(self) -> list[tuple[str, Point]]:
        return [(name, at) for name, at in self._things_here() if name in MONSTERS]


def a_or_an(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
