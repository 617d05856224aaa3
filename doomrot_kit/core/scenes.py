"""A scene is one decision after a scripted history. A list of them is a task of one turn."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from doomrot_kit.context.errors import KitError, require_between, require_choice
from doomrot_kit.core.task import INTENT, Game, Task
from doomrot_kit.models.calls import digest


@dataclass(frozen=True)
class Scene:
    """A history, oldest line first; the options; and the right one."""

    lines: Sequence[str]
    menu: Sequence[str]
    answer: str
    _: KW_ONLY
    system: str = "You are an agent."
    question: str = ""  # it follows the options. Without one, end the lines with your question

    def __post_init__(self) -> None:
        # As tuples, so that a list which the caller goes on to change cannot change the scene.
        object.__setattr__(self, "lines", strings(self.lines, "lines"))
        object.__setattr__(self, "menu", strings(self.menu, "menu"))
        if not (isinstance(self.system, str) and isinstance(self.question, str)):
            raise KitError("A scene's `system` and `question` must each be one string.")
        for option in self.menu:
            if not re.fullmatch(INTENT, option):
                raise KitError(f"An option is one lower-case word or a number, not {option!r:.40}.")
        if len(self.menu) < 2 or len(set(self.menu)) < len(self.menu):
            raise KitError(f"A scene's menu needs two options or more, each once: {self.menu}.")
        if self.answer not in self.menu:
            raise KitError(f"The answer {self.answer!r:.40} is not in its menu, {self.menu}.")


Versions = Mapping[str, Sequence[Scene | Sequence[Scene]]]


class Scenes(Task):
    """Seed i is situation i. A subclass has a `name`, and gives its `versions` as a keyword."""

    win = "right"
    versions: ClassVar[dict[str, list[list[Scene]]]]  # by version, situation and question

    def __init_subclass__(cls, versions: Versions) -> None:
        cls.versions = checked(versions)
        first, *_ = cls.versions.values()
        cls.question_counts = [len(questions) for questions in first]
        scenes = (scene for each in cls.versions.values() for asked in each for scene in asked)
        cls.wording = {"scenes": digest([vars(scene) for scene in scenes])}

    def __init__(self, seed: int, version: str, question_number: int = 1) -> None:
        require_choice("version", version, self.versions)
        require_between("seed", seed, 0, len(self.question_counts) - 1)
        require_between("question_number", question_number, 1, self.question_counts[seed])
        self.scene = scene = self.versions[version][seed][question_number - 1]
        self.system, self.menu, self.answer = scene.system, scene.menu, scene.answer
        self.objective = scene.lines[0]

    @property
    def question(self) -> str:
        parts = f"Options: {', '.join(self.menu)}.", self.scene.question, "Answer with one word."
        return " ".join(part for part in parts if part)

    @classmethod
    def label(cls, option: str, value: object) -> str:
        return str(value)

    def start(self) -> Game:
        return Decision(self.scene)


class Decision(Game):
    def __init__(self, scene: Scene) -> None:
        self.answer = scene.answer
        self.observation = "\n".join(scene.lines[1:])

    def goal(self) -> str:
        return self.answer

    def act(self, intent: str | None) -> None:
        self.observation = f"The answer was {self.answer}."
        if intent is None:
            self.outcome = "invalid"
        else:
            self.outcome = "right" if intent == self.answer else "wrong"


def strings(given: Any, part: str) -> tuple[str, ...]:
    if not (is_list_of(str, given) and given):
        raise KitError(f"A scene's `{part}` must be a list of strings, not {given!r:.60}.")
    return tuple(given)


def is_list_of(kind: type, given: Any) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(item, kind) for item in given)


def checked(versions: Versions) -> dict[str, list[list[Scene]]]:
    """Return each situation as a list of questions, or refuse what could not be compared."""
    if not isinstance(versions, Mapping) or len(versions) < 2:
        raise KitError("Give two versions or more, as {'name': [Scene(...), ...], 'other': [...]}.")
    found = {name: situations_in(name, entries) for name, entries in versions.items()}
    (first_name, first), *others = found.items()
    for name, other in others:
        if len(other) != len(first):
            raise KitError(
                f"The version {first_name!r} has {len(first)} scenes, and {name!r} has "
                f"{len(other)}. Entry i of each must be the same situation."
            )
        for seed, (ours, theirs) in enumerate(zip(first, other, strict=True)):
            if len(ours) != len(theirs):
                raise KitError(
                    f"Entry {seed} has {len(ours)} scenes in {first_name!r}, and {len(theirs)} in "
                    f"{name!r}. Ask each version the same questions."
                )
    require_different(found)
    return found


def situations_in(name: str, entries: Any) -> list[list[Scene]]:
    if not (isinstance(name, str) and name.strip()):
        raise KitError(f"A version's name must be a word or two, not {name!r:.40}.")
    if not (isinstance(entries, list | tuple) and entries):
        raise KitError(f"The version {name!r} must be a list of scenes, not {entries!r:.60}.")
    situations = [[entry] if isinstance(entry, Scene) else entry for entry in entries]
    for seed, questions in enumerate(situations):
        if not (is_list_of(Scene, questions) and questions):
            raise KitError(f"Entry {seed} of {name!r} must be a Scene, or a list of them.")
    return [list(questions) for questions in situations]


def require_different(versions: dict[str, list[list[Scene]]]) -> None:
    """Refuse two scenes with one prompt. A model would give both the same reply."""
    seen: dict[tuple[object, ...], str] = {}
    for name, situations in versions.items():
        for seed, questions in enumerate(situations):
            for scene in questions:
                prompt = scene.system, "\n".join(scene.lines), scene.menu, scene.question
                place = f"entry {seed} of {name!r}"
                if prompt in seen:
                    raise KitError(
                        f"Two scenes are equal, in {seen[prompt]} and in {place}. Asking twice is "
                        "no new evidence: change one, or leave it out."
                    )
                seen[prompt] = place
