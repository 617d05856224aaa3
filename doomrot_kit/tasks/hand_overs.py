"""The hub's policies, and the studies that compare them.

Each wipes the earlier shifts, and hands over something that the harness writes from the transcript.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from doomrot_kit.context.closed_doors import ClosedDoors
from doomrot_kit.context.errors import KitError
from doomrot_kit.context.policies import by_name
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.tasks.hub import (
    NEW_SHIFT,
    NEWS,
    OBJECTIVE,
    PARTS,
    RESULTS,
    TIMER_ENDS,
    WORLDS,
    Hub,
)

QUESTION = "Is the exit behind {}?"
WAITS_FOR = {"locked": "keycard", "timed": "timer"}


def events(lines: Lines) -> Iterator[tuple[str, str]]:
    """Yield what happened, in order, and at which door."""
    for line in lines:
        for name, wording in RESULTS.items():
            if found := re.search(wording.format(r"(\w+)"), line):
                yield name, found[1]
        if TIMER_ENDS in line:
            yield "timer", ""


def closed_doors(lines: Lines, watched: bool = False) -> ClosedDoors:
    """Return the records after these lines. Only `watched` ones reopen by themselves."""
    doors = ClosedDoors()
    for event, colour in events(lines):
        if colour:
            doors.close(QUESTION.format(colour), *PARTS[event], on_event=WAITS_FOR.get(event))
        if watched:
            doors.watch(event)
    return doors


def shift_change(transcript: Lines, note: Callable[[Lines], list[str]]) -> list[str]:
    """Return the objective, `note(earlier lines)`, the news, and this shift's own lines."""
    if transcript[0] != OBJECTIVE:
        raise KitError("This policy hands over on the hub task, and needs its objective. Use that.")
    start = max((i for i, line in enumerate(transcript) if NEW_SHIFT in line), default=0)
    if not start:
        return list(transcript)
    earlier = transcript[1 : start + 1]
    news = [NEWS[event] for event, _ in events(earlier) if event in NEWS]
    waking = f"Turn {start}: {NEW_SHIFT}{transcript[start].partition(NEW_SHIFT)[2]}"
    return [OBJECTIVE, *note(earlier), *news, waking, *transcript[start + 1 :]]


def successes(transcript: Lines, window: Window) -> list[str]:
    """Hand over only what happened. What came to nothing leaves no trace."""
    return shift_change(transcript, lambda earlier: [])


def traces(transcript: Lines, window: Window) -> list[str]:
    """Hand over the earlier shifts' logs, unedited: in effect, the whole transcript."""
    return list(transcript)


def flags(transcript: Lines, window: Window) -> list[str]:
    """Hand over the names of the doors that were tried."""
    return shift_change(transcript, lambda earlier: flag_line(earlier, ClosedDoors()))


def permanent(transcript: Lines, window: Window) -> list[str]:
    """Hand over each record without its reopening condition."""
    return [line.partition(" Reopen when")[0] for line in records(transcript, window)]


def records(transcript: Lines, window: Window) -> list[str]:
    """Hand over four-part records. The model must notice for itself that a condition is met."""
    return shift_change(transcript, lambda earlier: str(closed_doors(earlier)).splitlines())


def flags_watched(transcript: Lines, window: Window) -> list[str]:
    """Hand over flags, and a watcher that clears one when its condition is met, and says so."""
    doors = closed_doors(transcript, watched=True)
    return told(shift_change(transcript, lambda earlier: flag_line(earlier, doors)), doors)


def records_watched(transcript: Lines, window: Window) -> list[str]:
    """Hand over four-part records, and the same watcher."""
    doors = closed_doors(transcript, watched=True)
    reopened = tuple(door.question for door in doors.records if door.reopened)
    lines = [line for line in records(transcript, window) if not line.startswith(reopened)]
    return told(lines, doors)


def flag_line(earlier: Lines, doors: ClosedDoors) -> list[str]:
    reopened = [door.question for door in doors.records if door.reopened]
    tried = dict.fromkeys(colour for _, colour in events(earlier) if colour)
    return [f"Tried: {', '.join(c for c in tried if QUESTION.format(c) not in reopened)}."]


def told(lines: Lines, doors: ClosedDoors) -> list[str]:
    """Add a line for each reopened door, without waiting for the shift to end."""
    return [*lines, *(str(door) for door in doors.records if door.reopened)]


HAND_OVERS = by_name(successes, traces, flags, permanent, records, flags_watched, records_watched)


# The studies

OTHER_SHIFTS = (1, 3, 6)

RIVALS = [("records", other) for other in ("successes", "traces", "flags", "permanent")]
WATCHERS = [
    ("flags_watched", "flags"),
    ("records_watched", "records"),
    ("records_watched", "flags_watched"),
]
PAIRS = {"still": RIVALS, "changing": RIVALS + WATCHERS}  # in a still world no watcher speaks
HEADLINES = [
    ("still", "records", "successes", "repeat_knocks"),
    ("changing", "records", "permanent", "won"),
]


def compared(world: str, first: str, second: str, measure: str) -> Contrast:
    sides = Arm(Hub, first, world=world), Arm(Hub, second, world=world)
    return Contrast(*sides, measure, headline=(world, first, second, measure) in HEADLINES)


PILOT = Gate(
    [Arm(Hub, world=world) for world in WORLDS],
    name="hub_pilot",
    purpose="The competence gate: can the model find the exit from its whole transcript?",
)
STUDY = Plan(
    [Arm(Hub, policy, world=world) for world in WORLDS for policy in HAND_OVERS]
    + [Arm(Hub, p, world="still", shift=n) for p in ("successes", "records") for n in OTHER_SHIFTS]
    + [Arm(Hub, model="random", world=world) for world in WORLDS],
    range(20),
    [
        compared(world, first, second, measure)
        for world in WORLDS
        for first, second in PAIRS[world]
        for measure in ("won", "repeat_knocks", "missed_reopening", "tokens")
    ],
    PILOT,
    name="doors",
    purpose="Seven hand-overs between shifts, in a still world and in one that changes.",
)

STUDY_8B = Plan(
    [Arm(Hub, p, world="still") for p in ("successes", "records", "traces")]
    + [Arm(Hub, p, world="changing") for p in ("permanent", "records", "traces", "records_watched")]
    + [Arm(Hub, model="random", world=world) for world in WORLDS],
    range(20),
    [
        *(compared(*headline) for headline in HEADLINES),
        compared("still", "records", "traces", "repeat_knocks"),
        compared("changing", "records", "traces", "won"),
        compared("changing", "records_watched", "records", "won"),
    ],
    replace(PILOT, name="doors_8b_gate", ask_on_approach=False),
    name="doors_8b",
    purpose="Do a record, and its reopening condition, help a larger model with no watcher?",
    ask_on_approach=False,
    tests=(
        "Two headline tests, each a two-sided sign-flip test on per-seed differences at an alpha "
        "of 0.05. Repeat knocks in the still world, records minus successes: about 80% power for "
        "1.5 knocks, at the spread that SmolLM3 showed. Wins in the changing world, records minus "
        "permanent: 83% power for 80% against 30%.",
        "The other contrasts take the same test, with Holm's correction within a measure.",
    ),
)
