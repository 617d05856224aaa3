"""The errand played in the engine. Whether a switch worked is read from the shutter it moves."""

from doomrot_kit.world.engine import Engine
from doomrot_kit.world.errand import Errand
from doomrot_kit.world.game import Game
from doomrot_kit.world.level import middle_of

RESULTS = {
    "on": "You turned on {}, so that step is done.",
    "jammed": "The {} switch jammed, so it needs another pull.",
    "already": "The {} switch was already on.",
    "shut": "The {} switch is behind a shutter.",
    "locked": "The {} did not open.",
}


class ErrandGame(Game):
    task: Errand

    def __init__(self, task: Errand, engine: Engine) -> None:
        self.on: list[str] = []
        super().__init__(task, engine)

    @property
    def turns_allowed(self) -> int:
        return self.task.turns

    @property
    def goal(self) -> str:
        return next((colour for colour in self.task.order if colour not in self.on), "exit")

    def judge(self, intent: str | None) -> str:
        wrong = intent in self.task.level.switches and intent != self.goal
        return "wrong" if wrong else super().judge(intent)

    def _carry_out(self, intent: str | None) -> str:
        if intent == "explore":
            for corner in (max(self._room.cells), min(self._room.cells), self._room.entrance):
                self.navigator.walk_to(corner)
            self.navigator.face(middle_of(self.task.level.places["exit"]))
            return "You explored the room."
        if intent is None or intent not in self.task.level.switches:
            result = super()._carry_out(intent)
            return RESULTS["locked"].format(intent) if "not open" in result else result
        result = self._pull(intent)
        switch = self.task.level.switches[intent]
        self.navigator.walk_to((switch.pad[0], self._room.entrance[1]))
        self.navigator.face(middle_of(switch.cell))
        return RESULTS[result].format(intent)

    def _pull(self, colour: str) -> str:
        switch = self.task.level.switches[colour]
        (x, y), before = middle_of(switch.cell), self._is_open(switch.opens)
        if not self.navigator.walk_to(switch.cell):
            return "shut"
        self.navigator.face((x, y + 9 * (switch.cell[1] - switch.pad[1])))  # square on to the wall
        self.navigator.press()
        if not self._is_open(switch.opens):
            return "jammed"
        self.on.append(colour)
        return "already" if before else "on"

    def _view(self) -> str:
        last = self.task.level.switches[self.task.order[-1]]
        return "the exit, now unlocked" if self._is_open(last.opens) else "the switches"

    def _heard(self) -> list[str]:
        return self.task.radio(self.turn)
