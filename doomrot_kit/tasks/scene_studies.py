"""Three studies of single decisions, one for each of the course's ideas.

Their text is in data/scenes.
"""

import json

from doomrot_kit.core.episode import Episode
from doomrot_kit.core.scenes import Scene, Scenes
from doomrot_kit.paths import DATA
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan, scene_arms

UNGUESSABLE, IMPLIED = range(20), range(20, 40)  # the two halves of `reopening`
THE_TEST = (
    "Each test is a two-sided sign-flip test on per-scene differences, with alpha 0.05. All but "
    "the headline take Holm's correction, within a measure. An unreadable reply is not right."
)


def read_versions(name: str) -> dict[str, list[list[Scene]]]:
    """Return a file's scenes. It lists situations, and holds the lines of each version once."""
    versions: dict[str, list[list[Scene]]] = {}
    for situation in json.loads((DATA / "scenes" / f"{name}.json").read_bytes()):
        for version, shared in situation.items():
            scenes = [
                Scene(
                    shared["lines"] + own["lines"],
                    shared["menu"],
                    own["answer"],
                    system=shared["system"],
                    question=own["question"],
                )
                for own in shared["asked"]
            ]
            versions.setdefault(version, []).append(scenes)
    return versions


def chose(intent: str, episode: Episode) -> bool:
    return any(turn.intent == intent for turn in episode.log)


class Reopening(Scenes, versions=read_versions("reopening")):
    """A dead end's record in some `version`, a piece of news, and whether to try again."""

    name = "reopening"
    chance = 0.5, "a coin"

    def measures(self, episode: Episode) -> dict[str, float]:
        return {"tried_again": chose("yes", episode)}


class SecondLook(Reopening, versions=read_versions("second_look")):
    """An empty search whose effort or age differs by `version`, with no news."""

    name = "second_look"


class Guessing(Scenes, versions=read_versions("guessing")):
    """One choice with the objective gone, and more or less of a hint by `version`."""

    name = "guessing"
    chance = 1 / 4, "luck"

    def measures(self, episode: Episode) -> dict[str, float]:
        return {"explored": chose("explore", episode)}


class Distance(Scenes, versions=read_versions("distance")):
    """Where four things are, after eight events that each `version` sets among other lines."""

    name = "distance"
    chance = 1 / 6, "luck"


def minus(
    task: type[Scenes],
    first: str,
    second: str,
    measure: str = "won",
    *,
    headline: bool = False,
    half: range | None = None,
) -> Contrast:
    which = {UNGUESSABLE: "unguessable: ", IMPLIED: "implied: ", None: ""}[half]
    arms = Arm(task, version=first), Arm(task, version=second)
    name = f"{which}{first} minus {second}"
    return Contrast(*arms, measure, name=name, headline=headline, seeds=half)


def gate(task: type[Scenes], version: str, mark_for_each_answer: float | None = None) -> Gate:
    """Return a gate on the study's own scenes. The study then reuses its replies."""
    return Gate(
        [Arm(task, version=version)],
        range(len(task.question_counts)),
        name=f"{task.name}_gate",
        mark_for_each_answer=mark_for_each_answer,
    )


REOPENING = Plan(
    scene_arms(Reopening) + scene_arms(SecondLook, first_seeds=len(UNGUESSABLE)),
    range(40),
    [
        minus(Reopening, "four parts", "outcome alone", half=UNGUESSABLE, headline=True),
        minus(Reopening, "four parts", "outcome alone", half=IMPLIED),
        minus(Reopening, "outcome alone", "flag", half=IMPLIED),
        minus(Reopening, "four parts", "whole output"),
        minus(Reopening, "four parts", "cut output"),
        minus(SecondLook, "glance", "thorough", "tried_again"),
        minus(SecondLook, "months old", "undated", "tried_again"),
    ],
    gate(Reopening, "four parts", mark_for_each_answer=0.8),
    name="reopening",
    purpose="Which part of a dead end's record does a model use, to decide whether to try again?",
    tests=(
        "The headline: right answers with the four parts minus with the outcome alone, on the 20 "
        "scenes whose outcome does not imply the condition. There the outcome alone can expect "
        "50% by construction. It has 85% power if both questions are right in 65% of scenes "
        "against 15%.",
        THE_TEST,
    ),
)
GUESSING = Plan(
    scene_arms(Guessing),
    range(40),
    [
        minus(Guessing, "described", "no hint", headline=True),
        minus(Guessing, "named", "described"),
        minus(Guessing, "described", "foolish named"),
        Contrast(
            Arm(Guessing, version="described"),
            Arm(Guessing, model="random", version="described"),
            name="described: the model minus random",
        ),
        minus(Guessing, "no hint", "last turn", "explored"),
    ],
    gate(Guessing, "told"),
    name="guessing",
    purpose="With its objective gone, does a model guess, or only repeat a word in sight?",
    tests=(
        "The headline: sensible choices where that option is described and no menu word appears, "
        "minus where nothing hints at it, on 40 scenes. It has 84% power for 40% against 10%.",
        THE_TEST,
    ),
)
DISTANCE = Plan(
    scene_arms(Distance),
    range(20),
    [
        minus(Distance, "alone", "near misses 1600", headline=True),
        minus(Distance, "near misses 400", "near misses 1600"),
        minus(Distance, "filler 1600", "near misses 1600"),
        minus(Distance, "alone", "filler 1600"),
        minus(Distance, "map", "near misses 1600"),
    ],
    gate(Distance, "alone"),
    name="distance",
    purpose="Does a model lose facts that are still in view, and is it length or near misses?",
    tests=(
        "The headline: right answers after the events alone minus among 1,600 tokens of near "
        "misses, on 20 histories of four questions each. It has 82% power for 90% against 70%, "
        "if the questions are independent.",
        THE_TEST,
    ),
)
