"""The sliders that are made for one lesson's tasks and recordings."""

from collections.abc import Sequence
from functools import cache

from markupsafe import Markup

from doomrot_kit.analysis.estimates import power
from doomrot_kit.context.errors import KitError, require_between
from doomrot_kit.context.policies import POLICIES, Policy
from doomrot_kit.core.episode import Episode
from doomrot_kit.doom.game import DECIDING_TURNS
from doomrot_kit.loading import Study
from doomrot_kit.playing import play, window_for
from doomrot_kit.studies.coverage import spans
from doomrot_kit.tasks.door import PASSAGES
from doomrot_kit.tasks.errand import MAX_STEPS, Errand
from doomrot_kit.tasks.errand_maps import map_only
from doomrot_kit.tasks.hub import FIRST_SHIFT, SHIFT
from doomrot_kit.tasks.rot import BUDGETS, TIGHT
from doomrot_kit.tasks.signs import SIGNS
from doomrot_kit.views.film import banner
from doomrot_kit.views.markup import Chart, joined, key, panel, probability_bars, tag
from doomrot_kit.views.sliders import last_shared_turn, policy_called, policy_panel
from doomrot_kit.views.style import in_words
from doomrot_kit.views.widgets import LiveView, chooser, slider
from doomrot_kit.views.window_panel import WindowView, window_panel

KNOCKS = {
    "goal": ("good", "a door worth trying"),
    "wrong": ("bad", "a repeat knock, at a door already closed"),
    "other": ("plain", "no door"),
}
ROWS = {"pin": "with the objective", "evict": "without it"}


def errand_slider(seed: int = 0, steps: int = 6) -> LiveView:
    """Show the transcript beside the map, just before the last switch of a perfect errand."""
    runs = {n: play(Errand, seed=seed, model="oracle", steps=n) for n in range(1, MAX_STEPS + 1)}

    def draw(steps: int) -> Markup:
        run, panels = runs[steps], []
        transcript, window = run.transcript_at(len(run.log) - 1), window_for(run, None)
        views = {"the transcript": transcript, "the map": map_only(transcript, window)}
        for name, lines in views.items():
            view = WindowView(name, run.objective, lines, lines, window.count(lines), None)
            panels.append(window_panel(view))
        return tag("div.panels", *panels)

    start = require_between("steps", steps, 1, MAX_STEPS)
    return LiveView("errand slider", draw, steps=slider("steps", start, 1, MAX_STEPS))


def shift_slider(study: Study, shift: int = SHIFT, seeds: int | None = None) -> LiveView:
    """Show `successes` beside `records` in the still world, on all seeds or the first `seeds`."""
    runs: dict[tuple[str, int], list[Episode]] = {}
    for episode in study.own_games:
        setup = episode.setup
        if setup.options.get("world") == "still":
            runs.setdefault((setup.policy, setup.options.get("shift", SHIFT)), []).append(episode)
    lengths = sorted(n for policy, n in runs if policy == "records" and ("successes", n) in runs)
    if shift not in lengths:
        advice = f"Choose from: {spans(lengths)}." if lengths else "Try load('doors')."
        raise KitError(f"This study has no hub games with shifts of {shift}. {advice}")

    def draw(shift: int) -> Markup:
        panels = (knocks(runs[p, shift], shift, seeds) for p in ("successes", "records"))
        legend = tag(
            "nav",
            "A row is a seed, a column is a turn, and a box is the door that was picked:",
            *(tag(f"span.knock.{tone}", words) for tone, words in KNOCKS.values()),
            tag("span.knock.good", "★ the exit"),
            tag("span", "┃ the context is wiped here"),
        )
        return joined(legend, tag("div.panels", *panels))

    return LiveView("shift slider", draw, shift=chooser("turns in a shift", shift, lengths))


