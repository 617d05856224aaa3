"""`fit`: any policy, applied to a list of messages."""

import hashlib
import json
import math
import weakref
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from numbers import Real
from typing import Any

from .errors import BudgetError, KitError, OverBudget, require_whole
from .estimate import estimate
from .formats import (
    GAP,
    INSTRUCTORS,
    Given,
    Message,
    Part,
    as_json_text,
    least_reasoning,
    without_signed_thinking,
)
from .lines import (
    ASKS_FOR_NOTE,
    METER,
    NOTES,
    PICTURE_TOKENS,
    PREAMBLE,
    SUMMARY,
    ChatTurn,
    Count,
    Line,
    Meter,
    as_messages,
    filler_for,
    gaps_in,
    headed,
    is_before,
    must_stay,
    quoted,
    text_of,
    turns_in,
    written,
)
from .policies import Policy, full, named, run_policy
from .shortening import Note, notes_within
from .window import Lines, Window, all_fit, no_summariser, share_of

Summariser = Callable[[list[str]], str]

SLACK = 0.25
SMALL_ROOM = 2048  # tokens. Servers cache no prompt under 1,024 to 4,096, so little is lost here
LONGEST_STEP = 256  # lines. There is a cut this often, so only so many are ever counted
MOST_KEPT = 10_000  # summaries for each summariser
KEPT: dict[int, dict[str, str]] = {}  # by the summariser's id, and then by a hash of the text


def fit(
    messages: Sequence[Given],
    policy: str | Policy,
    budget: int | None,
    *,
    notes: Note | Iterable[Note] | None = (),
    count: Count = estimate,
    reserve: int = 0,
    summarise: Summariser = no_summariser,
    slack: float | None = None,
    tools: Sequence[Given] = (),
    objective: str | None = None,
    picture_tokens: int = PICTURE_TOKENS,
) -> list[Message]:
    """Return the messages to send, in your format and within `budget`. Your list is not changed.

    `notes` go just before the newest turn: a `Map`, `ClosedDoors`, any text, or a list of them.
    `tools` are counted, and `reserve` is for whatever else takes room, such as the reply.
    `slack` is the share of the window that each cut frees, so that prompts keep their start.
    It is 0.25 unless you give another.
    `objective` is some words of the user's request, if that is not the first thing they say.
    `full` means that there is no budget. Any other policy that goes over it is refused.
    """
    chat = Conversation(messages, Meter(count, picture_tokens), objective)
    reserve = require_whole("reserve", reserve, 0) + tokens_of(tools, count)
    fitter = Fitter(chat, named(policy), budget, as_list(notes), reserve, summarise, slack)
    return chat.messages(fitter.prompt(len(chat.lines)))


