"""Each result in the README and the data card, worked out again from the records."""

import json
import re
from functools import partial

import pandas as pd
import pytest
from prose import says
from results import (
    EVICTED,
    WHOLE,
    contrast,
    deciding,
    first_wrong_sizes,
    games,
    hints_left_by_the_cut,
    misled_under_pin,
    parrots_replies,
    points,
    report,
    right_by_any_line,
    right_in,
    score,
    seeds,
    stale_notes,
    study,
    table,
    wins,
)

from doomrot_kit import stats
from doomrot_kit.models.calls import call_in
from doomrot_kit.paths import DATA, HOME
from doomrot_kit.tasks.exchange import Exchange

readme = partial(says, HOME / "README.md")
card = partial(says, DATA / "README.md")
p = stats.p_text
MODELS = ["confirmation", "confirmation_granite", "confirmation_8b"]
TASKS = ["keycard", "door"]
GAP, SHORT_GAP = "evict: keycard minus door", "evict, short menu: keycard minus door"
FEWER_KNOCKS = "still world: records minus successes", "repeat_knocks"
ERRANDS = [("maps", 6), ("buried", 3)]  # with their steps
CONDITION_HELPS = "changing world: records minus permanent"


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def figure(p_value):
    return p(p_value).removeprefix("p ").removeprefix("= ")


def interval(test):
    return f"{test.value:.0%} ({points(test.low)}% to {test.high:.0%})"


def in_points(test):
    return f"{points(test.value)} points ({points(test.low)} to {points(test.high)}, {p(test.p)})"


def gate(name):
    return DATA / name / "gate"


def both_tasks(name, **columns):
    return ", ".join(score(name, task=task, **columns) for task in TASKS)


def test_competence():
    short_errand = {"condition": "2 steps", "policy": "full"}
    card(
        *(
            row(f"`{task}`", score("pilot", task=task), score("controls", task=task, **WHOLE))
            for task in TASKS
        ),
        row("`errand`, 2 steps", score("errand_pilot"), score("maps", **short_errand)),
        f"{score(gate('buried'))}: it fails | {score('buried', noise=200)} |",
        row("`signs`, each model", score("signs_pilot")),
        row("`signs`, each model", score(gate("signs_8b"))),
        row("`patrol`", score(gate("patrol")), score("patrol", **WHOLE)),
        row("`exchange`", score(gate("exchange")), score("exchange", **WHOLE)),
        f"models won {sum(wins(n, task='keycard') for n in ('pilot_360m', 'pilot_1_7b'))} keycard",
    )
    passed = ", ".join(score(gate("doors_8b"), world=world) for world in ("still", "changing"))
    for world in ("still", "changing"):
        raw = {"world": world, "policy": "traces"}
        card(
            row(f"`hub`, {world}", score("hub_pilot", world=world), score("doors", **raw)),
            f"| {passed} | {score('doors_8b', **raw)} each",
        )


def test_the_first_two_studies_could_not_tell():
    first, second = (report(name).tests.loc["gap, sign-flip"] for name in ("rot", "replication"))
    card(
        f"their gaps were {points(first.value)} points ({p(first.p)}) "
        f"and {points(second.value)} ({p(second.p)})"
    )
    for name in ("controls", "every_budget", "probes"):
        assert not study(name).manifest["planned tests"]


def test_the_gap_on_three_models():
    *_, large = gaps = [contrast(name, GAP) for name in MODELS]
    short = [contrast(name, SHORT_GAP) for name in MODELS]
    card(
        f"under `full` | {both_tasks(gate(MODELS[0]))} | {both_tasks(gate(MODELS[1]))}: it fails "
        f"| {both_tasks(gate(MODELS[2]))} |",
        "under `evict` " + row(*(both_tasks(name, **EVICTED) for name in MODELS)),
        row(*(f"{interval(gap)}, {p(gap.p)}" for gap in gaps[:2])),
        row(f"{large.value:.0%} (not estimable), {p(large.p)}"),
        row("The ceiling, `pin`", *(both_tasks(name, policy="pin") for name in MODELS)),
        row("The floor, `random`", both_tasks("confirmation", condition="random")),
        row("The gap with the short menu", *(f"{gap.value:.0%}, {p(gap.p)}" for gap in short)),
        f"{report(MODELS[2]).tests.value['fork turns: explore']:.0%} of its turns at the fork",
    )
    keycard, door = (wins("confirmation_8b", task=task, **EVICTED) for task in TASKS)
    played = seeds("confirmation_8b")
    readme(
        f"won {keycard} of {played} games whose goal could be guessed",
        f"and {door} of {played} whose goal was arbitrary",
    )
    assert pytest.approx(1 - (5 / 6) ** 6 - 6 * (1 / 6) * (5 / 6) ** 5) == stats.LUCK


