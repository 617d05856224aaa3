"""The checks of lessons 10 and 11. Each takes an answer, and returns what it did well."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from doomrot_kit.context import Map
from doomrot_kit.context.policies import Policy
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.course.errand_maps import chart, drawn, event_in
from doomrot_kit.course.exercises.marking import case, expect, require, require_win
from doomrot_kit.course.tasks.errand import LONG
from doomrot_kit.course.tasks.patrol import BUDGET, findings
from doomrot_kit.studies.playing import play

SUMMARIES = [  # the lines, their summary, and the colours that it lost
    (["The exit is the red door.", "You advanced."], "Advanced.", {"red"}),
    (["The exit is the red door."], "Exit: Red door.", set()),
    (["The exit is the red door."], "Entered a room and cleared it.", {"red"}),
    (["Summary: Green is the exit.", "The yellow door is locked."], "Yellow is shut.", {"green"}),
    (["You killed the imp, and it disappeared."], "The exit is yellow.", set()),
]
FILES_AND_WORLDS = [(["red"], ["red"]), (["red"], ["red", "blue"]), (["red", "blue"], ["red"])]


def keeps_readings(policy: Any) -> str:
    for seed in range(3):
        with case(f"On seed {seed}"):
            episode = play("patrol", policy, BUDGET, seed, model="reader")
            for turn in episode.log:
                text = "\n".join(turn.window)
                require(episode.objective in text, f"turn {turn.turn} has no objective.")
                require(text.endswith(turn.observation), "the present turn must come last.")
                for said in findings(episode.transcript_at(turn.turn)):
                    require(said in text, f"turn {turn.turn} has lost {said!r}")
            require_win(episode)
    return f"The marine won all 3 patrols, in {BUDGET} tokens."


def finds_what_was_dropped(dropped: Any) -> str:
    for lines, summary, lost in SUMMARIES:
        with case(f"For {lines} and the summary {summary!r}"):
            expect(set(dropped(list(lines), summary)), lost, "the set of colours")
    return "It finds what a summary lost, with no model."


def three_switches() -> Map:
    notes = Map("Turn on the switches.")
    notes.open("red", "blue", "green")
    return notes


def claim(step: str, done: bool, note: str = "") -> dict[str, Any]:
    return {"name": "check_step", "arguments": {"step": step, "done": done, "note": note}}


def credulous(record: Any) -> Policy:
    """Return a policy that calls every pull a success, and lets `record` keep the map."""

    def every_pull_worked(transcript: Lines, window: Window) -> list[str]:
        notes = chart(transcript[:1])
        for turn, line in enumerate(transcript):
            if step := event_in(line)[1]:
                on = chart(transcript[: turn + 1]).position
                record(notes, claim(step, True), on.__contains__)
        return drawn(notes, window, after=transcript[-1:])

    return every_pull_worked


def world_decides(record: Any) -> str:
    for seed in range(2):
        with case(f"On seed {seed}"):
            require_win(play("errand", credulous(record), seed=seed, model="reader", steps=LONG))
    with case("When blue is on, and the model says that it is jammed"):
        notes = three_switches()
        record(notes, claim("blue", False, "jammed"), lambda step: step == "blue")
        expect(notes.position, ["blue"], "the map's position")
        require("jammed" not in str(notes), "the model's note is still on the map.")
    return "The marine won both errands, with a note-keeper that believes everything."


def wakes_to_the_world(wake: Any) -> str:
    for noted, on in FILES_AND_WORLDS:
        saved = three_switches()
        saved.decide("go in order", "each opens the next")
        for step in noted:
            saved.check(step, True)
        with TemporaryDirectory() as folder, case(f"With {noted} done in the file, and {on} on"):
            saved.save(file := Path(folder, "progress.json"))
            notes = wake(file, on.__contains__)
            require(isinstance(notes, Map), f"it must return the map, not {notes!r:.40}.")
            expect(notes.position, on, "the map's position")
            expect(notes.decisions, saved.decisions, "what the file had decided")
    return "A fresh agent starts from the world, and keeps the file's decisions."


CHECKS: dict[str, Callable[[Any], str]] = {
    "10.1": keeps_readings,
    "10.2": finds_what_was_dropped,
    "11.1": world_decides,
    "11.2": wakes_to_the_world,
}
