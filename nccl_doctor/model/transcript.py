"""Messages, indexed by the kinds of line that they hold. Big jobs have many, so each is matched only once."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from nccl_doctor.domain.log_lines import ALL, LineKind
from nccl_doctor.facts.log import Message, shape

Found = dict[LineKind, re.Match[str]]
_SHAPES = [(shape(literal), line) for line in ALL for literal in line.literals]


@lru_cache(maxsize=4096)
def _candidates(text: bytes) -> tuple[LineKind, ...]:
    return tuple(dict.fromkeys(line for literal, line in _SHAPES if literal in text))


def _match(text: str) -> Found:
    return {line: found for line in _candidates(shape(text)) if (found := line.regex.search(text))}


class Transcript:
    def __init__(self, rows: Iterable[tuple[Message, Found]] = ()) -> None:
        self.messages: list[Message] = []
        self._found: list[Found] = []
        self._positions: dict[LineKind, list[int]] = defaultdict(list)
        for position, (message, found) in enumerate(rows):
            self.messages.append(message)
            self._found.append(found)
            for line in found:
                self._positions[line].append(position)

    @classmethod
    def of(cls, messages: Iterable[Message]) -> Transcript:
        return cls((message, _match(message.text)) for message in messages)

    @classmethod
    def joined(cls, transcripts: list[Transcript]) -> Transcript:
        return transcripts[0] if len(transcripts) == 1 else cls(row for other in transcripts for row in other)

    def __iter__(self) -> Iterator[tuple[Message, Found]]:
        return zip(self.messages, self._found, strict=True)

    def has(self, *lines: LineKind) -> bool:
        return any(line in self._positions for line in lines)

    def find(self, line: LineKind) -> list[tuple[Message, re.Match[str]]]:
        return [(self.messages[position], self._found[position][line]) for position in self._positions.get(line, ())]

    def matches(self, line: LineKind) -> list[re.Match[str]]:
        return [self._found[position][line] for position in self._positions.get(line, ())]

    def with_any(self, *lines: LineKind) -> list[tuple[Message, Found]]:
        positions = sorted({position for line in lines for position in self._positions.get(line, ())})
        return [(self.messages[position], self._found[position]) for position in positions]

    def cut(self, start: int, end: int | None = None) -> Transcript:
        return Transcript(zip(self.messages[start:end], self._found[start:end], strict=True))

    def only(self, keep: Callable[[Message], bool]) -> Transcript:
        return Transcript(row for row in self if keep(row[0]))
