"""How the policy `ledger` shares out a window."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .choosing import best_messages, best_pieces, shortlist, topic_of
from .entries import Entry, entries_of, not_shown_in, note_text, sources_in
from .formats import INSTRUCTORS, text_message
from .lines import Line
from .records import Piece
from .relevance import Topic
from .room import largest_count_that_fits, newest_count, share_of
from .shortening import cut_to_fit
from .window import Lines, Window

# Each is a share of the room that those before it have left. The note gets the rest.
OBJECTIVE = 2 / 3
RECENT, NEWEST = 1 / 4, 3 / 4  # for the newest turns, and at most for the very newest
USER = 1 / 3


@dataclass(frozen=True)
class Ledger:
    """What a prompt is made from, and what has been chosen for it so far."""

    objective: str
    turns: Lines
    calls: list[int]  # how many each turn has
    said: dict[int, Line]  # by place: all that the user and the developers said
    entries: list[tuple[int, Entry]] = field(default_factory=list)  # by place: some old calls

    messages: Sequence[int] = ()  # the places of those in `said` to keep
    pieces: Sequence[Piece] = ()  # of the entries
    recent: Lines = ()

    def lines(self) -> list[str]:
        old, pieces = len(self.turns) - len(self.recent), set(self.pieces)
        kept = [self.said[place] for place in sorted(self.messages) if place < old]
        listed = [entry for place, entry in self.entries if place < old and entry.call in pieces]
        calls = sum(self.calls[:old]) - len(listed)
        messages = sum(place < old for place in self.said) - len(kept)
        for place in {place for place, _ in self.entries if place < old}:
            earlier_calls, earlier_messages = not_shown_in(self.turns[place])
            calls, messages = calls + earlier_calls, messages + earlier_messages
        return [self.objective, *kept, note_text(listed, pieces, calls, messages), *self.recent]


def ledger_prompt(transcript: Lines, window: Window) -> list[str]:
    """Return the objective, the user's messages, a note of old calls, and the newest turns."""
    objective, turns = cut_to_fit(transcript[0], share_of(window, OBJECTIVE)), transcript[1:]
    topic, sources = topic_of(transcript), [sources_in(line) for line in turns]
    draft = Ledger(objective, turns, list(map(len, sources)), instructions_in(turns[:-1]))

    def room_left(draft: Ledger) -> int:
        return (window.budget or 0) - window.count(draft.lines())

    draft = replace(draft, recent=recent_turns(turns, window, draft.lines(), topic))
    by_importance = best_messages(draft.said)
    draft = with_messages(draft, by_importance, window, USER * room_left(draft))

    old = len(turns) - len(draft.recent)
    places = shortlist(turns[:old], sources, transcript, window)
    entries = [(place, entry) for place in places for entry in entries_of(turns[place])]
    draft = replace(draft, entries=entries)
    steps = best_pieces([entry for _, entry in entries], topic, window, room_left(draft))

    def with_steps(count: int) -> Ledger:
        return replace(draft, pieces=[piece for step in steps[:count] for piece in step])

    def with_turns(count: int) -> Ledger:
        return replace(draft, recent=[*turns[old - count : old], *draft.recent])

    # The pieces were costed one by one. Only a count of the whole prompt is exact.
    draft = with_steps(largest_count_that_fits(len(steps), lambda n: room_left(with_steps(n)) >= 0))
    # Room that the note did not need goes to the user's other messages, and then to whole turns.
    draft = with_messages(draft, by_importance, window, room_left(draft))
    most = old if draft.recent else 0
    return with_turns(
        largest_count_that_fits(most, lambda n: room_left(with_turns(n)) >= 0)
    ).lines()


def instructions_in(turns: Lines) -> dict[int, Line]:
    """Return, by place, what the user and the developers said."""
    said = {}
    for place, line in enumerate(turns):
        if not isinstance(line, Line) or line.author == "note":
            continue
        if line.author in ("user", *INSTRUCTORS):
            said[place] = line
        elif words := [part.text for part in line.read[-1][1] if part.author == "user"]:
            # Anthropic puts them in one message with the results.
            said[place] = Line.of([text_message("user", "\n".join(words))], meter=line.meter)
    return said


def with_messages(draft: Ledger, places: Sequence[int], window: Window, room: float) -> Ledger:
    """Add the messages at these places, in order, passing over any for which there is no room."""
    kept, old = set(draft.messages), len(draft.turns) - len(draft.recent)
    for place in (place for place in places if place < old and place not in kept):
        if (line := draft.said[place]).tokens <= room:
            cost = window.count([line, line]) - window.count([line])  # with the gap before it
            if cost <= room:
                kept.add(place)
                room -= cost
    return replace(draft, messages=sorted(kept))


def recent_turns(turns: Lines, window: Window, taken: Lines, topic: Topic) -> list[str]:
    """Return the newest turns. The present, and any question that it answers, may be shortened."""
    most = share_of(window, NEWEST, taken)
    count = newest_count(turns, share_of(window, RECENT, taken), taken)
    recent = list(turns[-count:]) if count else [cut_to_fit(turns[-1], most, taken, topic)]
    if not isinstance(present := recent[-1], Line):
        return recent
    if present.calls() and not window.fits([*taken, present]):
        return []  # a call's arguments cannot be shortened in place, but they can in the note
    if count < 2 and present.author == "user" and is_a_reply(turns[-2:][0]):  # "Yes" needs it
        question = cut_to_fit(turns[-2], most, [*taken, present], topic)
        if most.fits([*taken, question, present]):
            return [question, present]
    return recent


def is_a_reply(line: str) -> bool:
    return isinstance(line, Line) and line.author == "assistant"
