"""What each lesson's prose says of its results. A cell's own output is compared by nbval."""

import json
import re
from types import SimpleNamespace

import pytest

from doomrot_kit import context, fit, load, play, stats, tokens
from doomrot_kit.context.estimate import estimate
from doomrot_kit.paths import DATA

pytestmark = pytest.mark.slow  # each runs its lesson a second time


@pytest.fixture
def lesson(names_in):
    return lambda number: SimpleNamespace(**names_in(number))


def wins(episodes, *by):
    return episodes.groupby(list(by)).won.sum()


def test_the_marine(lesson):
    it = lesson(1)
    won = wins(it.runs, "model", "task")
    assert it.mine.won and won["HuggingFaceTB/SmolLM3-3B"].to_dict() == {"door": 10, "keycard": 6}
    assert won["scripted:wanderer"].sum() == 0 and won["scripted:guesser", "keycard"] == 10
    assert won["scripted:random", "keycard"] == 3
    assert [turn.intent for turn in it.fumbled.log] == ["keycard"] * 6
    assert wins(it.full, "task").to_dict() == {"door": 10, "keycard": 5}


def test_the_window(lesson):
    it = lesson(2)
    assert len(tokens(it.samples[1])) >= 3 * len(tokens(it.samples[0]))
    assert 3 < it.spent[50] / it.spent[25] < 4
    assert context.evict(it.transcript, it.window) == it.kept
    assert (it.episode.outcome, it.trimmed.outcome) == ("exit", "timeout")


def test_eviction(lesson):
    it = lesson(3)
    assert [t.intent for t in it.evicted.log if t.phase == "deciding"] == ["explore"] * 6
    assert all(turn.intent for turn in it.evicted.log) and it.keycard.won
    assert {b.intent for _, b in it.on_the_way if b.objective_visible} == {"north"}
    assert [max(p, key=p.get) for p in it.asked_twice(it.evicted).values()] == ["north", "explore"]
    rate = it.runs.groupby(["task", "objective_on_arrival"]).won.mean()
    assert rate["door", True] == 1 and rate["door", False] < 0.2
    assert 0.4 < rate["keycard", False] < 0.6 and rate["keycard", True] < 1
    by_seed = it.runs.sort_values("budget").groupby(["task", "seed"]).won
    rises_only = by_seed.agg(lambda won: won.is_monotonic_increasing)
    assert rises_only["door"].all() and not rises_only["keycard"].all()
    lucky = it.runs.query("task == 'door' and won and not objective_on_arrival")
    assert set(lucky.seed) == {7}
    assert not it.tight.objective_on_arrival.any()
    assert it.ahead > it.behind and stats.sign_flip(it.gaps).p > 0.05


def test_compaction(lesson):
    it = lesson(4)
    assert "Fought 3 imps" in it.window.summarise(it.first_turns)
    assert it.lines == context.compact(it.transcript, it.window) and it.compacted.won
    assert len(it.named) == 5
    assert ["north" in text.lower() for text in it.rounds] == [True, False, False]
    assert it.rates.query("policy == 'compact'").rate.min() > 0.95
    won, cost = it.table.wins, it.table.tokens
    assert (won["pin"] == 10).all() and won["notice", "door"] == 0 and won["full", "keycard"] == 5
    assert cost["evict", "door"] > cost["compact", "door"] > cost["pin", "door"]
    door = wins(it.played, "task", "policy")["door"]
    assert len(door) == 10 and {*door[["full", "pin", "head_and_tail", "clamp", "compact"]]} == {10}
    assert door[["evict", "last_n", "notice", "mask", "summary"]].max() <= 5


