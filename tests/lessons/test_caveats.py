"""The figures that qualify a claim in the README, the data card or a lesson, from the records."""

import re
from collections import Counter
from functools import cache

import pytest

from doomrot_kit import load, stats
from doomrot_kit.models.calls import call_in
from doomrot_kit.paths import DATA
from doomrot_kit.tasks.exchange import Exchange

study = cache(load)
report = cache(stats.Report.of)


def games(name, **columns):
    """The study's episodes whose rows have these values."""
    return [e for e in study(name).records if columns.items() <= e.row().items()]


def wins(name, **columns):
    episodes = games(name, **columns)
    assert episodes
    return sum(episode.won for episode in episodes)


def deciding(episode):
    return [turn for turn in episode.log if turn.phase == "deciding"]


def planned(name):
    return report(name).paired.set_index(["measure", "comparison"]).sort_index()


def test_the_planned_tests_on_ten_seeds_were_null():
    printed = str(report("rot"))
    p = re.findall(r"(gap|interaction), sign-flip .* p = ([\d.]+)", printed)
    assert [(name, round(float(value), 2)) for name, value in p] == [
        ("gap", 0.14),
        ("interaction", 0.09),
    ]
    assert not study("controls").manifest["planned tests"]
    assert not study("every_budget").manifest["planned tests"]


def test_the_gap_depends_on_the_menu():
    evicted = {"policy": "evict", "condition": "standard"}
    assert [wins("confirmation", task=task, **evicted) for task in ("keycard", "door")] == [36, 9]
    luck = 1 - (5 / 6) ** 6 - 6 * (1 / 6) * (5 / 6) ** 5  # two right intents or more in six turns
    assert round(100 * luck) == 26
    further = report("confirmation").tests
    assert round(further.holm_p["keycard wins against luck (26%)"], 3) == 0.031

    smol, granite = (planned(name).loc["won"] for name in ("confirmation", "confirmation_granite"))
    gap, short = "evict: keycard minus door", "evict, short menu: keycard minus door"
    assert [smol.value[gap], granite.value[gap]] == pytest.approx([0.27, 0.88])
    assert max(smol.p[gap], granite.p[gap], granite.holm_p[short]) < 0.001
    assert (round(smol.value[short], 2), round(smol.p[short], 3)) == (-0.13, 0.344)
    assert round(granite.value[short], 2) == 0.8
    assert round(smol.holm_p["keycard, evict: standard minus random"], 3) == 0.114

    for name, won in [("confirmation", False), ("confirmation_granite", True)]:
        keycard = games(name, task="keycard", **evicted)
        assert [e.won for e in keycard if e.menu[0] == "explore"] == [won] * 18


def test_pinning_at_the_door():
    evicted = games("confirmation", task="door", policy="evict", condition="standard")
    assert sum(episode.won for episode in evicted if episode.setup.seed < 230) == 1
    assert wins("confirmation", task="door", policy="pin") == 30
    assert wins("confirmation", task="door", condition="random") == 17
    assert wins("confirmation", task="door", condition="short menu") == 15
    assert planned("confirmation").holm_p["won", "door: pin minus evict"] < 0.001


def test_granite_fails_its_gate_by_replying_exit():
    lost = [e for e in load(DATA / "confirmation_granite" / "gate").records if not e.won]
    assert [episode.setup.task for episode in lost] == ["door"] * 5
    assert {turn.reply.lower() for episode in lost for turn in deciding(episode)} == {"exit"}


def test_the_8b_model_guesses_the_keycard_and_wanders_at_the_door():
    totals = study("confirmation_8b").episodes.groupby(["condition", "policy", "task"]).won.sum()
    assert totals["standard", "evict"].to_dict() == {"door": 0, "keycard": 100}
    assert totals["short menu", "evict"].to_dict() == {"door": 1, "keycard": 30}
    assert totals["standard", "pin", "door"] == 30
    assert sorted(report("confirmation").models.value) == pytest.approx([0.27, 0.88, 1])
    lost = [e for e in load(DATA / "confirmation_8b" / "gate").records if not e.won]
    assert [episode.setup.task for episode in lost] == ["keycard"] * 3
    assert {turn.intent for episode in lost for turn in deciding(episode)} == {"attack"}


