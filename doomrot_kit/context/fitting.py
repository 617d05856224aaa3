"""`fit`: any policy, applied to a list of messages."""

import hashlib
import json
import math
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real

from .conversation import Conversation, must_stay
from .errors import BudgetError, KitError, OverBudget, require_choice, require_whole
from .estimate import estimate
from .formats import Message, as_json_text
from .lines import NOTES, PICTURE_TOKENS, SUMMARY, Count, Line, Meter, headed, quoted
from .policies import POLICIES, Policy, full, run_policy
from .shortening import notes_within
from .window import Lines, Window, all_fit, no_summariser, share_of

SLACK = 0.25
SMALL_ROOM = 2048  # tokens. Servers cache no prompt under 1,024 to 4,096, so little is lost here
LONGEST_STEP = 256  # lines. There is a cut this often, so only so many are ever counted
Summariser = Callable[[Lines], str]
MOST_KEPT = 10_000  # summaries for each summariser
KEPT: dict[int, dict[str, str]] = {}  # by the summariser's id, and then by a hash of the text


def fit(
    messages: Sequence[Message],
    policy: str | Policy,
    budget: int,
    *,
    notes: object = (),
    count: Count = estimate,
    reserve: int = 0,
    summarise: Summariser = no_summariser,
    slack: float | None = None,
    tools: Sequence[object] = (),
    objective: str | None = None,
    picture_tokens: int = PICTURE_TOKENS,
) -> list[Message]:
    """Return the messages to send, in your format and within `budget`. Your list is not changed.

    `notes` go just before the newest turn: a `Map`, `ClosedDoors`, any text, or a list of them.
    `tools` are counted, and `reserve` is for whatever else takes room, such as the reply.
    `slack` is the share of the window that each cut frees, so that prompts keep their start.
    It is 0.25 unless you give another.
    `objective` is some words of the user's request, if that is not the first thing they say.
    """
    chat = Conversation(messages, Meter(count, picture_tokens), objective)
    reserve = require_whole("reserve", reserve, 0) + tokens_of(tools, count)
    return chat.messages(Fitter(chat, named(policy), budget, notes, reserve, summarise, slack)())


class Fitter:
    """A policy set to work on one conversation. An audit calls it for each turn in hindsight."""

    def __init__(
        self,
        chat: Conversation,
        policy: Policy,
        budget: int | None,
        notes: object = (),
        reserve: int = 0,
        summarise: Summariser = no_summariser,
        slack: float | None = None,
    ) -> None:
        if not isinstance(budget, Real | None):
            raise KitError(f"budget must be a number of tokens, not {budget!r:.40}.")
        budget = None if policy is full else budget
        room = None if budget is None else budget - reserve - chat.count([])
        self.note, note_tokens = note_for(chat, notes, room)

        def summary_line(lines: Lines) -> str:
            text = summary_of(chat.as_lines(lines), summarise)
            return text and chat.written(headed(SUMMARY, text))

        self.chat = chat
        self.window = Window(
            budget, lambda lines: chat.count(lines) + reserve + note_tokens, summary_line
        )
        self.in_steps = InSteps(policy, self.window, slack)

    def __call__(self, end: int | None = None) -> list[str]:
        """Return the lines to send, as of the conversation's first `end` lines."""
        transcript = self.chat.transcript(end)
        try:
            kept = self.in_steps(transcript)
        except BudgetError as error:
            raise BudgetError(f"{error} {advice_for(transcript, self.window)}") from None
        if not self.window.fits(kept):
            raise OverBudget(
                f"The policy made a prompt of {self.window.count(kept)} tokens, over the budget of "
                f"{self.window.budget}. Check its lines with window.fits(lines)."
            )
        # Not in the system message, whose authority a model's notes must not have. Near the end, a
        # change to them leaves a server's cache of all that is before them.
        return [*kept[:-1], *self.note, *kept[-1:]]