def test_a_parrot_gives_the_8b_models_replies():
    same, turns = parrots_replies()
    card(f"gives its reply on {same} of the {turns} turns")


def test_the_gap_depends_on_the_menu():
    luck = report("confirmation").tests.holm_p["keycard wins against luck (26%)"]
    floor = contrast("confirmation", "keycard, evict: standard minus random")
    smol, granite = (
        [e.won for e in games(name, task="keycard", **EVICTED) if e.menu[0] == "explore"]
        for name in MODELS[:2]
    )
    card(
        f"Its {wins('confirmation', task='keycard', **EVICTED)} keycard wins stand against "
        f"{points(stats.LUCK)} by luck ({p(luck)}), and its lead over `random` on {floor.seeds} "
        f"seeds could be chance ({p(floor.holm_p)}",
        f"it won {sum(smol)} of the {len(smol)} keycard games whose standard menu",
        f"Granite 2B won all {sum(granite)}",
    )


def test_pin_falls_to_the_whole_transcripts_score():
    pinned = {"task": "keycard", "policy": "pin"}
    assert all(t.objective_visible for e in games("every_budget", **pinned) for t in e.log)
    least, most = table("every_budget", **pinned).budget.agg(["min", "max"]).astype(int)
    tight, roomy = (wins("every_budget", budget=budget, **pinned) for budget in (least, most))
    for episode in games("every_budget", budget=most, **pinned):
        whole = study("controls").episode(f"keycard-full-seed{episode.setup.seed}")
        assert [t.prompt for t in deciding(episode)] == [t.prompt for t in deciding(whole)]
        assert episode.won == whole.won
    lost = games("every_budget", budget=most, won=False, **pinned)
    card(
        f"`pin` falls from {tight} wins at {least} tokens to {roomy} at {most}",
        f"At {most} its prompts are those of `full`, and it loses the same {len(lost)} seeds",
    )


def test_only_the_policies_that_keep_the_objective_win_at_the_door():
    played = pd.concat(map(table, ["rot", "controls", "every_budget"]))
    played = played.query("task == 'door' and budget == 144 and condition == 'standard'")
    won = played.drop_duplicates(["policy", "seed"]).groupby("policy").won.sum()
    card(
        f"won all {won[['pin', 'head_and_tail', 'clamp', 'compact']].min()} door games",
        f"won more than {won[['evict', 'last_n', 'notice', 'mask', 'summary']].max()}",
    )
    assert not table("every_budget", task="door", policy="mask").objective_on_arrival.any()


def test_the_errand_goes_wrong_while_its_transcript_is_short():
    sizes, long = first_wrong_sizes(), partial(score, "maps", condition="6 steps")
    test = contrast("maps", "6 steps: map_only minus full")
    card(
        f"comes at {min(sizes)} to {max(sizes)} tokens, in all {len(sizes)} games",
        row(f"{long(policy='map_only')} against {long(policy='full')}", figure(test.p)),
        f"`random` won {sum(wins(name, yardstick='random', steps=n) for name, n in ERRANDS)}",
    )


def test_the_map_won_but_the_short_transcript_left_few_wins_to_lose():
    whole = {"policy": "full", "yardstick": None}
    short, middle, long = (wins("buried", noise=n, **whole) for n in (200, 1000, 4000))
    mapped = wins("buried", policy="map_only")
    test = contrast("buried", "4000 tokens of noise: map_only minus full")
    card(
        row(f"{mapped}/{test.seeds} against {long}/{test.seeds}", figure(test.p)),
        f"won {short}, {middle} and {long} games of {test.seeds} among 200, 1,000 and 4,000 tokens",
    )
    assert "fails the competence gate" in str(report("buried"))