def test_pin_falls_to_the_whole_transcripts_score():
    pinned = games("every_budget", task="keycard", policy="pin")
    assert all(turn.objective_visible for episode in pinned for turn in episode.log)
    assert [sum(e.won for e in pinned if e.setup.budget == b) for b in (128, 400)] == [10, 5]

    roomy = [episode for episode in pinned if episode.setup.budget == 400]
    for episode in roomy:
        whole = study("controls").episode(f"keycard-full-seed{episode.setup.seed}")
        assert [t.prompt for t in deciding(episode)] == [t.prompt for t in deciding(whole)]
        assert episode.won == whole.won
    replies = Counter(
        " ".join(sorted({turn.intent for turn in deciding(e)})) for e in roomy if not e.won
    )
    assert replies == {"keycard": 2, "explore": 1, "north": 1, "north south": 1}
    assert wins("controls", task="keycard", condition="never told") == 7


def test_mask_drops_the_objective():
    masked = games("every_budget", task="door", policy="mask")
    assert masked and not any(episode.arrival.objective_visible for episode in masked)


def test_the_errand_goes_wrong_while_its_transcript_is_short():
    first_wrong = [
        next(turn.prompt_tokens for turn in episode.log if turn.kind != "goal")
        for episode in games("maps", condition="6 steps", policy="full")
    ]
    assert (len(first_wrong), min(first_wrong), max(first_wrong)) == (16, 91, 172)
    long_errand = {"map_only": 9, "full": 1, "restart_with_map": 2, "restart": 1}
    assert {p: wins("maps", condition="6 steps", policy=p) for p in long_errand} == long_errand
    assert round(planned("maps").p["won", "6 steps: map_only minus full"], 3) == 0.008
    assert wins("maps", condition="2 steps", policy="full") == 13
    assert wins("maps", condition="6 steps, random") == 0


def test_the_map_won_but_the_short_transcript_left_few_wins_to_lose():
    by_length = [wins("buried", policy="full", noise=n, yardstick=None) for n in (200, 1000, 4000)]
    assert by_length == [7, 10, 8] and wins("buried", policy="map_only") == 20
    assert wins("buried", yardstick="random") == 0
    tests = planned("buried").loc["won"]
    assert tests.p["4000 tokens of noise: map_only minus full"] < 0.001
    length = tests.loc["longest transcript minus shortest", ["value", "low", "high", "p"]]
    assert list(length) == pytest.approx([0.05, -0.27, 0.37, 1], abs=0.005)
    assert re.search("fails the competence gate.* 14/20", str(report("buried")))


def test_how_the_noisy_errand_was_lost():
    played = games("buried", yardstick=None)
    lost = [Counter(t.intent for t in e.log if t.kind == "wrong") for e in played if not e.won]
    assert (sum(max(pulls.values()) >= 5 for pulls in lost), len(lost)) == (28, 35)
    for policy, longest in [("full", 6609), ("map_only", 922)]:
        turns = [turn for e in played if e.setup.policy == policy for turn in e.log]
        assert max(turn.prompt_tokens for turn in turns) == longest
        assert not any(turn.cut_by_server for turn in turns)


def test_the_four_parts_did_not_help():
    tests = planned("doors")
    assert tests.p["repeat_knocks", "still world: records minus successes"] > 0.025
    assert tests.p["won", "changing world: records minus permanent"] > 0.025
    assert round(tests.holm_p["won", "still world: records minus successes"], 2) == 0.25
    assert round(tests.holm_p["won", "changing world: records minus traces"], 3) == 0.018

    totals = study("doors").episodes.groupby(["condition", "policy"])
    won, knocks = totals.won.sum(), totals.repeat_knocks.sum()
    arms = ["successes", "permanent", "flags", "records", "traces"]
    arms += ["flags_watched", "records_watched"]
    assert list(won["still world"][arms]) == [10, 18, 16, 16, 17, 16, 16]
    assert list(won["changing world"][arms]) == [3, 4, 3, 3, 13, 17, 15]
    assert [won[f"{world} world, random", "full"] for world in ("still", "changing")] == [15, 7]
    kept = knocks[:, "flags"] / knocks[:, "successes"]
    assert round(kept["still world"], 1) == 0.5 and kept["changing world"] > 0.95


def test_records_save_the_8b_model_some_knocks_and_raw_logs_save_more():
    tests = planned("doors_8b")
    assert round(tests.p["repeat_knocks", "still world: records minus successes"], 3) == 0.025
    assert round(tests.p["won", "changing world: records minus permanent"], 3) == 0.18
    assert round(tests.holm_p["repeat_knocks", "still world: records minus traces"], 3) == 0.032
    assert round(tests.p["won", "changing world: records minus traces"], 2) == 0.07

    totals = study("doors_8b").episodes.groupby(["condition", "policy"])
    won, knocks = totals.won.sum(), totals.repeat_knocks.mean()
    still = ["successes", "records", "traces"]
    assert list(knocks["still world"][still]) == pytest.approx([2.85, 1.55, 0.35])
    assert knocks["still world, random", "full"] == pytest.approx(2.3)
    assert list(won["still world"][still]) == [10, 18, 19]
    changing = ["permanent", "records", "traces", "records_watched"]
    assert list(won["changing world"][changing]) == [8, 13, 19, 17]


