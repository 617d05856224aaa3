"""The check under each exercise. It never raises, so "Run all" gets past an unsolved one."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import wraps
from itertools import count, product
from numbers import Real
from typing import Any

from IPython import get_ipython
from IPython.display import display

from doomrot_kit.analysis.estimates import power, sign_flip
from doomrot_kit.context import ClosedDoors, Map, Window, clamp, evict, last_n, notice, pin, summary
from doomrot_kit.context.closed_doors import ClosedDoor
from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.context.formats import Message
from doomrot_kit.context.policies import name_of, run_policy
from doomrot_kit.context.window import Lines
from doomrot_kit.core.episode import Episode
from doomrot_kit.loading import load
from doomrot_kit.models.calls import digest
from doomrot_kit.playing import play, window_for
from doomrot_kit.studies.plan import Arm, Plan
from doomrot_kit.tasks import PLANS
from doomrot_kit.tasks.errand import RESULTS, errand_objective
from doomrot_kit.tasks.errand_maps import chart
from doomrot_kit.tasks.exchange import called
from doomrot_kit.tasks.hand_overs import closed_doors
from doomrot_kit.tasks.keycard import LUCK
from doomrot_kit.tasks.patrol import BUDGET, findings

SOLVED, WRONG, UNTRIED = "✓", "✗", "·"
# A number is never used again, or a learner's older copy would be marked by another's check.
RETIRED = ("4.2", "5.2", "8.1", "9.1", "9.2", "10.1", "10.2", "11.1", "11.2", "12.1", "12.2")
OBJECTIVE = "OBJECTIVE: go west."
TURNS = [f"Turn {n}: {'far ' * (n % 3)}on." for n in range(1, 13)]


def check_exercise(number: str, answer: object) -> None:
    """Try an answer on several inputs, and say which one failed. `number` is such as "2.1"."""
    number = str(number)
    if number in RETIRED:
        print(f"{UNTRIED} {number} has left the course. For a new copy: doomrot lab --fresh LESSON")
        return
    require_choice("exercise", number, CHECKS)
    try:
        print(f"{SOLVED} {number} is correct. {CHECKS[number](watched(answer))}")
    except Untried:
        print(f"{UNTRIED} {number} is not tried yet. Put your answer in place of the three dots.")
    except NotYet as reason:
        print(f"{WRONG} {number} is not right yet. {reason}")
    if shell := get_ipython():  # an unseen fingerprint, so that `doomrot progress` sees a change
        source = cell_that_made(answer, shell)
        display({"text/html": ""}, raw=True, metadata={"answer": source and digest(source.strip())})


def cell_that_made(answer: object, shell: Any) -> str | None:
    """Return the notebook cell that last gave the answer its name, as it was typed."""
    names = "|".join(re.escape(name) for name, value in shell.user_ns.items() if value is answer)
    naming = re.compile(rf"^(%\w+ +)?(def ({names})\(|({names}) *[:=])", re.MULTILINE)
    cells = reversed(shell.history_manager.input_hist_raw)
    return next(filter(naming.search, cells), None) if names else None


def check(actual: object, expected: object, what: str = "") -> None:
    """Print expected against actual, for an exercise of your own."""
    label = f" {what}" if what else ""
    if actual is None or actual is Ellipsis:
        print(f"{UNTRIED} not solved yet.{label}")
    elif same(actual, expected):
        print(f"{SOLVED} correct.{label}")
    else:
        print(f"{WRONG} not yet.{label}\n    expected: {expected!r}\n    actual:   {actual!r}")


@contextmanager
def optional_step() -> Iterator[None]:
    """Run a lesson's step, or say in one line why it does not apply to these settings."""
    try:
        yield
    except KitError as error:
        print(f"This step is skipped. {error}")


class Untried(BaseException):
    """The stub's three dots are still there. It is no error, so `case` lets it through."""


class NotYet(Exception):
    """Why an answer is wrong."""


def watched(answer: Any) -> Any:
    """Wrap an answer so that three dots stop the check, however deep in a game they turn up."""
    if answer is Ellipsis:
        raise Untried
    if not callable(answer):
        return answer

    @wraps(answer)
    def call(*args: object) -> Any:
        return watched(answer(*args))

    return call