def knocks(episodes: list[Episode], shift: int, seeds: int | None) -> Markup:
    kinds = ["td.wipe" if column % shift == 0 else "td" for column in range(DECIDING_TURNS)]
    heads = (tag(kind, n) for n, kind in enumerate(kinds, FIRST_SHIFT + 1))
    rows = [tag("tr", tag("th", "seed", style="width: 2.4em"), *heads)]
    for episode in episodes[:seeds]:
        boxes: list[object] = [
            tag(f"span.knock.{KNOCKS.get(turn.kind, KNOCKS['other'])[0]}", turn.choice)
            for turn in episode.log[FIRST_SHIFT:]
        ]
        if episode.won:
            boxes[-1] = tag("b.knock.good", "★")
        cells = map(tag, kinds, boxes + [""] * DECIDING_TURNS)
        rows.append(tag("tr", tag("th", episode.setup.seed), *cells))
    repeats = sum(episode.row()["repeat_knocks"] for episode in episodes)
    wins = sum(bool(episode.won) for episode in episodes)
    totals = f"{repeats} repeat knocks, {wins} wins in {len(episodes)}"
    return panel(in_words(episodes[0].setup.policy), tag("p", totals), tag("table.knocks", *rows))


def sign_slider(study: Study, seed: int = 0) -> LiveView:
    """Show the model's probabilities at the fork, for each sign, with and without the goal."""
    runs = {(e.setup.seed, e.setup.policy, e.setup.options.get("sign")): e for e in study.own_games}
    seeds = sorted({key[0] for key in runs if key[1:] == ("evict", "wrong")})
    if seed not in seeds:
        advice = f"Choose from: {spans(seeds)}." if seeds else "Try load('signs')."
        raise KitError(f"This study has no signs on seed {seed}. {advice}")

    def draw(seed: int) -> Markup:
        answer = tag("b.gold", f"Seed {seed}: the exit is {runs[seed, 'pin', 'none'].answer}.")
        panels = (fork_panel(runs[seed, policy, sign]) for policy in ROWS for sign in SIGNS)
        heading = tag("p", answer, " Each bar is an intent's probability at the fork.")
        return joined(heading, tag("div.panels.thirds", *panels))

    return LiveView("sign slider", draw, seed=slider("seed", seed, seeds[0], seeds[-1]))


def fork_panel(episode: Episode) -> Markup:
    setup, arrival = episode.setup, episode.arrival
    tones = {way: "good" if way == episode.answer else "bad" for way in PASSAGES}
    bars = probability_bars((arrival and arrival.probabilities) or {}, tones)
    words, tone = banner(episode.outcome, episode.win)
    return panel(f"{setup.condition}, {ROWS[setup.policy]}", bars, tag(f"p.{tone}", words))


MOST_SEEDS = 120


def power_slider(title: str, seeds: int = 10, keycard: int = 62, door: int = 4) -> LiveView:
    """Show how often so many seeds would find the gap, given true win rates in percent."""
    limit = max(MOST_SEEDS, require_between("seeds", seeds, 1, 1000))
    chart = Chart(0, limit, "seeds")

    @cache
    def curve(keycard: int, door: int) -> Markup:
        counts = range(0, limit + 1, limit // 30)
        return chart.curve([(n, power(n, keycard / 100, door / 100)) for n in counts], "cool")

    def draw(seeds: int, keycard: int, door: int) -> Markup:
        found = power(seeds, keycard / 100, door / 100)
        said = f"{keycard}% against {door}%, {seeds} seeds: found {found:.0%} of the time."
        drawn = chart(curve(keycard, door), chart.level(0.8, "dotted"), chart.dot(seeds, found))
        legend = tag("ul", key("cool", "chance of p ≤ 0.05"), key("dotted", "the usual aim, 80%"))
        return panel(title, tag("p.verdict", said), drawn, legend)

    return LiveView(
        "power slider",
        draw,
        seeds=slider("seeds", seeds, 2, limit, width=290),
        keycard=slider("keycard wins, %", require_between("keycard", keycard, 0, 100), 0, 100, 300),
        door=slider("door wins, %", require_between("door", door, 0, 100), 0, 100, 290),
    )


def policy_slider(
    episode: Episode, policies: Sequence[str | Policy] = tuple(POLICIES.values())
) -> LiveView:
    """Show policies side by side, at the budgets where the model's summaries are recorded."""
    functions, turn = list(map(policy_called, policies)), last_shared_turn(episode)

    def draw(budget: int) -> Markup:
        panels = (policy_panel(episode, p, budget, turn, with_question=False) for p in functions)
        return tag("div.panels.many", *panels)

    return LiveView("policies side by side", draw, budget=chooser("budget", TIGHT, list(BUDGETS)))