def test_the_gap(lesson):
    it = lesson(5)
    assert 0.0005 < (abs(it.dealt) >= it.observed - 1e-9).mean() < 0.0025
    assert 0.2 < it.by_episode < 0.3 and it.by_seed <= 0.05 < stats.sign_flip(it.gaps).p
    assert stats.power(30, *it.rates) < 0.5 < 0.9 < stats.power(100, *it.rates)
    tests = it.planned_tests("confirmation")
    assert len(tests) == 7 and tests.value.iloc[0] == 0.27 and tests.p.iloc[0] < 0.001
    assert list(tests.loc["keycard, evict: standard minus random"][1:]) == [0.038, 0.114]
    assert tests.value["evict, short menu: keycard minus door"] <= 0
    explore = it.lost.query("task == 'door'").groupby("arm").explore.mean()
    assert round(6 * explore["SmolLM3-3B, standard"]) == 5
    assert round(explore["SmolLM3-3B, temperature 1"], 1) == 0.5
    assert 0.7 < explore["Granite 3.3 2B, short menu"] < 0.75
    granite = it.played.query("who == 'Granite 3.3 2B' and condition == 'standard'")
    assert list(wins(granite, "policy", "task")) == [4, 92, 30, 30]
    assert "door 15/20 (needs 85%)" in str(stats.Report.of("confirmation_granite"))


def test_maps(lesson):
    it = lesson(6)
    assert it.lost.transcript[6].startswith("Turn 6: The white switch jammed")
    assert {turn.intent for turn in it.lost.log[-7:]} == {"purple", "yellow"}
    assert it.mapped.won and not it.lost.won and it.charted.ruled_out == ["red", "yellow"]
    won = wins(it.three, "steps", "policy")
    assert list(won[6]) == [5, 1, 9] and list(won[2][["full", "map_only"]]) == [13, 16]
    assert (it.headline.p < 0.05).all()
    p = it.paired.p
    assert (p[p.index.get_level_values(0).str.contains("near-miss")] > 0.05).all()
    restarts = p[p.index.get_level_values(0).str.contains("restart_with_map minus restart")]
    assert (restarts[:, "wasted_turns"] < 0.05).all() and (restarts[:, "won"] > 0.05).all()
    assert 1.3 < it.short.tokens["both"] / it.short.tokens["full"] < 1.4
    assert (it.short.won[it.names[2:]] < it.short.won["full"]).all()
    assert it.short.won["misread_map"] == 0


def test_closed_doors(lesson):
    it = lesson(7)
    assert it.moves(it.forgetful) == ["white", "green"] * 3
    assert it.believer.row()["missed_reopening"] and it.watched.won
    still = wins(it.arms("still", it.THREE), "policy")
    assert still["successes"] == 10 and still.drop("successes").min() >= 16
    changing = wins(it.rivals, "policy")
    assert list(changing[["records", "records_watched", "traces"]]) == [3, 15, 13]
    assert changing["flags_watched"] >= changing["records_watched"]
    assert (it.headlines.p > 0.025).all()
    assert it.wins.holm_p["changing world: records_watched minus records"] < 0.05


def test_guessability(lesson):
    it = lesson(8)
    assert len({tuple(run.arrival.window[:-1]) for run in it.runs.values()}) == 1
    assert not any(run.arrival.objective_visible for run in it.runs.values())
    assert list(it.endings.values()) == ["exit", "timeout", "dead_end"] and it.pinned.won
    assert list(it.wins["evict"][it.SIGNS]) == [20, 5, 0]
    assert list(it.wins["pin"][it.SIGNS]) == [20, 20, 14] and list(it.by_seed.sum()) == [40, 0]
    assert it.dashboard.loc["right sign"].equals(it.dashboard.loc["wrong sign"])
    assert list(it.table.index[it.table.verdict == "lost but guessable"]) == ["language", "tests"]
    assert it.probes["port"].untold.count("5432") == 2
    assert play("signs", "pin", 144, 0, sign="wrong").arrival.objective_visible


def test_your_own_agent(lesson):
    it = lesson(9)
    lost = it.hindsight.uses.query("not in_window")
    assert list(lost.policy) == ["pin", "mask"] and set(lost.value) <= set(it.ids)
    assert it.asked[-1]["content"].startswith("Thanks. Now please refund")
    assert 210 < estimate(json.dumps(it.desk.tools)) < 230
    pinned = play("helpdesk", "pin", it.BUDGET, ask_on_approach=False)
    assert "I have refunded" in pinned.log[-1].reply and pinned.outcome == "no_refund"
    model = it.study.episodes.query("condition == 'standard'")
    assert wins(model, "policy").to_dict() == {"full": 27, "ledger": 30, "mask": 0, "pin": 0}
    assert not model.looked_again.any() and not model.invented.any()
    assert it.study.episodes.query("condition == 'random'").won.sum() == 6
    spent = model.groupby("policy").tokens.mean()
    assert round(spent["full"] / spent["ledger"], 1) == 1.5
    assert load(DATA / "helpdesk" / "gate").episodes.won.sum() == 16

    assert sum(len(message.get("tool_calls", [])) for message in it.messages) == 11
    window = str(fit(it.messages, "evict", it.HOTFIX_BUDGET))
    assert "prod-us-1" in window and "news by email" in window
    said = it.report.verdicts.set_index("fact").said_without
    assert said["canary-eu-2"] == ["prod-us-1"] * 5 and said["ORD-58213"] == ["unknown"] * 5
    assert said["Do not email the customer"].count("yes") == 3
    assert set(it.repaired.losses.status) == {"kept"}


