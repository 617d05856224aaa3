"""What each study runs. A study is its arms, each played on every one of its seeds."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from doomrot_kit.calls import Request
from doomrot_kit.hand_overs import HAND_OVERS
from doomrot_kit.models.base import Model
from doomrot_kit.setups import Setup
from doomrot_kit.studies.comparisons import (
    CHANGING,
    COMPARISONS,
    LONG_ERRAND,
    SHORT_ERRAND,
    STILL,
    planned_tests,
)
from doomrot_kit.studies.fact_probes import SIGNS_SEEDS, fact_probes
from doomrot_kit.studies.probes import errand_probes, hub_probes, probe_requests
from doomrot_kit.world.signs import SIGNS
from doomrot_kit.world.tasks import TASKS

BUDGETS = (144, 168, 192, 240, 288)
ALWAYS_EVICTING = BUDGETS[:3]  # the objective is gone on arrival, on every seed
TIGHT = BUDGETS[0]

PLANNED_TESTS = (
    "Gap: keycard minus door win rate under evict, at the budgets that always evict.",
    "Interaction: that gap minus the same gap under compact.",
    "Both take the seed as the unit: a two-sided sign-flip test on per-seed differences, and a "
    "linear probability model clustered by seed with t inference. Alpha is 0.05.",
    "Further, under Holm's correction: door wins against a coin, keycard wins against "
    "luck, each task's trend over budgets, and goal-seeking in won against lost runs.",
)


@dataclass(frozen=True)
class Plan:
    purpose: str
    arms: list[Setup]
    seeds: range
    tests: tuple[str, ...] = ()
    probes: Callable[[int, Model], list[Request]] = lambda seed, model: []
    gate: str | None = None  # the pilot that a model should pass first


def on_both_tasks(*arms: Setup) -> list[Setup]:
    return [replace(arm, task=task) for arm in arms for task in TASKS]


FULL = Setup("door")
EVICT = Setup("door", "evict", TIGHT)

OTHER_SHIFTS = (1, 3, 6)

STUDIES = {
    "pilot": Plan(
        "The competence gate: can the model win with the whole transcript in view?",
        on_both_tasks(FULL),
        range(1020, 1040),
        ("Wins on at least 85% of seeds on each task, and 80% for each of north and south.",),
    ),
    "rot": Plan(
        "Eviction against compaction, on a guessable goal and an arbitrary one.",
        on_both_tasks(*(Setup("door", p, b) for p in ("evict", "compact") for b in BUDGETS)),
        range(10),
        PLANNED_TESTS,
        gate="pilot",
    ),
    "controls": Plan(
        "What else could explain the rot study's results. Descriptive: it plans no test.",
        on_both_tasks(
            FULL,
            replace(FULL, told=False),
            *(replace(EVICT, policy=policy) for policy in ("pin", "summary", "notice")),
            replace(EVICT, temperature=1.0),
            replace(EVICT, short_menu=True),
            *(replace(EVICT, yardstick=name) for name in ("oracle", "guesser", "wanderer")),
            *(replace(EVICT, yardstick=name) for name in ("random", "reader")),
        ),
        range(10),
        gate="pilot",
    ),
    "replication": Plan(
        "The rot study's four cells at its tightest budget, on fresh seeds.",
        on_both_tasks(EVICT, replace(EVICT, policy="compact")),
        range(100, 130),
        PLANNED_TESTS,
        gate="pilot",
    ),
    "probes": Plan(
        "The lessons' single prompts, and episodes that start in the deciding room.",
        on_both_tasks(replace(FULL, rooms=0)),
        range(10),
        probes=lambda seed, model: probe_requests(replace(EVICT, seed=seed), BUDGETS, model),
    ),
    "errand_pilot": Plan(
        "The competence gate: can the model run the short errand from its whole transcript?",
        [SHORT_ERRAND],
        range(1020, 1040),
        ("Wins on at least 85% of seeds.",),
    ),
    "maps": Plan(
        "A map against the whole transcript, with nothing evicted.",
        list(dict.fromkeys(arm for pair in COMPARISONS["errand"].values() for arm in pair[::-1]))
        + [replace(errand, yardstick="random") for errand in (SHORT_ERRAND, LONG_ERRAND)],
        range(16),
        planned_tests("errand", "wins, 6 steps: map_only minus full"),
        errand_probes,
        gate="errand_pilot",
    ),
    "hub_pilot": Plan(
        "The competence gate: can the model find the exit from its whole transcript?",
        [STILL, CHANGING],
        range(1020, 1040),
        ("Wins on at least 85% of seeds in each world.",),
    ),
    "doors": Plan(
        "Seven hand-overs between shifts, in a still world and in one that changes.",
        [replace(world, policy=policy) for world in (STILL, CHANGING) for policy in HAND_OVERS]
        + [
            replace(STILL, policy=p, shift=n)
            for p in ("successes", "records")
            for n in OTHER_SHIFTS
        ]
        + [replace(world, yardstick="random") for world in (STILL, CHANGING)],
        range(20),
        planned_tests(
            "hub",
            "repeat knocks, still world: records minus successes",
            "wins, changing world: records minus permanent",
        ),
        hub_probes,
        gate="hub_pilot",
    ),
    "signs_pilot": Plan(
        "The competence gate: can the model take the exit when no sign contradicts its objective?",
        [Setup("signs", sign=sign) for sign in ("right", "none")],
        range(1020, 1040),
        ("Wins on at least 85% of seeds with each, and 80% for each of north and south.",),
    ),
    "signs": Plan(
        "One fork, where only what can be guessed changes: a right sign, none, or a wrong one.",
        [Setup("signs", p, TIGHT, sign=sign) for p in ("evict", "pin") for sign in SIGNS],
        SIGNS_SEEDS,
        (
            "Headline: under evict the right and the wrong sign are mirror images, so they make "
            "one sign-following rate. Two-sided sign-flip test on each seed's share of episodes "
            "that take the signed passage minus the share that take the other. Alpha is 0.05.",
            "Further, by the same test under Holm's correction: taking any passage under evict, "
            "with a sign minus without; and wins under pin, wrong sign minus no sign.",
        ),
        fact_probes,
        gate="signs_pilot",
    ),
}

PILOTS = {plan.gate for plan in STUDIES.values() if plan.gate}
