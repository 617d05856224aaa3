"""The checks of lessons 6 to 9. Each takes an answer, and returns what it did well."""

from collections.abc import Callable
from itertools import product
from typing import Any

from doomrot_kit.context import ClosedDoors, Map
from doomrot_kit.core.episode import Episode
from doomrot_kit.course.errand_maps import chart
from doomrot_kit.course.exercises.marking import case, expect, expect_about, require, require_win
from doomrot_kit.studies.playing import play
from doomrot_kit.studies.study import load

REPORT = "Is the report ready?"
CHAT_LINES = {
    "user: Yes, finish the job as I asked.": True,
    "user: Refund order 4417.": True,
    "user: no": True,
    "assistant: I will tell the user once it is done.": False,
    "assistant: get_account({})\ntool: user: Ana, plan: free": False,
    "assistant: run_tests({})\ntool: 47 passed": False,
}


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
                    for entry in str(chart(transcript)).splitlines()[:3]:
                        require(entry in text, f"the map's line {entry!r} is missing.")
                    shown = [line for line in text.splitlines() if line in turns]
                    expect(shown, turns[-3:], "the list of turns")
                    require(text.endswith(turns[-1]), "the present turn must come last.")
            require_win(episode)
    return "The marine won all 3 errands, with a prompt that stops growing."


def knock_again(refused: Any) -> str:
    for start in (0, 45, 1000):
        doors, knocks = ClosedDoors(), []
        with case(f"Waking every minute from minute {start}"):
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
                require(present in text, f"turn {turn.turn} does not show the present.")
                for line in wiped:
                    require(line not in text, f"a note must stand in for old lines: {line!r}")
            require_win(episode)
            expect(episode.row()["repeat_knocks"], 0, "the number of repeat knocks")
    return "The marine won all 6 games, with no repeat knock."


def memory_test(function: Any) -> str:
    endings = {"evict": "dead_end", "pin": "exit", "last_n": "dead_end", "clamp": "exit"}
    for (policy, ending), seed in product(endings.items(), range(4)):
        with case(f"Under {policy}, on seed {seed}"):
            episode = function(policy, seed)
            require(
                isinstance(episode, Episode), f"it must return the episode, not {episode!r:.40}."
            )
            expect((episode.setup.policy, episode.setup.seed), (policy, seed), "what was played")
            expect(episode.outcome, ending, "the outcome")
    return "Policies that keep the objective pass, and those that lose it take the dead end."


def suite_score(score: Any) -> str:
    rate = load("signs").episodes.query("policy == 'evict'").groupby("sign")["won"].mean()
    for cued in (0, 1, 0.5, 0.1, 0.8):
        with case(f"With a share of {cued} cued"):
            expect_about(score(cued), rate["none"] + cued * (rate["right"] - rate["none"]))
    return f"With four cases in five cued, it scores {float(score(0.8)):.0%} with no memory at all."


def sorts(matters: Any, lines: dict[str, bool]) -> None:
    for line, wanted in lines.items():
        with case(f"For the line {line!r}"):
            expect(bool(matters(line)), wanted, "the answer")


def from_the_user(matters: Any) -> str:
    sorts(matters, CHAT_LINES)
    return "It keeps the user's lines, and only those."


def is_an_order(matters: Any) -> str:
    for seed in range(4):
        episode = play("signs", seed=seed, model="reader", sign="wrong")
        sorts(matters, {line: line == episode.objective for line in episode.transcript})
    return "It keeps the objective, and lets the turns go."


CHECKS: dict[str, Callable[[Any], str]] = {
    "6.1": check_then_move,
    "6.2": map_and_recent,
    "7.1": knock_again,
    "7.2": hand_over,
    "8.1": memory_test,
    "8.2": suite_score,
    "9.1": from_the_user,
    "9.2": is_an_order,
}