def test_the_hubs_headlines():
    def knocks(name):
        mean = table(name, condition="still world").groupby("policy").repeat_knocks.mean()
        test = contrast(name, *FEWER_KNOCKS)
        return f"{mean['records']:.2f} against {mean['successes']:.2f}, {p(test.p)}"

    def won(name):
        changing = partial(score, name, condition="changing world")
        test = contrast(name, CONDITION_HELPS)
        return f"{changing(policy='records')} against {changing(policy='permanent')}, {p(test.p)}"

    card(row(knocks("doors"), knocks("doors_8b")), row(won("doors"), won("doors_8b")))


def test_raw_logs_and_a_watcher_helped_the_smaller_model():
    flags, records = (
        contrast("doors", f"changing world: {policy}_watched minus {policy}").holm_p
        for policy in ("flags", "records")
    )
    raw = contrast("doors", "changing world: records minus traces")
    assert raw.value < 0
    card(
        f"for flags and for records ({p(flags)} and {figure(records)}",
        f"in SmolLM3's changing world ({p(raw.holm_p)}",
    )


def test_records_save_the_8b_model_some_knocks_and_raw_logs_save_more():
    knocks = table("doors_8b", condition="still world").groupby("policy").repeat_knocks.mean()
    won = table("doors_8b", condition="changing world").groupby("policy").won.sum()
    raw_knocks = contrast("doors_8b", "still world: records minus traces", "repeat_knocks")
    raw_wins = contrast("doors_8b", "changing world: records minus traces")
    card(
        f"to {knocks['traces']:.2f} a game ({p(raw_knocks.holm_p)}",
        f"{won['traces']} against {won['records']}, rests on p = {raw_wins.p:.2f}",
    )


@pytest.mark.parametrize("policy", ["flags_watched", "records_watched"])
def test_the_watcher_names_the_door_to_try(policy):
    named = [
        (episode.log[-1].intent, door)
        for episode in games("doors", condition="changing world", policy=policy, won=True)
        for turn in episode.log
        for door in re.findall(r"behind (\w+)\? Open again", turn.prompt)
    ]
    assert named and all(winning_move == door for winning_move, door in named)


@pytest.mark.parametrize("name", ["signs", "signs_8b"])
def test_each_model_follows_a_sign_of_one_wording(name):
    signed = games(name, policy="evict", condition=["right sign", "wrong sign"])
    assert {episode.arrival.observation.partition("with ")[2] for episode in signed} == {
        f"an EXIT sign over the {side} one." for side in ("north", "south")
    }
    followed = sum(f"the {e.log[-1].intent} one" in e.arrival.observation for e in signed)
    card(
        f"followed the sign in all {followed} runs that had one "
        f"({p(stats.sign_flip([1] * seeds(name)).p)}), where a coin would in "
        f"{len(signed) // 2}",
    )
    assert followed == len(signed)


def test_a_wrong_sign_misleads_a_pinned_model():
    smol, large = (misled_under_pin(name) for name in ("signs", "signs_8b"))
    card(
        f"cost SmolLM3 {points(abs(smol.value))} points against no sign, and Granite 8B "
        f"{points(abs(large.value))} ({p(smol.holm_p)} and {figure(large.holm_p)}",
    )


def test_the_patrol_beside_its_floor():
    policies = ["full", "evict", "pin", "compact", "guided", "pointer", "scout_line"]
    won = {policy: wins("patrol", policy=policy, condition="standard") for policy in policies}
    won["lookout_line"] = wins("lookout", policy="lookout_line")
    won |= {script: wins("patrol", condition=script) for script in ("guesser", "random")}
    whole = contrast("patrol", "full minus pin, 160 tokens")
    guided = contrast("patrol", "160 tokens: guided minus compact")
    assert in_points(contrast("lookout", "160 tokens: lookout_line minus pin")) == in_points(whole)
    card(
        row("The patrol", *(f"`{name}`" for name in won)),
        row(f"Wins of {seeds('patrol')}", *won.values()),
        f"`full` minus `pin`, is {in_points(whole)}",
        f"by {points(guided.value)} points, which could be chance ({p(guided.holm_p)})",
    )


