"""The reader's working record: a line without its prefixes, which may grow into a message."""

from __future__ import annotations

from nccl_doctor.facts.evidence import Frame
from nccl_doctor.facts.log import Level, Message

Process = tuple[int | None, int | None, str | None, str | None, int | None]


class Line:
    """The fields are those of `Message`, and three flags for the assembler."""

    __slots__ = (
        "chained", "count", "device", "exception", "frames", "from_hook", "has_header", "host", "level", "local_rank",
        "number", "origin", "pid", "rank", "stands_alone", "task", "text", "time",
    )  # fmt: skip

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.text = text
        self.rank: int | None = None
        self.local_rank: int | None = None
        self.task: str | None = None
        self.host: str | None = None
        self.pid: int | None = None
        self.device: int | None = None
        self.level: Level | None = None
        self.origin: str | None = None
        self.time: float | None = None
        self.exception: str | None = None
        self.frames: tuple[Frame, ...] = ()
        self.chained = False
        self.count = 1
        self.has_header = False
        """It has a header that its writer prints once a message, so it continues no other line."""
        self.from_hook = False
        """It has the `[rank2]: ` of torch's exception hook, so it belongs to a traceback."""
        self.stands_alone = False
        """It is no part of a traceback or of an earlier message."""

    @property
    def process(self) -> Process:
        return self.rank, self.local_rank, self.task, self.host, self.pid

    def message(self, file: str) -> Message:
        return Message(
            file, self.number, self.text, self.rank, self.local_rank, self.task, self.host, self.pid, self.device,
            self.level, self.origin, self.time, self.exception, self.frames, self.chained, self.count,
        )  # fmt: skip
