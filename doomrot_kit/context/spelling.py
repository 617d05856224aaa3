"""Finding the names that are a slip of the finger from another, without comparing every pair."""

import re
from hashlib import blake2b
from itertools import takewhile
from typing import Any

from .tools import key

SHORTEST = 4  # letters. Among shorter names, another letter makes another word


class Spellings:
    """An index of a dict's keys. It follows the dict, which its owner may change at any time."""

    def __init__(self) -> None:
        self.order: dict[str, int] = {}
        self.by_form: dict[bytes, list[str]] = {}

    def near(self, name: str, names: dict[str, Any]) -> list[str]:
        """Return the names, in order, that match it or have one letter added, changed or moved."""
        self._follow(names)
        found = {other for form in forms_of(name) for other in self.by_form.get(form, ())}
        return sorted((other for other in found if other in names), key=self.order.__getitem__)

    def _follow(self, names: dict[str, Any]) -> None:
        # A dict grows at its end, so that is where its new keys are.
        new = list(takewhile(lambda name: name not in self.order, reversed(names)))[::-1]
        if len(self.order) + len(new) != len(names):  # some were removed
            self.order, self.by_form, new = {}, {}, list(names)
        for name in new:
            self.order[name] = len(self.order)
            for form in forms_of(name):
                self.by_form.setdefault(form, []).append(name)


def forms_of(name: str) -> set[bytes]:
    """Return a hash of the name whole, and without each letter in turn. Near names share one."""
    text = key(name)
    numbers = re.findall(r"\d+", text)  # another number makes another step
    is_short = len(text) < SHORTEST
    cuts = [len(text)] if is_short else range(len(text) + 1)
    forms = (ascii((text[:cut] + text[cut + 1 :], numbers, is_short)) for cut in cuts)
    return {blake2b(form.encode(), digest_size=8).digest() for form in forms}
