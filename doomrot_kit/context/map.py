"""A map of a task: what an agent needs to know where it stands, without its whole transcript."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError, with_config

from .errors import KitError, require_choice
from .estimate import estimate
from .files import Loader, save_json
from .formats import Given, Message
from .tools import ToolSchema, key, reply_to, schemas
from .window import within_limit

FORMAT = 1

T = TypeVar("T")
Status = Annotated[
    Literal["open", "tried", "done", "ruled out"],
    BeforeValidator(lambda typed: str(typed).strip().lower()),  # people edit these files
]


@with_config(ConfigDict(extra="forbid"))
@dataclass
class Step:
    status: Status = "open"
    note: str = ""


class Spellings:
    """An index of the steps' names, so that finding a slip does not compare every pair."""

    def __init__(self) -> None:
        self.order: dict[str, int] = {}
        self.by_form: dict[bytes, list[str]] = {}

    def near(self, name: str, names: dict[str, Any]) -> list[str]:
        """Return the names, in order, that match it or have one letter added, changed or moved."""
        self._follow(names)
        found = {other for form in forms_of(name) for other in self.by_form.get(form, ())}
        return sorted((other for other in found if other in names), key=self.order.__getitem__)

    def _follow(self, names: dict[str, Any]) -> None:
        # The steps are a public dict. It grows at its end, so any new ones are there.
        new = list(takewhile(lambda name: name not in self.order, reversed(names)))[::-1]
        if len(self.order) + len(new) != len(names):  # some were removed
            self.order, self.by_form, new = {}, {}, list(names)
        for name in new:
            self.order[name] = len(self.order)
            for form in forms_of(name):
                self.by_form.setdefault(form, []).append(name)


def forms_of(name: str) -> set[bytes]:
    """Return a hash of the name whole, and without each letter in turn. Near names share one."""
    text = key(name)
    numbers = re.findall(r"\d+", text)  # another number makes another step
    is_short = len(text) < 4  # then another letter makes another word
    cuts = [len(text)] if is_short else range(len(text) + 1)
    forms = (ascii((text[:cut] + text[cut + 1 :], numbers, is_short)) for cut in cuts)
    return {blake2b(form.encode(), digest_size=8).digest() for form in forms}


