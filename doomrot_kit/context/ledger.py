"""The policy `ledger`: how it shares out a window, and which old text it values."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest, nsmallest

from .conversation import current_request, must_stay
from .entries import (
    FAILED,
    REQUEST_CAME_HERE,
    Entry,
    entries_of,
    not_shown_in,
    note_text,
    sent_in,
    sources_in,
)
from .lines import PER_MESSAGE, Line
from .records import Piece
from .relevance import Topic, scores, words_in
from .shortening import cut_to_fit, present_cut_to_fit
from .window import Lines, Pinned, Window, largest_count_that_fits, pinned_before, share_of

# Each is a share of the room that those before it have left. Old calls get the rest.
RECENT, NEWEST = 1 / 5, 3 / 4  # for the newest turns, and at most for the very newest
QUESTION = 1 / 16  # for the reply that an earlier request answers
USER = 1 / 3


@dataclass(frozen=True)
class Draft:
    """What a prompt is made from, and what has been chosen for it so far."""

    transcript: Lines
    calls: list[int]  # how many each line has
    request: int  # the place of the current one
    pinned: Pinned
    entries: Sequence[tuple[int, Entry]] = ()  # in order, each with the place of its line
    pieces: Sequence[Piece] = ()  # those of the entries to keep
    recent: Lines = ()

    @property
    def old(self) -> int:
        """The number of lines before the recent ones."""
        return len(self.transcript) - len(self.recent)

    def lines(self) -> list[str]:
        objective, *pinned = pinned_before(self.old, self.pinned)
        return [objective, self.note(), *pinned, *self.recent]

    def note(self) -> str:
        # The user's old messages go in here. As messages, each would need a gap for a reply before
        # it, and a small model that sees such gaps answers with one.
        old, pieces = self.old, set(self.pieces)
        entries = [(place, entry) for place, entry in self.entries if place < old]
        kept = [(place, entry) for place, entry in entries if entry.call in pieces]
        texts = [entry.text(pieces) for _, entry in kept]
        before_request = sum(place <= self.request for place, _ in kept)
        if self.request and before_request < len(kept):  # or what was done would look still to do
            texts.insert(before_request, REQUEST_CAME_HERE)
        calls = sum(self.calls[1:old]) - sum(not entry.is_message for _, entry in kept)
        messages = sum(entry.is_message and entry.call not in pieces for _, entry in entries)
        earlier_calls, earlier_messages = not_shown_in(self.transcript[1])
        return note_text(texts, calls + earlier_calls, messages + earlier_messages)


def ledger_prompt(transcript: Lines, window: Window) -> list[str]:
    """Return what must stay, a note of the user's messages and old calls, and the newest turns."""

    def room_left(draft: Draft) -> int:
        return (window.budget or 0) - window.count(draft.lines())

    topic, sources = topic_of(transcript), [[], *map(sources_in, transcript[1:])]
    request = min(current_request(transcript), default=0)
    draft = Draft(transcript, list(map(len, sources)), request, must_stay(transcript))
    draft = with_question(with_recent(draft, window, topic), window, topic)

    old, recent = draft.old, draft.recent
    entries = entries_in(draft, set(shortlist(transcript[:old], sources, transcript, window)))
    draft = replace(draft, entries=entries)
    messages = best_messages([entry for _, entry in entries if entry.is_message])
    draft = with_messages(draft, messages, window, USER * room_left(draft))
    calls = [entry for _, entry in entries if not entry.is_message]
    steps = best_pieces(calls, topic, window, room_left(draft))

    def with_steps(count: int) -> Draft:
        return replace(draft, pieces=[*draft.pieces, *(p for step in steps[:count] for p in step)])

    def with_turns(count: int) -> Draft:
        return replace(draft, recent=[*transcript[old - count : old], *recent])

    # The pieces were costed one by one. Only a count of the whole prompt is exact.
    draft = with_steps(largest_count_that_fits(len(steps), lambda n: room_left(with_steps(n)) >= 0))
    # Room that the calls did not need goes to the user's other messages, and then to whole turns.
    draft = with_messages(draft, messages, window, room_left(draft))
    most = old - 1 if recent else 0
    more = largest_count_that_fits(most, lambda n: room_left(with_turns(n)) >= 0)
    return with_turns(more).lines()


