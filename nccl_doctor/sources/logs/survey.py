"""Cuts a log into blocks and searches each. A file's blocks are searched on every core."""

from __future__ import annotations

import io
import os
import re
import sys
import threading
from collections.abc import Callable, Generator
from functools import partial
from itertools import pairwise
from typing import IO, NamedTuple

from nccl_doctor.sources.logs.clean import ESCAPES
from nccl_doctor.sources.logs.search import Finder
from nccl_doctor.sources.logs.streams import BLOCK_BYTES, Stream, cut_before

FEW_HITS = 8
"""A survey stops at this many: each needs the interpreter's lock, which the main thread mostly holds."""
_MOST_THREADS = 6
_SWITCH_SECONDS = 0.0002


class Block(NamedTuple):
    load: Callable[[], bytes]
    size: int
    newlines: int
    last_line: bytes
    ends_line: bool
    hits: list[tuple[int, int]] | None
    """None if there are many."""


def count_lines(data: bytes) -> int:
    """Unless lines are short, `replace` is three times quicker than `count`: it jumps from newline to newline."""
    if len(data) < 4096 or data.count(b"\n", 0, 1024) > 16:
        return data.count(b"\n")
    return len(data) - len(data.replace(b"\n", b""))


def _without_colours(data: bytes) -> bytes:
    return re.sub(ESCAPES.encode(), b"", data) if b"\x1b" in data else data


def _survey(load: Callable[[], bytes], size: int, sieve: Finder) -> Block:
    data = load()
    hits = sieve.find(data, most=FEW_HITS)
    last_line = data[data.rfind(b"\n", 0, -1) + 1 :][-1000:]
    return Block(
        load, size, count_lines(data), last_line, data.endswith(b"\n"), None if len(hits) == FEW_HITS else hits
    )


def stream_blocks(stream: Stream, sieve: Finder) -> Generator[Block, None, None]:
    for data in stream.blocks():
        yield _survey(partial(bytes, _without_colours(data)), len(data), sieve)


def file_blocks(file: IO[bytes], size: int, sieve: Finder) -> Generator[Block, None, None]:
    """No block stays in memory: one that has a hit is read again."""
    from concurrent.futures import ThreadPoolExecutor

    lock = threading.Lock()
    # Once it has freed so large a piece, glibc stops returning each block to the kernel, which doubles the speed.
    bytes(8 * BLOCK_BYTES)

    def read(start: int, end: int) -> bytes:
        if isinstance(file, io.FileIO) and hasattr(os, "pread"):
            return os.pread(file.fileno(), end - start, start)
        with lock:
            file.seek(start)
            return file.read(end - start)

    def load(start: int, end: int) -> bytes:
        return _without_colours(read(start, end))

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(min(cores, _MOST_THREADS))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)  # Or each block would wait 5 ms for the lock, twice.
    try:
        yield from pool.map(lambda span: _survey(partial(load, *span), span[1] - span[0], sieve), _spans(read, size))
    finally:
        pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(interval)


def _spans(read: Callable[[int, int], bytes], size: int) -> list[tuple[int, int]]:
    cuts = [0]
    while cuts[-1] + BLOCK_BYTES < size:
        cuts.append(cut_before(cuts[-1] + BLOCK_BYTES, read))
    return list(pairwise([*cuts, size]))
