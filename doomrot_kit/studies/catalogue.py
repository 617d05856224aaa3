"""Records hold names, and arms may hold code. A catalogue goes from each to the other."""

import inspect
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from doomrot_kit.context.errors import KitError, require_choice, require_whole
from doomrot_kit.context.policies import POLICIES, Policy, full, name_of
from doomrot_kit.core.episode import TAKEN, Episode
from doomrot_kit.core.loop import run_episode
from doomrot_kit.core.positions import LookUpGame, PlayedOnce
from doomrot_kit.core.setup import Setup, storable
from doomrot_kit.core.task import INTENT, Task
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Ask
from doomrot_kit.models.scripted import YARDSTICKS, ModelFunction
from doomrot_kit.studies.plan import Arm


@dataclass(frozen=True)
class Catalogue:
    tasks: dict[str, type[Task]]
    policies: dict[str, Policy]
    models: dict[str, ModelFunction] = field(default_factory=dict)
    own: dict[str, list[str]] = field(default_factory=dict)  # which of each a user brought
    positions: dict[Setup, PlayedOnce] | None = None  # each seed's game so far, to look up

    @classmethod
    def of(cls, tasks: Sequence[type[Task]], policies: dict[str, Policy]) -> "Catalogue":
        """Return these tasks, with their own policies, these, and the general ones."""
        of_tasks = {name: policy for task in tasks for name, policy in task.policies.items()}
        return cls({task.name: task for task in tasks}, POLICIES | policies | of_tasks)

    def including(self, arms: Sequence[Arm]) -> "Catalogue":
        """Return a catalogue with these arms' code. A user's policy may take one of our names."""
        classes = [checked_class(arm.task) for arm in arms if not isinstance(arm.task, str)]
        tasks = one_each("tasks", [*self.tasks.items(), *((task.name, task) for task in classes)])
        known = self.policies | {n: p for task in classes for n, p in task.policies.items()}
        policies = one_each("policies", (named_policy(arm.policy, known) for arm in arms))
        functions = [arm.model for arm in arms if callable(arm.model)]
        models = one_each("models", ((name_of(function), function) for function in functions))
        if taken := models.keys() & YARDSTICKS:
            raise KitError(f"{min(taken)!r} is the name of a script. Rename your model function.")
        own = {
            "tasks": [name for name in tasks if name not in self.tasks],
            "policies": [name for name, p in policies.items() if p is not self.policies.get(name)],
        }
        return Catalogue(tasks, self.policies | policies, models, own)

    def playing_each_game_once(self) -> "Catalogue":
        """Return a catalogue that looks up a game which it has already played."""
        return replace(self, positions={})

    def playable(self, arm: Arm, **settings: Any) -> Setup:
        """Return the arm's setup, if its budget suits its policy."""
        setup = self.setup(arm, **settings)
        policy = self.policies[setup.policy]
        if policy is full and arm.budget is not None:
            warnings.warn(
                f"The budget of {arm.budget} is ignored, because the policy 'full' keeps "
                "everything. Name one that keeps to a budget, such as 'evict'.",
                stacklevel=3,
            )
        if policy is not full and policy in POLICIES.values() and setup.budget is None:
            raise KitError(f"Policy {setup.policy!r} needs a budget in tokens. Try 144.")
        return setup

    def setup(self, arm: Arm, **settings: Any) -> Setup:
        """Return an arm with names for its code. `settings` are the sweep's, and the seed."""
        task = self.task_class(arm.task)
        policy = arm.policy if isinstance(arm.policy, str) else name_of(arm.policy)
        if isinstance(arm.policy, str):
            self._require_suited(policy, task)
        limited = arm.budget is not None and self.policies[policy] is not full
        if callable(arm.model):
            settings["yardstick"] = name_of(arm.model)
        elif arm.model is not None:
            require_choice("script for an arm", arm.model, YARDSTICKS)
            settings["yardstick"] = arm.model
        if settings.get("question_number") is not None and not task.question_counts:
            raise KitError(f"The task {task.name} has no scenes. Leave out `question_number=N`.")
        options = self._options(task, arm.options)
        return Setup(
            task=task.name,
            policy=policy,
            budget=require_whole("budget", arm.budget, 1) if limited else None,
            told=bool(arm.told),
            temperature=arm.temperature,
            options=options,
            labels=tuple(labels_of(task, options).values()),
            **settings,
        )

    def task_class(self, task: str | type[Task]) -> type[Task]:
        name = task if isinstance(task, str) else task.name
        require_choice("task", name, self.tasks)
        return self.tasks[name]

    def task(self, setup: Setup) -> Task:
        make: Any = self.task_class(setup.task)
        return checked_task(make(setup.seed, **setup.task_keywords))

    def play(self, setup: Setup, model: Model, ask: Ask | None = None) -> Episode:
        require_choice("policy", setup.policy, self.policies)
        if self.positions is None or self.task_class(setup.task).tools:
            task, game = self.task(setup), None
        else:
            world = Setup(setup.task, seed=setup.seed, options=setup.task_keywords)
            if world not in self.positions:  # setdefault, since two threads may get here at once
                self.positions.setdefault(world, PlayedOnce(self.task(setup)))
            task, game = self.positions[world].task, LookUpGame(self.positions[world].after)
        return run_episode(setup, task, self.policies[setup.policy], model, ask, game)

    def completed(self, episode: Episode) -> Episode:
        """Add the labels, menu and measures that format 1 did not store, from the task."""
        if not episode.menu and episode.setup.task in self.tasks:
            task = self.task(episode.setup)
            labels = labels_of(type(task), episode.setup.options)
            episode.setup = replace(episode.setup, labels=tuple(labels.values()))
            episode.menu, episode.measures = list(task.menu), task.measures(episode)
        return episode

    def _require_suited(self, policy: str, task: type[Task]) -> None:
        """Refuse a policy that is made for another task, whose lines it would look for in vain."""
        owners = [owner for owner in self.tasks.values() if policy in owner.policies]
        related = [owner for owner in owners if task in owner.__mro__ or owner in task.__mro__]
        if owners and not related and policy not in POLICIES:
            raise KitError(f"The policy {policy!r} is only for the task {owners[0].name}.")

    def _options(self, task: type[Task], given: dict[str, Any]) -> dict[str, Any]:
        """Return the options with their defaults, so that a changed default spoils no record."""
        defaults = options_of(task)
        if option := min(given.keys() - defaults.keys(), default=None):
            takers = [name for name, other in self.tasks.items() if option in options_of(other)]
            where = f" Only the task {' or '.join(takers)} has it." if takers else ""
            raise KitError(
                f"The task {task.name} has no option {option!r}.{where} "
                f"Its options are: {', '.join(defaults) or 'none'}."
            )
        options = {name: value for name, value in (defaults | given).items() if value is not None}
        for option, value in options.items():
            if value is inspect.Parameter.empty:
                raise KitError(f"The task {task.name} needs its option {option!r}. Give it one.")
        return {option: storable(option, value) for option, value in options.items()}


