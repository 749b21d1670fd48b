"""Begins to search a very large log on a second core, while the command imports the rest and loads its rules.

The child cannot wait for the rules, so it takes the search that the last run has cached. Its results count only if
this run turns out to have the same search and the same file.
"""

from __future__ import annotations

import io
import marshal
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from nccl_doctor.sources.cores import usable_cores
from nccl_doctor.sources.logs import limits

if TYPE_CHECKING:
    from nccl_doctor.sources.logs.blocks import Searched, Span
    from nccl_doctor.sources.logs.finders import Finder

_MAX_WORDS = 20
"""A longer command line names many files, and those are shared among the cores as they are."""
_PIPE_BYTES = limits.MIB
"""No pipe holds more."""


class HeadStart:
    def __init__(self, path: str) -> None:
        self._results, to_parent = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                os.close(self._results)
                _search(path, to_parent)
            finally:  # After any error, the parent simply searches those blocks itself.
                os._exit(0)
        os.close(to_parent)

    def finish(self, file: IO[bytes], finder: Finder) -> dict[Span, Searched]:
        """Ends the child, and returns the blocks that it has searched. A second call returns none."""
        if not self._pid:
            return {}
        os.set_blocking(self._results, False)
        with open(self._results, "rb", buffering=0) as pipe:
            results = io.BytesIO(pipe.read(_PIPE_BYTES) or b"")
        with suppress(ChildProcessError):  # Whoever started the command may have had SIGCHLD ignored.
            os.waitpid(self._pid, 0)
        self._pid, searched = 0, {}
        with suppress(EOFError):
            if marshal.load(results) == _subject(file, finder):
                while True:
                    span, block = marshal.load(results)
                    searched[span] = block
        return searched


def head_start(words: Sequence[str]) -> HeadStart | None:
    """Starts one if just one of the words of a command line names a file that will be read in parts."""
    if len(words) > _MAX_WORDS or usable_cores() < 2 or not hasattr(os, "fork"):
        return None
    with suppress(OSError):
        large = [word for word in words if os.path.isfile(word) and limits.is_read_in_parts(os.path.getsize(word))]
        return HeadStart(large[0]) if len(large) == 1 else None
    return None


def _subject(file: IO[bytes], finder: Finder) -> tuple[int, int, int | None]:
    stat = os.fstat(file.fileno())
    return stat.st_dev, stat.st_ino, getattr(finder, "fingerprint", None)


def _search(path: str, to_parent: int) -> None:
    """Goes on until the parent closes the pipe. A full pipe pauses it, after some hundred blocks."""
    from nccl_doctor.sources.logs.blocks import LogBlocks, search_block
    from nccl_doctor.sources.logs.finders import last_cached_finder

    finder = last_cached_finder()
    with open(path, "rb", buffering=0) as file:
        log = LogBlocks(file, os.path.getsize(path))
        if b"\0" in log.read(0, limits.KIB):  # It is packed, or in UTF-16.
            return
        os.write(to_parent, marshal.dumps(_subject(file, finder)))
        for span in log.spans():
            os.write(to_parent, marshal.dumps((span, search_block(log.load(*span), finder))))
