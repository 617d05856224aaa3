"""Policies applied to a transcript or a conversation, at whatever budget the slider says."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from doomrot_kit.auditing.auditor import audit
from doomrot_kit.auditing.facts import Fact
from doomrot_kit.context.errors import require_between, require_whole
from doomrot_kit.context.formats import Message
from doomrot_kit.context.policies import Policy, name_of, run_policy
from doomrot_kit.core.episode import Episode
from doomrot_kit.playing import window_for
from doomrot_kit.studies.catalogue import named_policy
from doomrot_kit.tasks import CATALOGUE
from doomrot_kit.views.markup import error_note, panel, tag
from doomrot_kit.views.widgets import LiveView, slider
from doomrot_kit.views.window_panel import WindowView, window_panel


def budget_slider(
    episode: Episode, policy: str | Policy, budget: int = 144, turn: int | None = None
) -> LiveView:
    """Show what one policy keeps, at any budget and on any turn. It opens at `turn`."""
    function, last = policy_called(policy), len(episode.log)
    turn = last_shared_turn(episode) if turn is None else require_between("turn", turn, 1, last)
    whole = window_for(episode, None).count(episode.transcript) + 30
    return LiveView(
        "budget slider",
        lambda budget, turn: policy_panel(episode, function, budget, turn),
        budget=slider("budget", require_whole("budget", budget, 1), 60, whole, width=340),
        turn=slider("turn", turn, 1, last, width=240),
    )


def policy_called(policy: str | Policy) -> Policy:
    return named_policy(policy, CATALOGUE.policies)[1]


def last_shared_turn(episode: Episode) -> int:
    """Return the last turn on which the transcript is the same under every policy."""
    return (episode.arrival or episode.log[-1]).turn


def policy_panel(
    episode: Episode, policy: Policy, budget: int, turn: int, with_question: bool = True
) -> Markup:
    view = WindowView.of(episode, turn, name_of(policy))
    window = window_for(replace(episode, log=episode.log[:turn]), budget)
    try:
        lines = run_policy(policy, view.transcript, window)
    except Exception as error:  # shown in this policy's place, so that the others still draw
        return panel(view.title, error_note(error))
    view = replace(view, lines=lines, tokens=window.count(lines), budget=budget)
    return window_panel(view if with_question else replace(view, question=""))


def audit_slider(
    messages: Sequence[Message],
    budget: int,
    facts: Sequence[str | Fact] | None = None,
    policies: Sequence[str | Policy] = ("evict", "pin", "mask"),
) -> LiveView:
    """Show an audit, from half the budget to twice it. A long conversation makes it lag."""
    audit_at = lru_cache(maxsize=1)(lambda b: audit(messages, b, facts, policies=policies))
    turns = audit_at(budget).turns  # bad input raises here, before there is a widget

    def draw(budget: int) -> Markup:
        table: dict[str, list[Markup]] = {}
        kept: dict[str, int] = {}
        for loss in audit_at(budget).rows["losses"]:
            table.setdefault(loss["fact"], []).append(life_of(loss, turns))
            kept[loss["policy"]] = kept.get(loss["policy"], 0) + (loss["status"] == "kept")
        too_big = Counter(row["policy"] for row in audit_at(budget).rows["overflows"])
        heads = []
        for name, n in kept.items():
            but = f", but {too_big[name]} turns do not fit" if too_big[name] else ""
            heads.append(tag("th", tag("b", name), f" keeps {n} of {len(table)}{but}"))
        rows = (tag("tr", tag("th", fact), *cells) for fact, cells in table.items())
        grid = tag("table", tag("tr", tag("th"), *heads), *rows)
        return panel(f"A window of {budget} tokens", grid, aside=f"Each track is {turns} turns")

    return LiveView("audit slider", draw, budget=slider("budget", budget, budget // 2, 2 * budget))


def life_of(loss: dict[str, Any], turns: int) -> Markup:
    """Draw a bar from the turn on which a fact was given to the turn on which it left."""
    begins = (loss["given"] or turns + 1) - 1
    length = (loss["turn"] or turns + 1) - 1 - begins
    span = tag("span", style=f"left: {begins / turns:.1%}; width: {length / turns:.1%}")
    words = f"lost on turn {loss['turn']}" if loss["status"] == "leaves" else loss["status"]
    return tag("td.good" if loss["status"] == "kept" else "td.bad", words, tag("span.life", span))