def options_of(task: type[Task]) -> dict[str, Any]:
    """Return what its constructor takes after the seed, each with its default."""
    options = {option.name: option.default for option in parameters_of(task)[1:]}
    if task.question_counts:
        del options["question_number"]  # a sweep asks them all, so no arm sets it
    return options


def labels_of(task: type[Task], options: dict[str, Any]) -> dict[str, str]:
    """Return the words for each option that is not at its default."""
    changed = [
        name for name, usual in options_of(task).items() if options.get(name, usual) != usual
    ]
    return {name: task.label(name, options[name]) for name in changed}


@lru_cache(64)
def parameters_of(task: type[Task]) -> tuple[inspect.Parameter, ...]:
    return tuple(inspect.signature(task.__init__).parameters.values())[1:]


def named_policy(policy: str | Policy, known: dict[str, Policy]) -> tuple[str, Policy]:
    if callable(policy):
        return name_of(policy), policy
    require_choice("policy", policy, known)
    return policy, known[policy]


def one_each(kind: str, named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, code in named:
        if contents(found.setdefault(name, code)) != contents(code):
            raise KitError(f"Two different {kind} are called {name!r}. Give each its own name.")
    return found


def contents(code: Any) -> Any:
    return (code.func, code.args, code.keywords) if isinstance(code, partial) else code


def checked_class(task: Any) -> type[Task]:
    if not (isinstance(task, type) and Task in task.__mro__):
        raise KitError(f"A task is a name, or a subclass of Task (not called), not {task!r:.60}.")
    for part in ("name", "win"):
        if not isinstance(getattr(task, part, None), str):
            raise KitError(f"The task {task.__name__} needs a `{part}`, as text in its class.")
    if missing := getattr(task, "__abstractmethods__", None):
        raise KitError(f"The task {task.__name__} must define {min(missing)}().")
    parameters = parameters_of(task)
    if not parameters or any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
        raise KitError(f"{task.__name__}.__init__ must take a seed, and then each option by name.")
    if taken := TAKEN & options_of(task).keys():
        raise KitError(f"The tables already have a column {min(taken)!r}. Rename that option.")
    return task


def checked_task(task: Task) -> Task:
    if not isinstance(getattr(task, "objective", None), str):
        raise KitError(f"The task {task.name} must set `objective`, as text.")
    menu = getattr(task, "menu", None)
    words = isinstance(menu, list | tuple) and all(isinstance(intent, str) for intent in menu)
    if not (
        menu
        and words
        and all(re.fullmatch(r"\w+" if task.tools else INTENT, intent) for intent in menu)
    ):
        raise KitError(
            f"The task {task.name} must set `menu` to a list of strings, each one lower-case word "
            f"or a number, not {menu!r:.60}."
        )
    return task
