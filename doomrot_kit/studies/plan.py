"""A study is its arms, each played on every one of its seeds, and the contrasts between them."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from doomrot_kit.context.errors import KitError, require_between, require_choice, require_whole
from doomrot_kit.context.policies import Policy
from doomrot_kit.core.scenes import Scenes, Versions
from doomrot_kit.core.setup import MAX_SEED
from doomrot_kit.core.task import Task
from doomrot_kit.models.scripted import ModelFunction

MAX_EPISODES = 100_000


@dataclass(init=False)
class Arm:
    """One way to play. The task, policy and model are each a name, or code of your own."""

    task: str | type[Task]
    policy: str | Policy
    budget: int | None
    model: str | ModelFunction | None  # a script or a function; None is the sweep's model
    told: bool
    temperature: float
    options: dict[str, Any]  # the task's own
    first_seeds: int | None = None  # played on only so many of the plan's seeds

    def __init__(
        self,
        task: str | type[Task],
        policy: str | Policy = "full",
        budget: int | None = None,
        model: str | ModelFunction | None = None,
        *,
        told: bool = True,
        temperature: float = 0.0,
        first_seeds: int | None = None,
        **options: Any,
    ) -> None:
        self.task, self.policy, self.budget, self.model = task, policy, budget, model
        self.told, self.temperature, self.options = told, temperature, options
        if first_seeds is not None:
            self.first_seeds = require_whole("first_seeds", first_seeds, 1)


@dataclass(frozen=True)
class Contrast:
    """`first` minus `second` in one measure, seed by seed. A side of several arms is their mean."""

    first: Arm | Sequence[Arm]
    second: Arm | Sequence[Arm]  # with none, the measure is set against zero
    measure: str = "won"  # a column of the episodes' table
    _: KW_ONLY
    name: str = ""  # the default says how the sides differ
    headline: bool = False
    family: str | None = None  # planned, further or described puts it among a report's `tests`
    seeds: Sequence[int] | None = None  # tested on only these of the plan's

    def __post_init__(self) -> None:
        if self.family is not None:
            require_choice("family", self.family, ("planned", "further", "described"))

    @property
    def sides(self) -> list[list[Arm]]:
        return [list_of(Arm, side, "A contrast's side") for side in (self.first, self.second)]


@dataclass(frozen=True)
class Plan:
    arms: Sequence[Arm]
    seeds: Sequence[int] = range(20)
    contrasts: Sequence[Contrast] = ()
    gate: "Gate | None" = None
    _: KW_ONLY
    name: str = "own_study"
    purpose: str = ""
    ask_on_approach: bool = True
    dense: bool = False  # for very many arms: play each game once, and store each turn once
    tests: Sequence[str] = ()  # in words: any that are planned beyond the contrasts

    def __post_init__(self) -> None:
        if not (isinstance(self.seeds, Iterable) and hasattr(self.seeds, "__len__")):
            raise KitError("A plan's seeds are a list or a range, such as range(20).")
        arms = list_of(Arm, self.arms, "A plan's arms")
        if not 0 < len(arms) * len(self.seeds) <= MAX_EPISODES:
            raise KitError(f"A plan's arms times its seeds must be from 1 to {MAX_EPISODES:,}.")
        seeds = [require_between("A seed", seed, 0, MAX_SEED) for seed in self.seeds]
        if len(set(seeds)) < len(seeds):
            raise KitError("A seed played twice is no new evidence. List each seed once.")
        if not isinstance(self.gate, Gate | None):
            raise KitError("A plan's gate is a Gate, such as Gate([Arm(YourTask)]).")
        contrasts = list_of(Contrast, self.contrasts, "A plan's contrasts")
        if any(not set(contrast.seeds or ()) <= set(seeds) for contrast in contrasts):
            raise KitError("A contrast's seeds must be among its plan's.")
        for part, value in {"arms": arms, "seeds": seeds, "contrasts": contrasts}.items():
            object.__setattr__(self, part, value)

    @staticmethod
    def from_scenes(versions: Versions, *, name: str = "own_study", purpose: str = "") -> "Plan":
        """Return a plan that asks every scene of the model, of `random` and of the parrot.

        Entry i of each version is the same situation, and is seed i. An entry may be a list of
        scenes, which are several questions on it. The first version is set against each of the
        others, and the first of those contrasts is the headline.
        """

        class Own(Scenes, versions=versions):
            name = "scenes"

        first, *others = (Arm(Own, version=version) for version in versions)
        contrasts = [Contrast(first, other, headline=other is others[0]) for other in others]
        seeds = range(len(Own.question_counts))
        return Plan(scene_arms(Own), seeds, contrasts, name=name, purpose=purpose)

    @property
    def every_arm(self) -> list[Arm]:
        """The arms of the plan, of its contrasts and of its gate."""
        compared = [arm for contrast in self.contrasts for side in contrast.sides for arm in side]
        return [*self.arms, *compared, *(self.gate.arms if self.gate else [])]

    def first_seeds(self, count: int | None) -> list[int]:
        """Return so many seeds. Past the plan's own, they count on from its highest."""
        if count is None:
            return list(self.seeds)
        after = max(self.seeds) + 1
        return [*self.seeds[:count], *range(after, after + count - len(self.seeds))]


@dataclass(frozen=True)
class Gate(Plan):
    """A pilot. A model that cannot win with all that it needs in view shows nothing by losing."""

    seeds: Sequence[int] = range(1020, 1040)
    _: KW_ONLY
    name: str = "own_gate"
    mark: float = 0.85  # the share of each arm's episodes to win
    mark_for_each_answer: float | None = None  # so that a taste for one answer cannot pass

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(0 <= mark <= 1 for mark in (self.mark, self.mark_for_each_answer or 0)):
            raise KitError("A gate's marks run from 0 to 1. For 85%, write 0.85.")


def scene_arms(task: type[Scenes], first_seeds: int | None = None) -> list[Arm]:
    """Return an arm for each version, as played by the model and by each of two dull scripts."""
    return [
        Arm(task, model=player, first_seeds=first_seeds, version=version)
        for player in (None, "random", "parrot")
        for version in task.versions
    ]


def list_of(kind: type, given: Any, what: str) -> list[Any]:
    items = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(item, kind) for item in items):
        raise KitError(f"{what} must be made with {kind.__name__}(...), not {given!r:.60}.")
    return items
