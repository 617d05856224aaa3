"""How the policy `ledger` shares out a window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .choosing import best_messages, best_pieces, shortlist, topic_of
from .entries import Entry, entries_of, instructions_in, not_shown_in, note_text, sources_in
from .formats import INSTRUCTORS
from .lines import PER_MESSAGE, Line
from .records import Piece
from .relevance import Topic
from .room import largest_count_that_fits, newest_count, share_of
from .shortening import cut_to_fit
from .window import Lines, Window

# Each is a share of the room that those before it have left. Old calls get the rest.
OBJECTIVE = 2 / 3
RECENT, NEWEST = 1 / 4, 3 / 4  # for the newest turns, and at most for the very newest
USER = 1 / 3


@dataclass(frozen=True)
class Draft:
    """What a prompt is made from, and what has been chosen for it so far."""

    objective: str
    turns: Lines
    calls: list[int]  # how many each turn has
    entries: Sequence[tuple[int, Entry]] = ()  # in order, each with the place of its turn
    pieces: Sequence[Piece] = ()  # those of the entries to keep
    recent: Lines = ()

    def lines(self) -> list[str]:
        old, pieces = len(self.turns) - len(self.recent), set(self.pieces)
        entries = [(place, entry) for place, entry in self.entries if place < old]
        kept = [(place, entry) for place, entry in entries if entry.call in pieces]
        calls = sum(self.calls[:old]) - sum(not entry.is_message for _, entry in kept)
        messages = sum(entry.is_message and entry.call not in pieces for _, entry in entries)
        earlier_calls, earlier_messages = not_shown_in(self.turns[0])
        # The user's go in the note. As messages, each would need a gap for a reply before it, and
        # a small model that sees such gaps answers with one.
        listed = [entry for _, entry in kept if not is_a_developers(entry)]
        note = note_text(listed, pieces, calls + earlier_calls, messages + earlier_messages)
        developers = [self.turns[place] for place, entry in kept if is_a_developers(entry)]
        return [self.objective, note, *developers, *self.recent]


def is_a_developers(entry: Entry) -> bool:
    return entry.is_message and entry.source in INSTRUCTORS


def ledger_prompt(transcript: Lines, window: Window) -> list[str]:
    """Return the objective, a note of the user's messages and old calls, and the newest turns."""

    def room_left(draft: Draft) -> int:
        return (window.budget or 0) - window.count(draft.lines())

    objective, turns = cut_to_fit(transcript[0], share_of(window, OBJECTIVE)), transcript[1:]
    topic, sources = topic_of(transcript), [sources_in(line) for line in turns]
    draft = Draft(objective, turns, list(map(len, sources)))
    recent = recent_turns(turns, window, draft.lines(), topic)

    old = len(turns) - len(recent)
    entries = entries_in(turns[:old], set(shortlist(turns[:old], sources, transcript, window)))
    draft = replace(draft, entries=entries, recent=recent)
    messages = best_messages([entry for _, entry in entries if entry.is_message])
    draft = with_messages(draft, messages, window, USER * room_left(draft))
    calls = [entry for _, entry in entries if not entry.is_message]
    steps = best_pieces(calls, topic, window, room_left(draft))

    def with_steps(count: int) -> Draft:
        return replace(draft, pieces=[*draft.pieces, *(p for step in steps[:count] for p in step)])

    def with_turns(count: int) -> Draft:
        return replace(draft, recent=[*turns[old - count : old], *recent])

    # The pieces were costed one by one. Only a count of the whole prompt is exact.
    draft = with_steps(largest_count_that_fits(len(steps), lambda n: room_left(with_steps(n)) >= 0))
    # Room that the calls did not need goes to the user's other messages, and then to whole turns.
    draft = with_messages(draft, messages, window, room_left(draft))
    more = largest_count_that_fits(old if recent else 0, lambda n: room_left(with_turns(n)) >= 0)
    return with_turns(more).lines()


def entries_in(turns: Lines, shortlisted: set[int]) -> list[tuple[int, Entry]]:
    """Return the entries for every instruction, and for the calls in the shortlisted turns."""
    entries = []
    for place, line in enumerate(turns):
        if place in shortlisted or getattr(line, "author", "") == "note":
            entries += [(place, entry) for entry in entries_of(line)]
        elif isinstance(line, Line):
            entries += [(place, entry) for entry in instructions_in(line)]
    return entries


def with_messages(draft: Draft, messages: Sequence[Entry], window: Window, room: float) -> Draft:
    """Add these messages, in order, passing over any for which there is no room."""
    kept, overhead = dict.fromkeys(draft.pieces), window.count([""])
    for entry in messages:
        if room > PER_MESSAGE and entry.call not in kept:
            cost = window.count([f"{entry.call.text}\n"]) - overhead + 1  # for rounding
            cost += PER_MESSAGE if is_a_developers(entry) else 0
            if cost <= room:
                kept[entry.call], room = None, room - cost
    return replace(draft, pieces=list(kept))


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
