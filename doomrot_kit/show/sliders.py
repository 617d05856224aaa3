"""Policies applied to a transcript or a conversation, at whatever budget the slider says."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from doomrot_kit.api import window_for
from doomrot_kit.auditing.auditor import audit
from doomrot_kit.auditing.facts import Fact
from doomrot_kit.context.errors import require_between, require_whole
from doomrot_kit.context.formats import Message
from doomrot_kit.context.policies import POLICIES, Policy, checked_lines, name_of
from doomrot_kit.core.episode import Episode
from doomrot_kit.show.live import Live, chooser, slider
from doomrot_kit.show.markup import error_note, panel, tag
from doomrot_kit.show.window_panel import WindowView, window_panel
from doomrot_kit.studies.catalogue import named_policy
from doomrot_kit.tasks import BUILT_IN
from doomrot_kit.tasks.rot import BUDGETS, TIGHT


def budget_slider(
    episode: Episode, policy: str | Policy, budget: int = TIGHT, turn: int | None = None
) -> Live:
    """One policy, which may be your own, at any budget and on any turn. It opens at `turn`."""
    function, last = policy_called(policy), len(episode.log)
    turn = last_shared_turn(episode) if turn is None else require_between("turn", turn, 1, last)
    most = window_for(episode, None).count(episode.transcript) + 30
    return Live(
        "budget slider",
        lambda budget, turn: policy_panel(episode, function, budget, turn),
        budget=slider("budget", require_whole("budget", budget, 1), 60, most, width=340),
        turn=slider("turn", turn, 1, last, width=240),
    )


def policy_slider(
    episode: Episode, policies: Sequence[str | Policy] = tuple(POLICIES.values())
) -> Live:
    """Policies side by side, at the budgets where the model's summaries are recorded."""
    functions, turn = list(map(policy_called, policies)), last_shared_turn(episode)

    def draw(budget: int) -> Markup:
        panels = (policy_panel(episode, p, budget, turn, with_question=False) for p in functions)
        return tag("div.panels.many", *panels)

    return Live("policies side by side", draw, budget=chooser("budget", TIGHT, list(BUDGETS)))


def policy_called(policy: str | Policy) -> Policy:
    return named_policy(policy, BUILT_IN.policies)[1]


def last_shared_turn(episode: Episode) -> int:
    """Up to the arrival, the transcript is the same under every policy."""
    return (episode.arrival or episode.log[-1]).turn


def policy_panel(
    episode: Episode, policy: Policy, budget: int, turn: int, with_question: bool = True
) -> Markup:
    view = WindowView.of(episode, turn, name_of(policy))
    window = window_for(replace(episode, log=episode.log[:turn]), budget)
    try:
        lines = checked_lines(policy(list(view.transcript), window))
    except Exception as error:  # shown in this policy's place, so that the others still draw
        return panel(view.title, error_note(error))
    view = replace(view, lines=lines, tokens=window.count(lines), budget=budget)
    return window_panel(view if with_question else replace(view, question=""))


def audit_slider(
    messages: Sequence[Message],
    budget: int,
    facts: Sequence[str | Fact] | None = None,
    policies: Sequence[str | Policy] = ("evict", "pin", "mask"),
) -> Live:
    """From half the budget to twice it. Each move is an audit, so a long conversation lags."""
    audit_at = lru_cache(maxsize=1)(lambda b: audit(messages, b, facts, policies=policies))
    turns = audit_at(budget).turns  # bad input raises here, before there is a widget

    def draw(budget: int) -> Markup:
        table: dict[str, list[Markup]] = {}
        kept: dict[str, int] = {}
        for loss in audit_at(budget).rows["losses"]:
            table.setdefault(loss["fact"], []).append(life_of(loss, turns))
            kept[loss["policy"]] = kept.get(loss["policy"], 0) + (loss["status"] == "kept")
        heads = (
            tag("th", tag("b", name), f" keeps {n} of {len(table)}") for name, n in kept.items()
        )
        rows = (tag("tr", tag("th", fact), *cells) for fact, cells in table.items())
        grid = tag("table", tag("tr", tag("th"), *heads), *rows)
        return panel(f"A window of {budget} tokens", grid, aside=f"Each track is {turns} turns")

    return Live("audit slider", draw, budget=slider("budget", budget, budget // 2, 2 * budget))


def life_of(loss: dict[str, Any], turns: int) -> Markup:
    """A bar from the turn on which a fact was given to the turn on which it left."""
    begins = (loss["given"] or turns + 1) - 1
    length = (loss["turn"] or turns + 1) - 1 - begins
    span = tag("span", style=f"left: {begins / turns:.1%}; width: {length / turns:.1%}")
    words = f"lost on turn {loss['turn']}" if loss["status"] == "leaves" else loss["status"]
    return tag("td.good" if loss["status"] == "kept" else "td.bad", words, tag("span.life", span))
