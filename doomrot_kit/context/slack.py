"""Cutting in steps. Between cuts a prompt only grows at its end, so a server's cache holds.

Where the cuts fall follows from the history alone, so nothing is remembered between turns.
"""

from contextlib import suppress
from numbers import Real

from .errors import BudgetError, KitError
from .lines import Line
from .policies import Policy, checked_lines, full, ledger
from .room import all_fit, share_of
from .window import Window

LEDGER_SLACK = 0.25
LONGEST_STEP = 256  # lines. There is a cut this often, so only so many are ever counted


def slack_for(policy: Policy, slack: float | None) -> float:
    if slack is None:
        return LEDGER_SLACK if policy is ledger else 0
    if not (isinstance(slack, Real) and 0 <= float(slack) < 1):
        raise KitError(f"slack is a share from 0 to under 1, such as 0.25, not {slack!r:.40}.")
    return 0 if policy is full else float(slack)


def last_cut(lines: list[Line], spare: int, after_the_user: bool) -> int:
    """Return how many lines there were when the room left spare last ran out."""
    cut, used = max(1, len(lines) - len(lines) % LONGEST_STEP), 0
    for end, line in enumerate(lines[cut:], cut + 1):
        used += line.tokens
        if used > spare or (after_the_user and line.author != "assistant"):
            cut, used = end, 0
    return cut


class InSteps:
    """Applies a policy as of the last cut, with room to spare, and adds the lines since."""

    def __init__(self, policy: Policy, window: Window, slack: float | None) -> None:
        self.policy, self.window = policy, window
        self.tight = share_of(window, 1 - slack_for(policy, slack))
        self.spare = (window.budget or 0) - (self.tight.budget or 0)
        self.at_cut: dict[int, list[str]] = {}  # for an audit, whose turns share their cuts

    def __call__(self, lines: list[Line]) -> list[str]:
        # The user may ask about a record that was left out, so the ledger then chooses again.
        after_the_user = self.policy is ledger
        # That new message, like a large result, is better served by the whole window.
        is_large = lines[-1].tokens > self.spare or (after_the_user and lines[-1].author == "user")
        if not (is_large or all_fit(lines, self.window)):
            cut = last_cut(lines, self.spare, after_the_user)
            with suppress(BudgetError):
                if cut not in self.at_cut:
                    self.at_cut = {cut: checked_lines(self.policy(lines[:cut], self.tight))}
                if self.window.fits(kept := [*self.at_cut[cut], *lines[cut:]]):
                    return kept
        return checked_lines(self.policy(list(lines), self.window))
