"""The safe budget: one that loses nothing, and above which no budget loses anything either.

More room can lose more, since it moves the cuts and changes what a ledger chooses. So a budget
that happens to lose nothing proves nothing about the next.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from doomrot_kit.auditing.prompts import KEEP_ALL_THAT_FITS, Method, Prompts
from doomrot_kit.auditing.run import Run
from doomrot_kit.context.fitting import SLACK
from doomrot_kit.context.policies import evict, pin
from doomrot_kit.context.window import Lines, Window, share_of

KEEP_MORE_WITH_MORE_ROOM = (evict, pin)
NOTES_HEADING, NOTES_ROUNDING = 50, 10  # tokens, at most


def safe_budget(runs: Sequence[Run], method: Method) -> int | None:
    """Return the budget from which all are safe, or None if that cannot be known of this method."""
    if method.function not in KEEP_ALL_THAT_FITS:
        return None
    notes = sum(runs[0].chat.meter.count(str(note)) + NOTES_HEADING for note in method.notes)
    budget = max(run.overhead for run in runs) + 2 * notes + 1  # with less, notes are shortened
    for run in sorted(runs, key=lambda run: -run.tokens):
        budgets = range(budget, 2 * (budget + run.tokens))
        budgets = budgets[: bisect_left(budgets, True, key=partial(cuts_nothing, run, method)) + 1]
        if method.function in KEEP_MORE_WITH_MORE_ROOM:
            budget = least_that_any_cut_allows(run, method, budgets)
        else:
            budget = budgets[-1]
    # The room for notes is rounded up, so a few more tokens can leave less for the rest.
    return budget + (NOTES_ROUNDING if notes else 0)


def cuts_nothing(run: Run, method: Method, budget: int) -> bool:
    return Prompts(run, method, budget).has_room_for_all(len(run.ends))


def least_that_any_cut_allows(run: Run, method: Method, budgets: range) -> int:
    """Return the first budget that is safe even if every turn is cut, or else the last."""

    def just_cut(transcript: Lines, window: Window) -> list[str]:
        slack = SLACK if method.slack is None else method.slack
        return method.function(transcript, share_of(window, 1 - slack))

    worst = replace(method, function=just_cut, slack=0)

    def is_enough(turn: int, budget: int) -> bool:
        lines = Prompts(run, worst, budget).on(turn)
        return lines is not None and run.needs.on(turn) <= run.needs.found_in(lines)

    for turn in range(len(run.ends), 0, -1):  # the latest have the most to hold
        if len(budgets) > 1 and not is_enough(turn, budgets[0]):
            budgets = budgets[bisect_left(budgets[:-1], True, key=partial(is_enough, turn)) :]
    return budgets[0]
