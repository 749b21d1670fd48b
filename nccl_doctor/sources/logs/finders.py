"""Finds any of a thousand literals at once: with hyperscan where there is one, and else with the same results."""

import contextlib
import importlib
import json
import threading
from binascii import hexlify
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nccl_doctor.cache import cached, files_stamp
from nccl_doctor.facts.log import DIGIT_MASK


class Family(NamedTuple):
    """Many case-sensitive literals, and a regular expression that matches just them. hyperscan is quicker with that."""

    regex: bytes
    literals: Sequence[bytes]


class Sought(NamedTuple):
    """The literals, which a finder numbers in this order."""

    caseless: Sequence[bytes] = ()
    exact: Sequence[bytes] = ()
    family: Family | None = None

    @property
    def literals(self) -> list[bytes]:
        return [*self.caseless, *self.exact, *(self.family.literals if self.family else ())]


def _compile(sought: Sought) -> Any:
    import hyperscan

    regexes = [b"\\x" + hexlify(literal, " ").replace(b" ", b"\\x") for literal in (*sought.caseless, *sought.exact)]
    regexes += [sought.family.regex] if sought.family else []
    flags = [hyperscan.HS_FLAG_CASELESS if index < len(sought.caseless) else 0 for index in range(len(regexes))]
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(regexes, ids=list(range(len(regexes))), flags=flags)
    return database


class HyperscanFinder:
    def __init__(self, database: Any) -> None:
        self._hyperscan: Any = importlib.import_module("hyperscan")
        self._database = database
        self._threads = threading.local()

    def find(self, data: bytes, most: int = 0) -> list[tuple[int, int]]:
        """The index of the literal and the end of each match, by position; it may stop after `most`."""
        found: list[tuple[int, int]] = []

        def note(index: int, start: int, end: int, flags: int, context: None) -> bool:
            found.append((index, end))
            return len(found) == most

        if not hasattr(self._threads, "scratch"):
            self._threads.scratch = self._hyperscan.Scratch(self._database)
        with contextlib.suppress(self._hyperscan.ScanTerminated):
            self._database.scan(data, note, scratch=self._threads.scratch)
        return found


class PlainFinder:
    """Lines differ mostly in their digits, so the literals are first sought in one line of each shape."""

    def __init__(self, sought: Sought) -> None:
        self._literals = [(literal, literal.lower().translate(DIGIT_MASK)) for literal in sought.literals]
        self._caseless = len(sought.caseless)

    def find(self, data: bytes, most: int = 0) -> list[tuple[int, int]]:
        lower = data.lower()
        shapes = b"\n".join(set(lower.translate(DIGIT_MASK).split(b"\n")))
        found = []
        for index, (literal, shape) in enumerate(self._literals):
            if shapes.find(shape) >= 0:
                text = lower if index < self._caseless else data
                end = 0
                while (start := text.find(literal, end)) >= 0:
                    end = start + len(literal)
                    found.append((index, end))
        return sorted(found, key=lambda match: match[1])


class BrowserFinder:
    """Calls `web/finder.js`, which the page offers in hyperscan's place."""

    def __init__(self, sought: Sought) -> None:
        literals = json.dumps([list(literal) for literal in sought.literals])
        self._find = importlib.import_module("literal_finder").compile(literals, len(sought.caseless))

    def find(self, data: bytes, most: int = 0) -> list[tuple[int, int]]:
        found = memoryview(self._find(data, most).to_bytes()).cast("i")
        return list(zip(found[::2], found[1::2], strict=True))


Finder = HyperscanFinder | BrowserFinder | PlainFinder


def make_finder(sought: Sought) -> Finder:
    """Returns the fastest finder that works here."""
    with contextlib.suppress(Exception):  # Not installed, or built for another processor.
        return HyperscanFinder(_compile(sought))
    with contextlib.suppress(ImportError):
        return BrowserFinder(sought)
    return PlainFinder(sought)


def cached_finder(prepare: Callable[..., Sought], *words: object) -> Finder:
    """Like `make_finder(prepare(*words))`, for the one search that every run needs."""
    with contextlib.suppress(Exception):
        hyperscan = importlib.import_module("hyperscan")
        stamp = files_stamp(folders=[Path(__file__).parent]) + repr(words).encode()
        restore = partial(hyperscan.loadb, mode=hyperscan.HS_MODE_BLOCK)
        return HyperscanFinder(cached("search", stamp, lambda: _compile(prepare(*words)), hyperscan.dumpb, restore))
    return make_finder(prepare(*words))
