"""The policy `ledger`: how it shares out a window, which old text it values, and its note."""

import math
import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest, nsmallest
from itertools import chain
from weakref import WeakKeyDictionary

from .lines import (
    LEDGER,
    PER_MESSAGE,
    ChatTurn,
    Line,
    current_request,
    indented,
    must_stay,
    speaker_of,
    turn_of,
)
from .shortening import FAILED, Entry, Piece, Topic, cut_to_fit, entry_for, scores, words_in
from .window import Lines, Pinned, Window, largest_count_that_fits, pinned_before, share_of

# Each is a share of the room that those before it have left. Old calls get the rest.
RECENT, NEWEST = 1 / 5, 3 / 4  # for the newest turns, and at most for the very newest
QUESTION = 1 / 16  # for the reply that an earlier request answers
USER = 1 / 3

TOPIC_TURNS = 20
SEARCH_WORDS = 30
TOKENS_PER_CALL = 100  # about what an entry takes

USER_SAID = re.compile(r'user(?: "(?:[^"\\]|\\.)*")?(?: \((\d+) lines\))?: ')
DOCUMENT = "document:"
REQUEST_CAME_HERE = "[The user's message that follows this note came here.]"
NOT_SHOWN = re.compile(r"\[Not shown: (\d+) calls?(?: and (\d+) of the user's messages)?\.\]")


@dataclass(frozen=True)
class Draft:
    """What a prompt is made from, and what has been chosen for it so far."""

    transcript: Lines
    calls: list[int]  # how many each line has
    request: int  # the place of the current one
    pinned: Pinned
    entries: Sequence[tuple[int, Entry]] = ()  # in order, each with the place of its line
    message_places: Sequence[int] = ()  # of those that are the user's messages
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
        """Return the kept entries, and then how many calls and messages of the user's they lack."""
        # The user's old messages go in here. As messages, each would need a gap for a reply before
        # it, and a small model that sees such gaps answers with one.
        old, pieces = self.old, set(self.pieces)
        kept = [(at, entry) for at, entry in self.entries if entry.call in pieces and at < old]
        texts = [entry.text(pieces) for _, entry in kept]
        before_request = sum(at <= self.request for at, _ in kept)
        if self.request and before_request < len(kept):  # or what was done would look still to do
            texts.insert(before_request, REQUEST_CAME_HERE)
        kept_messages = sum(entry.is_message for _, entry in kept)
        calls, messages = not_shown_in(self.transcript[1])
        calls += sum(self.calls[1:old]) - (len(kept) - kept_messages)
        messages += bisect_left(self.message_places, old) - kept_messages
        if calls or messages:
            users = f" and {messages} of the user's messages" if messages else ""
            texts.append(f"[Not shown: {calls} call{'s' * (calls != 1)}{users}.]")
        return "\n".join([LEDGER, *texts])


def ledger_prompt(transcript: Lines, window: Window) -> list[str]:
    """Return what must stay, a note of the user's messages and old calls, and the newest turns."""

    def room_left(draft: Draft) -> int:
        return (window.budget or 0) - window.count(draft.lines())

    topic = topic_of(transcript)
    sources = [[], *map(sources_in, transcript[1:])]  # the objective is never listed
    request = min(current_request(transcript), default=0)
    draft = Draft(transcript, list(map(len, sources)), request, must_stay(transcript))
    draft = with_question(with_recent(draft, window, topic), window, topic)

    old, recent = draft.old, draft.recent
    size = 20 + (window.budget or 0) // TOKENS_PER_CALL
    draft = with_entries(draft, shortlist(draft, sources, size))
    messages = best_messages([entry for _, entry in draft.entries if entry.is_message])
    draft = with_messages(draft, messages, window, USER * room_left(draft))
    calls = [entry for _, entry in draft.entries if not entry.is_message]
    steps = best_pieces(calls, topic, window, room_left(draft))

    def with_steps(count: int) -> Draft:
        return replace(draft, pieces=[*draft.pieces, *chain.from_iterable(steps[:count])])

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
    before, share = with_last(1).lines()[:-1], share_of(window, NEWEST, taken)
    present = cut_to_fit(turns[-1], share, before, topic, spare_the_user=True)
    if turn_of(present).calls and not window.fits([*before, present]):
        return draft  # a call's arguments cannot be shortened in place, but they can in the note
    return replace(draft, recent=[present])