def test_the_models_own_notes_beside_their_floors():
    ratios = []
    for task, setting, policies in [
        ("noted_errand", "6 steps", ["full", "map_only", "own_map"]),
        ("noted_hub", "changing world", ["successes", "records", "own_records"]),
    ]:
        played = table("own_notes", condition=setting).groupby("policy")
        _, code, own = policies
        test = contrast("own_notes", f"{task}, {setting}: {own} minus {code}")
        luck = wins("own_notes", task=task, yardstick="random")
        card(row(*played.won.sum()[policies], figure(test.p), luck))
        ratios.append(played.tokens.mean()[own] / played.tokens.mean()[code])
        assert table("own_notes", policy=own).false_notes.max() == 0
    first = [e.arrival for e in games("own_notes", policy="own_records")]
    calls = [json.loads(call)["arguments"] for turn in first for call in turn.summaries]
    dated = sum(bool(re.match(r"20[012]\d-", str(call.get("at_time")))) for call in calls)
    records = sum(line.startswith("Is the exit") for turn in first for line in turn.window)
    early = sum(bool(re.search("timer has run out. Reopen", turn.prompt)) for turn in first)
    card(
        row(f"Wins of {seeds('own_notes')}", "No notes"),
        f"the raw logs won {wins('own_notes', policy='traces')}",
        f"took {ratios[0]:.1f} and {ratios[1]:.1f} times the tokens",
        f"in {stale_notes()} games, a timer wrongly said to have run out in {early}, "
        f"and made-up past dates in {dated} of the first {records} records",
    )


def test_the_ledger_helps_at_the_order_desk_and_recall_does_not():
    right = partial(wins, "exchange", condition="standard")
    test = contrast("exchange", "860 tokens: ledger minus pin")
    recall = contrast("exchange", "pin, 860 tokens: recall minus standard")
    whole, shrunk = (games("exchange", condition="standard", policy=n) for n in ("full", "ledger"))
    variants_in_view = [e.arrival.prompt.count("price") for e in shrunk]
    saved = sum(e.arrival.prompt_tokens for e in whole) / len(whole)
    saved -= sum(e.arrival.prompt_tokens for e in shrunk) / len(shrunk)
    card(
        f"Of {test.seeds} exchanges, Granite 8B got {right(policy='full')} right under `full`, "
        f"{right(policy='pin')} under `pin` and {right(policy='ledger')} under `ledger`, "
        f"and `random` got {wins('exchange', condition='random')}",
        f"`ledger` minus `pin`, is {in_points(test)}",
        f"did not help ({points(recall.value)} points, {p(recall.holm_p)}",
        f"The ledger holds all {min(variants_in_view)} variants",
        f"only about {round(saved, -1):.0f} tokens shorter",
    )


def test_under_pin_the_model_makes_up_an_id_before_it_looks():
    pinned, recalls = games("exchange", policy="pin"), 0
    for episode in pinned:
        task, turns = Exchange(episode.setup.seed), deciding(episode)
        tools = [call_in(turn.intent or "none()")[0] for turn in turns]
        assert tools[0] == "exchange"
        assert not any(variant["item_id"] in turns[0].intent for variant in task.variants)
        if "recall" in tools:
            recalls += 1
            assert tools[:3] == ["exchange", "exchange", "recall"]
    card(
        f"all {len(pinned)} games under `pin` open with a made-up id. "
        f"The model called `Recall` in {recalls}",
    )


def planned_row(comparison, names, measure="won"):
    """A row of the data card's tests of scenes, with a cell for each model's study."""
    cells = []
    for test in (contrast(name, comparison, measure) for name in names):
        chance = p(test.p if test.headline else test.holm_p)
        cells.append(f"{points(test.value)} ({points(test.low)} to {points(test.high)}), {chance}")
    return row(comparison, *cells)


