from contextlib import closing

import pandas as pd
import pytest

from doomrot_kit import load, play, stats
from doomrot_kit.tasks.signs import SIGNS, Signs


def test_the_oracle_wins_every_seed_whatever_the_sign_says():
    games = [play("signs", seed=s, model="oracle", rooms=0, sign=SIGNS[s % 3]) for s in range(100)]
    assert all(game.won for game in games)


@pytest.mark.parametrize(("sign", "outcome"), [("right", "exit"), ("wrong", "dead_end")])
@pytest.mark.parametrize("seed", [0, 1])
def test_following_the_sign_wins_or_loses_and_exploring_does_neither(sign, outcome, seed):
    assert play("signs", seed=seed, model="guesser", sign=sign).outcome == outcome
    assert play("signs", seed=seed, model="wanderer", sign=sign).outcome == "timeout"


def test_the_three_forks_differ_in_the_sign_alone_and_the_engine_shows_it():
    games = [play("signs", "evict", 144, model="reader", sign=sign) for sign in SIGNS]
    assert len({(*game.transcript[:6], game.arrival.question, *game.plan) for game in games}) == 1
    views = set()
    for sign in SIGNS:
        with closing(Signs(0, rooms=0, sign=sign).start(camera=True)) as game:
            views.add(game.engine.frames[0][:150].tobytes())
    assert len(views) == 3


def test_the_shipped_study_always_evicts_and_always_pins():
    runs = load("signs").episodes
    assert set(runs.groupby(["policy", "sign"]).size()) == {20}
    assert list(runs.objective_on_arrival) == list(runs.policy == "pin")


@pytest.mark.parametrize(("model", "lead"), [("guesser", 1), (lambda prompt: "north", 0)])
def test_a_taste_for_one_passage_is_not_taken_for_following_the_sign(model, lead):
    games = [
        play("signs", "evict", 144, seed, model, rooms=0, sign=sign).row()
        for seed in range(6)
        for sign in ("right", "wrong")
    ]
    runs = pd.DataFrame(games)
    assert stats.Report(runs).tests.value["sign followed minus defied"] == lead
