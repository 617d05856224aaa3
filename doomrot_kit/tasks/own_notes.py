"""The errand and the changing hub again, with the model keeping the notes through their tools.

After each turn the model is shown its notes and what has just happened, and makes one call. Each
decision is then asked just as it is under the harness's own notes.
"""

import re
from collections.abc import Sequence

from doomrot_kit.context.closed_doors import ClosedDoors
from doomrot_kit.context.map import Map
from doomrot_kit.context.policies import by_name
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.core.episode import Episode, Turn
from doomrot_kit.models.calls import call_in, read_call
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.tasks.errand import LONG, SHORT, Errand
from doomrot_kit.tasks.errand_maps import chart, colours_in, drawn
from doomrot_kit.tasks.hand_overs import events, shift_change
from doomrot_kit.tasks.hub import DOORS, Hub

UPDATE_MAP = "Call check_step for that turn. The step is the switch's colour, in one word."
CLOSE_DOOR = "Call close_door for that turn, with the question: Is the exit behind {}?"
REFUSED = "Nothing was changed."


def keep(notes: Map | ClosedDoors, lines: Lines, instruction: str, window: Window) -> None:
    """Have the model make one call. If it is refused, it reads why and has one more try."""
    for _ in range(2):
        name, arguments = call_in(read_call(window.ask(lines, instruction, notes.tools())) or "")
        reply = notes.handle({"name": name, "arguments": arguments})["content"]
        if not reply.startswith(REFUSED):
            return
        lines = [*lines, f"Your last call was refused. {reply}"]


def what_happened(line: str) -> str:
    return line.partition(" You see")[0].partition(" A new shift")[0]


def own_map(transcript: Lines, window: Window) -> list[str]:
    """Show the present, and a map that the model keeps. The harness only lists the steps."""
    errand = chart(transcript[:1])
    for line in transcript[2:]:
        keep(errand, [*str(errand).splitlines(), what_happened(line)], UPDATE_MAP, window)
    return drawn(errand, window, after=transcript[-1:])


def own_records(transcript: Lines, window: Window) -> list[str]:
    """Hand over the model's closed-door records. The harness only words each question."""

    def written(earlier: Lines) -> list[str]:
        doors = ClosedDoors()
        for line in earlier:
            for colour in [colour for _, colour in events([line]) if colour]:
                keep(doors, [transcript[0], what_happened(line)], CLOSE_DOOR.format(colour), window)
        return str(doors).splitlines()

    return shift_change(transcript, written)


# Checking notes against the engine, whoever wrote them


def map_faults(turn: Turn, transcript: Lines) -> list[str]:
    """Return where the map in this window disagrees with the switches."""
    on = chart(transcript).position

    def listed(heading: str) -> list[str]:
        line = next((line for line in turn.window if line.startswith(heading)), "")
        return colours_in(re.sub(r"\(.*?\)", "", line))

    faults = [f"{colour} is not done" for colour in listed("Done:") if colour not in on]
    faults += [f"{colour} is done already" for colour in listed("To do:") if colour in on]
    return faults


SAYS = {"locked": "lock|needs the key", "timed": "timer", "empty": "nothing|empty|dead end"}


def record_faults(turn: Turn, transcript: Lines) -> list[str]:
    """Return where a record in this window disagrees with what was found, going by keywords."""
    found = {colour: event.replace("keycard", "empty") for event, colour in events(transcript)}
    faults = []
    for record in (line.lower() for line in turn.window if " Reopen " in line):
        body = record.partition(" reopen ")[0]
        claims = {event for event, words in SAYS.items() if re.search(words, body)}
        for colour in (door for door in DOORS if re.search(rf"\b{door}\b", body)):
            if colour not in found:
                faults.append(f"{colour} was never tried")
            elif claims and found[colour] not in claims:
                faults.append(f"{colour} was {found[colour]}")
    return faults


def share_false(faults: Sequence[list[str]]) -> float:
    return sum(map(bool, faults)) / max(len(faults), 1)


class NotedErrand(Errand):
    """The errand, with the policy `own_map`, and its maps checked against the switches."""

    name = "noted_errand"
    policies = by_name(own_map)
    wording = {**Errand.wording, "keeping": UPDATE_MAP, "tools": Map("").tools()}

    def measures(self, episode: Episode) -> dict[str, float]:
        faults = [map_faults(turn, episode.transcript_at(turn.turn)) for turn in episode.log]
        return {"false_notes": share_false(faults)}


class NotedHub(Hub):
    """The hub, with the policy `own_records`, and its records checked against the doors."""

    name = "noted_hub"
    policies = by_name(own_records)
    wording = {**Hub.wording, "keeping": CLOSE_DOOR, "tools": ClosedDoors().tools()}

    def measures(self, episode: Episode) -> dict[str, float]:
        turns = [turn for turn in episode.log if turn.phase == "deciding"]
        faults = [record_faults(turn, episode.transcript_at(turn.turn)) for turn in turns]
        return super().measures(episode) | {"false_notes": share_false(faults)}


ERRANDS = [Arm(NotedErrand, policy, steps=LONG) for policy in ("full", "map_only", "own_map")]
HUBS = [Arm(NotedHub, p, world="changing") for p in ("successes", "records", "own_records")]
OWN_NOTES = Plan(
    [
        *ERRANDS,
        Arm(NotedErrand, model="random", steps=LONG),
        *HUBS,
        Arm(NotedHub, "traces", world="changing"),
        Arm(NotedHub, model="random", world="changing"),
    ],
    range(20),
    [
        Contrast(own, other, measure, headline=(other, measure) == (harness, "won"))
        for none, harness, own in (ERRANDS, HUBS)
        for other in (harness, none)
        for measure in ("won", "tokens")
    ],
    Gate([Arm(NotedErrand, steps=SHORT), Arm(NotedHub, world="changing")], name="own_notes_gate"),
    name="own_notes",
    purpose="Can the model keep its own map, and its own closed-door records?",
    tests=(
        "One headline test a task: wins with the model's notes minus the harness's, by a two-sided "
        "sign-flip test on per-seed differences. Alpha is 0.05.",
    ),
)
