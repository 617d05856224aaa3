"""The checks of lessons 6 and 7. Each takes an answer, and returns what it did well."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from doomrot_kit.context import ClosedDoors, Map
from doomrot_kit.course.exercises.marking import case, expect, require, require_win
from doomrot_kit.playing import play
from doomrot_kit.tasks.errand import RESULTS, errand_objective
from doomrot_kit.tasks.errand_maps import chart

REPORT = "Is the report ready?"


def draws_the_map(my_map: Any) -> str:
    events = [("jammed", "red"), ("on", "red"), ("shut", "pink"), ("jammed", "blue")]
    events += [("shut", "white"), ("on", "blue"), ("on", "white")]
    transcript = [errand_objective(["red", "blue", "white", "pink"])]
    for turn, (result, colour) in enumerate(events, 1):
        transcript.append(f"Turn {turn}: {RESULTS[result].format(colour)}")
        ours = chart(transcript)
        with case("\n".join(["After these lines", *transcript, "Your map"])):
            theirs = my_map(list(transcript))
            expect(list(theirs["Done"]), ours.position, "Done")
            expect([*theirs["To do"]], ours.open_ends[:-1], "To do")  # ours ends with the exit
            expect(set(theirs["Ruled out"]), set(ours.ruled_out), "Ruled out")
    return "A jam moves nothing, and a shutter is ruled out only until something moves."


def check_then_move(deploy: Any) -> str:
    steps = ["build", "migrate", "restart", "announce"]
    for working in (1, 0, 3, 4):
        with case(f"When every command is sent, and the first {working} of 4 work"):
            release, sent = deployed(deploy, steps, working)
            require(isinstance(release, Map), f"it must return the map, not {release!r:.40}.")
            expect(release.position, steps[:working], "the map's position")
            expect(release.open_ends, steps[working:], "the list of open ends")
            expect(sent, steps[: working + 1], "the list of steps that were run")
    return "The map moves only on a check, and the deploy stops at the first failure."


def deployed(deploy: Any, steps: list[str], working: int) -> tuple[Any, list[str]]:
    sent: list[str] = []

    def run(step: str) -> bool:
        sent.append(step)
        return True

    return deploy(list(steps), run, lambda step: step in sent and step in steps[:working]), sent


def map_and_recent(policy: Any) -> str:
    for seed, steps in [(0, 8), (1, 6), (2, 2)]:
        with case(f"On seed {seed}, with {steps} steps"):
            episode = play("errand", policy, seed=seed, steps=steps, model="reader")
            for turn in episode.log:
                _, *turns = transcript = episode.transcript_at(turn.turn)
                text = "\n".join(turn.window)
                with case(f"turn {turn.turn}"):
                    for entry in str(chart(transcript)).partition("\nDetails")[0].splitlines():
                        require(entry in text, f"the map's line {entry!r} is missing.")
                    in_view = sorted((line for line in turns if line in text), key=text.index)
                    expect(in_view, turns[-3:], "the list of turns")
                    require(text.endswith(turns[-1]), "the present turn must come last.")
            require_win(episode)
    return "The marine won all 3 errands, with a prompt that stops growing."


def knock_again(refused: Any) -> str:
    for start in (0, 45, 1000):
        doors, knocks = ClosedDoors(), []
        with case(f"Waking every minute, from when `now` is {start}"):
            for minute in range(start, start + 70):
                doors.watch(now=minute)
                if not doors.settled(REPORT):
                    knocks.append(minute)
                    refused(doors, minute)
            expect(
                knocks[:5], [start, start + 30, start + 60], "the list of minutes that it knocks"
            )
    return "It knocks every half hour, and never between."


def watches(watch: Any) -> str:
    waits = {"Is it up?": "it is noon", "Is it open?": "it is noon", "Is it free?": "Ann leaves"}
    for event in ("it is noon", "Ann leaves", "it rains"):
        records = [
            SimpleNamespace(question=question, effort="Asked.", outcome="Nope.", reopen_when=when)
            for question, when in waits.items()
        ]
        reopened = [question for question, when in waits.items() if when == event]
        with case(f"With records that wait for {waits}, on the event {event!r}"):
            news = watch(records, event)
            require(isinstance(news, list), f"it must return a list of lines, not {news!r:.40}.")
            expect(len(news), len(reopened), "the number of lines")
            for question in reopened:
                has_both = any(question in line and event in line for line in news)
                require(has_both, f"no line holds both {question!r} and the event.")
            require("Nope" not in str(news), "the old outcome is no longer true. Leave it out.")
            left = [question for question in waits if question not in reopened]
            expect([record.question for record in records], left, "the list of records left")
    return "It reopens what waited for the event, and nothing else."


def hand_over(policy: Any) -> str:
    for seed in range(6):
        with case(f"On seed {seed}"):
            episode = play("hub", policy, seed=seed, model="reader", world="changing")
            for turn in episode.log:
                objective, *wiped, present = episode.transcript_at(turn.turn)
                text = "\n".join(turn.window)
                require(objective in text, f"turn {turn.turn} has no objective.")
                require(text.endswith(present), f"turn {turn.turn} does not end with the present.")
                for line in wiped[1:]:
                    happened = line.partition(": ")[2].partition(".")[0]
                    is_gone = happened not in text.removesuffix(present)
                    require(is_gone, f"a record must stand in for the old words {happened!r}.")
            require_win(episode)
            expect(episode.row()["repeat_knocks"], 0, "the number of repeat knocks")
    return "The marine won all 6 games, with no repeat knock."


CHECKS: dict[str, Callable[[Any], str]] = {
    "6.1": check_then_move,
    "6.2": map_and_recent,
    "6.3": draws_the_map,
    "7.1": knock_again,
    "7.2": hand_over,
    "7.3": watches,
}
