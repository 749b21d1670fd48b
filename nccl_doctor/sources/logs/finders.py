"""Finds any of a thousand literals at once: with hyperscan where there is one, and else with the same results."""

import contextlib
import importlib
import threading
import zlib
from binascii import hexlify
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from nccl_doctor.cache import cached, files_stamp, last_cached

_CACHE = "search"


class Family(NamedTuple):
    """Many case-sensitive literals, and a regular expression that matches just them. hyperscan is quicker with that."""

    regex: bytes
    literals: Sequence[bytes]


class Sought(NamedTuple):
    """The literals, which a finder numbers in this order."""

    caseless: Sequence[bytes] = ()
    exact: Sequence[bytes] = ()
    family: Family | None = None
    marks: int = 0
    """For so many of the first literals one match is enough, and a finder may leave out the further ones."""

    @property
    def literals(self) -> list[bytes]:
        return [*self.caseless, *self.exact, *(self.family.literals if self.family else ())]


class Finder(Protocol):
    def find(self, data: bytes, most: int = 0) -> list[tuple[int, int]]:
        """The index of the literal and the end of each match, by position; it may stop after `most`."""


def _compile(sought: Sought) -> Any:
    import hyperscan

    regexes = [b"\\x" + hexlify(literal, " ").replace(b" ", b"\\x") for literal in (*sought.caseless, *sought.exact)]
    regexes += [sought.family.regex] if sought.family else []
    flags = [hyperscan.HS_FLAG_CASELESS if index < len(sought.caseless) else 0 for index in range(len(regexes))]
    for index in range(sought.marks):  # One may stand in every line, and each match costs a call into Python.
        flags[index] |= hyperscan.HS_FLAG_SINGLEMATCH
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(regexes, ids=list(range(len(regexes))), flags=flags)
    return database


def _restore(saved: bytes) -> Any:
    hyperscan = importlib.import_module("hyperscan")
    return hyperscan.loadb(saved, mode=hyperscan.HS_MODE_BLOCK)


class HyperscanFinder:
    def __init__(self, database: Any) -> None:
        self._hyperscan: Any = importlib.import_module("hyperscan")
        self._database = database
        self._threads = threading.local()

    @property
    def fingerprint(self) -> int:
        return zlib.crc32(self._hyperscan.dumpb(self._database))

    def find(self, data: bytes, most: int = 0) -> list[tuple[int, int]]:
        found: list[tuple[int, int]] = []

        def note(index: int, start: int, end: int, flags: int, context: None) -> bool:
            found.append((index, end))
            return len(found) == most

        if not hasattr(self._threads, "scratch"):
            self._threads.scratch = self._hyperscan.Scratch(self._database)
        with contextlib.suppress(self._hyperscan.ScanTerminated):
            self._database.scan(data, note, scratch=self._threads.scratch)
        return found


def make_finder(sought: Sought) -> Finder:
    """Returns the fastest finder that works here."""
    with contextlib.suppress(Exception):  # Not installed, or built for another processor.
        return HyperscanFinder(_compile(sought))
    from nccl_doctor.sources.logs.other_finders import BrowserFinder, PlainFinder

    with contextlib.suppress(ImportError):
        return BrowserFinder(sought)
    return PlainFinder(sought)


def cached_finder(prepare: Callable[..., Sought], *words: object) -> Finder:
    """Like `make_finder(prepare(*words))`, for the one search that every run needs."""
    with contextlib.suppress(Exception):
        hyperscan = importlib.import_module("hyperscan")
        stamp = files_stamp(folders=[Path(__file__).parent]) + repr(words).encode()
        return HyperscanFinder(cached(_CACHE, stamp, lambda: _compile(prepare(*words)), hyperscan.dumpb, _restore))
    return make_finder(prepare(*words))


def last_cached_finder() -> HyperscanFinder:
    """The finder that `cached_finder` made last, for whatever words. Raises if there is none."""
    return HyperscanFinder(_restore(last_cached(_CACHE)))