def with_question(draft: Draft, window: Window, topic: Topic) -> Draft:
    """Add the reply that the current request follows, since a "Yes" means nothing without it."""
    place = draft.request - 1
    if not 0 < place < draft.old:
        return draft
    reply = turn_of(draft.transcript[place])
    if reply.calls or {part.author for part in reply.parts} != {"assistant"}:
        return draft
    is_present, taken = draft.request == len(draft.transcript) - 1, draft.lines()
    share = share_of(window, NEWEST if is_present else QUESTION, taken)
    question = cut_to_fit(draft.transcript[place], share, taken, topic)
    if not share.fits([*taken, question]):
        return draft
    return replace(draft, pinned=dict(sorted({**draft.pinned, place: question}.items())))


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


def topic_of(transcript: Lines) -> Topic:
    """Weigh each word of the objective, and of what was said lately. The latest count most."""
    lately = map(turn_of, reversed(transcript[1:][-10 * TOPIC_TURNS :]))
    speeches = [speech_in(turn) for turn in lately if turn.author != "note"]
    speeches = [speech for speech in speeches if speech][:TOPIC_TURNS]
    topic = dict.fromkeys(words_said_in(transcript[0]), 1 / 4)
    for age, speech in enumerate(speeches, 1):
        for word in words_in(speech):
            topic[word] = max(topic.get(word, 0), 1 / age**2)
    return topic


def speech_in(turn: ChatTurn) -> str:
    """Return a turn's words, without its results. No tool's output sets the topic."""
    return " ".join([part.text for part in turn.parts if part.kind == "text"])


def words_said_in(line: str) -> set[str]:
    return words_in(speech_in(line.turn) if isinstance(line, Line) else line)


def best_messages(said: Sequence[Entry]) -> list[Entry]:
    """Return them best first: short ones that are unlike the rest."""
    messages_with = Counter(chain.from_iterable(entry.words for entry in said))

    def importance(entry: Entry) -> float:
        rarity = math.fsum([1 / messages_with[word] for word in entry.words])
        return rarity / len(entry.words) ** 1.5

    return sorted(said, key=importance)[::-1]  # of two alike, the newer


def shortlist(draft: Draft, sources: Sequence[list[str]], size: int) -> set[int]:
    """Return the places of the old turns that are worth splitting into pieces.

    Those are each tool's latest few, and those that best match the user's last message.
    Of turns that read the same, only the last counts.
    """
    transcript, old = draft.transcript, draft.transcript[: draft.old]
    places = sorted({line: place for place, line in enumerate(old) if sources[place]}.values())
    if len(places) <= size:
        return set(places)
    age = dict(zip(places, later_calls([sources[place][0] for place in places]), strict=True))
    chosen = set(nsmallest(size, reversed(places), key=age.__getitem__))

    users = (line for line in reversed(transcript) if turn_of(line).author == "user")
    asked = nlargest(SEARCH_WORDS, sorted(words_said_in(next(users, transcript[0]))), key=len)
    # A plain search, since splitting a whole history into words would be too slow.
    found = scores(dict.fromkeys(asked, 1), [words_found(asked, old[place]) for place in places])
    chosen |= {place for _, place in nlargest(size, zip(found, places, strict=True))}

    # An old answer is only shown with the latest to the same call, so that must be at hand.
    latest = {}
    for place in places:
        for call in turn_of(old[place]).calls:
            latest[call.name, call.text] = place
    calls = chain.from_iterable(turn_of(old[place]).calls for place in chosen)
    return chosen | {latest[call.name, call.text] for call in calls}


def words_found(words: Sequence[str], line: str) -> set[str]:
    text = line.casefold()
    return {word for word in words if word in text}


