"""Each result in a lesson's prose, worked out again. A cell's own output is compared by nbval."""

import json
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from course import file_of
from prose import says
from results import (
    EVICTED,
    REPORTED,
    WHOLE,
    contrast,
    deciding,
    games,
    hints_left_by_the_cut,
    misled_under_pin,
    parrots_replies,
    points,
    report,
    right_by_any_line,
    right_in,
    rows,
    seeds,
    table,
    wins,
)

from doomrot_kit import context, fit, play, stats, tokens
from doomrot_kit.core.agent import SUMMARY_TOKENS
from doomrot_kit.paths import DATA, HOME

pytestmark = pytest.mark.slow  # each runs its lesson a second time
p = stats.p_text
SIGN_STUDIES = ["signs", "signs_8b"]


@pytest.fixture
def lesson(names_in):
    """A lesson's names, and `says`, which requires sentences in its prose."""
    return lambda number: SimpleNamespace(**names_in(number), says=partial(says, file_of(number)))


def won_by(episodes, *columns):
    return episodes.groupby(list(columns)).won.sum()


def test_the_marine(lesson):
    it = lesson(1)
    won = won_by(it.runs, "model", "task")
    assert it.mine.won and won["scripted:wanderer"].sum() == 0
    assert won["scripted:guesser", "keycard"] == it.runs.seed.nunique()
    assert {turn.intent for turn in it.fumbled.log} == {"keycard"}
    pilot, full = won_by(it.pilot, "task"), won_by(it.full, "task")
    assert pilot.min() >= 0.85 * seeds("pilot") and full["door"] == it.full.seed.nunique()
    stuck = play("door", rooms=0, model=it.obvious)
    it.says(
        f"It said `exit` {[turn.intent for turn in stuck.log].count('exit')} times",
        f"in those {len(it.turn.prompt.splitlines())} lines",
        f"so {it.runs.seed.nunique()} seeds are {it.runs.seed.nunique()} different tries",
        f"`random` won {won['scripted:random', 'keycard']} keycard games",
        f"the model loses {10 - won['HuggingFaceTB/SmolLM3-3B', 'keycard']} keycard games",
        f"On seed {it.fumbled.setup.seed} it takes the keycard",
        f"win at least 85% of {seeds('pilot')} seeds",
        f"on the {it.full.seed.nunique()} seeds that the experiments do use",
        f"only {full['keycard']} keycard games",
        f"One game in {1 / stats.LUCK:.0f}",
        f"one of {len(it.episode.menu)} words",
    )


