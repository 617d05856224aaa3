import pickle

import numpy as np
import pytest

from doomrot_kit import KitError, ask, play, summarise, window_for
from doomrot_kit.context import evict
from doomrot_kit.models.calls import read_intent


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


def test_a_model_function_is_asked_for_its_summaries():
    def model(prompt):
        return "Keep going." if prompt.endswith("15 words.") else "explore"

    episode = play("door", "compact", 144, model=model)
    assert "Summary: Keep going." in episode.arrival.window
    assert summarise(["A line."], model=model) == "Keep going."


def test_a_budget_that_the_policy_ignores_is_warned_of():
    with pytest.warns(UserWarning, match="budget of 144 is ignored") as caught:
        assert play("door", budget=144) == play("door")
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "compact", "budget": 125, "seed": 3},
        {"task": "errand", "policy": "map_only", "steps": 5, "seed": 40},
        {"task": "signs", "policy": lambda lines, window: lines[-1:], "sign": "wrong"},
        {"task": "door", "policy": "evict", "budget": 144, "seed": 250},
    ],
)
def test_an_unrecorded_prompt_names_a_game_that_is_recorded(settings):
    with pytest.raises(KitError, match="base_url=URL") as refusal:
        play(**settings)
    nearest = eval(f"dict({str(refusal.value).split('`')[1]})")
    assert "--" not in str(refusal.value) and play(**nearest).log
    assert nearest["task"] == settings.get("task", "door")


def test_a_script_stands_in_only_when_asked_to_and_says_so():
    assert play(model="recorded or reader") == play()
    with pytest.warns(UserWarning, match="`reader` plays in the model's place.*nearest game"):
        episode = play(seed=57, model="recorded or reader")
    assert episode == play(seed=57, model="reader") and episode.model == "scripted:reader"


def test_a_model_function_gets_the_system_message_and_the_tools():
    seen = []
    episode = play("door", rooms=0, model=lambda prompt: seen.append(prompt) or "north")
    assert seen == [episode.log[0].prompt]
    play("exchange", model=lambda prompt: seen.append(prompt) or "Hello.", ask_on_approach=False)
    assert "order desk" in seen[-1] and "List a product's variants." in seen[-1]


@pytest.mark.parametrize(
    ("reply", "intent"),
    [("Answer: no", "no"), ("I say **no**.", "no"), ("Answer: yes", "yes")]
    + [("I have no idea", None), ("Not yes", None), ("Well, not no", None), ("yes or no", None)],
)
def test_no_can_be_an_answer(reply, intent):
    assert read_intent(reply, ["yes", "no"]) == intent


def test_a_question_about_an_episode_goes_to_whoever_played_it(server):
    server.answer = lambda body: server.says("south" if "Options" in str(body) else "Went south.")
    served = play("door", rooms=0, model="mock", base_url=server.url)
    lines = served.arrival.window
    assert ask(served, lines).text == "south"
    assert window_for(served, 144).summarise(lines) == "Summary: Went south."
    assert ask(play("door", rooms=0, model=lambda prompt: "attack"), lines).text == "attack"
    assert ask(play("door", rooms=0, model="wanderer"), lines).text == "explore"
    assert ask(served, lines, "recorded").probabilities
    with pytest.raises(KitError, match="played by mock"):
        ask(pickle.loads(pickle.dumps(served)), lines)


@pytest.mark.parametrize(
    "unusable", [{"first_seeds": 2}, {"steps": 0}, {"model": str, "base_url": "http://127.0.0.1"}]
)
def test_an_argument_that_would_not_be_used_is_refused(unusable):
    with pytest.raises(KitError, match="no option|Leave out"):
        play("door", **unusable)