def later_calls(tools: Sequence[str]) -> list[int]:
    """Return, for each call, how many more calls of the same tool came after it."""
    left, counts = Counter(tools), []
    for tool in tools:
        left[tool] -= 1
        counts.append(left[tool])
    return counts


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

    age = dict(zip(entries, later_calls([entry.source for entry in entries]), strict=True))

    def merit(option: tuple[Entry, Piece]) -> float:
        entry, piece = option
        freshness = 1 / (1 + age[entry])
        of_its_record = match.get(piece.needs or entry.call, match[entry.call])
        length = len(entry.text(entry.ending) if piece is entry.call else piece.text)
        worth = 1 / 2 if entry.ending and entry.ending[0].is_line else 1
        return worth * (match[piece] + of_its_record + freshness) / math.sqrt(length + 40)

    worthy = [(e, piece) for e, piece in options if not piece.is_line or match[piece] > 1 / 2]
    return sorted(worthy, key=merit, reverse=True)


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


# The note's entries

# An audit comes back to each turn at every cut. Its entries are dropped when the turn is.
ENTRIES: WeakKeyDictionary[ChatTurn, list[Entry]] = WeakKeyDictionary()


def with_entries(draft: Draft, shortlisted: set[int]) -> Draft:
    """Add the entries for the user's old messages, and for the shortlisted turns' calls."""
    entries = []
    for place, line in enumerate(draft.transcript[1 : draft.old], 1):
        turn = turn_of(line)
        wants_calls = place in shortlisted or turn.author == "note"
        if wants_calls or turn.has_the_user:
            for entry in entries_of(line):
                is_wanted = (place not in draft.pinned) if entry.is_message else wants_calls
                if is_wanted:
                    entries.append((place, entry))
    places = [place for place, entry in entries if entry.is_message]
    return replace(draft, entries=entries, message_places=places)


def entries_of(line: str) -> list[Entry]:
    """Return an entry for each call or message in the line. A game's turn is one entry."""
    if not isinstance(line, Line):
        return [Entry("", Piece(line))]
    turn = line.turn
    if turn.author == "note":
        text = turn.parts[0].text
        return entries_in_note(text) if text.startswith(LEDGER) else [Entry("", Piece(text))]
    if turn not in ENTRIES:
        calls = [entry_for(call, result) for call, result in turn.calls_with_results()]
        ENTRIES[turn] = calls + sent_in(turn)
    return ENTRIES[turn]


def sent_in(turn: ChatTurn) -> list[Entry]:
    """Return an entry for what the user says in the turn, and for each document that they send."""
    sent = [part for part in turn.parts if part.author == "user"]
    texts = [indented(f"{DOCUMENT}\n{part.text}") for part in sent if part.kind == "document"]
    if said := [part for part in sent if part.kind == "text"]:
        text = "\n".join(part.text for part in said)
        speaker, count = speaker_of(said[0]), text.count("\n") + 1
        label = f"{speaker} ({count} lines)" if count > 1 else speaker  # so that it needs no indent
        texts.append(f"{label}: {text}")
    return [Entry("user", Piece(text), is_message=True) for text in texts]


def sources_in(line: str) -> list[str]:
    """Return the tool of each call in the line, without the cost of making their entries."""
    if isinstance(line, Line) and line.turn.author != "note":
        return [call.name for call in line.turn.calls]
    return [entry.source for entry in entries_of(line) if not entry.is_message]


def entries_in_note(text: str) -> list[Entry]:
    """Read our own note back, for a framework that keeps the prompt as its history.

    Each entry is then kept or dropped whole, so notes never nest.
    """
    entries, lines = [], deque(text.split("\n")[1:])
    while lines:
        first = lines.popleft()
        if said := USER_SAID.match(first):
            rest = [lines.popleft() for _ in range(min(len(lines), int(said[1] or 1) - 1))]
            entries.append(Entry("user", Piece("\n".join([first, *rest])), is_message=True))
        elif first != REQUEST_CAME_HERE and not NOT_SHOWN.fullmatch(first):
            pieces = []
            while lines and lines[0].startswith("  "):
                pieces.append(Piece(lines.popleft()[2:]))
            entry = Entry(first.partition("(")[0], Piece(first), pieces, pieces)
            if first == DOCUMENT:
                entry = Entry("user", Piece(entry.text(pieces)), is_message=True)
            entries.append(entry)
    return entries


def not_shown_in(line: str) -> tuple[int, int]:
    """Return the calls and the messages that an earlier note had already left out."""
    is_note = turn_of(line).author == "note"
    found = NOT_SHOWN.fullmatch(line.rpartition("\n")[2]) if is_note else None
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)