@with_config(ConfigDict(extra="forbid"))
@dataclass
class Map:
    goal: str
    steps: dict[str, Step] = field(default_factory=dict)
    decisions: dict[str, str] = field(default_factory=dict)  # each with its reason
    pointers: dict[str, str] = field(default_factory=dict)  # where the detail is kept
    corrections: list[str] = field(default_factory=list)

    @property
    def position(self) -> list[str]:
        """The steps that a check has confirmed."""
        return self._with("done")

    @property
    def open_ends(self) -> list[str]:
        return self._with("open", "tried")

    @property
    def ruled_out(self) -> list[str]:
        return self._with("ruled out")

    def open(self, *steps: str | Iterable[str]) -> None:
        """Add steps or questions, or bring back ones that were ruled out."""
        names: list[str] = []
        for given in steps:
            is_several = isinstance(given, Iterable) and not isinstance(given, str)
            names += map(in_words, given if is_several else [given])
        for step in map(self._named, names):
            known = self.steps.get(step)
            if known is None or known.status == "ruled out":
                self.steps[step] = Step()

    def attempt(self, step: str) -> None:
        """Note that a step was tried. That is no evidence that it worked, so nothing moves."""
        step = self._meant(step)
        if self.steps.get(step, Step()).status == "open":
            self.steps[step] = Step("tried", "tried, not checked")

    def check(self, step: str, holds: bool, note: str = "") -> None:
        """Record what the world says. Where the map said otherwise, the world wins."""
        step, holds = self._meant(step), as_truth(holds)
        if not holds and self.steps.get(step, Step()).status == "ruled out":
            return
        self._learn(step, Step("done" if holds else "open", str(note or "")))

    def rule_out(self, step: str, reason: str) -> None:
        self._learn(self._meant(step), Step("ruled out", str(reason)))

    def decide(self, decision: str, reason: str) -> None:
        """Record a decision. One that is taken again becomes the newest."""
        decision = in_words(decision)
        if not (isinstance(reason, str) and reason.strip()):
            raise KitError(f"The decision {decision!r} needs a reason, or it gets argued again.")
        others = {what: why for what, why in self.decisions.items() if key(what) != key(decision)}
        self.decisions = others | {decision: reason}

    def point(self, name: str, where: str | Path) -> None:
        """Store where some detail is: a path, a URL, a row's id, whatever your loader takes."""
        self.pointers[name] = str(where)

    def follow(self, name: str, load: Callable[[str], T]) -> T:
        """Return `load(where)`. The map opens nothing itself: a model may have written that."""
        require_choice("pointer", name, self.pointers)
        return load(self.pointers[name])

    def render(self, limit: int | None = None, count: Callable[[str], int] = estimate) -> str:
        """Return the map in at most `limit` tokens. Each heading says how much it lost."""
        sections = {
            "Done": self._noted(self.position),
            "To do": self._noted(self.open_ends),
            "Ruled out": self._noted(self.ruled_out),
            "Corrected": self.corrections,
            "Decided": [f"{what} ({why})" for what, why in self.decisions.items()],
            "Details": list(self.pointers),
        }
        # Least needed first: from the last section up, and within one from its oldest entry.
        spare = []
        for heading in ("Details", "Decided", "Corrected", "Ruled out"):
            spare += [(heading, i) for i in range(len(sections[heading]))]
        done, to_do = len(sections["Done"]), len(sections["To do"])
        spare += [("Done", i) for i in range(done - 1)]
        spare += [("To do", i) for i in range(to_do - 1, 0, -1)]

        def without(dropped: int) -> str:
            gone, lines = set(spare[:dropped]), [self.goal]
            for heading, entries in sections.items():
                kept = [entry for i, entry in enumerate(entries) if (heading, i) not in gone]
                if lost := len(entries) - len(kept):
                    kept.append(f"+{lost}")
                if kept or heading == "Done":
                    line = " ".join(f"{heading}: {', '.join(kept) or 'nothing'}.".split())
                    lines.append(re.sub(r"\?[,.](?= |$)", "?", line))  # a step may be a question
            return "\n".join(lines)

        return within_limit(without, len(spare), limit, count)

    def tools(self) -> list[ToolSchema]:
        """Return OpenAI tool schemas, for a model that keeps this map itself."""
        return schemas(TOOLS)

    def handle(self, call: Given) -> Message:
        """Run a call of one of those tools, and return its result. A bad one changes nothing."""
        return reply_to(call, TOOLS, self)

    def save(self, path: str | Path) -> None:
        save_json(self, path, FORMAT)

    load = Loader(FORMAT)

    def __str__(self) -> str:
        return self.render()

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings()

    def _named(self, step: str) -> str:
        """Return the step as the map already spells it, if it does."""
        if step in self.steps:
            return step
        near = self._spellings.near(step, self.steps)
        return next((name for name in near if key(name) == key(step)), step)

    def _meant(self, step: str) -> str:
        """Return a step's name. A new one that is a slip of the finger from another is refused."""
        step = self._named(in_words(step))
        if step not in self.steps and (near := self._spellings.near(step, self.steps)):
            raise KitError(
                f"There is no step {step!r}. Use {near[0]!r}, or add the new step first."
            )
        return step

    def _with(self, *statuses: str) -> list[str]:
        return [name for name, step in self.steps.items() if step.status in statuses]

    def _noted(self, names: Iterable[str]) -> list[str]:
        return [f"{n} ({self.steps[n].note})" if self.steps[n].note else n for n in names]

    def _learn(self, name: str, now: Step) -> None:
        before = self.steps.get(name, Step()).status
        if before != now.status and before in ("done", "ruled out"):
            self.corrections.append(f"{name} is {now.status} (was {before})")
        self.steps[name] = now


def as_truth(holds: object) -> bool:
    """Return a check's result. Python alone takes "false", or a function not called, for true."""
    if isinstance(holds, str):
        with suppress(ValidationError):
            return TRUTH.validate_python(holds.strip())
    elif hasattr(holds, "__bool__") or hasattr(holds, "__len__"):
        return bool(holds)
    advice = "Call the function." if callable(holds) else "Pass True or False."
    raise KitError(f"A check is true or false, not {holds!r:.40}. {advice}")


def in_words(text: object) -> str:
    if not (isinstance(text, str) and key(text)):
        raise KitError("Name the step or the decision, in a few words.")
    return text.strip()


def add_step(task: Map, step: str) -> str:
    """Add a step that is still to do."""
    task.open(step)
    return "Noted."


def check_step(task: Map, step: str, done: bool, note: str = "") -> str:
    """Record whether a step is done. Say true only once you have seen that it worked."""
    task.check(step, done, note)
    return "Noted."


def rule_out_step(task: Map, step: str, reason: str) -> str:
    """Record that a step cannot be done now, and why."""
    task.rule_out(step, reason)
    return "Noted."


def record_decision(task: Map, decision: str, reason: str) -> str:
    """Record a decision with its reason."""
    task.decide(decision, reason)
    return "Noted."


TRUTH = TypeAdapter(bool)
TOOLS = {tool.__name__: tool for tool in (add_step, check_step, rule_out_step, record_decision)}
