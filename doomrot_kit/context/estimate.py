"""Counting tokens where the model's tokenizer is not at hand."""

import math
import string

BYTES_PER_TOKEN = 3.5  # errs high on English

# Each byte of UTF-8 stands for its kind, so that counting kinds runs at the speed of C.
KINDS = {
    b"a": string.ascii_lowercase.encode(),
    b"A": string.ascii_uppercase.encode(),
    b"0": string.digits.encode(),
    b".": string.punctuation.encode() + b"\n\t",
    b"2": bytes(range(0xC0, 0xE0)),  # starts a letter of two bytes, as in Greek or Russian
    b"3": bytes(range(0xE0, 0xF0)),  # of three, as in Chinese
    b"4": bytes(range(0xF0, 0x100)),  # of four, as an emoji has
}
AS_KIND = bytes(
    next((k[0] for k, members in KINDS.items() if n in members), 32) for n in range(256)
)

# Tokens for each. Many tokenizers give every digit its own, and all break a hash at most changes.
COSTS = {b"a": 0.22, b"A": 0.5, b"0": 1, b".": 0.7, b"2": 1.1, b"3": 1.4, b"4": 3}
COSTS |= {b"0.": 0.4, b"0a": 0.8, b"0A": 0.5, b"aA": 1, b" 0": 1}
COSTS |= {b"AAA": 0.45, b"a" * 16: 4}  # a code in capitals, and more letters than a word has

# A tokenizer has learned English words, and breaks others into pieces of one or two letters. Such
# a word, or a name that a machine made, shows in its rare letters and in its runs of consonants.
RARE, RARE_COST = b"jkqvxz", 1.2
AS_SOUND = bytes.maketrans(b"bcdfghjklmnpqrstvwxz", b"c" * 20)
RUN, RUN_COST = b"cccc", 1


def estimate(text: str) -> int:
    """Return about how many tokens the text takes. It errs high, since too low loses text."""
    data = text.encode(errors="replace")
    kinds = data.translate(AS_KIND)
    tokens = sum([cost * kinds.count(kind) for kind, cost in COSTS.items()])
    tokens += RARE_COST * (len(data) - len(data.translate(None, RARE)))
    tokens += RUN_COST * data.translate(AS_SOUND).count(RUN)
    return math.ceil(max(tokens, len(data) / BYTES_PER_TOKEN))
