"""What each lesson's prose says of its results. A cell's own output is compared by nbval."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pytest

from doomrot_kit import context, fit, load, play, stats, tokens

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
    assert str(it.first_turns).count("You fought") == 2 and play("door", "pin", 144).won
    assert play("door", it.my_compact, 144).log == play("door", "compact", 144).log
    assert sum(episode.won for episode in it.trusting) == 2
    assert [text.startswith("North path") for text in it.rounds] == [True, False, False]
    assert it.rot.episodes.query("policy == 'compact'").won.mean() > 0.95
    table = it.episodes.groupby(["task", "policy"]).agg({"won": "sum", "tokens": "mean"})
    for task in ("door", "keycard"):
        assert table.won[task, "pin"] == table.won[task, "compact"] == 10
        assert table.tokens[task].idxmin() == "pin"
    assert table.tokens["door", "evict"] > table.tokens["door", "compact"]

    assert it.guessed.outcome == "dead_end" and it.compacted.answer == "yellow"
    summaries = [summary for turn in it.compacted.log for summary in turn.summaries]
    assert ["yellow" in summary for summary in summaries] == [True, False, False]
    assert not it.named.query("policy == 'Objective pinned' and turn == 13")["exit named"].any()
    won = wins(it.patrol.episodes, "condition", "policy")
    assert list(won["standard"][["full", "pin", "compact", "guided"]]) == [30, 6, 18, 25]
    assert won["guesser", "full"] == 11
    spent = it.runs.query("condition == 'standard'").groupby("policy").tokens.mean()
    assert spent["compact"] > spent["full"]
    holm = stats.Report.of("patrol").paired.query("measure == 'won'").set_index("comparison").holm_p
    assert round(holm["160 tokens: compact minus pin"], 3) == 0.011
    assert round(holm["160 tokens: guided minus compact"], 2) == 0.18
    kept = it.kept.groupby(["events kept", "rule"])["exit named"].mean()
    assert list(kept[3]) == [0, 1] and kept[1].max() < 0.1


def test_the_gap(lesson):
    it = lesson(5)
    assert 0.0005 < it.p_value(it.dealt, it.observed) < 0.0025 and 0.2 < np.mean(it.alarms) < 0.3
    assert it.p_value(it.flipped, it.observed) == pytest.approx(0.14, abs=0.01)
    assert stats.power(30, *it.rates) < 0.5 < 0.9 < stats.power(100, *it.rates)
    assert list(wins(it.evicted, "who", "task")) == [4, 92, 0, 100, 9, 36]
    in_order = it.evicted.assign(who=it.pd.Categorical(it.evicted.who, it.NAMES.values()))
    models = it.fit("won ~ keycard * who", in_order).coefficient
    assert list(models) == [0.09, -0.05, -0.09, 0.27, 0.61, 0.73]
    policies = it.replication.assign(compact=1.0 * (it.replication.policy == "compact"))
    both = it.fit("won ~ keycard * compact", policies)
    assert round(both.coefficient["keycard:compact"], 2) == -0.27
    assert both.coefficient[["keycard", "keycard:compact"]].sum() <= 0
    assert float(both.p["keycard:compact"]) < 0.05
    assert round(stats.Report.of("rot").tests.p["interaction, clustered"], 3) == 0.052
    explore = it.lost.query("task == 'door'").groupby("arm").explore.mean()
    assert round(6 * explore["SmolLM3-3B, standard"]) == 5
    assert round(explore["SmolLM3-3B, temperature 1"], 1) == 0.5
    assert 0.7 < explore["Granite 2B, short menu"] < 0.75 < 0.95 < explore["Granite 8B, short menu"]
    goal = it.evicted.query("task == 'keycard'").groupby("won").goal
    assert goal.min()[True] >= 2 / 6 and goal.max()[False] <= 1 / 6


def test_maps(lesson):
    it = lesson(6)
    assert it.transcript[6].startswith("Turn 6: The white switch jammed")
    assert {turn.intent for turn in it.lost.log[-7:]} == {"purple", "yellow"}
    assert it.mapped.won and not it.lost.won and it.chart(it.transcript).open_ends[0] == "white"
    assert list(wins(it.long, "condition", "policy")) == [1, 9, 0]
    assert round(it.tests.p.iloc[0], 3) == 0.008
    short = it.runs.query("condition == '2 steps'").groupby("policy")
    won, spent = short.won.sum(), short.tokens.mean()
    assert won["full"] == 13 > won[["trusting_map", "both_stale"]].max() and not won["misread_map"]
    assert 1.3 < spent["both"] / spent["full"] < 1.4 and won["both"] <= won["full"]
    assert "Done: blue (The blue switch jammed" in it.own.log[2].window[1]
    own = [e for e in load("own_notes").records if e.setup.policy == "own_map"]
    stale = [any(re.search("Done:.*another pull", t.window[1]) for t in e.log) for e in own]
    assert sum(stale) == 7 and not any(e.measures["false_notes"] for e in own)


def test_closed_doors(lesson):
    it = lesson(7)
    assert [turn.intent for turn in it.forgetful.log[3:]] == ["white", "green"] * 3
    assert it.memory.search("Is there a staging server?").endswith("found nothing")
    assert it.believer.row()["missed_reopening"] and it.watched.won
    assert list(wins(it.still, "policy")[["full", "records", "successes"]]) == [15, 16, 10]
    changing = wins(it.changing, "policy")
    assert list(changing[["successes", "permanent", "records", "records_watched"]]) == [3, 4, 3, 15]
    assert list(it.headlines.p.round(3)) == [0.055, 1] and it.headlines.value.iloc[0] == -1.1
    assert "The timer has run out. Reopen" in it.own.arrival.window[1]
    calls = [json.loads(call)["arguments"] for call in it.own.arrival.summaries]
    assert all(call["at_time"].startswith("2023") for call in calls)


def test_guessability(lesson):
    it = lesson(8)
    assert len({tuple(run.arrival.window[:-1]) for run in it.runs.values()}) == 1
    assert not any(run.arrival.objective_visible for run in it.runs.values())
    assert list(it.endings.values()) == ["exit", "timeout", "dead_end"]
    won = wins(it.episodes, "policy", "sign")
    assert list(won["evict"][it.SIGNS]) == [20, 5, 0]
    assert list(won["pin"][it.SIGNS]) == [20, 20, 14] and list(it.by_seed.sum()) == [40, 0]
    assert it.dashboard.loc["right sign"].equals(it.dashboard.loc["wrong sign"])
    assert list(it.table.index[it.table.verdict == "lost but guessable"]) == ["language", "tests"]
    assert it.probes["port"].untold.count("5432") == 2
    assert play("signs", "pin", 144, 0, sign="wrong").arrival.objective_visible


def test_your_own_agent(lesson):
    it = lesson(9)
    uses = it.audit(it.desk.messages, 650, policies=it.trim).uses
    assert list(uses.query("not in_window").source) == ["tool"]
    assert list(uses.query("not in_window").argument) == ["new_item_id"]
    assert it.asked[-1]["content"].startswith("Thanks. Now please exchange")
    pinned = it.study.episode("exchange-pin-860-seed0")
    assert "linen_shirt_green_large" in pinned.arrival.intent
    assert pinned.won and [turn.kind for turn in pinned.log[-2:]] == ["explore", "goal"]

    assert sum(len(message.get("tool_calls", [])) for message in it.messages) == 11
    window = str(fit(it.messages, "evict", 450))
    assert "prod-us-1" in window and "news by email" in window
    said = it.verdicts.set_index("fact").said_without
    assert said["canary-eu-2"] == ["prod-us-1"] * 5 and said["ORD-58213"] == ["unknown"] * 5
    assert said["Do not email the customer"].count("yes") == 3


def test_your_own_study(lesson):
    it = lesson(10)
    assert it.rate(model="oracle") == 1 and 0.15 < it.rate(model="random") < 0.35
    leaks, seeds = map(int, re.findall(r"\d+", it.leak_test(it.Depot)))
    assert leaks == 0 and seeds > 10
    for leak in ("A queue at {}.", "You said: Use bay {}"):

        class Leaky(it.Depot):
            def start(self, leak=leak):
                self.radio = [*self.radio, leak.format(self.answer)]
                return super().start()

        assert re.fullmatch(r"(1\d) leaks, on \1 seeds .*", it.leak_test(Leaky))
    assert it.alarm[:, -1].mean() <= 0.05 and round(5 * it.alarm.any(1).mean()) == 1
    gain, shortfall = it.results.itertuples()
    assert round(gain.value, 2) == 0.19 and it.pilot["mine"] - it.pilot["pin"] < gain.value
    assert gain.low < 0.25 < gain.high and gain.p < 0.05 and shortfall.low > 0.3
