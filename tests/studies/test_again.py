import pickle

import pytest

from doomrot_kit import KitError, load, play, sweep
from doomrot_kit.context import evict

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def southerner(prompt):
    return "south"


@pytest.mark.parametrize("model", ["recorded", "reader", "random", southerner])
def test_only_what_is_named_changes(model):
    first = play("door", "evict", 144, 3, model)
    assert first.again() == first
    assert first.again(policy="pin") == play("door", "pin", 144, 3, model)
    assert first.again(policy="full") == play("door", seed=3, model=model)
    assert first.again(task="keycard").again(seed=4) == play("keycard", "evict", 144, 4, model)
    assert first.again(model="oracle") == play("door", "evict", 144, 3, "oracle")


def test_options_settings_and_your_own_code_carry_over(example):
    def mine(transcript, window):
        return evict(transcript, window)

    same = {"stops": 3, "told": False, "temperature": 1, "max_tokens": 5, "ask_on_approach": False}
    first = play(example.Courier, mine, 99, 7, "reader", **same)
    assert first.again(budget=90) == play(example.Courier, mine, 90, 7, "reader", **same)
    scene = play("distance", seed=2, model="oracle", version="alone", question_number=3)
    assert scene.again(version="map").log[0].question == scene.log[0].question


def test_a_server_is_asked_again(server):
    first = play("door", rooms=0, model="some-model", base_url=server.url)
    asked = len(server.requests)
    second = first.again(rooms=1)
    assert (second.model, second.won, len(server.requests)) == ("some-model", True, asked + 2)


def test_no_other_player_ever_stands_in():
    recorded = play("door", "evict", 144, 0, "recorded or reader")
    with pytest.raises(KitError, match="No reply to this prompt was recorded"):
        recorded.again(seed=57)
    with pytest.warns(UserWarning, match="plays in the model's place"):
        scripted = play("door", "evict", 144, 57, "recorded or reader")
    assert scripted.again(seed=0).model == "scripted:reader"


def test_a_stored_game_is_played_again_only_by_one_who_can_be_asked(example, server, tmp_path):
    stored = load("rot").episode("door-evict-144-seed1")
    assert stored.again(policy="compact") == load("rot").episode("door-compact-144-seed1")
    granite = load("signs_8b").records[0]
    with pytest.raises(KitError, match="played by granite.*Say who should"):
        granite.again(policy="pin")
    served = granite.again(base_url=server.url)
    assert (served.model, served.tokenizer) == (granite.model, granite.tokenizer)
    with pytest.raises(KitError, match="played by scripted:southerner"):
        pickle.loads(pickle.dumps(play("door", rooms=0, model=southerner))).again()
    sweep(example.plan, tmp_path, "reader", seeds=1)
    with pytest.raises(KitError, match="does not hold its code"):
        load(tmp_path).records[0].again()


@pytest.mark.parametrize("policy", ["pointer", "guided", "lookout_line", "own_map", "map_only"])
def test_one_tasks_policy_is_refused_on_another(policy):
    with pytest.raises(KitError, match="only for the task|errand task"):
        play("door", policy, 200, model="reader")
