"""Records of what came to nothing, so that it is not tried again until there is a reason to."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from numbers import Real
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, with_config

from .errors import KitError
from .estimate import estimate
from .files import Loader, save_json
from .formats import Given, Message
from .map import Map
from .tools import ToolSchema, key, reply_to, schemas
from .window import within_limit

FORMAT = 1
PARTS = ("question", "effort", "outcome", "reopen_when")

RETRY = r"((reopen|retry|try again)\W+)?"
# Each of these says just what the note's own "Reopen when" does.
LEAD_IN = re.compile(
    rf"^\s*(closed\W+(unless|until)\s+|{RETRY}((when|if|as soon as)\s+|(?=once\s)))", re.I
)
# These may say the opposite, as in "retry unless the key is revoked".
REVERSED = re.compile(rf"\s*({RETRY}(unless|until)|closed\W+(when|if|once|as soon as))\s", re.I)
NO_CONDITION = {"n/a", "na", "none", "null", "nothing", "unknown", "not applicable", "tbd", "-"}
NO_CONDITION |= {"never", "never again", "no", "not needed", "forever", "permanent", "permanently"}
# Such a condition is a time, and takes no "when": "Reopen after 5 pm".
A_TIME = re.compile(r"(after|at(?! least)|on|in|from|upon|next|once)\s|(tomorrow|tonight)\b", re.I)
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?$")

Time = float | date | str  # a number is on any clock that you keep, and text is an ISO time


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass
class ClosedDoor:
    question: str
    effort: str
    outcome: str
    reopen_when: str
    glance: bool = False
    on_event: str | None = None
    at_time: float | None = None
    reopened: bool = False

    def __post_init__(self) -> None:
        parts = {name: getattr(self, name) for name in PARTS}
        missing = [n for n, text in parts.items() if not (isinstance(text, str) and key(text))]
        if missing:
            raise KitError(f"A closed door has four parts in words. Add: {', '.join(missing)}.")

    def __str__(self) -> str:
        question, effort, outcome, when = (sentence(getattr(self, name)) for name in PARTS)
        if A_TIME.match(when):
            when = since = when[0].lower() + when[1:]
        else:
            when, since = f"when {when}", f"now that {when}"
        if self.reopened:  # Rewritten, not tagged: a model goes on believing the old outcome.
            return f"{question} Open again, {since}"
        if self.glance:
            return f"{question} {effort} {outcome} Only a glance: look again, at least {when}"
        return f"{question} {effort} {outcome} Reopen {when}"


@with_config(ConfigDict(extra="forbid"))
@dataclass
class ClosedDoors:
    records: list[ClosedDoor] = field(default_factory=list)  # oldest first

    def close(
        self,
        question: str = "",
        effort: str = "",
        outcome: str = "",
        reopen_when: str = "",
        *,
        glance: bool = False,
        on_event: str | None = None,
        at_time: Time | None = None,
    ) -> ClosedDoor:
        """Record a try, in place of any for that question. A glance leaves a settled one."""
        when = None if at_time is None else as_number(at_time)
        if not isinstance(on_event, str | None):
            raise KitError(f"on_event is a name, not {on_event!r:.40}. For a time, use at_time.")
        if isinstance(reopen_when, str):
            reopen_when = LEAD_IN.sub("", reopen_when)
            if REVERSED.match(reopen_when):
                raise KitError(
                    f'reopen_when must finish "Reopen when", and {reopen_when!r:.60} does not.'
                )
            if key(reopen_when) in NO_CONDITION:
                raise KitError("reopen_when must say what would make this worth another try.")
        door = ClosedDoor(question, effort, outcome, reopen_when, glance, on_event, when)
        if glance and self.settled(question):
            return self._about(question)[0]
        self.forget(question)
        self.records.append(door)
        return door

    def settled(self, question: str) -> bool:
        """Say whether another look would be a repeat of a thorough one that still stands."""
        return any(not (door.glance or door.reopened) for door in self._about(question))

    def forget(self, question: str) -> None:
        """Remove the record, once its question has an answer."""
        self.records = [door for door in self.records if key(door.question) != key(question)]

    def watch(self, event: str | Time | None = None, now: Time | None = None) -> list[str]:
        """Reopen what waits for this event or time. Return a line for each, to tell the agent."""
        if now is None and (not isinstance(event, str) or ISO_TIME.match(event)):
            now = event
        clock, told = -math.inf if now is None else as_number(now), []
        for door in self.records:
            heard = isinstance(event, str) and door.on_event and key(event) == key(door.on_event)
            is_due = door.at_time is not None and clock >= door.at_time
            if not door.reopened and (heard or is_due):
                door.reopened = True
                told.append(str(door))
        return told

    def hand_over(self, limit: int | None = None, count: Callable[[str], int] = estimate) -> str:
        """Return a line a record, in at most `limit` tokens. Reopened ones are dropped last.

        A record is dropped whole: cut from its reopening condition, it would read as a fact.
        """
        lines = [str(d) for d in sorted(self.records, key=lambda d: (d.reopened, not d.glance))]

        def without(dropped: int) -> str:
            if dropped:
                return "\n".join([f"({dropped} not shown)", *lines[dropped:]])
            return "\n".join(lines)

        return within_limit(without, len(lines), limit, count)

    def add_to(self, task: Map) -> None:
        """Rule out the settled questions on a map, and make the others open ends."""
        for door in self.records:
            task.open(door.question)
            if not (door.glance or door.reopened or key(door.question) in map(key, task.position)):
                task.rule_out(door.question, f"until {door.reopen_when}")

    def tools(self) -> list[ToolSchema]:
        """Return OpenAI tool schemas, for a model that keeps these records itself."""
        return schemas(TOOLS)

    def handle(self, call: Given) -> Message:
        """Run a call of one of those tools, and return its result. A bad one changes nothing."""
        return reply_to(call, TOOLS, self)

    def save(self, path: str | Path) -> None:
        save_json(self, path, FORMAT)

    load = Loader(FORMAT)

    def __str__(self) -> str:
        return self.hand_over()

    def _about(self, question: str) -> list[ClosedDoor]:
        return [door for door in self.records if key(door.question) == key(question)]


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text.endswith((".", "?", "!")) else f"{text}."


def as_number(time: Time) -> float:
    if isinstance(time, str):
        with suppress(ValueError):
            is_number = re.fullmatch(r"\s*[\d.]+\s*", time)
            time = float(time) if is_number else datetime.fromisoformat(time.strip())
    if type(time) is date:  # its midnight
        time = datetime(time.year, time.month, time.day)
    number = time.timestamp() if isinstance(time, datetime) else time
    if not (isinstance(number, Real) and math.isfinite(number)):
        raise KitError(
            f"A time must be a number or a datetime, such as 2030-01-31T09:00, not {time!r:.40}."
        )
    return float(number)


def close_door(
    doors: ClosedDoors,
    question: str,
    effort: str,
    outcome: str,
    reopen_when: str,
    on_event: str = "",
    at_time: str = "",
) -> str:
    """Record a try that came to nothing, and what would reopen it. at_time is an ISO time."""
    waits_for: dict[str, Any] = {"on_event": on_event or None, "at_time": at_time or None}
    return f"Noted: {doors.close(question, effort, outcome, reopen_when, **waits_for)}"


def forget_door(doors: ClosedDoors, question: str) -> str:
    """Remove a record, once its question has an answer."""
    asked = [door.question for door in doors.records]
    if key(question) not in map(key, asked):
        raise KitError(f"No record has that question. They are: {' '.join(asked) or 'none'}")
    doors.forget(question)
    return "Removed."


TOOLS = {tool.__name__: tool for tool in (close_door, forget_door)}
