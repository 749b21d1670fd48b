"""Cuts a log into blocks and searches each. Where there are threads, a file's blocks use every core."""

import io
import os
import re
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

from nccl_doctor.sources.cores import usable_cores
from nccl_doctor.sources.logs.clean import ESCAPES
from nccl_doctor.sources.logs.finders import Finder
from nccl_doctor.sources.logs.quick_bytes import count_lines
from nccl_doctor.sources.logs.streams import BLOCK_BYTES, Stream, cut_before

FEW_HITS = 8
"""The search of a block stops at this many: each needs the interpreter's lock, which the main thread mostly holds."""
_MAX_THREADS = 6
Span = tuple[int, int]
"""Where a block starts and ends in its file."""
Searched = tuple[int, bytes, list[tuple[int, int]] | None]
"""The last three fields of a `Block`."""


class Block(NamedTuple):
    load: Callable[[], bytes]
    size: int
    newlines: int
    last_line: bytes
    hits: list[tuple[int, int]] | None
    """None if there are many."""


def _searchable(data: bytes) -> bytes:
    """Removes zero bytes and colour codes, which may stand within a literal."""
    data = data.replace(b"\0", b"")
    return re.sub(ESCAPES.encode(), b"", data) if b"\x1b" in data else data


def search_block(data: bytes, finder: Finder) -> Searched:
    hits = finder.find(data, most=FEW_HITS)
    last_line = data[data.rfind(b"\n", 0, -1) + 1 :][-1000:]
    return count_lines(data), last_line, None if len(hits) == FEW_HITS else hits


def stream_blocks(stream: Stream, finder: Finder) -> Generator[Block, None, None]:
    """Yields the searched blocks of a pipe or a packed file. A thread searches one while the next is fetched."""

    def search(data: bytes) -> Block:
        searchable = _searchable(data)
        return Block(partial(bytes, searchable), len(data), *search_block(searchable, finder))

    fetched = stream.blocks()
    yield from map(search, islice(fetched, 1))  # Most logs have only one.
    if (second := next(fetched, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        try:
            searching = pool.submit(search, second)
        except RuntimeError:  # No thread can be started.
            yield from map(search, chain([second], fetched))
            return
        for data in fetched:
            searched, searching = searching, pool.submit(search, data)
            yield searched.result()
        yield searching.result()


class LogBlocks:
    """The blocks of a file. None stays in memory: one that has a hit is read again."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self.file, self.size = file, size
        self._lock = threading.Lock()

    def read(self, start: int, end: int) -> bytes:
        if isinstance(self.file, io.FileIO) and hasattr(os, "pread"):
            return os.pread(self.file.fileno(), end - start, start)
        with self._lock:
            self.file.seek(start)
            return self.file.read(end - start)

    def load(self, start: int, end: int) -> bytes:
        return _searchable(self.read(start, end))

    def spans(self) -> Iterator[Span]:
        start = 0
        while start + BLOCK_BYTES < self.size:
            end = cut_before(start + BLOCK_BYTES, self.read)
            yield start, end
            start = end
        yield start, self.size

    def search(
        self, spans: Sequence[Span], finder: Finder, threads: bool, known: Mapping[Span, Searched] | None = None
    ) -> Generator[Block, None, None]:
        """`known` holds the blocks that another process has searched already."""

        def search(span: Span) -> Block:
            searched = known[span] if known and span in known else search_block(self.load(*span), finder)
            return Block(partial(self.load, *span), span[1] - span[0], *searched)

        if not threads:
            yield from map(search, spans)
            return
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(min(usable_cores(), _MAX_THREADS))
        try:
            blocks = pool.map(search, spans)
        except RuntimeError:  # No thread can be started: in a browser, or at the limit on processes.
            blocks = map(search, spans)
        try:
            yield from blocks
        finally:
            pool.shutdown(cancel_futures=True)
