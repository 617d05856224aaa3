"""What the ledger values: which of the user's messages, which old calls, and which pieces."""

import math
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest, nsmallest

from .entries import FAILED, Entry
from .formats import INSTRUCTORS
from .lines import Line
from .records import Piece
from .relevance import Topic, scores, words_in
from .window import Lines, Window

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
        texts = (old[place].casefold() for place in places)
        found = scores(longest, [{word for word in longest if word in text} for text in texts])
        chosen |= {place for _, place in nlargest(size, zip(found, places, strict=True))}
        # An old answer is only shown with the latest to the same call, so that must be at hand.
        latest = {call: place for place in places for call in calls_in(old[place])}
        chosen |= {latest[call] for place in chosen for call in calls_in(old[place])}
    return sorted(chosen)


def calls_in(line: str) -> list[tuple[str, str]]:
    parts = line.parts if isinstance(line, Line) else []
    return [(part.name, part.text) for part in parts if part.kind == "call"]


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