def note_for(chat: Conversation, notes: object, room: int | None) -> tuple[list[str], int]:
    """Return the notes' line, if there are any, and the tokens to hold back for it."""
    fillers = sum(chat.filler_tokens.values())  # one may go on each side
    limit = None if room is None else room // 2
    if isinstance(notes, str | Mapping) or not isinstance(notes, Iterable):
        notes = [] if notes is None else [notes]
    if not (text := notes_within(list(notes), limit, chat.meter.count)):
        return [], 0
    tokens = chat.written(line := headed(NOTES, text)).tokens + fillers
    # Held back in tenths of the room, or each change to the notes would move every cut.
    tenth = max(1, (room or 0) // 10)
    return [line], math.ceil(tokens / tenth) * tenth


def tokens_of(tools: Sequence[object], count: Count) -> int:
    try:
        return count(as_json_text(list(tools))) if tools else 0
    except (TypeError, ValueError):
        raise KitError("Give `tools` as the schemas that the model gets, in dicts.") from None


def named(policy: str | Policy) -> Policy:
    if not callable(policy):
        require_choice("policy", str(policy), POLICIES)
        return POLICIES[policy]
    return policy


def advice_for(lines: Sequence[Line], window: Window) -> str:
    """Say which part is too large, since each has its own remedy."""
    if (overhead := window.count([])) > (window.budget or 0) - 50:
        return f"The system message, the tools, the notes and the reserve alone take {overhead}."
    staying = window.count(list(must_stay(lines).values())) - overhead
    if lines[-1].tokens > staying:
        return (
            f"The newest turn takes {lines[-1].tokens}. The policies 'ledger' and 'clamp' shorten "
            "a tool's result to fit."
        )
    return (
        f"The objective, the user's newest message and any developer's messages take {staying}, "
        "and are never cut."
    )


# Cutting in steps. Between cuts a prompt only grows at its end, so a server's cache holds.
# Where the cuts fall follows from the history alone, so nothing is remembered between turns.


def last_cut(lines: list[Line], spare: int, at_the_user: bool) -> int:
    """Return how many lines there were when the room left spare last ran out."""
    cut, used = max(1, len(lines) - len(lines) % LONGEST_STEP), 0
    for end, line in enumerate(lines[cut:], cut + 1):
        used += line.tokens
        if used > spare or (at_the_user and line.author == "user"):
            cut, used = end, 0
    return cut


class InSteps:
    """Applies a policy as of the last cut, with room to spare, and adds the lines since."""

    def __init__(self, policy: Policy, window: Window, slack: float | None) -> None:
        slack = SLACK if slack is None else slack
        if not (isinstance(slack, int | float) and 0 <= slack < 1):
            raise KitError(f"slack is a share from 0 to under 1, such as 0.25, not {slack!r:.40}.")
        self.policy, self.window = policy, window
        self.tight = share_of(window, 1 - slack)
        self.spare = (window.budget or 0) - (self.tight.budget or 0)
        # The user may ask about a record that was left out. In a small window that is likely, and
        # a cut costs little, so there the policy also chooses again whenever they speak.
        self.at_the_user = (window.budget or 0) - window.count([]) <= SMALL_ROOM
        self.at_cut: dict[int, list[str]] = {}  # for an audit, whose turns share their cuts

    def __call__(self, lines: list[Line]) -> list[str]:
        is_large = lines[-1].tokens > self.spare
        is_a_question = self.at_the_user and lines[-1].author == "user"
        # Either is better served by the whole window.
        if not (is_large or is_a_question or all_fit(lines, self.window)):
            cut = last_cut(lines, self.spare, self.at_the_user)
            with suppress(BudgetError):
                if cut not in self.at_cut:
                    self.at_cut = {cut: run_policy(self.policy, lines[:cut], self.tight)}
                if self.window.fits(kept := [*self.at_cut[cut], *lines[cut:]]):
                    return kept
        return run_policy(self.policy, lines, self.window)


def summary_of(lines: Lines, summarise: Summariser) -> str:
    """Return the summary, asking once for each distinct text though `fit` starts afresh."""
    texts = [str(quoted(line)) for line in lines]
    asked = json.dumps([getattr(summarise, "__name__", ""), texts])
    kept, key = kept_for(summarise), hashlib.sha256(asked.encode()).hexdigest()
    summary = kept.get(key) or str(summarise(texts) or "").strip()
    if summary:  # an empty one is a failure, which the next try may not repeat
        kept[key] = summary
        if len(kept) > MOST_KEPT:
            kept.pop(list(kept)[0], None)
    return summary


def kept_for(summarise: Summariser) -> dict[str, str]:
    """Return its summaries so far. They hold no message, and go when the summariser does."""
    owner = getattr(summarise, "__self__", summarise)  # a method is a new object on each look
    if id(owner) not in KEPT:
        with suppress(TypeError):  # it cannot be watched, so nothing is kept for it
            weakref.finalize(owner, KEPT.pop, id(owner), None)
            KEPT[id(owner)] = {}
    return KEPT.get(id(owner), {})
