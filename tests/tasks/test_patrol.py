from collections import Counter

import pytest

from doomrot_kit import Arm, Plan, load, play, stats, sweep
from doomrot_kit.tasks.patrol import BUDGET, DOORS, POINTER, Patrol, routine


def orders(*words):
    """These, and then what a reader would say."""
    left = list(words)
    return lambda prompt: left.pop(0) if left else Patrol(0).reader(prompt)


def leaving_by(colour):
    return type("Rigged", (Patrol,), {"name": "rigged", "exit_on": lambda *_: colour})


@pytest.mark.slow
def test_the_oracle_wins_every_seed_and_pinning_always_loses_the_line():
    for seed in range(100):
        episode = play("patrol", "pin", BUDGET, seed, "oracle")
        assert episode.won and len(episode.log) == 13
        assert episode.measures["read_it"] and not episode.measures["named_in_window"]
    assert stats.power(30, 0.9, 0.5) > 0.8


@pytest.mark.parametrize("reply", [*Patrol.menu, "banana"])
def test_no_constant_reply_wins(reply):
    assert not any(play("patrol", seed=seed, model=lambda _: reply).won for seed in range(3))


def test_a_monster_that_is_not_attacked_hurts_and_kills():
    episode = play("patrol", seed=1, model=lambda _: "banana")
    assert "You were hurt." in episode.transcript[2] and episode.outcome == "died"
    assert play("patrol", seed=1, model=orders("banana")).won


def test_a_terminal_that_is_not_read_tells_nothing():
    def hurried(prompt):
        return (routine(prompt) or "recall").replace("read", "advance")

    runs = [play(leaving_by(colour), model=hurried) for colour in DOORS]
    assert runs[0].measures["reached_doors"] and not runs[0].measures["read_it"]
    assert runs[0].transcript == runs[1].transcript == runs[2].transcript


@pytest.mark.parametrize("policy", ["evict", "pin"])
@pytest.mark.parametrize("seed", range(3))
def test_once_the_line_is_out_the_prompts_are_the_same_whatever_it_said(policy, seed):
    runs = [play(leaving_by(colour), policy, BUDGET, seed, "reader") for colour in DOORS]
    late = {tuple(turn.prompt for turn in run.log[12:]) for run in runs}
    assert len(late) == 1 and {run.outcome for run in runs} == {"timeout"}


def test_each_answer_takes_each_place_equally_often():
    tasks = [Patrol(seed) for seed in range(18)]
    assert set(Counter((t.answer, [*t.level.pads].index(t.answer)) for t in tasks).values()) == {2}


def test_a_wrong_door_ends_the_game():
    episode = play("patrol", model=lambda prompt: routine(prompt) or "green")
    assert (episode.answer, episode.outcome, episode.log[-1].kind) == ("red", "dead_end", "wrong")


def test_a_pointer_costs_a_turn():
    episode = play("patrol", "pointer", BUDGET, model="reader")
    assert [turn.intent for turn in episode.log[12:]] == ["recall", "red"]
    assert [POINTER in turn.window for turn in episode.log] == [False] * 12 + [True] * 2


@pytest.mark.parametrize("kind", ["scout", "lookout"])
def test_the_commander_gets_the_scouts_findings_and_none_of_its_fights(kind):
    def scout(prompt):
        return "Take red." if "Report" in prompt else Patrol(0).reader(prompt)

    raw, line = (play("patrol", f"{kind}_{p}", BUDGET, model=scout) for p in ("raw", "line"))
    assert raw.won and [text[:17] for text in raw.log[-1].window[1:-1]] == ["The terminal says"] * 3
    assert line.won and line.log[-1].window[1:-1] == ["The scout reports: Take red."]


def test_a_lookout_is_never_shown_what_it_has_read():
    *scouted, _ = play("patrol", "lookout_raw", BUDGET, model="reader").log
    assert any("terminal says" in turn.observation for turn in scouted)
    assert not any("terminal says" in turn.prompt for turn in scouted)


def test_a_guided_summariser_is_told_the_kind_of_fact_and_never_the_fact():
    asked = []

    def model(prompt):
        if "Summarise" in prompt:
            return asked.append(prompt.splitlines()[-1]) or "Rooms went by."
        return Patrol(0).reader(prompt)

    play("patrol", "guided", BUDGET, model=model)
    assert asked and all("doors" in line and "red" not in line for line in asked)


def test_the_question_follows_the_room_in_a_game_and_in_a_dense_sweep(tmp_path):
    episode = play("patrol", seed=1, model="reader")
    assert episode.log[0].question.startswith("You now see a demon.")
    assert episode.log[1].question.startswith("You now see a clear room.")
    assert episode.log[-1].question == Patrol.question
    sweep(Plan([Arm("patrol")], [1], dense=True), tmp_path, "reader")
    assert [t.prompt for t in load(tmp_path).records[0].log] == [t.prompt for t in episode.log]
