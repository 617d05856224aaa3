import json
import re

import pytest

from doomrot_kit import play
from doomrot_kit.tasks.errand import Errand
from doomrot_kit.tasks.hub import Hub
from doomrot_kit.tasks.own_notes import UPDATE_MAP


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


def map_keeper(believes):
    def model(prompt):
        if UPDATE_MAP not in prompt:
            return Errand(0, 6).reader(prompt)
        happened = re.search(r"Turn \d+: (?:You turned on|The) (\w+)(.*)", prompt)
        return call("check_step", step=f"{happened[1].title()}.", done=believes(happened[2]))

    return model


def test_a_map_that_is_kept_truly_wins_and_is_never_false():
    episode = play("noted_errand", "own_map", model=map_keeper(lambda s: "done" in s), steps=6)
    assert episode.won and episode.measures["false_notes"] == 0
    assert sum(len(turn.summaries) for turn in episode.log) == len(episode.log) - 1


def test_a_map_that_takes_a_jam_for_a_success_is_found_false():
    episode = play("noted_errand", "own_map", model=map_keeper(lambda _: "true"), steps=6)
    assert not episode.won and episode.measures["false_notes"] > 0


@pytest.mark.parametrize(
    ("policy", "false"), [("map_only", False), ("stale_map", True), ("trusting_map", True)]
)
def test_the_same_check_applies_to_the_harnesss_maps(policy, false):
    episode = play("noted_errand", policy, model="oracle", steps=6)
    assert (episode.measures["false_notes"] > 0) == false


def record_keeper(outcome, asked):
    def model(prompt):
        if "close_door" not in prompt:
            return Hub(0).reader(prompt)
        asked.append(prompt)
        tried = re.search(r"^Turn \d+: (.*)", prompt, re.M)[1]
        when = "something changes" if "was refused" in prompt else "N/A"
        parts = {"effort": "Tried", "outcome": outcome or tried, "reopen_when": when}
        return call("close_door", question=re.search(r"(\w+) (door|room)", tried)[0], **parts)

    return model


@pytest.mark.parametrize(("outcome", "false"), [(None, False), ("It is locked", True)])
def test_a_refused_record_gets_one_more_try_and_is_checked_against_the_doors(outcome, false):
    asked = []
    episode = play("noted_hub", "own_records", model=record_keeper(outcome, asked))
    assert "reopen_when must say" in asked[1]
    assert sum("Reopen when something changes" in line for line in episode.arrival.window) == 3
    assert (episode.measures["false_notes"] > 0) == false


def test_the_harnesss_records_are_never_false():
    for seed in range(4):
        episode = play("noted_hub", "records", seed=seed, model="reader", world="changing")
        assert episode.measures["false_notes"] == 0


def test_a_model_that_makes_no_calls_changes_no_notes():
    episode = play("noted_errand", "own_map", model="reader")
    assert all("Done: nothing." in turn.window for turn in episode.log)