def with_recent(draft: Draft, window: Window, topic: Topic) -> Draft:
    """Add the newest turns. The present may be shortened."""
    turns, taken = draft.transcript[1:], draft.lines()
    share = share_of(window, RECENT, taken)

    def with_last(count: int) -> Draft:
        return replace(draft, recent=turns[-count:])

    if count := largest_count_that_fits(len(turns), lambda n: share.fits(with_last(n).lines())):
        return with_last(count)
    before = with_last(1).lines()[:-1]
    present = present_cut_to_fit(turns[-1], share_of(window, NEWEST, taken), before, topic)
    if calls_in(present) and not window.fits([*before, present]):
        return draft  # a call's arguments cannot be shortened in place, but they can in the note
    return replace(draft, recent=[present])


def with_question(draft: Draft, window: Window, topic: Topic) -> Draft:
    """Add the reply that the current request follows, since a "Yes" means nothing without it."""
    place = draft.request - 1
    if not (0 < place < draft.old and is_a_reply(reply := draft.transcript[place])):
        return draft
    is_present, taken = draft.request == len(draft.transcript) - 1, draft.lines()
    share = share_of(window, NEWEST if is_present else QUESTION, taken)
    if not share.fits([*taken, question := cut_to_fit(reply, share, taken, topic)]):
        return draft
    return replace(draft, pinned=dict(sorted({**draft.pinned, place: question}.items())))


def is_a_reply(line: str) -> bool:
    is_the_assistants = isinstance(line, Line) and {p.author for p in line.parts} == {"assistant"}
    return is_the_assistants and not calls_in(line)


def entries_in(draft: Draft, shortlisted: set[int]) -> list[tuple[int, Entry]]:
    """Return the entries for the user's old messages, and for the shortlisted turns' calls."""
    entries = []
    for place, line in enumerate(draft.transcript[1 : draft.old], 1):
        if place in shortlisted or getattr(line, "author", "") == "note":
            entries += [(place, entry) for entry in entries_of(line)]
        elif isinstance(line, Line) and line.has_the_user:
            entries += [(place, entry) for entry in sent_in(line)]
    return [(place, e) for place, e in entries if not (e.is_message and place in draft.pinned)]


