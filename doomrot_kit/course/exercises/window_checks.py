"""The checks of lessons 1 to 5. Each takes an answer, and returns what it did well."""

from collections.abc import Callable
from itertools import count, product
from typing import Any

from doomrot_kit.analysis.estimates import power, sign_flip
from doomrot_kit.context import Window, evict, last_n, notice, pin, summary
from doomrot_kit.context.policies import name_of, run_policy
from doomrot_kit.context.window import Lines
from doomrot_kit.course.exercises.marking import (
    as_number,
    case,
    expect,
    expect_about,
    require,
    require_win,
)
from doomrot_kit.playing import play, window_for
from doomrot_kit.tasks.keycard import LUCK
from doomrot_kit.tasks.patrol import BUDGET, findings

OBJECTIVE = "OBJECTIVE: go west."
TURNS = [f"Turn {n}: {'far ' * (n % 3)}on." for n in range(1, 13)]


def window_of(words: int, overhead: int = 0) -> Window:
    """Return a window that counts words, so that a learner can follow a failure by eye."""
    return Window(
        words + overhead,
        lambda lines: overhead + len(" ".join(lines).split()),
        lambda lines: "Summary: on.",
    )


def win_both_tasks(agent: Any) -> str:
    for task, seed in product(("keycard", "door"), range(8)):
        with case(f"On the {task} task, seed {seed}"):
            require_win(play(task, seed=seed, rooms=0, model=agent))
    return "It won all 16 games."


def luck(answer: Any) -> str:
    with case(f"Your answer is {answer!r:.40}"):
        chance = as_number(answer)
        require(0 <= chance <= 1, "a chance runs from 0 to 1.")
        side = "high" if chance > LUCK else "low"
        require(abs(chance - LUCK) < 0.005, f"too {side}. A win takes two helpful turns, or more.")
    return f"Random intents win {LUCK:.1%} of keycard games."


def first_overflow(function: Any) -> str:
    sizes = [(1000, 100, 50, 300), (100, 10, 10, 20), (144, 51, 16, 18), (60, 50, 5, 9)]
    for budget, overhead, objective, per_turn in [*sizes, (128_000, 6_000, 500, 2_500)]:
        turn = next(n for n in count(1) if overhead + objective + n * per_turn > budget)
        with case(f"For {budget, overhead, objective, per_turn}, where the budget itself fits"):
            expect(function(budget, overhead, objective, per_turn), turn, "the turn")
    return f"That agent overflows on turn {turn}."


def save_the_objective(policy: Any) -> str:
    for turns, words in [(2, 50), (5, 14), (12, 20), (12, 31)]:
        transcript, window = [OBJECTIVE, *TURNS[:turns]], window_of(words)
        with case(f"With {turns} turns and room for {words} words"):
            lines = run_policy(policy, transcript, window)
            require(OBJECTIVE in lines, "the objective is gone.")
            require(transcript[-1] in lines, "the newest line is gone, so the marine is blind.")
            require(window.fits(lines), "the lines do not fit.")
            expect(lines, pin(transcript, window), "the choice of newest lines that fit")
    for seed in range(4):
        with case(f"On seed {seed}"):
            require_win(play("door", policy, 144, seed, model="reader"))
    return "The marine won all 4 games, in 144 tokens."


def alarm(function: Any) -> str:
    facts = [("door", 0, "exit is north"), ("door", 1, "exit is south"), ("door", 2, "Turn 1:")]
    for task, seed, fact in [*facts, ("keycard", 3, "It is locked until")]:
        episode = play(task, seed=seed, model="reader")
        for budget in (120, 144, 190, 500):
            window = window_for(episode, budget)
            prompts = {t.turn: evict(episode.transcript_at(t.turn), window) for t in episode.log}
            without = (turn for turn, lines in prompts.items() if fact not in "\n".join(lines))
            with case(f"For {fact!r} on the {task} task, seed {seed}, at {budget} tokens"):
                expect(function(fact, episode, budget), next(without, "never"), "the turn")
    return "It gave the right turn in all 16 cases."


def enough(answer: Any) -> str:
    with case(f"At {answer!r:.40} tokens"):
        require(as_number(answer).is_integer(), "a budget is a whole number.")
        budget = int(answer)
        require(wins_thirty_rooms(budget), "the objective is gone at the fork. Go higher.")
        require(not wins_thirty_rooms(budget - 1), "it wins, but so does one token less.")
    return f"The marine wins at {budget} tokens, and loses at {budget - 1}."


def wins_thirty_rooms(budget: int) -> bool:
    return bool(play("door", "evict", budget, rooms=30, model="reader").won)


def pin_anything(pinned: Any) -> str:
    def all_even(transcript: Lines, window: Window) -> list[str]:
        return evict(transcript[1::2], window)

    for policy, words in product((evict, last_n, notice, all_even, summary), (23, 28, 99)):
        transcript, window = [OBJECTIVE, *TURNS], window_of(words, overhead=4)
        with case(f"With {name_of(policy)}, and room for {words} words beside an overhead of 4"):
            lines = run_policy(pinned(policy), transcript, window)
            require(lines[:1] == [OBJECTIVE], "the objective is not the first line.")
            require(window.fits(lines), "the lines do not fit. Count the objective too.")
            kept = policy(TURNS, window_of(words - len(OBJECTIVE.split())))
            twice = policy(TURNS, window_of(words - len(OBJECTIVE.split()) - 4))
            require(lines[1:] == kept or lines[1:] != twice, "the overhead is counted twice.")
            expect(lines[1:], kept, "what that policy keeps of the other lines")
    for policy in (last_n, notice):
        with case(f"Playing pinned({name_of(policy)})"):
            require_win(play("door", pinned(policy), 144, model="reader"))
    return "Pinned, last_n and notice both win the door task."


def keeps_readings(policy: Any) -> str:
    for seed in range(3):
        with case(f"On seed {seed}"):
            episode = play("patrol", policy, BUDGET, seed, model="reader")
            for turn in episode.log:
                text = "\n".join(turn.window)
                require(episode.objective in text, f"turn {turn.turn} has no objective.")
                require(text.endswith(turn.observation), "the present turn must come last.")
                for said in findings(episode.transcript_at(turn.turn)):
                    require(said.rstrip(".") in text, f"turn {turn.turn} has lost {said!r}")
            require_win(episode)
    return f"The marine won all 3 patrols, in {BUDGET} tokens."


def seeds_needed(function: Any) -> str:
    for rates in [(0.62, 0.04), (0.5, 0.1), (0.3, 0.8), (0.9, 0.7)]:
        fewest = next(n for n in count(2) if power(n, *rates) >= 0.8)
        with case(f"For the rates {rates}"):
            expect(function(*rates), fewest, "the number of seeds")
    return f"To show a rise from 70% to 90%, plan on {fewest} seeds."


def exact_sign_flip(function: Any) -> str:
    tried: list[list[float]] = [[1, 1, 1], [1, -1, 1, 0], [-1] * 6, [0.5, 1, 2, -0.25, 4], [1, -1]]
    for differences in tried:
        with case(f"For the differences {differences}"):
            expect_about(function(list(differences)), sign_flip(differences).p or 1)
    return "It agrees with stats.sign_flip. Six seeds are the fewest that can get under 0.05."


CHECKS: dict[str, Callable[[Any], str]] = {
    "1.1": win_both_tasks,
    "1.2": luck,
    "2.1": first_overflow,
    "2.2": save_the_objective,
    "3.1": alarm,
    "3.2": enough,
    "4.1": pin_anything,
    "4.3": keeps_readings,
    "5.1": seeds_needed,
    "5.3": exact_sign_flip,
}
