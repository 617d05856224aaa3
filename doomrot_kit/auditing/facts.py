"""A fact is some text that must stay in view. It is found by literal match."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from doomrot_kit.auditing.matching import names_with
from doomrot_kit.context.errors import KitError
from doomrot_kit.context.records import SENTENCE_END


@dataclass(frozen=True)
class Fact:
    text: str  # as the conversation has it
    question: str | None = None  # for a model, to see whether it can guess
    answer: str | None = None  # what a right reply holds, if that is not `text`

    def __post_init__(self) -> None:
        if not (isinstance(self.text, str) and plain(self.text)):
            raise KitError(f"A fact must be some text, not {self.text!r:.40}.")

    @cached_property
    def plain_text(self) -> str:
        return plain(self.text)

    def is_in(self, plain_text: str) -> bool:
        """Say whether the text has it as whole words: 417 is not in 4417."""
        return any(names_with(plain_text, self.plain_text))

    def sentence_in(self, text: str) -> str:
        """Return the sentence that has it, since a bare identifier does not say what it is for."""
        return next(
            (s.strip() for s in SENTENCE_END.split(text) if self.is_in(plain(s))), self.text
        )


def plain(text: str) -> str:
    """Return the text without letter case, extra spacing, curly quotes or JSON's escapes."""
    text = re.sub(r'\\+(?:u([0-9a-fA-F]{4})|([nt"/]))?', unescaped, text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2] if escape[2] in ('"', "/") else " "