def with_messages(draft: Draft, messages: Sequence[Entry], window: Window, room: float) -> Draft:
    """Add these messages, in order, passing over any for which there is no room."""
    kept, overhead = dict.fromkeys(draft.pieces), window.count([""])
    waiting = [entry for entry in messages if entry.call not in kept]
    for entry in waiting[: max(0, int(room) // PER_MESSAGE)]:  # no more could ever fit
        cost = window.count([f"{entry.call.text}\n"]) - overhead + 1  # for rounding
        if cost <= room:
            kept[entry.call], room = None, room - cost
    return replace(draft, pieces=list(kept))


# Choosing what to keep

TOPIC_TURNS = 20
SEARCH_WORDS = 30
TOKENS_PER_CALL = 100  # about what an entry takes


def topic_of(transcript: Lines) -> Topic:
    """Weigh each word of the objective, and of what was said lately. The latest count most."""
    lately = (
        line for line in reversed(transcript[1:][-10 * TOPIC_TURNS :]) if isinstance(line, Line)
    )
    speeches = [speech for line in lately if line.author != "note" and (speech := speech_in(line))]
    topic = dict.fromkeys(words_in(speech_in(transcript[0])), 1 / 4)
    for age, speech in enumerate(speeches[:TOPIC_TURNS], 1):
        for word in words_in(speech):
            topic[word] = max(topic.get(word, 0), 1 / age**2)
    return topic


def speech_in(line: str) -> str:
    """Return a line's words, without its results. No tool's output sets the topic."""
    if not isinstance(line, Line):
        return line
    return " ".join([part.text for part in line.parts if part.kind == "text"])


def best_messages(said: Sequence[Entry]) -> list[Entry]:
    """Return them best first: short ones that are unlike the rest."""
    words = {entry: words_in(entry.call.text) for entry in said}
    messages_with = Counter(word for found in words.values() for word in found)

    def importance(entry: Entry) -> float:
        rarity = math.fsum([1 / messages_with[word] for word in words[entry]])
        return rarity / len(words[entry]) ** 1.5

    return sorted(said, key=importance)[::-1]  # of two alike, the newer


def shortlist(
    old: Lines, sources: Sequence[list[str]], transcript: Lines, window: Window
) -> list[int]:
    """Return the places of the old turns that are worth splitting into pieces, in order.

    Those are each tool's latest few, and those that best match the user's last message.
    Of turns that read the same, only the last counts.
    """
    size = 20 + (window.budget or 0) // TOKENS_PER_CALL
    places = sorted({line: place for place, line in enumerate(old) if sources[place]}.values())
    calls_since: Counter[str] = Counter()
    age = {}
    for place in reversed(places):
        age[place] = calls_since[sources[place][0]]
        calls_since[sources[place][0]] += 1
    chosen = set(nsmallest(size, age, key=age.__getitem__))
    if len(places) > size:
        users = (line for line in reversed(transcript) if getattr(line, "author", "") == "user")
        asked = sorted(words_in(speech_in(next(users, transcript[0]))))
        longest = dict.fromkeys(nlargest(SEARCH_WORDS, asked, key=len), 1)
        # A plain search, since splitting a whole history into words would be too slow.
        words = tuple(longest)
        found = scores(longest, [words_found(old[place], words) for place in places])
        chosen |= {place for _, place in nlargest(size, zip(found, places, strict=True))}
        # An old answer is only shown with the latest to the same call, so that must be at hand.
        latest = {call: place for place in places for call in calls_in(old[place])}
        chosen |= {latest[call] for place in chosen for call in calls_in(old[place])}
    return sorted(chosen)


def words_found(line: str, words: tuple[str, ...]) -> set[str]:
    """Return those that the line holds. An audit asks the same of each line at every cut."""
    known = line.searches if isinstance(line, Line) else {}
    if words not in known:
        text = line.casefold()
        known.clear()
        known[words] = {word for word in words if word in text}
    return known[words]


def calls_in(line: str) -> list[tuple[str, str]]:
    return line.calls_made if isinstance(line, Line) else []


def ranked(entries: Sequence[Entry], topic: Topic) -> list[tuple[Entry, Piece]]:
    """Return each call, and each piece of a result, best first.

    Merit is how well a piece and its record match the topic, and how few calls of that tool came
    later. A long piece needs more of it. Text is worth half as much as records, and a
    further line of it must itself match well.
    """
    options = [(entry, entry.call) for entry in entries]
    options += [(e, piece) for e in entries for piece in e.pieces if piece not in e.ending]
    # A call is judged by what it returned, since its arguments came from the topic itself.
    said = [e.ending if piece is e.call and e.ending else [piece] for e, piece in options]
    words = [words_in(" ".join(piece.text for piece in pieces)) for pieces in said]
    # A long text shares many words with anything, by chance.
    found = [s / math.sqrt(len(w) or 1) for s, w in zip(scores(topic, words), words, strict=True)]
    best = max(found, default=0) or 1
    match = {piece: score / best for (_, piece), score in zip(options, found, strict=True)}

    calls_since: Counter[str] = Counter()
    freshness = {}
    for entry in reversed(entries):
        calls_since[entry.source] += 1
        freshness[entry] = 1 / calls_since[entry.source]

    def merit(i: int) -> float:
        entry, piece = options[i]
        of_its_record = match.get(piece.needs or entry.call, match[entry.call])
        length = len(entry.text(entry.ending) if piece is entry.call else piece.text)
        worth = 1 / 2 if entry.ending and entry.ending[0].is_line else 1
        return worth * (match[piece] + of_its_record + freshness[entry]) / math.sqrt(length + 40)

    worthy = [
        i for i, (_, piece) in enumerate(options) if not piece.is_line or match[piece] > 1 / 2
    ]
    return [options[i] for i in sorted(worthy, key=merit, reverse=True)]


def best_pieces(
    entries: Sequence[Entry], topic: Topic, window: Window, room: int
) -> list[list[Piece]]:
    """Fill the room with pieces, best first. Each step is a piece, and all that it needs.

    Calls have the first claim on half of the room, so that what was done stays in view.
    """
    # An old answer must not pass for the present one, so a call needs its latest repeat.
    latest = {entry.call.text.removesuffix(FAILED): entry for entry in entries}
    options = ranked(entries, topic)
    calls = [(entry, piece) for entry, piece in options if piece is entry.call]
    kept: set[Piece] = set()
    steps, used, overhead = [], 0, window.count([""])
    for candidates, limit in ((calls, room // 2), (options, room)):
        for entry, piece in candidates[: max(0, room // 4)]:  # no more could ever fit
            repeat = latest[entry.call.text.removesuffix(FAILED)]
            unlisted = [e for e in dict.fromkeys([repeat, entry]) if e.call not in kept]
            step = [least for e in unlisted for least in (e.call, *e.ending)]
            parts = [p for p in piece.with_needs() if p not in kept and p not in step]
            texts = [*(e.text(e.ending) for e in unlisted), *(f"  {part.text}" for part in parts)]
            cost = window.count(["\n".join([*texts, ""])]) - overhead
            if texts and used + cost <= limit:
                used += cost
                kept.update(step + parts)
                steps.append(step + parts)
    return steps
