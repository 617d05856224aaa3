"""The errand's gates, and what its map may know."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from doomrot_kit import Arm, Contrast, KitError, Plan, load, play, sweep, tokens
from doomrot_kit.core.loop import run_episode
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.opening import open_model
from doomrot_kit.tasks.errand import FILLERS, LONG, SHORT, TALK, Errand, switch_room
from doomrot_kit.tasks.errand_maps import MAP_POLICIES, NOISE, STEPS, chart


def played(model, seeds, steps, policy="full"):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda s: play("errand", policy, None, s, model, steps=steps), seeds))


@pytest.mark.parametrize(("steps", "seeds"), [(SHORT, 100), (LONG, 100), (1, 5), (8, 5)])
@pytest.mark.slow
def test_the_oracle_wins_with_no_turn_wasted_and_some_pulls_jam(steps, seeds):
    for episode in played("oracle", range(seeds), steps):
        assert episode.won and episode.row()["wasted_turns"] == 0
        assert len(episode.log) == steps + (steps + 2) // 3 + 1


@pytest.mark.slow
def test_exploring_wins_nothing_and_luck_next_to_nothing():
    for episode in played("wanderer", range(10), SHORT):
        assert episode.outcome == "timeout" and "switch " not in " ".join(episode.transcript[1:])
    assert sum(episode.won for episode in played("random", range(50), SHORT)) <= 2


def test_the_engine_enforces_the_order_and_the_jam():
    task = Errand(0)
    task.order = ["red", "blue"]
    task.level = switch_room(list(task.level.switches), task.order, jamming=["red"])
    moves = {"blue": "shutter", "exit": "did not open", "red": "jammed"}
    with closing(task.start()) as game:
        for intent, result in [*moves.items(), ("red", "turned on"), ("red", "already on")]:
            game.act(intent)
            assert result in game.observation and game.outcome is None
        game.act("blue")
        game.act("exit")
        assert game.outcome == "exit"


def test_both_fillers_take_the_same_number_of_tokens():
    lengths = {len(tokens(TALK[kind].format(word))) for kind in FILLERS for word in FILLERS[kind]}
    assert len(lengths) == 1


@pytest.mark.parametrize("policy", MAP_POLICIES)
def test_a_map_knows_no_secret_until_the_marine_meets_it(policy):
    """Two rooms that differ in where the switches are, and in whether the third one jams."""
    task, setup = Errand(0, LONG), Setup("errand", policy, yardstick="oracle")
    order, walls, runs = list(task.order), list(task.level.switches), []
    for level in (switch_room(walls, order, []), switch_room(walls[::-1], order, order[2:3])):
        task.level = level
        episode = run_episode(setup, task, MAP_POLICIES[policy], open_model("oracle"))
        runs.append([turn.prompt for turn in episode.log])
    assert runs[0][:3] == runs[1][:3] and runs[0][3] != runs[1][3]


@pytest.mark.engine
def test_the_map_agrees_with_the_engine_on_every_turn_and_ignores_the_radio():
    for seed in range(8):
        episode = play("errand", seed=seed, model="random", steps=LONG, filler="near-miss")
        with closing(Errand(seed, LONG).start()) as game:
            for turn in episode.log:
                errand = chart(episode.transcript_at(turn.turn))
                assert errand.position == list(dict.fromkeys(game.on))
                assert game.goal() not in errand.ruled_out
                game.act(turn.intent)


@pytest.mark.parametrize("noise", NOISE)
def test_noise_adds_about_so_many_tokens_and_changes_no_event(noise):
    granite = "ibm-granite/granite-3.3-8b-instruct"
    quiet, noisy = (
        play("errand", model="reader", steps=STEPS, noise=n, tokenizer=granite)
        for n in (None, noise)
    )
    added = noisy.log[-1].prompt_tokens - quiet.log[-1].prompt_tokens
    assert noisy.won and added == pytest.approx(noise, abs=40)  # half a line a turn
    assert [
        re.sub(r"Radio log.*own room: ", "", line, flags=re.S) for line in noisy.transcript
    ] == quiet.transcript
    assert chart(noisy.transcript) == chart(quiet.transcript)


def test_the_noise_says_nothing_of_the_order():
    heard = []
    for order in (["red", "blue"], ["green", "white"]):
        task = Errand(0, noise=200)
        task.order, task.level = order, switch_room(list(task.level.switches), order, [])
        with closing(task.start()) as game:
            heard.append(game.observation)
    assert heard[0] == heard[1] and "squad=" in heard[0]


def test_a_sweep_goes_on_after_its_task_gains_an_option(tmp_path):
    plan = Plan(arms := [Arm("errand"), Arm("errand", "map_only")], [0], [Contrast(*arms)])
    sweep(plan, tmp_path, "reader")
    manifest = tmp_path / "manifest.json"
    before = re.sub(r',\s*"noise": null', "", manifest.read_text())
    assert before != manifest.read_text()
    manifest.write_text(before)
    sweep(plan, tmp_path, "reader", seeds=2)
    assert len(load(tmp_path).records) == 4


def test_a_reader_is_only_as_good_as_its_map():
    won = {name: play("errand", name, model="reader", steps=LONG).won for name in MAP_POLICIES}
    assert {name for name in won if won[name]} == {
        "map_only",
        "both",
        "restart_with_map",
        "restart",
    }


def test_a_restart_wipes_what_came_before():
    last = play("errand", "restart", model="oracle", steps=LONG).log[-1]
    assert last.window[1] == "Turn 5: You were restarted. You see the switches."


def test_a_map_keeps_to_a_budget():
    episode = play("errand", "map_only", 130, model="random", steps=LONG, seed=1)
    assert any("+" in turn.prompt for turn in episode.log)
    assert max(turn.prompt_tokens for turn in episode.log) <= 130


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"task": "errand", "steps": 9}, "1 to 8"),
        ({"task": "errand", "filler": "noise"}, "near-miss"),
        ({"task": "errand", "noise": 0}, "noise must be a whole number"),
        ({"task": "errand", "rooms": 3}, "options are: steps, filler"),
        ({"task": "door", "steps": 3}, "Only the task errand"),
        ({"task": "door", "policy": "map_only"}, "errand task"),
    ],
)
def test_bad_settings_are_named(options, advice):
    with pytest.raises(KitError, match=advice):
        play(model="reader", **options)