def as_list(value: Any) -> list[Any]:
    """Return an argument that may be one thing, several or None, as a list."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [] if value is None else [value]


def tokens_of(tools: Sequence[object], count: Count) -> int:
    try:
        return count(as_json_text(list(tools))) if tools else 0
    except (TypeError, ValueError):
        raise KitError("Give `tools` as the schemas that the model gets, in dicts.") from None


class Conversation:
    """The opening system messages, which always stay, and a line for each turn after them."""

    def __init__(
        self, messages: Sequence[Message], meter: Meter = METER, objective: str | None = None
    ) -> None:
        if not isinstance(messages, list | tuple):
            raise KitError(f"The messages must be a list, not {messages!r:.40}.")
        self.given, self.meter = messages, meter
        groups = turns_in(messages)
        opening = list(takewhile(lambda group: ChatTurn(group).author in INSTRUCTORS, groups))
        self.system = Line(ChatTurn([read for group in opening for read in group], meter=meter))
        turns = [ChatTurn(group, i, meter) for i, group in enumerate(groups[len(opening) :])]
        self.lines = without_our_own([Line(turn) for turn in turns])
        if not self.lines:
            raise KitError("This conversation has no messages yet, apart from any system message.")
        self.objective = self._first_request() if objective is None else self._said(objective)
        self.reasoning = least_reasoning(messages)
        self.filler_tokens = {
            text: meter([Part("text", "", self.reasoning + text)]) for text in (GAP, ASKS_FOR_NOTE)
        }
        self.written = lru_cache(16)(lambda text: written(text, meter, like=messages[-1]))

    def transcript(self, end: int) -> list[Line]:
        """Return the lines up to `end`. A policy takes the first for the objective, so it is."""
        lines = self.lines[:end]
        if not 0 < self.objective < len(lines):
            return lines
        objective, later = lines[self.objective], lines[self.objective + 1 :]
        return [objective, *lines[: self.objective], *(later or [objective])]  # or it is last too

    def in_order(self, lines: list[Line]) -> list[Line]:
        """Return the lines in the order to send them, with the objective back in its place."""
        objective = self.lines[self.objective].turn
        if not (self.objective and lines and lines[0].turn.place == objective.place):
            return lines
        first, *rest = lines
        if rest and rest[-1].turn.place == objective.place:
            return rest
        earlier = [i for i, line in enumerate(rest, 1) if is_before(line.turn, objective)]
        rest.insert(max(earlier, default=0), first)
        return rest

    def as_lines(self, texts: Lines, newest: Line) -> list[Line]:
        """Return a line for each string of a policy's, whose transcript ended with `newest`.

        A copy of a line stands for that line, and any other text is the policy's own.
        """
        lines: list[Line] = []
        next_place = (newest.turn.place or 0) + 1
        for text in reversed(texts):
            line = text if isinstance(text, Line) else self._line_for(text, next_place)
            if line.turn.place is not None:
                next_place = line.turn.place
            lines.append(line)
        return lines[::-1]

    def count(self, lines: Sequence[Line]) -> int:
        """Return the tokens in the messages that these lines make."""
        turns = [line.turn for line in lines]
        fillers = [filler_for(turns[i]) for i in gaps_in(turns)]
        tokens = self.system.turn.tokens + sum([turn.tokens for turn in turns])
        return tokens + sum([self.filler_tokens[text] for _, text in fillers])

    def messages(self, lines: Sequence[Line]) -> list[Message]:
        """Return the messages to send for these lines."""
        messages = [*self.system.messages, *as_messages(lines, self.reasoning)]
        # Notes move on every turn, so with them no earlier prompt had this one's start.
        same = 0 if any(map(has_notes, lines)) else same_at_start(messages, self.given)
        return [*messages[:same], *map(without_signed_thinking, messages[same:])]

    @cached_property
    def _by_text(self) -> dict[str, list[Line]]:
        found: dict[str, list[Line]] = {}
        for line in self.lines:
            found.setdefault(line, []).append(line)
        return found

    def _line_for(self, text: str, next_place: int) -> Line:
        """Of lines that read the same, take the last before the next place, or else the first."""
        alike = self._by_text.get(text)
        if not alike:
            return self.written(text)
        earlier = bisect_left(alike, next_place, key=lambda line: line.turn.place or 0)
        return alike[max(0, earlier - 1)]

    def _first_request(self) -> int:
        """Pass over a greeting, and over anything that a harness has put before the request."""
        first = next((i for i, line in enumerate(self.lines) if line.turn.author == "user"), 0)
        for i, line in enumerate(self.lines[first:], first):
            if line.turn.author != "user":
                break
            if not PREAMBLE.fullmatch(text_of(line.turn.parts)):
                return i
        return first

    def _said(self, words: str) -> int:
        if not (isinstance(words, str) and words.strip()):
            raise KitError(f"Name the objective by some of its words, not {words!r:.40}.")
        for i, line in enumerate(self.lines):
            if line.turn.author == "user" and words in text_of(line.turn.parts):
                return i
        raise KitError(f"No message of the user's has the words {words!r:.60}. Copy some from it.")


def without_our_own(lines: list[Line]) -> list[Line]:
    """Drop the notes and the fillers of an earlier prompt that was given back as history."""
    kept = [line for line, after in pairwise(lines) if line != ": ".join(filler_for(after.turn))]
    return [line for line in [*kept, *lines[-1:]] if not has_notes(line)]


def has_notes(line: Line) -> bool:
    return line.startswith(f"user: {NOTES}")


def same_at_start(first: Sequence[object], second: Sequence[object]) -> int:
    """Return how many items two lists share before they differ."""
    for count, (one, other) in enumerate(zip(first, second, strict=False)):
        if one is not other and one != other:
            return count
    return min(len(first), len(second))


class Fitter:
    """A policy set to work on one conversation. An audit asks it for each turn in hindsight.

    It cuts in steps. Between cuts a prompt only grows at its end, so a server's cache holds.
    Where the cuts fall follows from the history alone, so `fit` remembers nothing between turns.
    """

    def __init__(
        self,
        chat: Conversation,
        policy: Policy,
        budget: int | None,
        notes: Sequence[Note],
        reserve: int,
        summarise: Summariser,
        slack: float | None,
    ) -> None:
        if not isinstance(budget, Real | None):
            raise KitError(f"budget must be a number of tokens, not {budget!r:.40}.")
        self.slack = SLACK if slack is None else slack
        if not (isinstance(self.slack, int | float) and 0 <= self.slack < 1):
            raise KitError(f"slack is a share from 0 to under 1, such as 0.25, not {slack!r:.40}.")
        self.chat, self.policy, self.summarise = chat, policy, summarise
        self.budget = None if policy is full else budget
        room = None if budget is None else budget - reserve - chat.count([])
        self.notes, note_tokens = notes_for(chat, notes, None if self.budget is None else room)
        self.held_back = reserve + note_tokens
        self.room = (room or 0) - note_tokens
        self.spare = self.room - int((1 - self.slack) * self.room)
        self.at_cut: dict[int, list[Line]] = {}  # for an audit, whose turns share their cuts

    def prompt(self, end: int) -> list[Line]:
        """Return the lines to send, as of the conversation's first `end` lines."""
        transcript = self.chat.transcript(end)
        kept = self._as_of_last_cut(transcript)
        if kept is None:
            kept = self._as_of_now(transcript)
        # Not in the system message, whose authority a model's notes must not have. Near the end, a
        # change to them leaves a server's cache of all that is before them.
        return self.chat.in_order([*kept[:-1], *self.notes, *kept[-1:]])

    def window_on(self, transcript: list[Line]) -> Window:
        def lines_of(texts: Lines) -> list[Line]:
            return self.chat.in_order(self.chat.as_lines(texts, transcript[-1]))

        def summarise(texts: Lines) -> str:
            summary = summary_of(lines_of(texts), self.summarise)
            return self.chat.written(headed(SUMMARY, summary)) if summary else ""

        def count(texts: Lines) -> int:
            return self.chat.count(lines_of(texts)) + self.held_back

        return Window(self.budget, count, summarise)

    def _as_of_last_cut(self, transcript: list[Line]) -> list[Line] | None:
        """Return what the policy kept then, and the lines since, unless it should choose again."""
        window = self.window_on(transcript)
        if self._calls_for_a_cut(transcript[-1].turn, 0) or all_fit(transcript, window):
            return None
        cut = self._last_cut(transcript)
        if cut not in self.at_cut:
            try:
                self.at_cut = {cut: self._choose(transcript[:cut], 1 - self.slack)}
            except BudgetError:
                return None
        kept = [*self.at_cut[cut], *transcript[cut:]]
        return kept if window.fits(kept) else None

    def _as_of_now(self, transcript: list[Line]) -> list[Line]:
        """Return what the policy keeps with the whole window."""
        window = self.window_on(transcript)
        try:
            kept = self._choose(transcript, 1)
        except BudgetError as error:
            raise BudgetError(f"{error} {advice_for(transcript, window)}") from None
        if not window.fits(kept):
            raise OverBudget(
                f"The policy made a prompt of {window.count(kept)} tokens, over the budget of "
                f"{self.budget}. Check its lines with window.fits(lines)."
            )
        return kept

    def _choose(self, transcript: list[Line], share: float) -> list[Line]:
        window = share_of(self.window_on(transcript), share)
        return self.chat.as_lines(run_policy(self.policy, transcript, window), transcript[-1])

    def _last_cut(self, transcript: list[Line]) -> int:
        """Return how many lines there were at the last cut."""
        cut, used = max(1, len(transcript) - len(transcript) % LONGEST_STEP), 0
        for end, line in enumerate(transcript[cut:], cut + 1):
            if self._calls_for_a_cut(line.turn, used):
                cut, used = end, 0
            else:
                used += line.turn.tokens
        return cut

    def _calls_for_a_cut(self, turn: ChatTurn, used: int) -> bool:
        # The user may ask about a record that was left out. In a small window that is likely, and
        # a cut costs little, so there the policy also chooses again whenever they speak.
        is_a_question = self.room <= SMALL_ROOM and turn.author == "user"
        return is_a_question or used + turn.tokens > self.spare


