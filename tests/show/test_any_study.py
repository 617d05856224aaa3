"""Every figure that is not about one task, on each task and on someone else's."""

import re
from dataclasses import replace

import matplotlib.pyplot as plt
import pytest
from PIL import Image

from doomrot_kit import KitError, load, play, show, sweep
from doomrot_kit.context import evict, pin
from doomrot_kit.tasks import CATALOGUE
from doomrot_kit.views.saving import save_gif


@pytest.fixture(scope="module")
def own(example, tmp_path_factory):
    sweep(example.plan, folder := tmp_path_factory.mktemp("own"), "reader", seeds=3)
    return load(folder)


@pytest.fixture(scope="module", params=["own", "controls", "maps", "doors", "signs"])
def study(request, own):
    return own if request.param == "own" else load(request.param)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def counts():
    """The wins and totals that the first panel prints."""
    texts = [text.get_text() for text in plt.gcf().axes[0].texts]
    return [tuple(map(int, text.split("/"))) for text in texts if "/" in text]


def test_win_rates_has_a_panel_for_each_task(study):
    show.win_rates(runs := study.episodes, "policy", "")
    tasks = [ax.get_title("left").partition(":")[0] for ax in plt.gcf().axes]
    assert tasks == list(runs.task.unique())
    wins = runs[runs.task == tasks[0]].groupby(["policy", "model", "condition"], sort=False).won
    assert counts() == list(zip(wins.sum(), wins.size(), strict=True))


@pytest.mark.parametrize("figure", [show.arms, show.endings])
def test_no_two_arms_share_a_row(study, figure):
    figure(study.episodes, "")
    assert len(counts()) == len(study.manifest["arms"])
    assert sum(wins for wins, _ in counts()) == study.episodes.won.sum()


@pytest.mark.parametrize("figure", [show.arms, show.endings])
def test_a_script_beside_a_model_is_named_though_its_policy_is_its_own(figure):
    figure(load("own_notes").episodes.query("task == 'noted_hub'"), "")
    labels = [label.get_text() for label in plt.gcf().axes[0].get_yticklabels()]
    assert ["Random moves" in label for label in labels] == [False] * 4 + [True]


def test_rows_are_named_in_words():
    show.arms(load("exchange").episodes, "")
    labels = [label.get_text() for label in plt.gcf().axes[0].get_yticklabels()]
    assert labels == [
        "Whole transcript",
        "Objective pinned",
        "Objective pinned · recall",
        "Ledger",
        "Random moves",
    ]


def test_endings_has_a_panel_for_each_outcome(own):
    show.endings(own.episodes, "")
    assert [ax.get_title("left") for ax in plt.gcf().axes] == ["delivered", "astray"]


def test_cost_and_budgets_draw_or_say_why_not(study):
    runs = study.episodes
    show.cost(runs, "")
    assert len(plt.gcf().axes) == runs.task.nunique()
    if runs.budget.notna().any():
        show.wins_by_budget(runs, "")
        assert len(plt.gcf().axes) == runs.task.nunique()
    else:
        with pytest.raises(KitError, match="has a budget"):
            show.wins_by_budget(runs, "")


def test_the_sliders_move(study):
    episode = study.records[0]
    live = show.budget_slider(episode, evict)
    first, control = live.screen.value, live.controls["budget"]
    control.value = control.max
    assert live.screen.value != first and "Error" not in live.screen.value + first
    drawn = show.policy_slider(episode, [evict, pin]).screen.value
    assert re.findall("<header><b>(.*?)</b>", drawn) == ["evict", "pin"] and "Error" not in drawn


def test_a_server_failure_is_not_drawn_as_a_loss(own):
    runs = own.episodes.astype({"won": "boolean"})
    runs.loc[0, ["won", "outcome"]] = None, "error"
    show.arms(runs, "")
    assert counts()[0] == (2, 2)


