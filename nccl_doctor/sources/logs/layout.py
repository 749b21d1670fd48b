"""Where the fields of a line's prefixes stand. Lines that differ only in their digits have them in the same places."""

import re
from dataclasses import dataclass
from sys import intern

from nccl_doctor.facts.log import Level
from nccl_doctor.sources.logs.clock import parse_time
from nccl_doctor.sources.logs.line import Line

_LEVELS: dict[str, Level] = {"D": "info", "I": "info", "W": "warning", "E": "error", "C": "error", "F": "error"}
_GPUS_PER_NODE_STEP = 4


@dataclass(slots=True)
class Layout:
    start: int = 0
    """Of the text after the prefixes."""
    rank: slice | None = None
    outer_rank: slice | None = None
    """Of a `[rank2]:` before the one that gives the rank."""
    local_rank: slice | None = None
    tasks: tuple[slice, ...] = ()
    host: slice | None = None
    pid: slice | None = None
    device: slice | None = None
    origin: slice | None = None
    time: slice | None = None
    level: Level | None = None
    has_header: bool = False
    from_hook: bool = False

    def add(self, prefix: re.Match[str]) -> None:
        """Takes the named groups of the next prefix, which was matched on the rest of the line."""
        groups = prefix.groupdict()
        if "hook" in groups:
            self.outer_rank, self.from_hook = self.rank or self.outer_rank, bool(groups.pop("hook"))
        for name, value in groups.items():
            if not value:
                continue
            place = slice(self.start + prefix.start(name), self.start + prefix.end(name))
            if name == "task":
                self.tasks += (place,)
            elif name == "level":
                self.level = _LEVELS[value[0]]
            else:
                setattr(self, name, place)
        self.start += prefix.end()

    def line(self, number: int, text: str) -> Line:
        line = Line(number, text[self.start :])
        if not self.start:
            return line
        line.level, line.has_header, line.from_hook = self.level, self.has_header, self.from_hook
        if self.local_rank:
            line.local_rank = int(text[self.local_rank])
        if self.rank:
            line.rank = rank = int(text[self.rank])
            # `torchrun --role rank --tee 3`, as torchtitan runs it, puts `[rank<local>]:` before `[rank<global>]:`.
            # Two ranks glued together look the same, so this assumes that a node has a multiple of four GPUs.
            if self.outer_rank and (outer := int(text[self.outer_rank])) <= rank:
                line.local_rank = line.local_rank if (rank - outer) % _GPUS_PER_NODE_STEP else outer
        if self.tasks:
            line.task = intern(" ".join([text[task] for task in self.tasks])[:300])
        if self.host:
            line.host = intern(text[self.host])
        if self.pid:
            line.pid = int(text[self.pid])
        if self.device:
            line.device = int(text[self.device])
        if self.origin:
            line.origin = intern(text[self.origin])
        if self.time:
            line.time = parse_time(text[self.time])
        return line
