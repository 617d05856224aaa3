"""The plans that set the keycard task beside the door task."""

from dataclasses import replace
from typing import Any

from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.tasks.door import Door
from doomrot_kit.tasks.keycard import Keycard

GUESSABLE, ARBITRARY = Keycard, Door  # the gap is the first's win rate minus the second's
BUDGETS = (144, 168, 192, 240, 288)
ALWAYS_EVICTING = BUDGETS[:3]  # the objective is gone on arrival, on every seed
TIGHT = BUDGETS[0]
SCRIPTS = ("oracle", "guesser", "wanderer", "random", "reader")

PLANNED_TESTS = (
    "Gap: keycard minus door win rate under evict, at the budgets that always evict.",
    "Interaction: that gap minus the same gap under compact.",
    "Both take the seed as the unit: a two-sided sign-flip test on per-seed differences, and a "
    "linear probability model clustered by seed with t inference. Alpha is 0.05.",
    "Further, under Holm's correction: door wins against a coin, keycard wins against "
    "luck, each task's trend over budgets, and goal-seeking in won against lost runs.",
)


def on_both(policy: str = "full", budget: int | None = None, **settings: Any) -> list[Arm]:
    return [Arm(task, policy, budget, **settings) for task in (GUESSABLE, ARBITRARY)]


PILOT = Gate(
    on_both(),
    name="pilot",
    purpose="The competence gate: can the model win with the whole transcript in view?",
    mark_for_each_answer=0.8,
)
ROT = Plan(
    [arm for p in ("evict", "compact") for budget in BUDGETS for arm in on_both(p, budget)],
    range(10),
    gate=PILOT,
    name="rot",
    purpose="Eviction against compaction, on a guessable goal and an arbitrary one.",
    tests=PLANNED_TESTS,
)
CONTROLS = Plan(
    [
        *on_both(),
        *on_both(told=False),
        *(arm for policy in ("pin", "summary", "notice") for arm in on_both(policy, TIGHT)),
        *on_both("evict", TIGHT, temperature=1.0),
        *on_both("evict", TIGHT, short_menu=True),
        *(arm for name in SCRIPTS for arm in on_both("evict", TIGHT, model=name)),
    ],
    range(10),
    gate=PILOT,
    name="controls",
    purpose="What else could explain the rot study's results. Descriptive: it plans no test.",
)
REPLICATION = replace(
    ROT,
    arms=on_both("evict", TIGHT) + on_both("compact", TIGHT),
    seeds=range(100, 130),
    name="replication",
    purpose="The rot study's four cells at its tightest budget, on fresh seeds.",
)
PROBES = Plan(
    on_both(rooms=0),
    range(10),
    name="probes",
    purpose="The lessons' single prompts, and episodes that start in the deciding room.",
)

EVICTED = on_both("evict", TIGHT)
CEILING = on_both("pin", TIGHT, first_seeds=30)
FLOOR = on_both("evict", TIGHT, model="random", first_seeds=30)
SAMPLED = on_both("evict", TIGHT, temperature=1.0, first_seeds=30)
SHORT_MENU = on_both("evict", TIGHT, short_menu=True, first_seeds=30)
CONFIRMATION = Plan(
    EVICTED + CEILING + FLOOR + SAMPLED + SHORT_MENU,
    range(200, 300),
    [
        Contrast(EVICTED[0], EVICTED[1], headline=True),
        Contrast(SAMPLED[0], SAMPLED[1]),
        Contrast(SHORT_MENU[0], SHORT_MENU[1]),
        *map(Contrast, CEILING, EVICTED),
        *map(Contrast, EVICTED, FLOOR),
    ],
    replace(PILOT, name="confirmation_gate", ask_on_approach=False),
    name="confirmation",
    purpose="The gap, on enough fresh seeds to settle it.",
    ask_on_approach=False,
    tests=(
        "The one headline test, for each model: keycard minus door wins under evict, by a "
        "two-sided sign-flip test on per-seed differences over all 100 seeds. Alpha is 0.05.",
        "It has 96% power for the replication's 37% against 13%, and 80% for 31% against 13%.",
        "The other contrasts take the same test, with Holm's correction over all seven.",
    ),
)
EVERY_BUDGET = Plan(
    [arm for budget in range(128, 401) for p in ("evict", "pin") for arm in on_both(p, budget)]
    + [arm for p in ("last_n", "head_and_tail", "mask", "clamp") for arm in on_both(p, TIGHT)],
    range(10),
    gate=PILOT,
    name="every_budget",
    purpose="The model's game at every budget, to explore. Descriptive: it plans no test.",
    dense=True,
)