def test_a_task_with_no_engine_is_replayed_from_its_record(own, tmp_path):
    episode = own.records[0]
    assert episode.ending in show.replay(episode).reel["views"][-1]
    show.save_html(episode, tmp_path / "run.html")
    assert episode.log[1].observation in (tmp_path / "run.html").read_text("utf-8")
    save_gif(episode, tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == len(episode.log) + 1


@pytest.mark.parametrize("name", [*(n for n, t in CATALOGUE.tasks.items() if not t.tools), "own"])
def test_any_task_can_be_won_by_hand(name, example):
    task = example.Courier if name == "own" else name
    versions = getattr(CATALOGUE.tasks.get(name), "versions", None)
    which = {"seed": 1, "version": min(versions)} if versions else {"seed": 1}
    drive, perfect = show.Drive(task, **which), play(task, model="oracle", **which)
    for turn in perfect.log[perfect.arrival.turn - 1 :]:
        assert drive.outcome is None
        drive.buttons[turn.intent].click()
    assert drive.outcome == perfect.outcome and perfect.won


def test_the_gap_chart_draws_each_models_wins_and_the_reported_rates():
    show.gap_by_model({"Smol": load("confirmation").episodes}, "")
    heights = [round(bar.get_height(), 2) for bar in plt.gca().patches]
    assert heights == [0.36, 0.62, 0.09, 0.04]
    with pytest.raises(KitError, match="no games of keycard"):
        show.gap_by_model({"Smol": load("signs").episodes}, "")


def test_the_noise_chart_keeps_luck_apart_from_the_models_wins():
    show.wins_by_noise(load("buried").episodes, "")
    drawn = {line.get_label(): line.get_xydata().tolist() for line in plt.gca().lines}
    assert drawn["Whole transcript"] == [[200, 0.35], [1000, 0.5], [4000, 0.4]]
    assert drawn["Map"] == [[4000, 1]] and "Random moves: 0/20" in drawn
    with pytest.raises(KitError, match="any noise"):
        show.wins_by_noise(load("signs").episodes, "")


def test_a_users_own_task_in_the_engine_gets_a_film(door_to):
    reel = show.replay(play(door_to("south"), rooms=0, model="oracle")).reel
    assert len(reel["views"]) > 5 and all(view.startswith("<img") for view in reel["views"])


def test_the_buttons_show_the_window_of_a_policy_and_refuse_what_they_cannot_use():
    screen = show.Drive("door", policy="evict", budget=144).viewer.reel["screen"]
    assert "objective gone" in screen and "of 144 tokens" in screen
    for unusable in ({"model": "oracle"}, {"temperature": 1}, {"policy": "pin"}):
        with pytest.raises(KitError, match="no option|needs a budget"):
            show.Drive("door", **unusable)


def test_three_budgets_of_one_policy_get_three_colours(own):
    runs = [
        replace(own.records[1], setup=replace(own.records[1].setup, budget=b)) for b in (1, 2, 3)
    ]
    show.growth(runs, "")
    assert len({line.get_color() for line in plt.gca().get_legend().get_lines()}) == 3


def test_paired_has_a_line_for_each_seed_and_a_timeline_a_box_for_each_move(own):
    runs = own.episodes.query("policy in ['keep_updates', 'pin']")
    show.paired(runs, "won", "")
    *seeds, mean = plt.gca().lines
    assert len(seeds) == 3 and list(mean.get_ydata()) == [1, 0]
    show.timeline(own.records[:2], "")
    assert [text.get_text() for text in plt.gca().texts] == [
        e.log[-1].choice for e in own.records[:2]
    ]


def test_a_timelines_fill_cannot_contradict_the_colour_that_a_move_names():
    show.timeline([play("hub", "successes", seed=6, world="still")], "")
    boxes = plt.gca().patches
    assert len({box.get_facecolor() for box in boxes}) == 1
    assert [bool(box.get_hatch()) for box in boxes] == [False] + [True] * 5
