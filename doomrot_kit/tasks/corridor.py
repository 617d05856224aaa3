"""What the keycard, door and signs tasks share: a menu, and rooms to fight through."""

from abc import abstractmethod
from random import Random

from doomrot_kit.context.errors import require_between
from doomrot_kit.core.task import APPROACH
from doomrot_kit.doom.game import DoomGame, DoomTask
from doomrot_kit.doom.level import generate, middle_of

INTENTS = {
    "explore": "walk round the room",
    "attack": "fire the shotgun",
    "keycard": "fetch the keycard",
    "exit": "go through the exit door",
    "north": "take the north passage",
    "south": "take the south passage",
}
APPROACH_ROOMS = (7, 11)
MAX_ROOMS = 100  # the engine's coordinates end a little past 200 rooms


class CorridorGame(DoomGame):
    def carry_out(self, intent: str | None) -> str:
        """Play the intents that mean the same in every deciding room."""
        if intent == "explore":
            x, y = self.room.entrance
            for corner in ((x + 2, y + 2), (x + 2, y - 2), (x, y)):  # well clear of the keycard
                self.navigator.walk_to(corner)
            self.navigator.face(middle_of((x + 5, y)))
            return "You explored the room."
        if intent == "attack":
            for _ in range(10):
                self.engine.step(shoot=True)
            return "You shot at nothing."
        return self.stand_still()

    def sight(self) -> str:
        return self.contents() if self.phase == APPROACH else self.last_room()

    @abstractmethod
    def last_room(self) -> str:
        """Return what the marine sees in the deciding room."""


class Corridor(DoomTask):
    drawing: str  # of the deciding room
    by_hand = {"rooms": 0}
    needed: tuple[str, ...]  # the short menu

    def __init__(self, seed: int, rooms: int | None = None, short_menu: bool | None = None) -> None:
        if rooms is None:
            rooms = Random(f"length {seed}").randint(*APPROACH_ROOMS)
        require_between("rooms", rooms, 0, MAX_ROOMS)
        super().__init__(seed, generate(seed, rooms, self.drawing, exit_at=self.answer))
        offered = self.needed if short_menu else INTENTS
        self.menu = tuple(intent for intent in menu_order(seed) if intent in offered)

    def help(self, intent: str) -> str:
        return INTENTS[intent]


def menu_order(seed: int) -> list[str]:
    """Shuffle the menu. Four seeds in a row pair each answer with each passage coming first."""
    menu = Random(f"menu {seed}").sample(list(INTENTS), len(INTENTS))
    first, second = sorted([menu.index("north"), menu.index("south")], reverse=seed % 4 > 1)
    menu[first], menu[second] = "north", "south"
    return menu
