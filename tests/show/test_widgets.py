"""A notebook run never moves a slider, so these do."""

import re
from html import unescape

import pytest

from doomrot_kit import KitError, load, play, show, window_for
from doomrot_kit.context import POLICIES, evict
from doomrot_kit.paths import LESSONS
from doomrot_kit.stills import WIDGET, keep_stills
from doomrot_kit.tasks.rot import BUDGETS


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def struck(html):
    return [unescape(line) for line in re.findall("<del [^>]*>([^<]*)", html)]


@pytest.fixture(scope="module")
def episode():
    return play("door", "evict", 144)


def untrimmed_slider(episode):
    return show.audit_slider(LESSONS / "hotfix.json", 1100, policies=["full"])


def hotfix_slider(episode):
    return show.audit_slider(LESSONS / "hotfix.json", 450)


@pytest.mark.parametrize(
    ("make", "control", "value", "seen"),
    [
        (lambda e: show.budget_slider(e, evict), "budget", 225, "objective in view 225 of 225"),
        (lambda e: show.budget_slider(e, "evict"), "budget", 60, "one turn needs 66"),
        (lambda e: show.budget_slider(e, evict), "turn", 4, "objective in view"),
        (untrimmed_slider, "budget", 600, "turns do not fit"),
        (show.policy_slider, "budget", 192, "mask objective in view"),
        (lambda e: show.errand_slider(), "steps", 8, "302 tokens"),
        (lambda e: show.shift_slider(load("doors")), "shift", 1, "9 wins in 20"),
        (lambda e: show.sign_slider(load("signs")), "seed", 19, "Seed 19: the exit is south"),
        (hotfix_slider, "budget", 900, "mask keeps 3 of 3"),
        (lambda e: show.power_slider(""), "seeds", 13, "13 seeds: found 8"),
    ],
)
def test_a_control_changes_what_is_said(episode, make, control, value, seen):
    live = make(episode)
    assert seen not in words(live.screen.value)
    live.controls[control].value = value
    assert seen in words(live.screen.value)


def test_a_learners_error_takes_the_pictures_place(episode):
    def fragile(transcript, window):
        return [transcript[0]] * (1 // (window.budget - 100))

    live = show.budget_slider(episode, fragile)
    live.controls["budget"].value = 100
    assert "ZeroDivisionError" in (seen := words(live.screen.value)) and "in fragile, line" in seen
    assert "Turn 9" not in seen
    side_by_side = words(show.policy_slider(episode, [lambda t, w: None, evict]).screen.value)
    assert "list of strings, not None" in side_by_side and "evict objective gone" in side_by_side


def test_the_budget_slider_opens_on_the_turn_that_is_asked_for(episode):
    seen = words(show.budget_slider(episode, evict, turn=2).screen.value)
    assert "Turn 2" in seen and "Turn 3" not in seen
    with pytest.raises(KitError, match="from 1 to 14"):
        show.budget_slider(episode, evict, turn=99)


def test_a_policys_text_stays_text(episode):
    text = '<img src=x onerror="go()"> 東京'
    html = show.budget_slider(episode, lambda transcript, window: ["<b>東京</b>"]).screen.value
    assert "&lt;b&gt;東京" in html
    reel = show.replay(play(rooms=0, model=lambda prompt: text)).reel
    assert "onerror=&#34;go()" in reel["turns"][0] and "<img src=x" not in str(reel)


def test_a_saved_widget_is_its_still_and_other_widgets_are_left_alone(episode):
    ours, theirs = show.budget_slider(episode, evict)._repr_mimebundle_(), {WIDGET: {}}
    assert WIDGET in ours
    keep_stills({"cells": [{"outputs": [{"data": ours}, {"data": theirs}]}]})
    assert WIDGET in theirs and WIDGET not in ours
    assert "Run the cell" in ours["text/html"] and episode.objective in struck(ours["text/html"])


@pytest.mark.parametrize("budget", BUDGETS)
def test_the_side_by_side_lesson_has_every_summary_that_it_needs(episode, budget):
    transcript, window = episode.transcript_at(episode.arrival.turn), window_for(episode, budget)
    for policy in POLICIES.values():
        assert policy(transcript, window)[-1] == transcript[-1]


def test_the_viewer_opens_on_the_turn_asked_and_strikes_out_what_was_evicted(episode):
    reel = show.replay(episode, turn=9).reel
    assert reel["frames"][reel["start"]]["turn"] == 8 and "turn 9 of 14" in reel["screen"]
    for turn, html in zip(episode.log, reel["turns"], strict=True):
        assert struck(html) + turn.window == episode.transcript_at(turn.turn)
    with pytest.raises(KitError, match="turns 1 to"):
        show.replay(episode, turn=99)


def test_the_camera_does_not_change_the_game(episode):
    end = show.replay(episode).reel["trail"][-1]
    assert end == pytest.approx(episode.log[-1].path[-1], abs=0.06)


def test_a_long_episode_is_thinned_but_keeps_every_turn():
    reel = show.replay(play(rooms=30, model="oracle")).reel
    assert len(reel["frames"]) <= 500 < len(reel["trail"])
    assert {frame["turn"] for frame in reel["frames"]} == set(range(31))


def test_the_buttons_drive_the_marine_to_the_exit():
    drive = show.Drive("keycard")
    for name in ("keycard", "exit"):
        drive.buttons[name].click()
    assert drive.outcome == "exit" and drive.buttons["exit"].disabled
    drive.buttons["start again"].click()
    assert drive.outcome is None and not drive.buttons["exit"].disabled


def test_the_fork_looks_the_same_whichever_passage_is_the_exit(door_to):
    north, south = (show.Drive(door_to(way), told=False) for way in ("north", "south"))
    assert north.viewer.reel == south.viewer.reel


def test_a_saved_page_comes_with_a_link_that_has_no_path_of_the_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    link = show.save_html(play(rooms=0), "my run.html")
    assert 'href="my%20run.html"' in link.data and str(tmp_path) not in link.data + repr(link)
