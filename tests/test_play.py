import numpy as np
import pytest

from doomrot_kit import KitError, ask, play, window_for
from doomrot_kit.context import evict


def test_your_own_policy_gets_the_recorded_replies_when_it_makes_the_same_prompts():
    def trim(transcript, window):
        while not window.fits(transcript):
            transcript.pop(0)  # its own copy: the real transcript is never edited
        return transcript

    assert play("door", trim, 144).log == play("door", "evict", 144).log


@pytest.mark.parametrize(
    ("policy", "advice"),
    [(lambda lines, window: lines, "over the budget"), (lambda lines, window: None, "a list")],
)
def test_a_policy_that_breaks_the_rules_is_stopped(policy, advice):
    with pytest.raises(KitError, match=advice):
        play("door", policy, 144, model="reader")


def test_an_unreadable_reply_wastes_the_turn_and_is_not_exploring():
    episode = play("door", rooms=0, model=lambda prompt: "Hmm.")
    assert [turn.kind for turn in episode.log] == ["invalid"] * 6
    assert episode.outcome == "timeout" and "Nothing happened" in episode.ending


def test_the_reader_wins_only_while_its_prompt_holds_the_objective():
    won = {policy: play("door", policy, 144, model="reader").won for policy in ("evict", "pin")}
    assert won == {"evict": False, "pin": True}


def test_numbers_from_a_pandas_table_will_do():
    assert play("door", "evict", np.int64(144), np.int64(1)) == play("door", "evict", 144, 1)


def test_a_turn_can_be_rebuilt_and_asked_again():
    episode = play("door", "evict", 144)
    turn, window = episode.arrival, window_for(episode, 144)
    lines = evict(episode.transcript_at(turn.turn), window)
    assert (lines, window.count(lines)) == (turn.window, turn.prompt_tokens)
    assert ask(episode, lines).probabilities == turn.probabilities