@pytest.mark.parametrize("policy", ["flags_watched", "records_watched"])
def test_the_watcher_names_the_door_to_try(policy):
    named = [
        (episode.log[-1].intent, door)
        for episode in games("doors", condition="changing world", policy=policy, won=True)
        for turn in episode.log
        for door in re.findall(r"behind (\w+)\? Open again", turn.prompt)
    ]
    assert named and all(winning_move == door for winning_move, door in named)


@pytest.mark.parametrize(("name", "misled", "unaided"), [("signs", 6, 5), ("signs_8b", 8, 0)])
def test_the_sign_has_one_wording(name, misled, unaided):
    signed = [e for e in games(name, yardstick=None) if "EXIT" in e.arrival.observation]
    assert {episode.arrival.observation.partition("with ")[2] for episode in signed} == {
        f"an EXIT sign over the {side} one." for side in ("north", "south")
    }
    evicted = [episode for episode in signed if episode.setup.policy == "evict"]
    assert len(evicted) == 40 and len({episode.setup.seed for episode in evicted}) == 20
    assert all(f"the {e.log[-1].intent} one" in e.arrival.observation for e in evicted)
    assert len(games(name, policy="pin", sign="wrong", outcome="dead_end")) == misled
    assert wins(name, policy="evict", condition="no sign") == unaided


def test_the_patrol_beside_its_floor():
    expected = {"full": 30, "pin": 6, "compact": 18, "pointer": 26, "scout_raw": 0}
    assert {p: wins("patrol", condition="standard", policy=p) for p in expected} == expected
    assert wins("patrol", condition="guesser") == 11
    assert planned("patrol").p["won", "full minus pin, 160 tokens"] < 0.001


def test_the_models_own_notes_beside_their_floors():
    p = planned("own_notes").p["won"]
    assert round(p["noted_errand, 6 steps: own_map minus map_only"], 3) == 0.031
    assert p["noted_hub, changing world: own_records minus records"] == 0.25
    floors = games("own_notes", model="scripted:random", won=True)
    assert Counter(episode.setup.task for episode in floors) == {"noted_hub": 7}
    assert wins("own_notes", policy="traces") == 13


def test_the_ledger_helps_at_the_order_desk_and_recall_does_not():
    totals = study("exchange").episodes.groupby(["condition", "policy"], sort=False)
    arms = [("standard", "full"), ("standard", "pin"), ("recall", "pin"), ("standard", "ledger")]
    table = totals[["won", "wrong_ids", "looked_again"]].sum().loc[[*arms, ("random", "full")]]
    assert table.T.values.tolist() == [[28, 8, 3, 30, 1], [11, 83, 84, 4, 18], [2, 13, 20, 1, 23]]
    tests = planned("exchange").loc["won"]
    assert tests.p["860 tokens: ledger minus pin"] < 0.001
    assert round(tests.holm_p["pin, 860 tokens: recall minus standard"], 3) == 0.359
    assert load(DATA / "exchange" / "gate").episodes.won.sum() == 18

    whole, ledger = (games("exchange", condition="standard", policy=p) for p in ("full", "ledger"))
    sizes = [sum(e.arrival.prompt_tokens for e in arm) / 30 for arm in (whole, ledger)]
    assert round(sizes[0] - sizes[1], -1) == 40


def test_under_pin_the_model_makes_up_an_id_before_it_looks():
    found = []
    for episode in games("exchange", policy="pin"):
        task, turns = Exchange(episode.setup.seed), deciding(episode)
        tools = [call_in(turn.intent or "none()")[0] for turn in turns]
        assert tools[0] == "exchange"
        assert not any(variant["item_id"] in turns[0].intent for variant in task.variants)
        if "recall" in tools:
            assert tools[:3] == ["exchange", "exchange", "recall"]
            found.append((task.wanted["item_id"] in turns[3].observation, tools[3]))
    assert Counter(found) == {
        (True, "list_variants"): 10,
        (True, "exchange"): 1,
        (False, "exchange"): 2,
    }
