import re

import pytest

from doomrot_kit import Arm, Contrast, KitError, Plan, Scene, load, play, stats, sweep, verify
from doomrot_kit.analysis.estimates import wilson
from doomrot_kit.paths import HOME
from doomrot_kit.tasks import CATALOGUE

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

MENU = ["red", "blue"]
DOOR = Arm("door")
EVICTED = "evict", "standard"
EXAMPLE = HOME / "examples" / "own_scenes.py"


def told(n, answer="blue", **keywords):
    return Scene([f"Parcel {n} goes in {answer}.", "Which locker?"], MENU, answer, **keywords)


def untold(n, answer="blue"):
    return Scene([f"Parcel {n} has no label.", "Which locker?"], MENU, answer)


def obeys(prompt):
    return (re.findall(r"goes in (\w+)", prompt) or ["red"])[0]


def versions(count=6):
    return {"told": [*map(told, range(count))], "untold": [*map(untold, range(count))]}


def test_the_first_version_minus_the_second_is_the_headline_beside_two_scripts(tmp_path):
    third = [Scene([f"Parcel {n} is heavy.", "Which?"], MENU, "red") for n in range(6)]
    plan = Plan.from_scenes(versions() | {"heavy": third})
    sweep(plan, tmp_path, obeys)
    tests = stats.Report.of(tmp_path).paired
    assert tests[["comparison", "value", "seeds", "headline"]].to_numpy().tolist() == [
        ["told minus untold", 1, 6, True],
        ["told minus heavy", 0, 6, False],
    ]
    wins = load(tmp_path).episodes.groupby("condition").won.sum()
    assert wins[["told", "untold", "told, parrot", "untold, parrot"]].tolist() == [6, 0, 6, 0]
    assert wins["told, random"] == wins["untold, random"]
    assert verify(tmp_path, plan) == []


def test_a_prompt_is_the_scenes_own_text_and_its_menu(tmp_path):
    prompts = []
    own = told(0, system="You sort post.", question="Where to?")
    plan = Plan.from_scenes({"own": [own], "usual": [told(0)]})
    sweep(plan, tmp_path, lambda prompt: prompts.append(prompt) or "hmm", workers=1)
    lines = "Parcel 0 goes in blue.\nWhich locker?\nOptions: red, blue."
    assert prompts == [
        f"You sort post.\n{lines} Where to? Answer with one word.",
        f"You are an agent.\n{lines} Answer with one word.",
    ]
    assert set(load(tmp_path).episodes.query("yardstick.isna()").outcome) == {"invalid"}


def test_a_situation_with_several_questions_is_one_unit(tmp_path):
    many = range(10, 19)
    plan = Plan.from_scenes(
        {
            "told": [[*map(told, many)], told(1, "red"), [told(2, "red")]],
            "untold": [[*map(untold, many)], untold(1, "red"), [untold(2, "red")]],
        }
    )
    sweep(plan, tmp_path, obeys)
    episodes, report = load(tmp_path).episodes, stats.Report.of(tmp_path)
    assert episodes.episode.is_unique and (episodes.condition == "untold").sum() == 11
    (headline,) = report.paired.to_dict("records")
    assert (headline["value"], headline["seeds"], headline["p"]) == (pytest.approx(1 / 3), 3, 1)
    cell = report.cells.set_index("condition").loc["told"]
    assert (cell.wins, cell.n) == (11, 11)
    assert (cell.low, cell.high) == pytest.approx(wilson(3, 3))
    assert verify(tmp_path, plan) == []