def test_the_window(lesson):
    it = lesson(2)
    sentence, identifier, _ = (len(tokens(text)) for text in it.samples)
    assert context.evict(it.transcript, it.window) == it.kept
    assert (it.episode.outcome, it.trimmed.outcome) == ("exit", "timeout")
    tens, units = str((128_000 - 6_000 - 500) // 2_500 + 1)
    it.says(
        f"costs at least {identifier // sentence} times as much",
        f"take more than {it.spent[50] // it.spent[25]} times the tokens",
        f"the same at {it.window.budget} tokens",
        f"Go back to {it.window.budget}",
        f"On seed {it.episode.setup.seed}, with the whole transcript",
        "a budget of 128,000 tokens. Its system prompt and tools take 6,000, the user's request "
        "takes 500, and each turn adds 2,500",
        f"{tens}0-{units} tool calls is",
    )


def test_eviction(lesson):
    it = lesson(3)
    (move,) = {turn.intent for turn in deciding(it.evicted)}
    (habit,) = {turn.intent for _, turn in it.on_the_way if turn.objective_visible}
    assert all(turn.intent for turn in it.evicted.log) and it.keycard.won
    assert [max(p, key=p.get) for p in it.asked_twice(it.evicted).values()] == ["north", "explore"]
    rate = it.runs.groupby(["task", "objective_on_arrival"]).won.mean()
    by_seed = it.runs.sort_values("budget").groupby(["task", "seed"]).won
    rises_only = by_seed.agg(lambda won: won.is_monotonic_increasing)
    assert rate["door", True] == 1 and rises_only["door"].all() and not rises_only["keycard"].all()
    (lucky,) = set(rows(it.runs, "task == 'door' and won and not objective_on_arrival").seed)
    assert set(it.tight.objective_on_arrival) == {False}
    assert it.ahead > it.behind and stats.sign_flip(it.gaps).p > 0.05
    played, seed = seeds("every_budget"), it.evicted.setup.seed
    short = table("confirmation", task="door", condition="short menu")
    it.says(
        f"with a budget of {it.evicted.setup.budget} tokens",
        f"On seed {seed}, neither. It {move}s the room {len(deciding(it.evicted))} times",
        f"On seed {seed}, while it has the objective, this model says `{habit}` in every room",
        f"On seed {seed} it is far less sure",
        f"from {it.runs.budget.min():.0f} tokens to {it.runs.budget.max():.0f}, on {played} seeds",
        f"{played - 1} of the {played} change at exactly the budget",
        f"On seed {lucky} the model guesses right",
        f"Without it, it won {rate['door', False]:.0%}",
        f"wins {rate['keycard', False]:.0%} of its games with no objective, "
        f"and {rate['keycard', True]:.0%} with it",
        f"At {it.tight.budget.max():.0f} tokens the objective is gone on arrival on every seed",
        f"The rates rest on {played} seeds",
        f"Luck wins {stats.LUCK:.0%} of keycard games",
        f"wins only {wins('controls', task='keycard', **WHOLE)} of these {played}",
        f"it won {short.won.sum()} of {len(short)} on other seeds",
    )


def test_compaction_at_the_door(lesson):
    it = lesson(4)
    (imps,) = re.findall(r"Fought (\d) imps", it.window.summarise(it.first_turns))
    assert play("door", "pin", 144).won and not it.evicted.won
    assert play("door", it.my_compact, 144).log == play("door", "compact", 144).log
    assert [text.startswith("North path") for text in it.rounds] == [True, False, False]
    assert rows(it.rot.episodes, "policy == 'compact'").won.mean() > 0.95
    totals = it.episodes.groupby(["task", "policy"]).agg({"won": "sum", "tokens": "mean"})
    for task in ("door", "keycard"):
        assert totals.won[task, "pin"] == totals.won[task, "compact"]
        assert totals.tokens[task].idxmin() == "pin"
    assert totals.tokens["door", "evict"] > totals.tokens["door", "compact"]
    it.says(
        f"At {it.evicted.setup.budget} tokens eviction drops that line",
        f"On seed {it.evicted.setup.seed} there were {str(it.first_turns).count('You fought')} "
        f"fights, and the summary has {imps}",
        f"{sum(episode.won for episode in it.trusting)}. A log is mostly events",
        f"at {it.rot.episodes.budget.nunique()} budgets",
        f"Each dot is {seeds('rot')} seeds",
        f"On these {seeds('rot')} seeds, the pin is enough",
        f"On the door task, {seeds('rot')} seeds",
    )


def test_compaction_on_the_patrol(lesson):
    it = lesson(4)
    assert it.guessed.outcome == "dead_end" and it.pointed.won and it.reported.won
    summaries = [summary for turn in it.compacted.log for summary in turn.summaries]
    assert [it.guessed.answer in summary for summary in summaries] == [True, False, False]
    at_the_doors = rows(it.named, "policy == 'pin' and turn == 13")
    assert len(at_the_doors) == seeds("patrol") and not at_the_doors["exit named"].any()
    standard = rows(it.runs, "condition == 'standard'")
    won, spent = won_by(standard, "policy"), standard.groupby("policy").tokens.mean()
    assert spent["compact"] > spent["full"] and spent.idxmin() == "lookout_line"
    assert round(spent["lookout_line"] / spent["full"], 1) == 0.5
    assert won["lookout_line"] == seeds("lookout")
    kept = it.kept.groupby(["events kept", "rule"])["exit named"].mean()
    assert list(kept[3]) == [0, 1] and kept[1].max() < 0.1
    assert contrast("patrol", "160 tokens: guided minus compact").p > 0.05
    repairs = [("patrol", "compact"), ("patrol", "pointer"), ("lookout", "lookout_line")]
    weakest = max(contrast(name, f"160 tokens: {n} minus pin").holm_p for name, n in repairs)
    assert {episode.log[-1].intent for episode in games("patrol", policy="scout_line")} == {"read"}
    seed = it.guessed.setup.seed
    it.says(
        f"You have {len(games('patrol', policy='scout_line')[0].log)} turns, "
        f"and perfect play takes {len(it.reported.log)}",
        f"a budget of {it.guessed.setup.budget} tokens",
        f"On seed {seed} it picks a wrong one",
        f"the exit is the {it.guessed.answer} door",
        f"Not on seed {seed}",
        f"has {seeds('patrol')} games",
        f"compaction won {won['compact']} patrols, and the pin {won['pin']}",
        f"On seed {seed} it answers `{it.pointed.log[-2].intent}`",
        f"That cost {len(it.pointed.log) - len(it.guessed.log)} more turn",
        f"The pointer won {won['pointer']}. The sub-agent won all {won['lookout_line']}, for half",
        f"it won {wins('patrol', policy='guided')} patrols. That gain over {won['compact']}",
        f"from {won['pin']} wins in {seeds('patrol')} to {won['compact']}",
        f"{won['pointer']} wins for a pointer and {won['lookout_line']} for a sub-agent",
        f"beat the pin ({p(weakest)} at most)",
        f"Guessing the door won {wins('patrol', condition='guesser')}",
        f"Our first sub-agent won {wins('patrol', policy='scout_line')} game",
        f"Our summaries had {SUMMARY_TOKENS} tokens",
    )


def test_the_gaps_shuffles(lesson):
    it = lesson(5)
    assert 0.0005 < it.p_value(it.shuffled, it.observed) < 0.0025
    assert it.p_value(it.flipped, it.observed) > 0.05
    assert stats.power(30, *it.rates) < 0.5 < 0.9 < stats.power(100, *it.rates)
    assert report("replication").tests.p["gap, sign-flip"] > 0.05
    it.says(
        f"{REPORTED['keycard']:.0%} of keycard games won against {REPORTED['door']:.0%}",
        f"the reported {REPORTED['keycard']:.0%} and {REPORTED['door']:.0%}",
        f"only labels on {len(it.runs)} results",
        f"The study `rot` has {seeds('rot')} seeds",
        f"at the {it.runs.budget.nunique()} budgets",
        f"{len(it.runs)} episodes are not {len(it.runs)} draws. We have {len(it.gaps)}",
        f"In about one world in {1 / np.mean(it.alarms):.0f}",
        f"Set our own rates, {it.keycard.mean():.0%} and {it.door.mean():.0%}",
        f"played {seeds('replication')} fresh seeds",
    )


def test_the_gaps_fits(lesson):
    it = lesson(5)
    line = it.fit("won ~ keycard", it.smol).coefficient
    both = it.fit("won ~ keycard * compact", it.policies)
    assert both.coefficient[["keycard", "keycard:compact"]].sum() <= 0
    assert float(both.p["keycard:compact"]) < 0.05 < report("rot").tests.p["interaction, clustered"]
    log_odds = it.logistic.coefficient["keycard"]
    assert list(it.uncoded.coefficient) == list(-it.logistic.coefficient)
    assert list(it.large.won) == list(it.large.keycard) and it.caught
    assert it.broken.high["keycard"] - it.broken.low["keycard"] < 1
    it.says(
        f"which is the door: {line['Intercept']:.0%}",
        f"it is the gap: {points(line['keycard'])} points",
        f"by {points(both.coefficient['keycard:compact'])} points",
        f"`np.exp({log_odds:.2f})` is {np.exp(log_odds):.1f}, so the keycard's odds are "
        f"{np.exp(log_odds):.1f} times",
        f"now on {it.policies.seed.nunique()} seeds",
        f"The first {seeds('rot')} seeds were too few",
        f"`menus` holds {it.menus.seed.nunique()} seeds",
    )


def test_the_gap_on_three_models(lesson):
    it = lesson(5)
    explore = rows(it.lost, "task == 'door'").groupby("arm").explore.mean()
    assert explore["SmolLM3-3B, short menu"] < 0.1
    assert explore[["Granite 2B, short menu", "Granite 8B, short menu"]].min() > 0.7
    assert table("confirmation", task="door", condition="short menu").won.mean() == 0.5
    assert won_by(it.evicted, "task", "who")["door"].max() < 10
    goal = rows(it.evicted, "task == 'keycard'").groupby("won").goal
    assert goal.min()[True] >= 2 / 6 and goal.max()[False] <= 1 / 6
    tests = [contrast(name, "evict: keycard minus door") for name in it.NAMES]
    sizes = [points(test.value) for test in tests]
    short = contrast("confirmation", "evict, short menu: keycard minus door")
    gate = table(DATA / "confirmation_granite" / "gate", task="door")
    it.says(
        f"We tried two changes on {short.seeds} seeds",
        f"on {seeds('confirmation')} seeds, eviction hurt the door more",
        f"Its size ran from {min(sizes)} points to {max(sizes)}, and our first {seeds('rot')}",
        f"gave {p(max(test.p for test in tests))} for each model",
        f"SmolLM3's {wins('confirmation', task='keycard', **EVICTED)} keycard wins are not far "
        f"above luck's {points(stats.LUCK)}",
        f"its gap is {points(short.value)} points (p = {short.p:.2f})",
        "reply on {} turns of {}".format(*parrots_replies()),
        f"it won {gate.won.sum()} door games of {len(gate)}, and we ask for {0.85 * len(gate):.0f}",
    )


def test_maps(lesson):
    it = lesson(6)
    assert it.mapped.won and not it.lost.won
    step = it.chart(it.lost.transcript).open_ends[0]
    (jam,) = [turn.turn for turn in it.lost.log if f"{step} switch jammed" in turn.observation]
    after = it.lost.log[jam - 1 :]
    assert {turn.intent for turn in after} == {"purple", "yellow"}
    repeats = (it.wrong.intent == it.wrong.next).groupby(it.wrong.policy).agg(["sum", "size"])
    saved, more_wins = (
        [contrast("maps", f"{n} steps: restart_with_map minus restart", measure) for n in (6, 2)]
        for measure in ("wasted_turns", "won")
    )
    assert all(test.value > 0 and test.holm_p > 0.05 for test in more_wins)
    long, own = (partial(wins, name, condition="6 steps") for name in ("maps", "own_notes"))
    it.says(
        f"On seed {it.lost.setup.seed}, {step}. The line for turn {jam} says that it jammed",
        f"spends its last {len(after)} turns",
        "a wrong move {} times in {}".format(*repeats.loc["full"]),
        f"did so once in {repeats['size']['map_only']}",
        f"half-way through {seeds('maps')} errands",
        f"about {-saved[0].value:.0f} a game on the long errand, and {-saved[1].value:.0f} on",
        f"saved after a restart ({p(max(test.holm_p for test in saved))} at most)",
        f"Of {seeds('maps')} long errands, this map won {long(policy='trusting_map')}, "
        f"and the checked map {long(policy='map_only')}",
        f"it won {own(policy='own_map')} games of {seeds('own_notes')}, "
        f"and with the code's {own(policy='map_only')}",
    )
    assert repeats["sum"]["map_only"] == 1 and it.turns.episode.nunique() == 80


def test_near_misses_and_a_map(lesson):
    it = lesson(6)
    right, planned = won_by(it.answers, "version"), partial(contrast, "distance_8b")
    asked = len(it.answers) // len(right)
    filler, near, short = "filler 1600", "near misses 1600", "near misses 400"
    for version in ("alone", near, filler):
        for thing, place in it.where_things_are(it.log_of(version)).items():
            assert f"{thing}: {place}" in it.log_of("map")[-1]
    assert it.log_of("map")[:-1] == it.log_of(near)
    assert right_by_any_line(filler) == right_by_any_line("alone")
    tests = [planned(f"{version} minus {near}") for version in ("alone", filler, "map")]
    tests.append(planned(f"alone minus {filler}"))
    small = right_in("distance")
    errands = partial(wins, "buried", policy="full", yardstick=None)
    in_games = [contrast("maps", f"{n} steps: near-miss minus plain filler") for n in (2, 6)]
    in_games.append(contrast("buried", "longest transcript minus shortest"))
    assert all(test.p > 0.05 for test in in_games)
    it.says(
        f"It has {seeds('distance_8b')} logs",
        f"Granite gets {right['alone']} of {asked} right",
        f"Filler took it to {right[filler]}",
        f"took it to {right[near]}, and even 400 tokens of them left only {right[short]}",
        f"With the map it got {right['map']}",
        f"gave {right['alone']} right answers of {asked} after {len(it.log_of('alone'))} events, "
        f"{right[filler]} when filler surrounded them, and {right[near]} when",
        f"from those {right[near]} to {right['map']}",
        f"Luck expects {asked / 6:.0f}",
        f"gain are planned tests ({p(max(test.holm_p for test in tests))} each)",
        f"from {right_by_any_line('alone')} alone to {right_by_any_line(near)} among near misses",
        f"fell from {small['alone']} to {small[near]} among near misses, and got {small['map']}",
        f"won {errands(noise=200)} errands of {seeds('buried')} among the least chatter, "
        f"and {errands(noise=4000)} among the most",
        f"which asks for {0.85 * asked:.0f}",
        f"filler harmed it ({p(contrast('distance', f'alone minus {filler}').holm_p)})",
    )


def test_closed_doors(lesson):
    it = lesson(7)
    assert [turn.intent for turn in it.forgetful.log[3:]] == ["white", "green"] * 3
    told, untold = won_by(it.with_a_reason, "version"), won_by(it.with_no_reason, "version")
    asked, total = len(it.with_a_reason) // len(told), told + untold
    again = it.answers.groupby("version").tried_again
    assert again.mean()[["whole output", "cut output"]].between(0.7, 0.8).all()
    (missed,) = games("reopening_8b", condition="four parts", seed=8, answer="yes")
    assert not missed.won and re.search("alarm.*siren", missed.log[0].prompt, re.S)
    planned = partial(contrast, "reopening_8b")
    headline = planned("unguessable: four parts minus outcome alone")
    found = [
        planned("implied: outcome alone minus flag"),
        planned("four parts minus cut output"),
        planned("glance minus thorough", "tried_again"),
    ]
    assert headline.p > 0.05 and planned("four parts minus whole output").holm_p > 0.05
    hub = partial(wins, "doors_8b", condition="changing world")
    small_told = right_in("reopening", task="reopening", seed=list(range(20, 40)))
    assert right_in("reopening", task="reopening").idxmax() == "whole output"
    assert contrast("reopening", "glance minus thorough", "tried_again").value < 0.1
    it.says(
        f"On seed {it.forgetful.setup.seed} it searches the white room",
        f"has {seeds('reopening_8b')} dead ends",
        f"With a flag it got {told['flag']} of {asked} right, and with the outcome "
        f"{told['outcome alone']}. All four parts gave {told['four parts']}",
        f"Only {untold['four parts']}, against {untold['outcome alone']} with the outcome alone "
        f"and {untold['flag']} with a flag. {headline.seeds} scenes are too few",
        f"{total['four parts']} right of {2 * asked}, against {total['cut output']}",
        f"{again.sum()['glance']} times in {again.size()['glance']} after a glance, "
        f"and {again.sum()['thorough']} after",
        f"again {again.sum()['undated']} times, and {again.sum()['months old']} with an old date",
        f"got {told['outcome alone']} decisions of {asked} right with it, and {told['flag']} with",
        f"a gain of {points(headline.value)} points, with an interval from {points(headline.low)} "
        f"to {points(headline.high)} ({p(headline.p)})",
        f"planned tests ({p(max(test.holm_p for test in found))} at most)",
        f"got {total['four parts']} of {2 * asked} right, and we ask for {0.85 * 2 * asked:.0f}",
        f"the useful line in {hints_left_by_the_cut()} of the {headline.seeds} scenes",
        f"used the reason ({small_told['outcome alone']} against {small_told['flag']})",
        f"{hub(policy='traces')} wins in {seeds('doors_8b')}, against {hub(policy='records')}",
    )


def test_guessability(lesson):
    it = lesson(8)
    assert len({tuple(run.arrival.window[:-1]) for run in it.runs.values()}) == 1
    assert {run.arrival.objective_visible for run in it.runs.values()} == {False}
    assert list(it.endings.values()) == ["exit", "timeout", "dead_end"]
    assert it.dashboard.loc["right sign"].equals(it.dashboard.loc["wrong sign"])
    assert play("signs", "pin", 144, 0, sign="wrong").arrival.objective_visible
    guessable = list(it.table.index[it.table.verdict == "lost but guessable"])
    assert guessable == ["language", "tests"] and it.probes["port"].untold.count("5432") == 2
    assert set(it.probes["currency"].untold) == {"yen", "JPY"}
    sure = {sign: max(run.arrival.probabilities.values()) for sign, run in it.runs.items()}
    assert sure["wrong"] < sure["right"]
    (unsure,) = games("signs", policy="evict", sign="wrong", seed=9)
    odds = unsure.arrival.probabilities
    assert max(odds, key=odds.get) == "explore" != unsure.arrival.intent
    won, followed = won_by(it.episodes, "policy", "sign")["evict"], it.by_seed.followed.sum()
    signed = len(rows(it.evicted, "signed"))
    large = rows(stats.sign_following(table("signs_8b")), "policy == 'evict' and yardstick.isna()")
    smol_misled, large_misled = (
        len(table(name, policy="pin", sign="wrong", outcome="dead_end")) for name in SIGN_STUDIES
    )
    sensible = won_by(rows(it.answers, "yardstick.isna()"), "version")
    headline = contrast("guessing_8b", "described minus no hint")
    assert sensible["foolish named"] == headline.seeds
    assert wins("guessing_8b", version="foolish named", yardstick="parrot") == 0
    assert wins("confirmation_8b", task="keycard", **EVICTED) == seeds("confirmation_8b")
    it.says(
        "reply on {} turns of {}".format(*parrots_replies()),
        f"`guessing` has {headline.seeds}",
        f"option {sensible['described']} times in {headline.seeds}, and with no hint "
        f"{sensible['no hint']}",
        f"{sensible['described']} times in {headline.seeds} from a description, and "
        f"{sensible['no hint']} times with no hint",
        f"planned tests ({p(max(headline.p, it.following.p))})",
        f"luck expects {headline.seeds // 4} of {headline.seeds}",
        f"SmolLM3 guesses too: {wins('guessing', condition='described')} from a description, "
        f"against {wins('guessing', condition='no hint')}",
        f"On seed {it.first.setup.seed}, with no sign",
        f"On seed {it.first.setup.seed} it is less sure of the wrong sign",
        f"forks on {seeds('signs')} seeds",
        f"the longest bar on seed {unsure.setup.seed}",
        f"how all {len(it.episodes)} runs ended",
        "They score {:.0%}, {:.0%} and {:.0%}".format(*it.rate[it.SIGNS]),
        f"to test {won['right']} wins against {won['wrong']}",
        f"{followed} out of {signed}, where a coin would follow {signed // 2}",
        f"Those {signed} runs come from only {len(it.by_seed)} seeds",
        f"both models followed {min(followed, large.followed.sum())} signs of {signed}",
        f"misled it in {smol_misled} runs of {seeds('signs')} ({p(misled_under_pin('signs').p)})",
        f"{len(guessable)} are guessable",
        "usually listens on 5432, and twice the model says so",
        f"so all {len(it.probes['currency'].untold)} replies are right",
        f"misled Granite 8B {large_misled} times in {seeds('signs_8b')}",
        f"If four cases in five are cued, an agent with no memory of its task scores "
        f"{0.8 * it.rate['right'] + 0.2 * it.rate['none']:.0%}",
    )


def test_your_own_agents_losses(lesson):
    it = lesson(9)
    lost = rows(it.audit(it.desk.messages, 650, policies=it.trim).uses, "not in_window")
    assert lost[["source", "argument"]].values.tolist() == [["tool", "new_item_id"]]
    assert it.asked[-1]["content"].startswith("Thanks. Now please exchange")
    pinned = it.study.episode("exchange-pin-860-seed0")
    assert "linen_shirt_green_large" in pinned.arrival.intent
    assert pinned.won and [turn.kind for turn in pinned.log[-2:]] == ["explore", "goal"]
    first_calls = [e.arrival.kind for e in games("exchange", policy="pin", condition="standard")]
    recalls = [
        failed_calls
        for episode in games("exchange", condition="recall")
        for failed_calls, turn in enumerate(deciding(episode))
        if "recall(" in (turn.intent or "")
    ]
    turns = max(len(deciding(episode)) for episode in games("exchange"))
    won = partial(wins, "exchange", condition="standard")
    test = contrast("exchange", "860 tokens: ledger minus pin")

    window = str(fit(it.messages, "evict", 450))
    assert "prod-us-1" in window and "news by email" in window
    said = it.verdicts.set_index("fact").said_without
    assert set(said["ORD-58213"]) == {"unknown"}
    calls = sum(len(message.get("tool_calls", [])) for message in it.messages)
    it.says(
        f"one id among {len(json.loads(it.desk.messages[3]['content']))}",
        f"It does that first on all {first_calls.count('wrong')} seeds",
        f"Here are {test.seeds} customers",
        f"made {won(policy='ledger')} right exchanges with the ledger, and {won(policy='pin')} "
        f"with the pin. With the whole transcript it made {won(policy='full')}",
        f"beside the pin it made {wins('exchange', condition='recall')}. "
        f"The model called that tool in only {len(recalls)} games, each time after {min(recalls)}",
        f"at the request, and has {turns} turns",
        f"one model, with {turns} turns",
        f"On seed {pinned.setup.seed} the tool's error",
        f"from {won(policy='pin')} right exchanges in {test.seeds} to {won(policy='ledger')}",
        f"({p(test.p)}), and random calls made {wins('exchange', condition='random')}",
        f"the agent makes {calls} tool calls",
        "We evict at 450 tokens",
        f"{said['canary-eu-2'].count('prod-us-1')} times out of {len(said['canary-eu-2'])}",
        f'with {said["Do not email the customer"].count("yes")} replies of "yes"',
    )


def test_your_own_agents_loop_and_bill(lesson):
    it = lesson(9)
    *_, call, result, reply = it.history
    assert call["tool_calls"][0]["function"]["name"] == "recall"
    assert "no deliveries on Sundays or public holidays" in result["content"] == reply["content"]
    bill = it.bill(it.mine)
    share = bill.loc["trim"] / bill.loc["full"]
    assert bill.sent.idxmin() == "trim"
    cheapest = it.bills.bill.unstack().idxmin(axis=1)
    assert list(cheapest) == ["full", "ledger"]
    it.says(
        f"Cutting nothing, `{bill.bill.idxmin()}`. `trim` sends only {share.sent:.0%} as many "
        f"tokens, and costs {share.bill - 1:.0%} more",
        "repeat our log {} times and {}".format(*cheapest.index)
        + f", with a budget of {it.reports[10].cost.budget[0]:,} tokens",
    )


def test_the_lesson_and_the_readme_quote_the_benchmark_as_the_docs_give_it():
    """The public logs are not shipped, so the docs' table stands for them."""
    docs = (HOME / "docs" / "your_agent.md").read_text("utf-8")
    runs, uses = re.search(r"On (\d+) runs of.*?calls make ([\d,]+)", docs, re.S).groups()
    trimmed, ledger = (
        list(map(int, re.findall(r"\| (\d+) \(", re.search(rf"{name}` \| \d+ \(.*", docs)[0])))
        for name in ("trim_messages", "ledger")
    )
    least, _, most = re.findall(r"\d[\d,]*", re.search("Room after the system.*", docs)[0])
    assert ledger[0] > trimmed[0]
    says(
        file_of(9),
        f"In {runs} runs of GPT-4o",
        f"calls used {uses} earlier values. With room for {most} tokens, plain trimming would "
        f"have lost {trimmed[-1]} of them, and the ledger {ledger[-1]}",
        f"With room for only {least} tokens, it loses more",
    )
    says(
        HOME / "README.md",
        f"In {runs} public runs of GPT-4o, trimming to {most} tokens would have hidden "
        f"{trimmed[-1]} of the {uses} earlier values that its calls used, and our ledger "
        f"{ledger[-1]}",
    )


def test_your_own_study(lesson):
    it = lesson(10)
    assert it.rate(model="oracle") == 1 and 0.15 < it.rate(model="random") < 0.35
    leaks, tried = map(int, re.findall(r"\d+", it.leak_test(it.Depot)))
    assert leaks == 0 and tried > 10
    for leak in ("A queue at {}.", "You said: Use bay {}"):

        class Leaky(it.Depot):
            def start(self, leak=leak):
                self.radio = [*self.radio, leak.format(self.answer)]
                return super().start()

        assert re.fullmatch(r"(1\d) leaks, on \1 seeds .*", it.leak_test(Leaky))
    gain, shortfall = it.results.itertuples()
    hoped = it.hoped - it.pilot["pin"]
    assert it.pilot["mine"] - it.pilot["pin"] < gain.value < hoped < gain.high
    assert it.alarm[:, -1].mean() <= 0.05 and gain.p < 0.05 and shortfall.low > 0.3
    it.says(
        f"Say that is {points(hoped)} points",
        f"What do {len(it.looks)} looks give",
        f"About one useless idea in {1 / it.alarm.any(1).mean():.0f}",
        f"beats `pin` by {points(gain.value)} points",
        f"the interval allows our {points(hoped)}",
    )


def test_your_own_scenes_and_the_challenge(lesson, cells_of):
    it = lesson(10)
    right = won_by(it.answers, "yardstick", "version")["reader"]
    (test,) = it.repair.itertuples()
    it.says(
        f"from {right['as it was']} right to all {right['order repeated']} ({p(test.p)})",
        f"looking {len(it.looks)} times let one useless idea in {1 / it.alarm.any(1).mean():.0f}",
    )
    assert list(it.board.sum(axis=1)) == [0, 6, 6]
    (folded,) = [cell.source for cell in cells_of(10) if "def my_policy" in cell.source][1:]
    exec(re.search(r"```python\n(.*?)```", folded, re.S)[1], vars(it))
    assert it.scoreboard(it.my_policy).to_numpy().tolist() == [[3, 3, 3]]


def test_the_start_page_opens_on_the_model_losing_its_objective_and_wandering(lesson):
    lost = lesson(0).lost
    assert lost.model == "HuggingFaceTB/SmolLM3-3B" and lost.outcome == "timeout"
    assert lost.log[0].objective_visible and not lost.arrival.objective_visible
    assert {turn.intent for turn in deciding(lost)} == {"explore"} and lost.again(policy="pin").won
