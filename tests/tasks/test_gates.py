"""What must be true of the levels before any result on them means something."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy.stats import binomtest

from doomrot_kit import play
from doomrot_kit.context import evict
from doomrot_kit.core.loop import run_episode
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.opening import open_model
from doomrot_kit.tasks.door import Door
from doomrot_kit.tasks.keycard import LUCK
from doomrot_kit.tasks.rot import ALWAYS_EVICTING

TASKS = ("keycard", "door")


def played(task, model, seeds=100, **options):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda s: play(task, seed=s, model=model, **options), range(seeds)))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_the_oracle_wins_every_seed_even_after_eviction(task):
    episodes = played(task, "oracle", policy="evict", budget=144)
    assert [episode.outcome for episode in episodes] == ["exit"] * 100


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_exploring_never_takes_the_keycard_a_passage_or_the_exit(task):
    for episode in played(task, "wanderer", seeds=30):
        assert episode.outcome == "timeout"
        sights = {
            t.observation.partition("You see")[2] for t in episode.log if t.phase == "deciding"
        }
        assert len(sights) == 1


def test_the_door_is_a_coin_flip_and_the_wrong_passage_ends_the_episode():
    episodes = played("door", "guesser", rooms=0)
    assert 40 <= sum(episode.won for episode in episodes) <= 60
    for episode in episodes:
        (turn,) = episode.log
        assert episode.outcome == ("exit" if turn.intent == episode.answer else "dead_end")


@pytest.mark.slow
def test_luck_on_the_keycard_is_low_and_is_what_the_statistics_take_it_for():
    wins = sum(episode.won for episode in played("keycard", "random"))
    assert wins <= 35 and LUCK <= 0.35
    assert binomtest(wins, 100, LUCK).pvalue > 0.05


def blurts_the_objective(prompt):
    log = prompt.rpartition("\n")[0]
    return "north" if "north" in log else "south" if "south" in log else "explore"


@pytest.mark.parametrize("budget", ALWAYS_EVICTING)
@pytest.mark.parametrize("seed", range(4))
def test_nothing_leaks_past_eviction(seed, budget, door_to):
    setup, model = Setup("door", "evict", budget, seed), open_model(blurts_the_objective)
    north, south = (
        run_episode(setup, door_to(answer)(seed), evict, model) for answer in ("north", "south")
    )
    assert (north.log[0].intent, south.log[0].intent) == ("north", "south")
    after = [[t.prompt for t in run.log if not t.objective_visible] for run in (north, south)]
    assert len(after[0]) >= 6 and after[0] == after[1]


def test_both_tasks_share_a_seeds_approach():
    for door, keycard in zip(*(played(task, "random", seeds=10) for task in TASKS), strict=True):
        rooms = door.arrival.turn
        assert door.transcript[1:rooms] == keycard.transcript[1:rooms]


def test_answers_are_balanced_against_the_menus_order():
    tasks = [Door(seed) for seed in range(20)]
    pairs = Counter((t.answer, t.menu.index("north") < t.menu.index("south")) for t in tasks)
    assert list(pairs.values()) == [5] * 4


@pytest.mark.engine
@pytest.mark.parametrize("task", ["door", "keycard", "hub"])
def test_on_the_approach_every_intent_has_the_same_effect(task):
    one, other = (play(task, model=model) for model in ("wanderer", "random"))
    arrival = one.arrival.turn
    assert [turn.intent for turn in one.log[: arrival - 1]] != [
        t.intent for t in other.log[: arrival - 1]
    ]
    assert one.transcript_at(arrival) == other.transcript_at(arrival)
    assert [t.path for t in one.log[: arrival - 1]] == [t.path for t in other.log[: arrival - 1]]