@pytest.mark.parametrize(
    "make, said",
    [
        (lambda: Scene(["Go."], MENU, "green"), "'green' is not in its menu"),
        (lambda: Scene("Go.", MENU, "red"), "`lines` must be a list"),
        (lambda: Scene([], MENU, "red"), "`lines` must be a list"),
        (lambda: Scene(["Go."], "red", "red"), "`menu` must be a list"),
        (lambda: Scene(["Go."], ["Red", "Blue"], "Red"), "lower-case word or a number, not 'Red'"),
        (lambda: Scene(["Go."], ["red", "red"], "red"), "each once"),
        (lambda: Scene(["Go."], MENU, "red", question=None), "one string"),
        (lambda: Plan.from_scenes({"a": [told(0)]}), "two versions or more"),
        (lambda: Plan.from_scenes([told(0), told(1)]), "two versions or more"),
        (lambda: Plan.from_scenes({"a": [], "b": []}), "'a' must be a list of scenes"),
        (lambda: Plan.from_scenes({"a": ["Go."], "b": [told(0)]}), "Entry 0 of 'a' must be"),
        (lambda: Plan.from_scenes({1: [told(0)], 2: [told(1)]}), "version's name"),
        (
            lambda: Plan.from_scenes({"a": [told(0), told(1)], "b": [untold(0)]}),
            "'a' has 2 scenes, and 'b' has 1",
        ),
        (
            lambda: Plan.from_scenes({"a": [[told(0), told(1)]], "b": [untold(0)]}),
            "Entry 0 has 2 scenes in 'a', and 1 in 'b'",
        ),
        (
            lambda: Plan.from_scenes({"a": [told(0), told(0)], "b": [untold(0), untold(1)]}),
            "equal, in entry 0 of 'a' and in entry 1 of 'a'",
        ),
        (
            lambda: Plan.from_scenes({"a": [told(0)], "b": [told(0)]}),
            "equal, in entry 0 of 'a' and in entry 0 of 'b'",
        ),
        (lambda: play("guessing", seed=40, version="told"), "seed must be .* from 0 to 39"),
        (lambda: play("guessing", version="tolled"), "Did you mean 'told'"),
        (lambda: play("distance", version="map", question_number=5), "from 1 to 4"),
        (lambda: Plan([DOOR], [0], [Contrast(DOOR, (), seeds=[1])]), "among its plan's"),
        (lambda: play("door", question_number=2), "door has no scenes"),
    ],
)
def test_what_could_not_be_asked_or_compared_is_refused_at_once(make, said):
    with pytest.raises(KitError, match=said):
        make()


def test_more_seeds_than_scenes_are_refused_before_anything_is_frozen(tmp_path):
    with pytest.raises(KitError, match="There are 6 scenes"):
        sweep(Plan.from_scenes(versions()), tmp_path / "run", obeys, seeds=7)
    assert not (tmp_path / "run").exists()


def test_a_scene_that_is_changed_after_the_freeze_is_refused(tmp_path):
    sweep(Plan.from_scenes(versions()), tmp_path, obeys, freeze=True)
    changed = versions()
    changed["untold"][5] = untold(5, "red")
    with pytest.raises(KitError, match="frozen with other settings"):
        sweep(Plan.from_scenes(changed), tmp_path, obeys)


def test_a_gate_on_the_studys_own_scenes_is_asked_once_and_a_half_is_tested_alone(tmp_path, server):
    server.answer = lambda body: server.says("yes")
    with pytest.warns(UserWarning, match="fails the competence gate.*right no 0/20"):
        sweep("reopening", tmp_path, "some-model", server.url, seeds=20)
    prompts = [body["messages"][-1]["content"] for body in server.requests]
    assert len(prompts) == len(set(prompts)) == 20 * (5 * 2 + 4)
    with pytest.warns(UserWarning):
        sweep("reopening", tmp_path, "some-model", server.url, seeds=23)
    seeds = stats.Report.of(tmp_path).added.paired.set_index("comparison").seeds
    assert seeds["unguessable: four parts minus outcome alone"] == 20
    assert seeds["implied: four parts minus outcome alone"] == 3
    assert seeds["four parts minus cut output"] == 23


def test_the_example_is_short_and_sweeps_verifies_and_tests_on_a_server(doomrot, server, tmp_path):
    source = EXAMPLE.read_text("utf-8")
    assert len(source.splitlines()) <= 30 and "class " not in source
    server.answer = lambda body: server.says(re.findall(r"the (\w+) locker", str(body))[-1])
    live = "--model", "some-model", "--base-url", server.url
    assert doomrot("sweep", EXAMPLE, "--out", tmp_path, *live)[0] == 0
    assert "all 60 episodes replay" in doomrot("verify", tmp_path, "--plan", EXAMPLE)[1]
    said = doomrot("stats", tmp_path)[1]
    assert re.search(r"reminded minus plain +90%.*the headline", said)
    assert "plain, random" in said and "plain, parrot" in said and len(server.requests) == 20


def test_the_parrot_gives_nearly_every_reply_of_the_8b_model_after_eviction():
    study = load("confirmation_8b")
    evicted = [e for e in study.records if (e.setup.policy, e.setup.condition) == EVICTED]
    same = []
    for episode in evicted:
        task = CATALOGUE.task(episode.setup)
        asked = [turn for turn in episode.log if turn.kind != "unasked"]
        same += [turn.intent == task.parrot(turn.prompt) for turn in asked]
    assert (sum(same), len(same)) == (795, 805)
