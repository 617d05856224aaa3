"""Everything that decides an episode, apart from the model's replies."""

from dataclasses import dataclass
from typing import Any

from doomrot_kit.context.policies import POLICIES
from doomrot_kit.errors import KitError
from doomrot_kit.world.tasks import DECIDING_TURNS

MAX_ROOMS = 100  # the engine's coordinates end a little past 200 rooms
MAX_STEPS = 8  # one for each colour
MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Setup:
    task: str
    policy: str = "full"
    budget: int | None = None
    seed: int = 0
    rooms: int | None = None  # the length of the approach; None leaves it to the seed
    told: bool = True  # False leaves the objective out from the start
    short_menu: bool = False
    temperature: float = 0.0
    max_tokens: int = 16
    yardstick: str | None = None  # a script that plays in the model's place
    steps: int | None = None  # the errand's length; None is its short form
    filler: str | None = None  # radio talk on the errand: plain or near-miss
    world: str | None = None  # the hub's: still or changing; None is still
    shift: int | None = None  # turns between wipes in the hub; None is two
    sign: str | None = None  # which passage the task signs marks: right, none or wrong

    def __post_init__(self) -> None:
        limits = {"seed": (0, MAX_SEED), "rooms": (0, MAX_ROOMS), "max_tokens": (1, 1_000_000)}
        limits |= {"steps": (1, MAX_STEPS), "shift": (1, DECIDING_TURNS)}
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and low <= value <= high):
                raise KitError(
                    f"{name} must be a whole number from {low} to {high}, not {value!r}."
                )
        if not 0 <= self.temperature <= 2:
            raise KitError(f"temperature must be from 0 to 2, not {self.temperature}.")
        if self.budget is None and self.policy != "full" and self.policy in POLICIES:
            raise KitError(f"Policy {self.policy!r} needs a budget in tokens. Try 144.")
        if self.task != "errand" and (self.steps or self.filler):
            raise KitError("Only the task errand has steps and filler. Leave them out.")
        if self.task != "hub" and (self.world or self.shift):
            raise KitError("Only the task hub has a world and shifts. Leave them out.")
        if self.task != "signs" and self.sign:
            raise KitError("Only the task signs has a sign. Use that task, or leave it out.")
        if self.task in ("errand", "hub") and (self.rooms or self.short_menu):
            raise KitError(f"The {self.task} has one room and one menu. Leave those settings out.")

    def as_arm(self) -> dict[str, Any]:
        """What a manifest stores: everything but the seed."""
        return {name: value for name, value in vars(self).items() if name != "seed"}

    @property
    def condition(self) -> str:
        changes = {
            f"{self.rooms} rooms": self.rooms is not None,
            f"{self.steps} steps": self.steps,
            f"{self.filler} filler": self.filler,
            f"{self.world} world": self.world,
            f"shifts of {self.shift}": self.shift,
            "no sign" if self.sign == "none" else f"{self.sign} sign": self.sign,
            "never told": not self.told,
            "short menu": self.short_menu,
            f"temperature {self.temperature:g}": self.temperature,
            f"{self.yardstick}": self.yardstick,
        }
        return ", ".join(name for name, made in changes.items() if made) or "standard"

    @property
    def name(self) -> str:
        parts = [self.task, self.policy, self.budget, f"seed{self.seed}", self.condition]
        words = " ".join(str(part) for part in parts if part not in (None, "standard"))
        return words.replace(",", "").replace(" ", "-")