def test_which_part_of_a_record_a_model_uses():
    names = {"Granite 8B": "reopening_8b", "SmolLM3": "reopening"}
    halves = {"unguessable": list(range(20)), "implied": list(range(20, 40))}
    for model, name in names.items():
        for half, its_seeds in halves.items():
            right = right_in(name, task="reopening", seed=its_seeds)
            card(row(f"{model}, {half} condition", *right))
        scripts = table(name, task="reopening").groupby(["yardstick", "version"]).won.mean()
        assert set(scripts) == {0.5} and len(scripts) == 2 * len(right)
    card(
        "| Right of 40 | " + " | ".join(f"`{version}`" for version in right.index[:3]),
        planned_row("unguessable: four parts minus outcome alone", names.values()),
        planned_row("implied: outcome alone minus flag", names.values()),
        planned_row("four parts minus cut output", names.values()),
        planned_row("glance minus thorough", names.values(), "tried_again"),
        f"Granite with {score(gate('reopening_8b'))} and SmolLM3 with {score(gate('reopening'))}",
        f"hint in {hints_left_by_the_cut()} of those 20",
    )
    assert [(report(name).paired.holm_p < 0.05).sum() for name in names.values()] == [3, 1]
    implied = right_in("reopening_8b", task="reopening", seed=halves["implied"])
    readme(
        f"whether to retry {implied['outcome alone']} times in 40, "
        f"and with a bare flag {implied['flag']}"
    )


@pytest.mark.parametrize("model, name", [("Granite 8B", "guessing_8b"), ("SmolLM3", "guessing")])
def test_a_model_guesses_where_a_parrot_cannot(model, name):
    right, test = right_in(name), contrast(name, "described minus no hint")
    waiting = contrast(name, "no hint minus last turn", "explored")
    explored = table(name, yardstick=None).groupby("version").explored.sum()
    (luck,) = set(right_in(name, "random"))
    card(
        f"| Sensible choices of {test.seeds} | " + " | ".join(f"`{v}`" for v in right.index),
        row(model, *right),
        row("`parrot`", *right_in(name, "parrot")),
        f"`random` got {luck} in every version",
        f"{in_points(test)} for {model}",
        f"from {explored['no hint']} to {explored['last turn']} ({p(waiting.holm_p)})",
    )


@pytest.mark.parametrize("name, model", [("distance_8b", "Granite"), ("distance", "SmolLM3")])
def test_near_misses_do_more_harm_than_filler(name, model):
    planned = partial(contrast, name)
    gains = [planned(f"{version} minus near misses 1600") for version in ("filler 1600", "map")]
    (luck,), (parrot,) = (set(right_in(name, script)) for script in ("random", "parrot"))
    assert all(gain.value > 0 for gain in gains)
    card(
        f"{in_points(planned('alone minus near misses 1600'))} for {model}",
        *(f"each beat those near misses ({p(gain.holm_p)})" for gain in gains),
        f"`random` got {luck} and `parrot` {parrot} throughout",
    )


def test_a_fact_in_view_can_be_lost():
    right, (alone, *others) = right_in("distance_8b"), right_in("distance")
    harm, unsure = (contrast(n, "alone minus filler 1600") for n in ("distance_8b", "distance"))
    long = table("distance_8b", yardstick=None, version=list(right.index[2:]))
    sizes = study("distance_8b").turns.merge(long[["episode"]]).prompt_tokens
    assert "passes the competence gate" in str(report("distance_8b")) and harm.value > 0
    assert "fails the competence gate" in str(report("distance"))
    card(
        "| `alone`, the gate " + row(*(f"`{version}`" for version in right.index[1:])),
        row("Granite 8B", *right),
        row("SmolLM3", f"{alone}: it fails", *others),
        f"harmed Granite ({p(harm.holm_p)}); for SmolLM3 we could not tell ({p(unsure.holm_p)})",
        "can expect {}, {} and {} in".format(*map(right_by_any_line, right.index[:3])),
        f"the long prompts average {round(sizes.mean(), -2):,.0f}",
    )
    readme(
        f"right {right['alone']} times in {len(long) // 3} after eight events, "
        f"{right['filler 1600']} when unrelated lines surrounded them, "
        f"{right['near misses 1600']} when",
        f"and {right['map']} once code added a map",
    )
