"""The reader's working record: a line without its prefixes, which may grow into a message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import repeat
from operator import attrgetter
from typing import Any

from nccl_doctor.facts.evidence import Frame
from nccl_doctor.facts.log import Level, Message
from nccl_doctor.facts.pickling import quick_to_pickle

Process = tuple[int | None, int | None, str | None, str | None, int | None]


@quick_to_pickle
@dataclass(slots=True, eq=False)
class Line:
    """The fields are those of `Message`, and three flags for the assembler."""

    number: int
    text: str
    rank: int | None = None
    local_rank: int | None = None
    task: str | None = None
    host: str | None = None
    pid: int | None = None
    device: int | None = None
    level: Level | None = None
    origin: str | None = None
    time: float | None = None
    exception: str | None = None
    frames: tuple[Frame, ...] = ()
    chained: bool = False
    count: int = 1
    source: str | None = None
    has_header: bool = False
    """It has a header that its writer prints once a message, so it continues no other line."""
    from_hook: bool = False
    """It has the `[rank2]: ` of torch's exception hook, so it belongs to a traceback."""
    stands_alone: bool = False
    """It is no part of a traceback or of an earlier message."""

    @property
    def process(self) -> Process:
        return self.rank, self.local_rank, self.task, self.host, self.pid

    def next_of_process(self, number: int, text: str) -> "Line":
        """Another line with the same prefixes."""
        return Line(number, text, *self.process, self.device, self.level, self.origin, self.time)

    def message(self, file: str) -> Message:
        return Message(
            file, self.number, self.text, self.rank, self.local_rank, self.task, self.host, self.pid, self.device,
            self.level, self.origin, self.time, self.exception, self.frames, self.chained, self.count, self.source,
        )  # fmt: skip


_OF_MESSAGE = [field.name for field in fields(Line) if field.name in Message.__dataclass_fields__]


class LineTable:
    """Finished lines, column by column. They take less memory so, and pass between processes faster."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._numbers = [line.number for line in lines]
        self._columns: list[list[Any]] = [list(map(attrgetter(name), lines)) for name in _OF_MESSAGE]

    def shift(self, by: int) -> None:
        self._numbers = [number + by for number in self._numbers]

    def messages(self, file: str) -> Iterator[Message]:
        return map(Message, repeat(file), self._numbers, *self._columns)
