"""Everything that decides an episode, apart from the model's replies."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from doomrot_kit.context.errors import KitError, require_between

MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Setup:
    """It holds names and no code, so that it can be stored."""

    task: str
    policy: str = "full"
    budget: int | None = None
    seed: int = 0
    told: bool = True  # False leaves the objective out from the start
    temperature: float = 0.0
    max_tokens: int = 16
    yardstick: str | None = None  # a script or function that plays in the model's place
    ask_on_approach: bool = True  # False saves the calls whose replies could change nothing
    question_number: int | None = None  # from 1, where a seed is asked several. It is no setting
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # the task's own
    labels: tuple[str, ...] = field(default=(), compare=False)  # those options, in words

    def __post_init__(self) -> None:
        require_between("seed", self.seed, 0, MAX_SEED)
        require_between("max_tokens", self.max_tokens, 1, 1_000_000)
        if not (isinstance(self.temperature, Real) and 0 <= float(self.temperature) <= 2):
            raise KitError(f"temperature must be from 0 to 2, not {self.temperature!r:.40}.")

    @property
    def settings(self) -> dict[str, Any]:
        """The values that tell arms apart. Statistics match on these, never on a label."""
        shared = ("task", "policy", "budget", "told", "temperature", "yardstick")
        return {name: getattr(self, name) for name in shared} | self.options

    @property
    def changes(self) -> list[str]:
        """The words for whatever is not standard."""
        words = list(self.labels)
        if not self.told:
            words.append("never told")
        if self.temperature:
            words.append(f"temperature {self.temperature:g}")
        if self.yardstick:
            words.append(self.yardstick)
        return words

    @property
    def condition(self) -> str:
        return ", ".join(self.changes) or "standard"

    @property
    def name(self) -> str:
        parts = [self.task, self.policy, self.budget, f"seed{self.seed}", *self.changes]
        if self.question_number:
            parts.append(f"question{self.question_number}")
        return "-".join(str(part) for part in parts if part is not None).replace(" ", "-")

    @property
    def task_keywords(self) -> dict[str, Any]:
        """What the task is made with, after the seed."""
        if self.question_number is None:
            return self.options
        return self.options | {"question_number": self.question_number}

    def to_json(self) -> dict[str, Any]:
        """Return the fields, with the task's options beside them."""
        own = {k: v for k, v in vars(self).items() if k not in ("options", "question_number")}
        return own | self.task_keywords

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Setup":
        options = dict(data)
        own = {name: options.pop(name) for name in cls.__dataclass_fields__ if name in options}
        if "labels" not in own:  # format 1 stored every task's options, with those unset as null
            options = {name: v for name, v in options.items() if v is not None and v is not False}
        own["labels"] = tuple(own.get("labels", ()))
        return cls(**own, options=options)


def storable(name: str, value: Any) -> Any:
    """Return a plain value. One from a pandas table is NumPy's, which JSON refuses."""
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, str | int | float):
        raise KitError(f"{name} must be text, a number, True or False, not {value!r:.40}.")
    return value
