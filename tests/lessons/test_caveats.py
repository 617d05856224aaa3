"""Each result in the README and the data card, worked out again from the records."""

import json
import re
from collections import Counter
from functools import partial

import pandas as pd
import pytest
from prose import says
from results import (
    EVICTED,
    REPORTED,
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
CONDITION_HELPS = "changing world: records minus permanent"


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def figure(p_value):
    return p(p_value).removeprefix("p ").removeprefix("= ")


def interval(test):
    return f"{test.value:.0%} ({points(test.low)}% to {test.high:.0%})"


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
        row("`exchange`, Granite 8B", score(gate("exchange")), score("exchange", **WHOLE)),
        *(
            row(f"SmolLM2-{size}-Instruct", *(score(name, task=task) for task in TASKS))
            for size, name in [("360M", "pilot_360m"), ("1.7B", "pilot_1_7b")]
        ),
    )
    passed = ", ".join(score(gate("doors_8b"), world=world) for world in ("still", "changing"))
    for world in ("still", "changing"):
        raw = {"world": world, "policy": "traces"}
        card(
            row(f"`hub`, {world}", score("hub_pilot", world=world), score("doors", **raw)),
            f"| {passed} | {score('doors_8b', **raw)} each",
        )
    readme(
        f"{wins('pilot', task='keycard')} of {seeds('pilot')} in the pilot, "
        f"but {wins('controls', task='keycard', **WHOLE)} of {seeds('controls')} on"
    )


def test_the_first_two_studies_could_not_tell():
    names, evicted = ["rot", "replication"], {"policy": "evict", "budget": [144, 168, 192]}
    tests = [report(name).tests for name in names]

    def p_values(of):
        return [f"{t.p[f'{of}, sign-flip']:.3f}, {t.p[f'{of}, clustered']:.3f}" for t in tests]

    card(
        *(
            row(f"{task} wins under `evict`", *(score(n, task=task, **evicted) for n in names))
            for task in TASKS
        ),
        "95% interval " + row(*(interval(t.loc["gap, clustered"]) for t in tests)),
        row("Its p, by sign-flip and clustered", *p_values("gap")),
        "the policy " + row(*(f"{t.value['interaction, clustered']:.0%}" for t in tests)),
        row("Its p, by sign-flip and clustered", *p_values("interaction")),
    )
    assert not study("controls").manifest["planned tests"]
    assert not study("every_budget").manifest["planned tests"]


