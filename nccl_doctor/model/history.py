"""Which collectives each rank issued, as one source numbers them. Every source of a hang fills one of these."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from nccl_doctor.domain.operations import WORLD
from nccl_doctor.facts.dumps import UNNAMED, Dump, Entry
from nccl_doctor.facts.evidence import Evidence, Frame, SourceLine


@dataclass
class History:
    """A process whose rank is not known has a negative number."""

    snapshot: bool = False
    sees_all_groups: bool = True
    entries: dict[str, dict[int, dict[int, Entry]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )
    """By group, then position, then rank."""
    pending: dict[str, dict[int, Entry]] = field(default_factory=lambda: defaultdict(dict))
    """By group, each rank's earliest unfinished call."""
    blocked_in: dict[int, str] = field(default_factory=dict)
    """For each rank, the group of its earliest unfinished call, where the source keeps the order across groups."""
    issued: dict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """By group, the position that each rank had reached by its own report."""
    awaited: dict[str, int] = field(default_factory=dict)
    """By group, the position that is waited for, where `issued` has another numbering than the entries."""
    members: dict[str, Collection[int]] = field(default_factory=dict)
    alive: dict[int, Evidence | None] = field(default_factory=dict)
    """Ranks that reported their state during the wait."""
    located: set[int] = field(default_factory=set)
    """Ranks whose place was seen directly, as in a stack. One of them without a pending call is in no collective."""
    last_entries: dict[int, Entry] = field(default_factory=dict)
    fully_recorded: set[int] = field(default_factory=set)
    """Ranks for which every group is on record."""

    def record(self, group: str, rank: int, entry: Entry, pending: bool) -> None:
        if entry.op:
            entry = self.entries[group][entry.seq].setdefault(rank, entry)
        self.reached(group, rank, entry.seq)
        earlier = self.pending[group].get(rank)
        if pending and (earlier is None or (entry.seq, not entry.op) < (earlier.seq, not earlier.op)):
            self.pending[group][rank] = entry

    def reached(self, group: str, rank: int, seq: int) -> None:
        issued = self.issued[group]
        if issued.setdefault(rank, seq) < seq:
            issued[rank] = seq

    def add_dump(self, dump: Dump) -> None:
        self.members.update(dump.members)
        if not dump.entries:
            return  # The recorder was off, so the dump says nothing of what the rank issued.
        self.fully_recorded.add(dump.rank)
        finished = {group: entry.seq for group, entry, unfinished in dump.entries if not unfinished}
        for group, entry, unfinished in dump.entries:
            pending = unfinished and entry.seq >= finished.get(group, 0)
            self.record(group, dump.rank, entry, pending)
            if pending:
                self.blocked_in.setdefault(dump.rank, group)
        self.last_entries[dump.rank] = last = dump.entries[-1][1]
        self.alive[dump.rank] = last.evidence or Evidence(dump.file)


def group_label(group: str) -> str | None:
    """The name of a group for a sentence; None for the default group and for one that has no name."""
    return None if group == WORLD or group.startswith(UNNAMED) else group


def as_line(frame: Frame | None) -> SourceLine | None:
    return SourceLine(frame.file, frame.line, frame.function) if frame else None


def as_frame(line: SourceLine | None) -> Frame | None:
    return Frame(line.file, line.line, line.function) if line else None
