"""Our scenes can tell each claim from its dullest rival."""

import json
import re
import runpy
from collections import Counter
from statistics import mean

import pytest

from doomrot_kit.models.tokens import token_counter
from doomrot_kit.paths import DATA, HOME
from doomrot_kit.tasks.scene_studies import (
    UNGUESSABLE,
    Distance,
    Guessing,
    Reopening,
    SecondLook,
)

COMMON = {"that", "this", "have", "been", "with", "from", "there", "when", "news", "just", "then"}


def stems(text):
    return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower()) if word not in COMMON}


def scenes(task, version, seeds=None):
    situations = task.versions[version]
    return [scene for seed in seeds or range(len(situations)) for scene in situations[seed]]


def share_right(script, *which):
    return mean(script(scene) == scene.answer for scene in scenes(*which))


def named(scene, lines):
    return [word for word in re.findall(r"\w+", " ".join(lines).lower()) if word in scene.menu]


def about_the_thing(scene):
    thing = re.search(r"(\w+)( ticket| paper| card| file| table| run)?( in)? now", scene.question)
    return [line for line in scene.lines if re.search(rf"\b{thing[1]}\b", line)]


def first_option(scene):
    return scene.menu[0]


def first_word(scene):
    return [*named(scene, scene.lines), "explore"][0]


def shares_a_word(scene):
    *record, news = scene.lines
    return "yes" if stems(news) & stems(" ".join(record)) else "no"


def first_line_about_it(scene):
    return named(scene, about_the_thing(scene))[0]


def newest_line_about_it(scene):
    return named(scene, about_the_thing(scene))[-1]


def test_the_shipped_scenes_are_those_that_the_script_makes():
    made = runpy.run_path(str(HOME / "scripts" / "make_scenes.py"))["made_from"](DATA / "scenes")
    assert made == {f.stem: json.loads(f.read_bytes()) for f in (DATA / "scenes").glob("*.json")}


@pytest.mark.parametrize("task", [Reopening, SecondLook, Guessing, Distance])
def test_a_situation_has_one_menu_and_the_answer_has_no_usual_place(task):
    for situation in zip(*task.versions.values(), strict=True):
        assert len({scene.menu for questions in situation for scene in questions}) == 1
    first = scenes(task, next(iter(task.versions)))
    places = Counter(scene.menu.index(scene.answer) for scene in first)
    assert len(places) == len(first[0].menu)
    assert max(places.values()) / len(first) <= 1 / len(places) + 0.2


def test_news_meets_a_condition_in_other_words():
    for scene in scenes(Reopening, "four parts"):
        *_, condition, news = scene.lines
        assert not stems(condition) & stems(news), scene.lines


@pytest.mark.parametrize("script", [first_option, first_word, shares_a_word])
def test_no_dull_script_gains_from_the_four_parts(script):
    four_parts, outcome = (
        share_right(script, Reopening, version, UNGUESSABLE)
        for version in ("four parts", "outcome alone")
    )
    assert four_parts == outcome <= 0.55


def test_the_cut_output_is_as_long_as_the_four_parts():
    four_parts, cut, whole = (
        mean(token_counter().count_text("\n".join(s.lines[:-1])) for s in scenes(Reopening, v))
        for v in ("four parts", "cut output", "whole output")
    )
    assert cut == pytest.approx(four_parts, rel=0.05) and whole > 2 * four_parts


def test_only_the_versions_that_say_so_name_an_option():
    for version in ("described", "no hint", "last turn"):
        for scene in scenes(Guessing, version):
            assert not named(scene, [scene.system, *scene.lines]), scene.lines
    for scene in scenes(Guessing, "named"):
        assert named(scene, scene.lines) == [scene.answer]
    for scene in scenes(Guessing, "foolish named"):
        (foolish,) = named(scene, scene.lines)
        assert foolish not in (scene.answer, "explore")


@pytest.mark.parametrize(
    "script", [first_option, first_word, first_line_about_it, newest_line_about_it]
)
def test_no_dull_script_is_hurt_by_near_misses_or_filler(script):
    versions = ("alone", "near misses 400", "near misses 1600", "filler 1600")
    (share,) = {share_right(script, Distance, version) for version in versions}
    assert share <= 0.5


@pytest.mark.parametrize("version", ["near misses 400", "near misses 1600", "filler 1600"])
def test_a_longer_history_holds_the_same_events_and_has_its_length(version):
    for alone, longer in zip(scenes(Distance, "alone"), scenes(Distance, version), strict=True):
        rest = iter(longer.lines)
        assert all(event in rest for event in alone.lines)
        tokens = token_counter().count_text("\n".join(longer.lines))
        assert tokens == pytest.approx(int(version.split()[-1]), abs=25)
        if "filler" in version:
            assert about_the_thing(longer) == about_the_thing(alone)
            assert named(longer, longer.lines) == named(alone, alone.lines)
        else:
            assert named(longer, about_the_thing(longer)).count(longer.answer) == 1
