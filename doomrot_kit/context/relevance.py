"""How well a text matches what the conversation is about. Rare words count most."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set

# These scripts put no space between words, so each pair of their letters stands for a word.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[^\W_{UNSPACED}]+")
PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")

Topic = Mapping[str, float]  # words, each with its weight


def words_in(text: str) -> set[str]:
    text = text.casefold()
    return {*WORD.findall(text), *([] if text.isascii() else PAIR.findall(text))}


def scores(topic: Topic, texts: Sequence[Set[str]]) -> list[float]:
    """Score each set of words: the sum, over those in the topic, of weight times rarity."""
    shared = [topic.keys() & words for words in texts]
    holders = Counter(word for words in shared for word in words)
    gain = {word: topic[word] * math.log((len(texts) + 1) / n) for word, n in holders.items()}
    return [math.fsum([gain[word] for word in words]) for words in shared]


def best_matches(topic: Topic, texts: Sequence[str], kinds: Sequence[str] = ()) -> list[int]:
    """Return the places of the texts that match at least half as well as the best, best first.

    Given each text's kind, a text need only come that near to the best of its own kind.
    """
    found = scores(topic, [words_in(text) for text in texts]) if topic else [0.0] * len(texts)
    kinds = kinds or [""] * len(texts)
    best: dict[str, float] = {}
    for kind, score in zip(kinds, found, strict=True):
        best[kind] = max(score, best.get(kind, 0))
    near = [i for i, score in enumerate(found) if score > 0 and score >= best[kinds[i]] / 2]
    return sorted(near, key=lambda i: -found[i])
