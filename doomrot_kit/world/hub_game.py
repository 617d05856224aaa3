"""The hub played in the engine, which holds the lock and runs the timer."""

from doomrot_kit.world.engine import Engine
from doomrot_kit.world.game import Game
from doomrot_kit.world.hub import FIRST_SHIFT, TURN_STEPS, Hub
from doomrot_kit.world.level import middle_of

KEYCARD_FOUND = "You now hold the keycard, so the door that needs the keycard will open now."
TIMER_ENDS = "The timer has run out, so the door on the timer will open now."
NEW_SHIFT = "A new shift starts."
RESULTS = {
    "empty": "You searched behind the {} door and found nothing.",
    "locked": "The {} door is locked and needs the keycard.",
    "timed": "The {} door is on a timer, so you left it to run.",
    "keycard": "The {} room is a dead end. " + KEYCARD_FOUND,
}


class HubGame(Game):
    task: Hub

    def __init__(self, task: Hub, engine: Engine) -> None:
        self.closed: dict[str, str] = {}  # each door that is not worth another knock, and why
        super().__init__(task, engine, arrival=FIRST_SHIFT + 1)

    def judge(self, intent: str | None) -> str:
        """A repeat knock is wrong. Any door that is untried or has reopened is a goal."""
        if self.phase == "deciding" and intent in self.task.level.pads:
            return "wrong" if intent in self.closed else "goal"
        return "invalid" if intent is None else "explore" if intent == "explore" else "other"

    def _move_on(self) -> str:
        # The navigator works the first shift, so that every arm inherits the same closed doors.
        return self._carry_out(self.task.first_shift[self.turn - 1])

    def _carry_out(self, intent: str | None) -> str:
        end = len(self.engine.path) + TURN_STEPS
        if intent in self.task.level.pads:
            result = self._knock(str(intent))
        elif intent == "explore":
            for corner in (max(self._room.cells), min(self._room.cells), self._room.entrance):
                self.navigator.walk_to(corner)
            result = "You explored the room."
        else:
            result = "Nothing happened."
        while len(self.engine.path) < end and not self.engine.finished:
            self.engine.step()
        return result

    def _knock(self, colour: str) -> str:
        level, had_keycard = self.task.level, self._keycard_lies_there
        (x, y), far_end = level.pads[colour], level.places[colour]
        entered = self.navigator.walk_to(far_end)
        if not self.engine.finished:
            self.engine.step()  # a level ends a tic after its exit line is crossed
        if self.engine.finished:
            return "You reached the exit."
        self.navigator.walk_to((x, self._room.entrance[1]))
        self.navigator.face(middle_of((x, y)))
        if not entered:
            found = "timed" if level.timer and level.timer[0][0] == x else "locked"
        elif had_keycard and not self._keycard_lies_there:
            found = "keycard"
            self._reopen("locked")
        else:
            found = "empty"
        self.closed[colour] = found
        return RESULTS[found].format(colour)

    def _reopen(self, why: str) -> None:
        self.closed = {door: found for door, found in self.closed.items() if found != why}

    def _heard(self) -> list[str]:
        heard, timer = [], self.task.level.timer
        if "timed" in self.closed.values() and timer and self._is_open(timer[0]):
            self._reopen("timed")
            heard.append(TIMER_ENDS)
        if self.phase == "deciding" and (self.turn - self.arrival) % self.task.shift == 0:
            heard.append(NEW_SHIFT)
        return heard

    def _view(self) -> str:
        return "five doors"
