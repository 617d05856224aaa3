"""The checks of lesson 10. Each takes an answer, and returns what it did well."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from doomrot_kit.analysis.estimates import power
from doomrot_kit.context import clamp, pin
from doomrot_kit.course.exercises.marking import case, expect, require
from doomrot_kit.studies.plan import Arm, Plan
from doomrot_kit.tasks import PLANS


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


CHECKS: dict[str, Callable[[Any], str]] = {"10.3": fair_draw, "10.4": sound_plan}
