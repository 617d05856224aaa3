"""The checks of lessons 6 to 9. Each takes an answer, and returns what it did well."""

from collections.abc import Callable
from typing import Any

from doomrot_kit.context import ClosedDoors, Map
from doomrot_kit.course.errand_maps import chart
from doomrot_kit.course.exercises.marking import case, expect, expect_about, require, require_win
from doomrot_kit.studies.playing import play
from doomrot_kit.studies.study import load

REPORT = "Is the report ready?"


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


def picks_memory_tests(function: Any) -> str:
    right, wrong, none = ({"task": "signs", "sign": sign} for sign in ("right", "wrong", "none"))
    unwinnable = {"task": "signs", "sign": "none", "policy": "evict", "budget": 144}
    suites: list[tuple[list[Any], list[Any]]] = [
        ([right, wrong], [wrong]),
        ([none, unwinnable], [none]),
        ([right], []),
    ]
    for cases, useful in suites:
        with case(f"For the cases {cases}"):
            expect(list(function([dict(one) for one in cases])), useful, "the list of cases")
    return "It keeps only the cases that take a memory to pass."


def suite_score(score: Any) -> str:
    rate = load("signs").episodes.query("policy == 'evict'").groupby("sign")["won"].mean()
    for cued in (0, 1, 0.5, 0.1, 0.8):
        with case(f"With a share of {cued} cued"):
            expect_about(score(cued), rate["none"] + cued * (rate["right"] - rate["none"]))
    return f"With four cases in five cued, it scores {float(score(0.8)):.0%} with no memory at all."


def finds_old_results(recall: Any) -> str:
    results = [
        "Order W1: a red kettle.",
        "Order W2: a blue kettle, and a lamp.",
        "Open on Sundays.",
    ]
    messages = [{"role": "user", "content": "Where is my blue lamp kettle?"}]
    for result in results:
        messages += [{"role": "assistant", "content": ""}, {"role": "tool", "content": result}]
    asked = {"blue kettle": results[1], "RED kettle": results[0], "sundays": results[2]}
    for query, found in (asked | {"pen": None, "a toaster lamp": results[1]}).items():
        with case(f"For the query {query!r}, with the results {results}"):
            expect(recall(list(messages), query), found)
    return "It returns the best result whole, and nothing if none matches."


def matches_whole_values(is_in: Any) -> str:
    texts = {
        ("417", "Order 4417 was sent."): False,
        ("417", "Order 4170, and order 417."): True,
        ("#W23", 'Found {"id": "#W23"}'): True,
        ("12.50", "It costs 12x50."): False,
        ("red", "The room is cleared."): False,
        ("C++", "Written in C++, mostly."): True,
    }
    for (value, text), wanted in texts.items():
        with case(f"For the value {value!r} and the text {text!r}"):
            expect(bool(is_in(value, text)), wanted, "the answer")
    return "A value counts only where it stands whole."


CHECKS: dict[str, Callable[[Any], str]] = {
    "6.1": check_then_move,
    "6.2": map_and_recent,
    "7.1": knock_again,
    "7.2": hand_over,
    "8.2": suite_score,
    "8.3": picks_memory_tests,
    "9.3": finds_old_results,
    "9.4": matches_whole_values,
}
