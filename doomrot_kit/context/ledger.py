"""The policy `ledger`: how it shares out a window, and which old text it values."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest, nsmallest

from .entries import FAILED, Entry, entries_of, instructions_in, not_shown_in, note_text, sources_in
from .formats import INSTRUCTORS
from .lines import PER_MESSAGE, Line
from .records import Piece
from .relevance import Topic, scores, words_in
from .shortening import cut_to_fit
from .window import Lines, Window, largest_count_that_fits, newest_count, share_of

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
        elif isinstance(line, Line) and line.instructions:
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
    largest_share = share_of(window, NEWEST, taken)
    count = newest_count(turns, share_of(window, RECENT, taken), taken)
    recent = list(turns[-count:]) if count else [cut_to_fit(turns[-1], largest_share, taken, topic)]
    if not isinstance(present := recent[-1], Line):
        return recent
    if present.calls() and not window.fits([*taken, present]):
        return []  # a call's arguments cannot be shortened in place, but they can in the note
    if count < 2 and present.author == "user" and is_a_reply(turns[-2:][0]):  # "Yes" needs it
        question = cut_to_fit(turns[-2], largest_share, [*taken, present], topic)
        if largest_share.fits([*taken, question, present]):
            return [question, present]
    return recent


def is_a_reply(line: str) -> bool:
    return isinstance(line, Line) and line.author == "assistant"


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
    """Return them best first: a developer's, then short ones that are unlike the rest."""
    words = {entry: words_in(entry.call.text) for entry in said}
    messages_with = Counter(word for found in words.values() for word in found)

    def importance(entry: Entry) -> tuple[bool, float]:
        rarity = math.fsum([1 / messages_with[word] for word in words[entry]])
        return entry.source in INSTRUCTORS, rarity / len(words[entry]) ** 1.5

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
