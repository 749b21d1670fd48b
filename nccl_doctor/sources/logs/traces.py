"""Finds the last `NCCL_DEBUG_SUBSYS=COLL` lines of each process and communicator.

They can be 99% of a log. The way forwards only learns which communicators exist: from their first operation, and
where that cannot be told, from their `Init COMPLETE` line. The way backwards then opens the last blocks, and
after those only the blocks in which a search finds a communicator that still lacks lines.
"""

import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nccl_doctor.sources.logs.blocks import Block
from nccl_doctor.sources.logs.finders import Finder, Sought, make_finder
from nccl_doctor.sources.logs.search import FIRST_TRACE, INFO_MARK, INIT_COMPLETE

KEPT = 4
MARK = b": opCount "
_MAX_KEYS = 150_000

Key = tuple[bytes, bytes]
"""`host:pid`, and the communicator's address."""


class Marks(NamedTuple):
    """Whether a block holds a communicator's first trace line, and an `Init COMPLETE`."""

    has_first: bool
    has_init: bool


def _key(line: bytes) -> Key | None:
    """Of a trace line, or of the line that ends a communicator's start."""
    head, _, tail = line.partition(INFO_MARK)
    start = tail.find(b"comm 0x")
    if start < 0:
        return None
    return head.rpartition(b":")[0].rpartition(b" ")[2][-120:], tail[start + 5 : start + 24].partition(b" ")[0]


def _keys(data: bytes, mark: bytes) -> Iterator[Key]:
    end = 0
    while (place := data.find(mark, end)) >= 0:
        end = data.find(b"\n", place) + 1 or len(data)
        if key := _key(data[data.rfind(b"\n", 0, place) + 1 : end]):
            yield key


class TraceFinder:
    def __init__(self) -> None:
        self.last: dict[Key, list[tuple[int, bytes]]] = {}
        """Line numbers and lines, the latest first."""
        self._known: set[Key] = set()
        self._blocks: list[tuple[int, Callable[[], bytes]]] = []
        self._has_traces = self._has_skipped = False
        self._skipped = self._to_skip = 0
        self._filter: tuple[set[bytes], Finder] | None = None
        self._with_init: list[Callable[[], bytes]] = []

    def note(self, first_line: int, block: Block, marks: Marks) -> None:
        self._blocks.append((first_line, block.load))
        key = _key(block.last_line) if MARK in block.last_line else None
        if marks.has_first or (key and not self._has_traces):
            self._learn_traced(block.load)
            self._has_traces = True
        if key:
            self._learn({key})
        if marks.has_init:
            self._with_init.append(block.load)

    def _learn(self, keys: set[Key]) -> None:
        if len(self._known) < _MAX_KEYS:
            self._known |= keys

    def _learn_traced(self, load: Callable[[], bytes]) -> None:
        """Within one machine the count stays 0 for good, so blocks that teach nothing are opened ever more rarely."""
        if self._skipped < self._to_skip:
            self._skipped, self._has_skipped = self._skipped + 1, True
            return
        data = load()
        lacks_start = not self._has_traces and not data.startswith(FIRST_TRACE, data.find(MARK))
        keys = set(_keys(data, MARK if lacks_start else FIRST_TRACE))
        self._skipped, self._to_skip = 0, min(2 * self._to_skip + 1, 64) if keys <= self._known else 0
        self._learn(keys)

    def settle(self) -> None:
        """Takes the last lines from the blocks noted so far, and lets go of these."""
        if self._has_skipped:
            for load in self._with_init:
                self._learn(set(_keys(load(), INIT_COMPLETE)))
        found: dict[Key, list[tuple[int, bytes]]] = {}
        lacking = set(self._known)
        finder: Finder | None = None
        for first_line, load in reversed(self._blocks):
            data = load()
            if finder is not None and not finder.find(data, most=1):
                continue
            has_taken = self._take(first_line, data, found, lacking)
            if not lacking:
                break
            if found and not has_taken:  # The last blocks often hold no trace line at all, only the failure.
                finder = self._finder(lacking)
        self._blocks.clear()
        self._with_init.clear()
        self._learn(set(found))
        for key, lines in found.items():
            if key in self.last or len(self.last) < _MAX_KEYS:
                self.last[key] = (lines + self.last.get(key, []))[:KEPT]

    def _take(self, first_line: int, data: bytes, found: dict[Key, list[tuple[int, bytes]]], lacking: set[Key]) -> bool:
        """Whether the block had a line that was lacking."""
        if MARK not in data:
            return False
        has_taken = False
        lines = io.BytesIO(data).readlines()
        for number, line in zip(range(first_line + len(lines) - 1, 0, -1), reversed(lines), strict=False):
            if line.find(MARK) >= 0 and (key := _key(line)):
                taken = found.setdefault(key, [])
                if len(taken) < KEPT:
                    taken.append((number, line.rstrip()))
                    has_taken = True
                    lacking.add(key)
                    if len(taken) == KEPT:
                        lacking.remove(key)
                elif not lacking and len(self._blocks) > 2:
                    break
        return has_taken

    def _finder(self, lacking: set[Key]) -> Finder:
        """Processes can share an address, and communicators a process: each is sought by what sets it apart."""
        busy = {process for process, _ in self._known - lacking}
        wanted = {b"comm " + comm if process in busy or not process else process + b":" for process, comm in lacking}
        if self._filter is None or self._filter[0] != wanted:
            self._filter = wanted, make_finder(Sought(exact=sorted(wanted)))
        return self._filter[1]
