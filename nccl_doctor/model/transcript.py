"""Messages, indexed by the kinds of line that they hold. Big jobs have many, so each is matched only once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from nccl_doctor.domain.log_lines import ALL, LineKind
from nccl_doctor.facts.log import Message, shape
from nccl_doctor.model.literals import LiteralIndex

Found = dict[LineKind, re.Match[str]]
_INDEX = LiteralIndex(line.literals for line in ALL)


@lru_cache(maxsize=4096)
def _candidates(text: bytes) -> tuple[LineKind, ...]:
    return tuple(ALL[position] for position in _INDEX.positions(text))


@lru_cache(maxsize=256)
def match_kinds(text: str) -> Found:
    """The result is shared with equal texts, so it must not be changed."""
    return {line: found for line in _candidates(shape(text)) if (found := line.regex.search(text))}


class Transcript:
    def __init__(self, rows: Iterable[tuple[Message, Found]]) -> None:
        self._rows = list(rows)
        self.messages = [message for message, _ in self._rows]
        self._positions: dict[LineKind, list[int]] = defaultdict(list)
        for position, (_, found) in enumerate(self._rows):
            for line in found:
                self._positions[line].append(position)

    def __iter__(self) -> Iterator[tuple[Message, Found]]:
        return iter(self._rows)

    def has(self, *lines: LineKind) -> bool:
        return any(line in self._positions for line in lines)

    def find(self, line: LineKind) -> list[tuple[Message, re.Match[str]]]:
        return [(message, found[line]) for message, found in self._holding(line)]

    def matches(self, line: LineKind) -> list[re.Match[str]]:
        return [found[line] for _, found in self._holding(line)]

    def with_any(self, *lines: LineKind) -> list[tuple[Message, Found]]:
        positions = sorted({position for line in lines for position in self._positions.get(line, ())})
        return [self._rows[position] for position in positions]

    def _holding(self, line: LineKind) -> Iterator[tuple[Message, Found]]:
        return map(self._rows.__getitem__, self._positions.get(line, ()))
