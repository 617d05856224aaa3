"""The hub's gates, and what a hand-over may know."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from doomrot_kit import KitError, play
from doomrot_kit.context import Window
from doomrot_kit.tasks.hand_overs import HAND_OVERS, closed_doors, events
from doomrot_kit.tasks.hub import DOORS, KEYCARD_FOUND, TIMER_ENDS, TURN_STEPS, WORLDS, Hub


def played(model, seeds, world, policy="traces"):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda s: play("hub", policy, None, s, model, world=world), seeds))


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.slow
def test_the_oracle_wins_and_only_a_changing_world_sends_it_back_to_a_closed_door(world):
    for episode in played("oracle", range(100), world):
        first_shift = dict(events(episode.transcript_at(4)))
        assert sorted(first_shift) == ["empty", "locked", "timed"]
        assert episode.won and episode.row()["wasted_turns"] == 0
        assert (episode.log[-1].intent in first_shift.values()) == (world == "changing")


@pytest.mark.parametrize("world", WORLDS)
def test_exploring_finds_nothing(world):
    for episode in played("wanderer", range(4), world):
        assert episode.outcome == "timeout" and KEYCARD_FOUND not in " ".join(episode.transcript)


@pytest.mark.slow
def test_the_timer_ends_on_one_turn_whatever_the_marine_does():
    for episode in played("random", range(1, 41, 2), "changing"):
        assert [turn.turn for turn in episode.log if TIMER_ENDS in turn.observation] == [6]
        assert {len(turn.path) for turn in episode.log[:-1]} == {TURN_STEPS + 1}


@pytest.mark.parametrize("seed", range(10))
def test_the_engine_keeps_the_door_shut_until_the_world_changes(seed):
    task = Hub(seed, "changing")
    *before, last = task.solution
    with closing(task.start()) as game:
        for intent in ["explore"] * 3 + [last, *before]:
            game.act(intent)
        assert game.outcome is None and game.judge(last) == "goal"
        game.act(last)
        assert game.outcome == "exit"


def test_a_repeat_knock_is_a_knock_at_a_door_that_the_records_call_settled():
    for episode in played("random", range(12), "changing"):
        repeats = 0
        for turn in episode.log[3:]:
            doors = closed_doors(episode.transcript_at(turn.turn), watched=True)
            repeats += doors.settled(f"Is the exit behind {turn.intent}?")
        assert episode.row()["repeat_knocks"] == repeats


@pytest.mark.parametrize("seed", [0, 1])
def test_no_hand_over_can_tell_the_worlds_apart_before_the_marine_can(seed):
    still, changing = (play("hub", seed=seed, model="wanderer", world=world) for world in WORLDS)
    for policy in HAND_OVERS.values():
        first, second = (policy(e.transcript_at(5), Window(None, len)) for e in (still, changing))
        assert first == second and sum(f" {door}" in " ".join(first) for door in DOORS) in (0, 3)


def test_every_arm_hears_of_the_change():
    for seed, news in enumerate([KEYCARD_FOUND, TIMER_ENDS]):
        episode = play("hub", seed=seed, model="oracle", world="changing", shift=1)
        for policy in HAND_OVERS.values():
            assert news in " ".join(policy(episode.transcript, Window(None, len)))


def test_a_reader_misses_the_reopening_unless_it_has_the_condition_or_a_watcher():
    for seed in (0, 1):
        runs = {p: play("hub", p, None, seed, "reader", world="changing") for p in HAND_OVERS}
        del runs["successes"]  # with no memory, it may stumble on the door
        for name, episode in runs.items():
            missed = name in ("flags", "permanent")
            assert (episode.row()["missed_reopening"], episode.won) == (missed, not missed)


def test_a_shift_change_wipes_the_earlier_lines():
    last = play("hub", "successes", model="wanderer", shift=3).log[-1]
    assert last.window[1] == "Turn 7: A new shift starts. You see five doors."
    assert len(last.window) == 4


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"task": "hub", "shift": 0}, "1 to 6"),
        ({"task": "hub", "world": "moving"}, "changing"),
        ({"task": "door", "world": "still"}, "Only the task hub"),
        ({"task": "door", "policy": "flags"}, "hub task"),
        ({"task": "hub", "policy": "records", "budget": 120}, "over the budget"),
    ],
)
def test_bad_settings_are_named(options, advice):
    with pytest.raises(KitError, match=advice):
        play(model="reader", **options)