@contextmanager
def case(description: str) -> Iterator[None]:
    """Report whatever goes wrong in here under this description of the input."""
    try:
        yield
    except (NotYet, KitError) as error:
        raise NotYet(f"{description}: {error}") from None
    except Exception as error:
        raise NotYet(f"{description}: it raised {type(error).__name__}: {error}") from None


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise NotYet(otherwise)


def expect(actual: object, expected: object, what: str = "the result") -> None:
    sides = f"\n    expected: {expected!r}\n    actual:   {actual!r}"
    require(same(actual, expected), f"{what} differs.{sides}")


def same(one: Any, other: Any) -> bool:
    """Compare values, lists, arrays or tables, allowing for the rounding of floats."""
    if hasattr(one, "items") and hasattr(other, "items"):
        one, other = (sorted(side.items(), key=lambda item: str(item[0])) for side in (one, other))
    one, other = (side.tolist() if hasattr(side, "tolist") else side for side in (one, other))
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    if float in (type(one), type(other)) and isinstance(one, Real) and isinstance(other, Real):
        return math.isclose(one, other, abs_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    return hasattr(one, "items") == hasattr(other, "items") and bool(one == other)


def as_number(value: Any) -> float:
    """Return any kind of number as a float: a Fraction, a Decimal or NumPy's will do."""
    require(hasattr(value, "__float__"), f"a number is needed, not {value!r:.40}.")
    return float(value)


def expect_about(actual: object, expected: float) -> None:
    if not math.isclose(as_number(actual), expected, abs_tol=0.005):
        expect(actual, round(expected, 3))


def window_of(words: int, overhead: int = 0) -> Window:
    """Return a window that counts words, so that a learner can follow a failure by eye."""
    return Window(
        words + overhead,
        lambda lines: overhead + len(" ".join(lines).split()),
        lambda lines: "Summary: on.",
    )


def require_win(episode: Episode) -> None:
    moves = ", ".join(turn.choice for turn in episode.log if turn.phase == "deciding")
    require(episode.won, f"the game ended in {episode.outcome}, after: {moves}.")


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
        game = play("door", "evict", budget, rooms=30, model="reader")
        require(game.won, "the objective is gone at the fork. Go higher.")
        require(not game.again(budget=budget - 1).won, "it wins, but so does one token less.")
    return f"The marine wins at {budget} tokens, and loses at {budget - 1}."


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


def require_only(notes: Lines, lines: Lines, transcript: Lines) -> None:
    """Require that the lines hold the objective, the notes and the present turn, and no old one."""
    objective, *older, present = transcript
    text = "\n".join(lines)
    with case(f"turn {len(older) + 1}"):
        require(text.startswith(objective), "the objective must come first.")
        require(text.endswith(present), "the present turn must come last.")
        for note in notes:
            require(note.rstrip(".") in text, f"it has lost {note!r}")
        between = text.removeprefix(objective).removesuffix(present)
        for line in older:
            for words in line.partition(": ")[2].removesuffix(".").split(". "):
                require(words in str(notes) or words not in between, f"leave out {words!r}.")


def keeps_readings(policy: Any) -> str:
    for seed in range(3):
        with case(f"On seed {seed}"):
            episode = play("patrol", policy, BUDGET, seed, model="reader")
            for turn in episode.log:
                transcript = episode.transcript_at(turn.turn)
                require_only(findings(transcript[:-1]), turn.window, transcript)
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


def writes_the_formula(formula: Any) -> str:
    from statsmodels.formula.api import ols  # it is slow to load, and only this check needs it

    played = load("confirmation").episodes.query("policy == 'evict' and seed < 230")
    games = played.query("condition in ['standard', 'short menu']")
    keycard, short = games["task"] == "keycard", games["condition"] == "short menu"
    games = games.assign(won=1.0 * games["won"], keycard=1.0 * keycard, short=1.0 * short)
    change = ols("won ~ keycard * short", games).fit().params["keycard:short"]
    with case(f"With the formula {formula!r:.60}"):
        sizes = ols(formula, games).fit().params.abs()
        require(any(same(size, abs(change)) for size in sizes), "no row is the change in the gap.")
    return f"The short menu changes the gap by {100 * change:.0f} points."


def draws_the_map(my_map: Any) -> str:
    events = [("jammed", "red"), ("on", "red"), ("shut", "pink"), ("jammed", "blue")]
    events += [("shut", "white"), ("shut", "green"), ("shut", "pink"), ("on", "blue")]
    transcript = [errand_objective(["red", "blue", "white", "pink", "green"])]
    for turn, (result, colour) in enumerate([*events, ("on", "white")], 1):
        transcript.append(f"Turn {turn}: {RESULTS[result].format(colour)} You see the switches.")
        ours = chart(transcript)
        with case("\n".join(["After these lines", *transcript, "Your map"])):
            theirs = my_map(list(transcript))
            expect(sorted(theirs["Done"]), sorted(ours.position), "Done")
            to_do = [step for step in theirs["To do"] if step != "exit"]
            expect(to_do, ours.open_ends[:-1], "To do")  # ours ends with the exit
            expect(set(theirs["Ruled out"]), set(ours.ruled_out), "Ruled out")
    return "A jam moves nothing, and a shutter is ruled out only until something moves."


def check_then_move(deploy: Any) -> str:
    steps = ["build", "migrate", "restart", "announce"]
    sent: list[str] = []

    def run(step: str) -> bool:
        sent.append(step)
        return True

    for working in (1, 0, 3, 4):
        sent.clear()
        with case(f"When every command is sent, and the first {working} of 4 work"):
            release = deploy(list(steps), run, lambda step, n=working: step in sent[:n])
            require(isinstance(release, Map), f"it must return the map, not {release!r:.40}.")
            expect(release.position, steps[:working], "the map's position")
            require(not release.corrections, "a step was marked as done before it was checked.")
            expect(list(release.steps), steps, "the list of the map's steps")
            expect(sent, steps[: working + 1], "the list of steps that were run")
    return "The map moves only on a check, and the deploy stops at the first failure."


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
                if not doors.settled("Is the report ready?"):
                    knocks.append(minute)
                    refused(doors, minute)
            expect(knocks[:5], [start, start + 30, start + 60], "the list of minutes of its knocks")
    return "It knocks every half hour, and never between."


def watches(watch: Any) -> str:
    waits = {"Is it up?": "it is noon", "Is it open?": "it is noon", "Is it free?": "Ann leaves"}
    for event in ("it is noon", "Ann leaves", "Ann leaves a note", "noon"):
        records = [ClosedDoor(asked, "Asked.", "Nope.", when) for asked, when in waits.items()]
        reopened = [question for question, when in waits.items() if when == event]
        with case(f"With records that wait for {waits}, on the event {event!r}"):
            news = watch(records, event)
            require(not isinstance(news, str | None), f"return a list of lines, not {news!r:.40}.")
            news = list(news)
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
            for turn in episode.log:  # one idle turn later, the records alone must tell the news
                so_far = episode.transcript_at(turn.turn)
                later = [*so_far, f"Turn {turn.turn + 1}: You see five doors."]
                lines = run_policy(policy, later, window_for(episode, None))
                require_only(str(closed_doors(so_far, watched=True)).splitlines(), lines, later)
            require_win(episode)
    return "The marine won all 6 games, with no old turn in view."


ORDERS = [
    {"id": "W11", "item": "red kettle"},
    {"id": "W22", "item": "blue lamp"},
    {"id": "W33", "item": "wool scarf"},
    {"id": "W44", "item": "oak table"},
]
TERMS = [  # each shares more words with a request than any order does
    "Please note that my colleagues refund the price of any item that comes back within a week.",
    "For a refund, please write to my desk, and say which item it was and when it was delivered.",
]


def shop(request: str) -> list[Message]:
    """Return a conversation in which two tools answer, and then the customer asks this."""
    return [
        {"role": "system", "content": "Help the customer."},
        {"role": "user", "content": "I am customer C7."},
        *called("orders", {"customer": "C7"}, "1", json.dumps(ORDERS)),
        *called("read", {"page": "P9"}, "2", json.dumps(TERMS)),
        {"role": "user", "content": request},
    ]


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
    results = ["Order W1: a red kettle.", "Order W2: a blue kettle and a lamp.", "Open on Sundays."]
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


def finds_lost_values(lost_values: Any) -> str:
    messages = [*shop("Refund my lamp."), *called("refund", {"id": "W22", "of": "C7"}, "3", "OK")]
    trimmers: dict[str, tuple[Callable[[list[Message]], list[Message]], list[str]]] = {
        "keeps everything": (list, []),
        "keeps the first two messages and the last": (lambda m: m[:2] + m[2:][-1:], ["W22"]),
        "keeps only the last message": (lambda m: m[-1:], ["C7", "W22"]),
    }
    calls = "orders(C7), read(P9) and refund(W22, C7)"
    for what, (trim, lost) in trimmers.items():
        with case(f"The user gave C7, a tool gave W22, and the calls are {calls}. If trim {what}"):
            expect(sorted(lost_values(deepcopy(messages), trim)), lost, "the list of lost values")
    return "It finds each value that was trimmed away, and none that was never there."


def keeps_whole_records(ledger: Any) -> str:
    for order in ORDERS[::-1]:
        messages = shop(request := f"Please refund my {order['item']}.")
        with case(f"For the request {request!r}, with four orders and two long terms of sale"):
            kept = list(ledger(deepcopy(messages)))
            expect(len(kept), 4, "the number of messages")
            expect([*kept[:2], kept[3]], [*messages[:2], messages[-1]], "the rest of the prompt")
            expect(kept[2]["role"], "user", "the note's role")
            note = kept[2]["content"]
            require(json.dumps(order) in note, f"the note lacks the record {json.dumps(order)}.")
            records = [*map(json.dumps, ORDERS), *TERMS]
            expect(sum(record in note for record in records), 2, "the number of whole records")
    return "It keeps the order that was asked about, whole."


def fair_draw(draw: Any) -> str:
    places: Counter[str] = Counter()
    answers: Counter[str] = Counter()
    for seed in range(400):
        with case(f"On seed {seed}"):
            menu, answer = draw(seed)
            expect(draw(seed), (menu, answer), "a second draw from the same seed")
            expect(sorted(menu), ["1", "2", "3", "4"], "the sorted menu")
            require(answer in menu, f"the answer {answer!r} is not on the menu.")
        places[str(menu.index(answer) + 1)] += 1
        answers[answer] += 1
    for habit, counts in [("option number", places), ("bay", answers)]:
        ((favourite, wins),) = counts.most_common(1)
        require(wins < 140, f"Always taking {habit} {favourite} wins {wins} games in 400.")
    return "No habit beats luck, and each seed always draws alike."


def sound_plan(plan_for: Any) -> str:
    used = {seed for study in PLANS.values() for seed in study.seeds}
    for policy in (pin, clamp):
        with case(f"For the policy {policy.__name__}"):
            plan = plan_for(policy)
            require(isinstance(plan, Plan), f"it must return a Plan, not {plan!r:.40}.")
            mine, evict, ceiling = Arm("door", policy, 144), Arm("door", "evict", 144), Arm("door")
            require(mine in plan.arms and evict in plan.arms, "it needs both arms, at 144 tokens.")
            require(ceiling in plan.arms, "it has no ceiling: the whole transcript.")
            floors = [arm for arm in plan.arms if (arm.task, arm.model) == ("door", "random")]
            require(floors, "it has no floor: random, on the same task.")
            headlines = [(c.sides, c.measure) for c in plan.contrasts if c.headline]
            wanted = [([[mine], [evict]], "won")]
            require(headlines == wanted, "name one headline: wins under the policy minus evict.")
            require(not used & set(plan.seeds), "some of those seeds have been used. Try 5000 on.")
            chance = power(len(plan.seeds), 0.9, 0.5)
            require(chance >= 0.8, f"{len(plan.seeds)} seeds have a power of only {chance:.0%}.")
    return "It has a ceiling, a floor, one headline, and enough fresh seeds."


# Each tries an answer, and returns what it did well or raises NotYet.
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
    "5.4": writes_the_formula,
    "6.1": check_then_move,
    "6.2": map_and_recent,
    "6.3": draws_the_map,
    "7.1": knock_again,
    "7.2": hand_over,
    "7.3": watches,
    "8.2": suite_score,
    "8.3": picks_memory_tests,
    "9.3": finds_old_results,
    "9.4": matches_whole_values,
    "9.5": finds_lost_values,
    "9.6": keeps_whole_records,
    "10.3": fair_draw,
    "10.4": sound_plan,
}