def advice_for(lines: Sequence[Line], window: Window) -> str:
    """Say which part is too large, since each has its own remedy."""
    overhead = window.count([])
    if overhead > (window.budget or 0) - 50:
        return f"The system message, the tools, the notes and the reserve alone take {overhead}."
    staying = window.count(list(must_stay(lines).values())) - overhead
    if lines[-1].turn.tokens > staying:
        return (
            f"The newest turn takes {lines[-1].turn.tokens}. The policies 'ledger' and 'clamp' "
            "shorten a tool's result to fit."
        )
    return (
        f"The objective, the user's newest message and any developer's messages take {staying}, "
        "and are never cut."
    )


def notes_for(
    chat: Conversation, notes: Sequence[Note], room: int | None
) -> tuple[list[Line], int]:
    """Return the notes' line, if there are any, and the tokens to hold back for it."""
    text = notes_within(notes, None if room is None else room // 2, chat.meter.count)
    if not text:
        return [], 0
    line = chat.written(headed(NOTES, text))
    tokens = line.turn.tokens + sum(chat.filler_tokens.values())  # one may go on each side
    # Held back in tenths of the room, or each change to the notes would move every cut.
    tenth = max(1, (room or 0) // 10)
    return [line], math.ceil(tokens / tenth) * tenth


def summary_of(lines: Lines, summarise: Summariser) -> str:
    """Return the summary, asking once for each distinct text though `fit` starts afresh."""
    texts = [quoted(line) for line in lines]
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
