"""Gives out pseudonyms, in the order of first use."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple


class Span(NamedTuple):
    """A part of a text to hide. Spans overlap, so a pseudonym is made only for one that is used."""

    start: int
    end: int
    pseudonym: Callable[[], str]


class Pseudonyms:
    def __init__(self) -> None:
        self._given: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)

    def number(self, family: Hashable, original: Hashable) -> int:
        given = self._given[family]
        return given.setdefault(original, len(given) + 1)

    def name(self, family: str, original: Hashable) -> str:
        """Returns `host-A` to `host-Z`, then `host-AA`. It uses letters, since real hosts are called `host1`."""
        number, letters = self.number(family, original), ""
        while number:
            number, digit = divmod(number - 1, 26)
            letters = chr(ord("A") + digit) + letters
        return f"{family}-{letters}"