def test_the_gap_on_three_models():
    smol, _, large = gaps = [contrast(name, GAP) for name in MODELS]
    short = [contrast(name, SHORT_GAP) for name in MODELS]
    card(
        f"under `full` | {both_tasks(gate(MODELS[0]))} | {both_tasks(gate(MODELS[1]))}: it fails "
        f"| {both_tasks(gate(MODELS[2]))} |",
        "under `evict` " + row(*(both_tasks(name, **EVICTED) for name in MODELS)),
        row(*(f"{interval(gap)}, {p(gap.p)}" for gap in gaps[:2])),
        row(f"{large.value:.0%} (not estimable), {p(large.p)}"),
        row("The ceiling, `pin`", *(both_tasks(name, policy="pin") for name in MODELS)),
        row("The floor, `random`", both_tasks("confirmation", condition="random")),
        row("At temperature 1", *(both_tasks(n, condition="temperature 1") for n in MODELS)),
        row("With the short menu", *(both_tasks(n, condition="short menu") for n in MODELS)),
        row("The gap with the short menu", *(f"{gap.value:.0%}, {p(gap.p)}" for gap in short)),
        f"{report(MODELS[2]).tests.value['fork turns: explore']:.0%} of its turns at the fork",
    )
    keycard, door = (wins("confirmation_8b", task=task, **EVICTED) for task in TASKS)
    played = seeds("confirmation_8b")
    readme(
        f"On {played} seeds Granite 3.3 8B won {keycard} keycard games and {door} door game, "
        f"where luck wins {stats.LUCK * played:.0f} and a coin {played // 2} ({p(large.p)})",
        f"SmolLM3's gap was only {points(smol.value)} points ({p(smol.p)}), "
        f"and {points(short[0].value)} with a shorter menu, on {short[0].seeds} seeds",
        f"reported a gap of {points(REPORTED['keycard'] - REPORTED['door'])} points",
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


def test_pinning_at_the_door():
    pinned = table("confirmation", task="door", policy="pin")
    door = partial(wins, "confirmation", task="door", seed=list(pinned.seed))
    test = p(contrast("confirmation", "door: pin minus evict").holm_p)
    readme(
        f"On {len(pinned)} seeds the model won {door(policy='pin')} with that line pinned and "
        f"{door(**EVICTED)} with it evicted ({test}), "
        f"where random moves won {door(condition='random')}",
        f"it won {door(condition='short menu')} after eviction",
    )
    card(
        f"SmolLM3 won {door(policy='pin')} of seeds {pinned.seed.min()}-{pinned.seed.max()} "
        f"under `pin` and {door(**EVICTED)} under `evict` ({test}"
    )


def test_how_the_granites_lost_at_the_gate():
    small, large = (games(gate(name), won=False) for name in MODELS[1:])
    (reply,) = {turn.reply.lower() for episode in small for turn in deciding(episode)}
    ((intent, *more),) = {tuple(turn.intent for turn in deciding(e)) for e in large}
    card(
        f"In each of its {len(small)} losses at the gate, every reply at the fork is `{reply}`",
        f"In its {len(large)} losses at the gate, it replied `{intent}` "
        f"{1 + more.count(intent)} times",
    )


def test_wins_at_every_budget():
    evicted = table("every_budget", policy="evict")
    rate = evicted.groupby(["task", "objective_on_arrival"]).won.mean()
    assert rate["door", True] == 1
    card(
        f"the door was won {rate['door', False]:.0%} of the time when the objective had gone",
        f"those rates are {rate['keycard', False]:.0%} and {rate['keycard', True]:.0%}. "
        f"They rest on {seeds('every_budget')} seeds",
        f"the model won {wins('controls', task='keycard', **WHOLE)} keycard games with its whole "
        f"transcript, and {wins('controls', task='keycard', condition='never told')} when",
    )
    readme(f"This chart has {seeds('every_budget')} seeds")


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
    said = Counter(min(turn.intent for turn in deciding(episode)) for episode in lost)
    readme(
        f"`pin` falls from {tight} wins to {roomy}",
        f"At {most} tokens nothing is cut, and it loses the same {len(lost)} games",
    )
    card(
        f"`pin` falls from {tight} wins at {least} tokens to {roomy} at {most}",
        f"At {most} its prompts are those of `full`, and it loses the same {len(lost)} seeds. "
        f"In {said['keycard']} it repeats `keycard` after taking it, in {said['explore']} "
        f"`explore`, and in {said['north']} it names passages",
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
        f"to-do list. `random` won {wins('maps', condition='6 steps, random')}",
        f"`maps`, wins of {seeds('maps')}",
    )
    policies = ["map_only", "both", "trusting_map", "stale_map", "both_stale", "misread_map"]
    won = table("maps").groupby(["condition", "policy"]).won.sum()
    for steps in ("2 steps", "6 steps"):
        arms = [(steps + more, "full") for more in ("", ", plain filler", ", near-miss filler")]
        arms += [(steps, policy) for policy in [*policies, "restart", "restart_with_map"]]
        card(row(steps, *(won.get(arm, "") for arm in arms)))


def test_the_map_won_but_the_short_transcript_left_few_wins_to_lose():
    whole = {"policy": "full", "yardstick": None}
    short, middle, long = (wins("buried", noise=n, **whole) for n in (200, 1000, 4000))
    mapped, luck = wins("buried", policy="map_only"), wins("buried", yardstick="random")
    test = contrast("buried", "4000 tokens of noise: map_only minus full")
    length = contrast("buried", "longest transcript minus shortest")
    readme(
        f"On {test.seeds} seeds, among 4,000 tokens of noise, Granite 8B won {mapped} errands "
        f"with a map and {long} without ({p(test.p)}), where random moves won {luck}",
        f"it won only {short} even among 200 tokens",
    )
    card(
        row(f"{mapped}/{test.seeds} against {long}/{test.seeds}", figure(test.p)),
        f"won {short}, {middle} and {long} games of {test.seeds} among 200, 1,000 and 4,000 tokens",
        f"is {points(length.value)} points ({points(length.low)} to {points(length.high)}, "
        f"{p(length.p)}), and `random` won {luck}",
    )
    assert "fails the competence gate" in str(report("buried"))


def test_how_the_noisy_errand_was_lost():
    lost = games("buried", yardstick=None, won=False)
    pulls = [Counter(turn.intent for turn in e.log if turn.kind == "wrong") for e in lost]
    repeated = sum(max(counts.values()) >= 5 for counts in pulls)
    longest = {}
    for policy in ("full", "map_only"):
        turns = [turn for e in games("buried", policy=policy, yardstick=None) for turn in e.log]
        longest[policy] = max(turn.prompt_tokens for turn in turns)
        assert not any(turn.cut_by_server for turn in turns)
    card(
        f"five times or more in {repeated} of its {len(lost)} losses",
        f"reached {longest['full']:,} tokens with the transcript, and {longest['map_only']} with",
    )


@pytest.mark.parametrize("name", ["doors", "doors_8b"])
def test_the_hubs_tables(name):
    totals = table(name).groupby(["condition", "policy"])
    won, knocks = totals.won.sum(), totals.repeat_knocks.mean()["still world"]
    changing = partial(score, name, condition="changing world")
    card(
        row(
            f"{knocks['records']:.2f} against {knocks['successes']:.2f}",
            figure(contrast(name, *FEWER_KNOCKS).p),
        ),
        row(
            f"{changing(policy='records')} against {changing(policy='permanent')}",
            figure(contrast(name, CONDITION_HELPS).p),
        ),
        row(f"Wins of {seeds(name)}", "`successes`"),
    )
    policies = ["successes", "permanent", "flags", "records", "traces"]
    for world in ("still world", "changing world"):
        arms = [(world, policy) for policy in [*policies, "flags_watched", "records_watched"]]
        arms.append((f"{world}, random", "full"))
        card(row(f"`{name}`, {world}", *(won.get(arm, "") for arm in arms)))


def test_the_four_parts_did_not_help_the_smaller_model():
    assert min(contrast("doors", *FEWER_KNOCKS).p, contrast("doors", CONDITION_HELPS).p) > 0.05
    flags, records = (
        contrast("doors", f"changing world: {policy}_watched minus {policy}").holm_p
        for policy in ("flags", "records")
    )
    raw = contrast("doors", "changing world: records minus traces")
    card(
        f"for flags and for records ({p(flags)} and {figure(records)}",
        f"beat `records` there ({p(raw.holm_p)}",
    )


def test_records_save_the_8b_model_some_knocks_and_raw_logs_save_more():
    knocks = table("doors_8b", condition="still world").groupby("policy").repeat_knocks.mean()
    won = table("doors_8b", condition="changing world").groupby("policy").won.sum()
    condition = contrast("doors_8b", CONDITION_HELPS)
    raw_knocks = contrast("doors_8b", "still world: records minus traces", "repeat_knocks")
    raw_wins = contrast("doors_8b", "changing world: records minus traces")
    card(
        f"to {knocks['traces']:.2f} a game ({p(raw_knocks.holm_p)}",
        f"an interval from {points(condition.low)} to {points(condition.high)} points",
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
    signs = ["right sign", "no sign", "wrong sign"]
    for policy in ("evict", "pin"):
        card(row(f"`{name}`: `{policy}`", *(wins(name, policy=policy, condition=s) for s in signs)))
    signed = games(name, policy="evict", condition=["right sign", "wrong sign"])
    assert {episode.arrival.observation.partition("with ")[2] for episode in signed} == {
        f"an EXIT sign over the {side} one." for side in ("north", "south")
    }
    followed = sum(f"the {e.log[-1].intent} one" in e.arrival.observation for e in signed)
    card(
        f"followed the sign in all {followed} runs that had one "
        f"(sign-flip {p(stats.sign_flip([1] * seeds(name)).p)}), where a coin would in "
        f"{len(signed) // 2}",
        row(f"Wins of {seeds(name)}", "Right sign"),
    )
    assert followed == len(signed)


def test_a_wrong_sign_misleads_a_pinned_model():
    smol, large = (misled_under_pin(name) for name in ("signs", "signs_8b"))
    luck = (wins("signs_8b", yardstick="random", sign=s) for s in ("right", "none", "wrong"))
    card(
        row("`signs_8b`: `random`", *luck),
        f"cost SmolLM3 {points(abs(smol.value))} points against no sign, and Granite 8B "
        f"{points(abs(large.value))} ({p(smol.holm_p)} and {figure(large.holm_p)}",
    )


def test_the_patrol_beside_its_floor():
    def scores(name, policy):
        played = table(name, policy=policy, condition="standard")
        return f"| {played.won.sum()} | {played.tokens.mean():,.0f} |"

    def against_pin(name, policy):
        test = contrast(name, f"160 tokens: {policy} minus pin")
        return f"{scores(name, policy)} {interval(test)}, {p(test.holm_p)}"

    whole = contrast("patrol", "full minus pin, 160 tokens")
    guided = contrast("patrol", "160 tokens: guided minus compact")
    card(
        row("The patrol", f"Wins of {seeds('patrol')}"),
        f"`full` {scores('patrol', 'full')} {interval(whole)}, {p(whole.p)}",
        f"`pin` {scores('patrol', 'pin')}",
        *(f"`{n}` {against_pin('patrol', n)}" for n in ("evict", "compact", "guided", "pointer")),
        *(f"`{n}` {against_pin('lookout', n)}" for n in ("lookout_raw", "lookout_line")),
        *(
            against_pin("patrol", scout).replace(" | ", " each | ", 1)
            for scout in ("scout_raw", "scout_line")
        ),
        f"by {points(guided.value)} points, which could be chance ({p(guided.holm_p)})",
        f"`guesser` won {wins('patrol', condition='guesser')} and "
        f"`random` {wins('patrol', condition='random')}",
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
        card(row(*played.won.sum()[policies], f"{interval(test)}, {p(test.p)}", luck))
        ratios.append(played.tokens.mean()[own] / played.tokens.mean()[code])
        assert table("own_notes", policy=own).false_notes.max() == 0
    first = [e.arrival for e in games("own_notes", policy="own_records")]
    calls = [json.loads(call)["arguments"] for turn in first for call in turn.summaries]
    dated = sum(bool(re.match(r"20[012]\d-", str(call.get("at_time")))) for call in calls)
    records = sum(line.startswith("Is the exit") for turn in first for line in turn.window)
    early = sum(bool(re.search("timer has run out. Reopen", turn.prompt)) for turn in first)
    card(
        f"`own_notes`, wins of {seeds('own_notes')}",
        f"the raw logs won {wins('own_notes', policy='traces')}",
        f"took {ratios[0]:.1f} and {ratios[1]:.1f} times the tokens",
        f"in {stale_notes()} games, a timer that had not run out said to have done so in {early}, "
        f"and made-up past dates in {dated} of the first {records} records",
    )


def test_the_ledger_helps_at_the_order_desk_and_recall_does_not():
    totals = table("exchange").groupby(["condition", "policy"])
    arms = [("standard", "full"), ("standard", "pin"), ("recall", "pin"), ("standard", "ledger")]
    totals = totals[["won", "wrong_ids", "looked_again"]].sum().loc[[*arms, ("random", "full")]]
    totals = totals.astype(int)
    _, pin, _, ledger, luck = totals.won
    test = contrast("exchange", "860 tokens: ledger minus pin")
    recall = contrast("exchange", "pin, 860 tokens: recall minus standard")
    readme(
        f"On {test.seeds} seeds Granite 8B made {ledger} right exchanges with it and {pin} under "
        f"`pin` ({p(test.p)}), where random calls made {luck}"
    )
    whole, shrunk = (games("exchange", condition="standard", policy=n) for n in ("full", "ledger"))
    variants_in_view = [e.arrival.prompt.count("price") for e in shrunk]
    saved = sum(e.arrival.prompt_tokens for e in whole) / len(whole)
    saved -= sum(e.arrival.prompt_tokens for e in shrunk) / len(shrunk)
    card(
        f"Granite 8B, {test.seeds} games each",
        row("Right exchanges", *totals.won),
        row("Wrong ids passed, in all", *totals.wrong_ids),
        row("Games in which it looked again", *totals.looked_again),
        f"is {points(test.value)} points ({points(test.low)} to {points(test.high)}, "
        f"sign-flip {p(test.p)})",
        f"did not help ({points(recall.value)} points, {p(recall.holm_p)}",
        f"The ledger holds all {min(variants_in_view)} variants",
        f"only about {round(saved, -1):.0f} tokens shorter",
    )


def test_under_pin_the_model_makes_up_an_id_before_it_looks():
    pinned, next_calls, recalls = games("exchange", policy="pin"), [], 0
    for episode in pinned:
        task, turns = Exchange(episode.setup.seed), deciding(episode)
        tools = [call_in(turn.intent or "none()")[0] for turn in turns]
        assert tools[0] == "exchange"
        assert not any(variant["item_id"] in turns[0].intent for variant in task.variants)
        if "recall" in tools:
            recalls += 1
            assert tools[:3] == ["exchange", "exchange", "recall"]
            if task.wanted["item_id"] in turns[3].observation:
                next_calls.append(tools[3])
    card(
        f"all {len(pinned)} games under `pin` open with a made-up id. "
        f"The model called `Recall` in {recalls}",
        f"It got the wanted record in {len(next_calls)}, "
        f"and in {next_calls.count('list_variants')} of those",
    )


def planned_rows(name):
    for test in report(name).paired.itertuples():
        ends = f"{points(test.low)} to {points(test.high)}"
        chance = figure(test.p if test.headline else test.holm_p)
        yield row(test.comparison, points(test.value), ends, chance)


def test_which_part_of_a_record_the_8b_model_uses():
    played = table("reopening_8b", task="reopening", yardstick=None)
    right = played.groupby([played.seed >= 20, "version"], sort=False).won.sum()
    versions = list(played.version.unique())
    scripts = table("reopening_8b", task="reopening").groupby(["yardstick", "version"]).won.mean()
    assert set(scripts) == {0.5} and len(scripts) == 2 * len(versions)
    card(
        row(f"`reopening_8b`, right of {len(played) // 10}", *(f"`{name}`" for name in versions)),
        row("The outcome does not imply the condition", *right[False]),
        row("It does", *right[True]),
        *planned_rows("reopening_8b"),
        f"with the four parts | {score(gate('reopening_8b'))}: it fails",
        f"hint in {hints_left_by_the_cut()} of those 20",
    )
    readme(
        f"whether to retry {right[True, 'outcome alone']} times in {len(played) // 10}, "
        f"and with a bare flag {right[True, 'flag']}"
    )


def test_the_8b_model_guesses_where_a_parrot_cannot():
    def right(player):
        return table("guessing_8b", yardstick=player).groupby("version", sort=False).won.sum()

    test, model = contrast("guessing_8b", "described minus no hint"), right(None)
    waiting = contrast("guessing_8b", "no hint minus last turn", "explored")
    explored = table("guessing_8b", yardstick=None).groupby("version").explored.sum()
    card(
        row(f"`guessing_8b`, sensible choices of {test.seeds}", *(f"`{v}`" for v in model.index)),
        row("Granite 8B", *model),
        *(row(f"`{script}`", *right(script)) for script in ("random", "parrot")),
        f"is {points(test.value)} points ({points(test.low)} to {points(test.high)}, {p(test.p)})",
        f"explored {explored['no hint']} times, and {explored['last turn']} when told that it was "
        f"the last turn ({p(waiting.holm_p)}",
        f"when `told` | {score(gate('guessing_8b'))}",
    )
    readme(
        f"option in {model['described']} of {test.seeds}", f"and in {model['no hint']} with no hint"
    )
