"""The gates that only the recorded data can pass."""

import json
import re

import pytest

from doomrot_kit import load, play, verify
from doomrot_kit.studies.folder import shipped
from doomrot_kit.tasks.rot import ALWAYS_EVICTING, BUDGETS

SMALL_PILOTS = ["pilot_360m", "pilot_1_7b"]


@pytest.mark.parametrize("study", [folder.path.name for folder in shipped()])
@pytest.mark.slow
def test_it_verifies(study):
    assert verify(study) == []


@pytest.mark.parametrize("folder", shipped(), ids=lambda folder: folder.path.name)
def test_no_prompt_is_over_budget_by_the_models_own_count(folder):
    requests = [(call["request"], call["reply"]["prompt_tokens"]) for call in folder.calls()]
    counted = {
        (r["user"], len(json.loads(r.get("tools") or "[]"))): tokens for r, tokens in requests
    }
    episodes = [episode for episode in folder.episodes() if not episode.setup.yardstick]
    assert episodes
    for episode in episodes:
        for turn in episode.log:
            assert episode.setup.budget is None or turn.prompt_tokens <= episode.setup.budget
            if turn.kind != "unasked":
                log = "\n".join([*turn.window, turn.question])
                # A run of space before a digit is one token in llama.cpp, and two in Granite's own.
                merged = len(re.findall(r"\s\s\d", log))
                assert turn.prompt_tokens - counted[log, len(episode.tools)] in (0, merged)


@pytest.mark.parametrize("folder", [f for f in shipped() if "confirmation" in f.path.name])
def test_the_confirmation_always_evicts_on_seeds_of_its_own(folder):
    evicted = load(folder.path).episodes.query("policy == 'evict'")
    others = [f.manifest() for f in shipped() if f.manifest()["study"] != "confirmation"]
    assert not evicted.objective_on_arrival.any() and evicted.seed.nunique() == 100
    assert not {seed for manifest in others for seed in manifest["seeds"]} & {*evicted.seed}


def test_a_prompt_has_one_reply_across_all_studies():
    replies = {}
    for folder in shipped():
        for key, reply in folder.replies().items():
            assert replies.setdefault(key, reply) == reply


def test_the_model_is_competent():
    pilot = load("pilot").episodes
    assert list(pilot.groupby("task").size()) == [20, 20] and pilot.seed.min() >= 1000
    assert pilot.groupby("task").won.mean().min() >= 0.85
    assert pilot.groupby("answer").won.mean().min() >= 0.80


@pytest.mark.parametrize("study", ["pilot", *SMALL_PILOTS])
def test_stats_gives_each_models_verdict_at_the_gate(doomrot, study):
    said = doomrot("stats", study)[1]
    assert ("fails the competence gate" in said) == (study != "pilot") == ("beside it" in said)


def test_the_budgets_straddle_the_cliff():
    rot = load("rot").episodes
    kept = rot[rot.policy == "evict"].groupby("budget").objective_on_arrival.mean()
    assert len(rot) == 200
    assert kept[list(ALWAYS_EVICTING)].max() == 0 and kept[BUDGETS[-1]] > 0.5
    assert rot[rot.policy == "compact"].objective_on_arrival.all()


def test_playing_the_recorded_model_gives_the_recorded_episode():
    assert play("door", "compact", 144, 1) == load("rot").episode("door-compact-144-seed1")


@pytest.mark.parametrize("study", ["errand_pilot", "hub_pilot", "signs_pilot"])
def test_the_model_is_competent_on_the_later_tasks(study):
    pilot = load(study).episodes
    assert set(pilot.groupby("condition").size()) == {20} and pilot.seed.min() >= 1000
    assert pilot.groupby("condition").won.mean().min() >= 0.85
