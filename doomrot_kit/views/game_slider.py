"""Drag the budget, and see a recorded game change. The browser holds every game, and draws them."""

import json
from collections import Counter
from functools import cache
from itertools import cycle
from typing import Any

import anywidget
import traitlets
from markupsafe import Markup

from doomrot_kit.analysis.estimates import wilson
from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.core.episode import Episode, Turn
from doomrot_kit.loading import Study
from doomrot_kit.studies.coverage import spans
from doomrot_kit.views.film import banner, floor_plan
from doomrot_kit.views.markup import CSS, Chart, asset, key, panel, tag
from doomrot_kit.views.widgets import WithStill
from doomrot_kit.views.window_panel import WindowView, line_items, window_panel

Runs = dict[tuple[Any, ...], Episode]  # by task, policy, seed and budget

CURVES = ("cool", "bad.dashed", "good.dotted")


class GameSlider(WithStill, anywidget.AnyWidget):
    name = "game slider"
    runs: Runs
    _esm, _css = asset("dom.js") + asset("game_slider.js"), CSS
    data = traitlets.Dict().tag(sync=True)
    task = traitlets.Unicode().tag(sync=True)
    policy = traitlets.Unicode().tag(sync=True)
    seed = traitlets.Int().tag(sync=True)
    budget = traitlets.Int().tag(sync=True)

    @traitlets.validate("task", "policy", "seed", "budget")
    def _recorded(self, proposal: Any) -> Any:
        name, value = proposal.trait.name, proposal.value
        choices = self.data["policies" if name == "policy" else f"{name}s"]
        if name in ("task", "policy"):
            require_choice(name, value, choices)
        elif value not in choices:
            raise KitError(f"This study has no {name} {value}. Choose from: {spans(choices)}.")
        return value

    def still(self) -> Markup:
        episode = self.runs.get((self.task, self.policy, self.seed, self.budget))
        window = Markup()
        if episode and episode.arrival:
            words, _ = banner(episode.outcome, episode.win)
            view = WindowView.of(episode, episode.arrival.turn, f"{episode.setup.name}. {words}")
            window = window_panel(view)
        return tag("div.panels", window, Markup(self.data["charts"][self.policy]))


def game_slider(
    study: Study,
    task: str | None = None,
    policy: str | None = None,
    budget: int | None = None,
    seed: int | None = None,
) -> GameSlider:
    """Show one seed's game at each recorded budget, beside the win rates."""
    runs = with_several_budgets(study.own_games)
    data = games_of(runs) | {"model": study.manifest["model"]}
    widget = GameSlider(data=data)
    widget.runs = runs
    widget.task, widget.policy = task or data["tasks"][0], policy or data["policies"][0]
    widget.budget = int(data["budgets"][0] if budget is None else budget)
    widget.seed = int(data["seeds"][0] if seed is None else seed)
    return widget


class Parts:
    """Thousands of games are made of a few lines and moves, so each is sent once, by number."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {"null": 0}
        self.games: dict[tuple[int, ...], int] = {}
        self.plan_of = cache(floor_plan)

    def number(self, part: Any) -> int:
        return self.numbers.setdefault(json.dumps(part), len(self.numbers))

    def game(self, episode: Episode | None) -> int:
        if not (episode and episode.arrival):
            return 0
        same_turns = tuple(map(id, episode.log))  # a dense study shares them between episodes
        if same_turns not in self.games:
            self.games[same_turns] = self.number(self._describe(episode, episode.arrival))
        return self.games[same_turns]

    def _describe(self, episode: Episode, arrival: Turn) -> dict[str, Any]:
        view = WindowView.of(episode, arrival.turn)
        return {
            "lines": list(map(self.number, line_items(view))),
            "tokens": arrival.prompt_tokens,
            "objective": view.verdict,
            "moves": [turn.choice for turn in episode.log[arrival.turn - 1 :]],
            "plan": self.number(self.plan_of(tuple(episode.plan))),
            "path": [self.number(turn.path) for turn in episode.log],
            "ending": banner(episode.outcome, episode.win),
            "won": episode.won,
        }


def games_of(runs: Runs) -> dict[str, Any]:
    tasks, policies = (list(dict.fromkeys(run[i] for run in runs)) for i in (0, 1))
    seeds, budgets = (sorted({run[i] for run in runs}) for i in (2, 3))
    parts, chart = Parts(), Chart(budgets[0], budgets[-1], "budget, in tokens")
    played: dict[str, Any] = {policy: {} for policy in policies}
    rates: dict[str, Any] = {policy: [] for policy in policies}
    charts = {}
    for policy in policies:
        curves, legend = [], []
        for task, style in zip(tasks, cycle(CURVES)):
            rows = {s: [runs.get((task, policy, s, budget)) for budget in budgets] for s in seeds}
            played[policy][task] = {str(s): list(map(parts.game, row)) for s, row in rows.items()}
            scores = [score(column) for column in zip(*rows.values(), strict=True)]
            rates[policy].append([wins_in_words(wins, n) for wins, n in scores])
            shares = [(b, wins / n) for b, (wins, n) in zip(budgets, scores, strict=True) if n]
            curves.append(chart.curve(shares, style))
            legend.append(key(style, task, tag("span.rate")))
        drawn = chart(*curves, chart.upright(budgets[0], "now"))
        charts[policy] = panel("Wins over all seeds, with 95% intervals", tag("ul", *legend), drawn)
    return {
        "tasks": tasks,
        "policies": policies,
        "seeds": seeds,
        "budgets": budgets,
        "played": played,
        "rates": rates,
        "charts": charts,
        "parts": list(map(json.loads, parts.numbers)),
    }


def with_several_budgets(episodes: list[Episode]) -> Runs:
    """Return the games of policies with several budgets, in each task's commonest condition."""
    limited = [e for e in episodes if e.setup.budget and e.won is not None]
    counts = Counter((e.setup.task, e.setup.condition) for e in limited)
    commonest = dict(reversed([pair for pair, _ in counts.most_common()]))
    setups = [(e.setup, e) for e in limited if e.setup.condition == commonest[e.setup.task]]
    budgets = Counter(policy for policy, _ in {(s.policy, s.budget) for s, _ in setups})
    runs = {(s.task, s.policy, s.seed, s.budget): e for s, e in setups if budgets[s.policy] > 1}
    if not runs:
        raise KitError("No policy in this study is played at two budgets. Try load('rot').")
    return runs


def score(episodes: tuple[Episode | None, ...]) -> tuple[int, int]:
    results = [bool(episode.won) for episode in episodes if episode]
    return sum(results), len(results)


@cache
def wins_in_words(wins: int, n: int) -> str:
    if not n:
        return "not recorded"
    low, high = wilson(wins, n)
    return f"{wins} of {n} ({low:.0%} to {high:.0%})"