def test_learned_on_the_way(lesson):
    it = lesson(10)
    assert it.noted.won and "terminal says" in it.at_the_doors(it.noted).window[1]
    model = it.runs[it.runs.yardstick.isna()]
    assert wins(model, "policy").to_dict() == {
        **{"full": 30, "evict": 0, "pin": 6, "compact": 18, "guided": 25, "pointer": 26},
        **{"scout_raw": 0, "scout_line": 0, "lookout_raw": 29, "lookout_line": 30},
    }
    assert it.whole.won and len(it.whole.log) == 13 and "exit is" in it.whole.transcript[4]
    assert sum(episode.outcome == "timeout" for episode in it.games("pin")) == 7
    assert all("recall" in it.orders_at_the_doors(episode) for episode in it.games("pointer"))
    stuck = it.games("scout_raw") + it.games("scout_line")
    assert {turn.intent for episode in stuck for turn in episode.log[-8:]} == {"read"}
    assert not any(episode.row()["reached_doors"] for episode in stuck)
    spent = model.groupby("policy").tokens.mean()
    assert spent["compact"] > spent["full"] and spent["lookout_line"] > spent["lookout_raw"]
    assert (spent.filter(like="lookout") / spent["full"]).round(1).tolist() == [0.5, 0.5]
    beats_pin = it.tests.filter(regex="(compact|guided|pointer|lookout.*) minus pin", axis=0)
    assert len(beats_pin) == 5 and beats_pin.holm_p.max() < 0.05 < beats_pin.value.min()
    won_on = [it.at_the_doors(episode).window[1] for episode in it.summarised if episode.won]
    assert sum(bool(re.search(r"exits (via )?\w+ door", summary)) for summary in won_on) == 10
    named = [
        [it.names_exit(episode, turn) for turn in episode.log[5 : it.at_the_doors(episode).turn]]
        for episode in it.summarised
    ]
    assert sum(turns[-1] and not all(turns) for turns in named) == 3


def test_the_models_own_notes(lesson):
    it = lesson(11)
    won = wins(it.runs, "task", "policy", "yardstick")
    model = it.runs[it.runs.yardstick.isna()]
    assert wins(model, "policy").to_dict() == {
        **{"full": 1, "map_only": 12, "own_map": 6},
        **{"successes": 3, "records": 3, "own_records": 6, "traces": 13},
    }
    assert won["noted_hub", "full", "random"] == 7 and not model.false_notes.any()
    spent = model.groupby("policy").tokens.mean()
    assert round(spent["own_map"] / spent["map_only"]) == 5
    assert (len(it.freed), sum(episode.won for episode in it.freed)) == (7, 6)
    assert it.outcomes[1][0] == "The timer has run out."
    assert not any("timer has run out" in line for e in it.hubs for line in e.transcript_at(4))
    assert [turn.prompt for turn in it.relayed.log] == [turn.prompt for turn in it.kept.log]


def test_your_own_study(lesson):
    it = lesson(12)
    assert it.rate(model="oracle") == 1 and 0.15 < it.rate(model="random") < 0.35
    assert it.alarm[:, -1].mean() <= 0.05 and round(5 * it.alarm.any(1).mean()) == 1
    gain, shortfall = it.results.itertuples()
    assert round(gain.value, 2) == 0.19 and it.pilot["mine"] - it.pilot["pin"] < gain.value
    assert gain.low < 0.25 < gain.high and gain.p < 0.05 and shortfall.low > 0.3
