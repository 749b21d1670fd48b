"""Counts the repeats of a line without taking each apart. Only the last few are read, at the end."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from nccl_doctor.lazy import lazy
from nccl_doctor.sources.logs.deduplicate import CODES, FIRST, LAST

OUTLINE = bytes(ord("0") if re.fullmatch(rb"[\w-]", bytes([byte])) else byte for byte in range(256))
"""Keeps only a line's punctuation, each sign in its place. `_` and `-` are letters, as in a file's name."""
_SEEN_FIRST = 24
_MAX_SHAPES = 10_000
_MAX_RUNS = 40_000
_SAMPLE = 64
"""After so many different lines of one shape, it shows which of its words differ every time."""
_TIMES = r"(?:\d{4}[-/]\d\d[-/]\d\d[T _]|[IWEF]\d{3,4} )?\d\d:\d\d:\d\d(?:[.,]\d+)?|\[ *\d+\.\d{6}\]|\d{10,}"
_NUMBER_OR_PATH = lazy(r"(?<!\w)/[\w./-]+|(?:0x)?[0-9a-f]{0,16}\d[0-9a-f]*")
_WORD = lazy(r"[\w-]+")

Identity = Callable[[bytes], object]
Span = tuple[int, int]


@dataclass(slots=True)
class _Run:
    """The lines of one shape and identity. The first few are read as they come."""

    count: int = 1 - FIRST
    last: list[tuple[int, bytes]] = field(default_factory=list)


@dataclass(slots=True)
class _Plan:
    """How to tell whether two lines of one shape are repeats."""

    identity: Identity
    varying: list[Span]
    words: list[Span]
    """Those of the message, which may yet turn out to vary."""
    runs: dict[object, _Run] = field(default_factory=dict)
    sample: list[bytes] = field(default_factory=list)


class Repeats:
    def __init__(self, release: Callable[[int, bytes, int], None]) -> None:
        self._release = release
        self._seen: dict[bytes, int] = {}
        self._plans: dict[bytes, _Plan] = {}
        self._runs = 0

    def absorbs(self, number: int, line: bytes, shape: bytes) -> bool:
        plan = self._plans.get(shape)
        if plan is None:
            return False
        identity = plan.identity(line)
        run = plan.runs.get(identity)
        if run is None:
            plan.runs[identity] = _Run()
            if plan.words:
                _learn_varying_words(plan, line)
            self._runs += 1
            if self._runs > _MAX_RUNS:
                self.flush()
            return False
        count = run.count = run.count + 1
        if count > LAST:
            run.last[count % LAST - 1] = number, line
        elif count > 0:
            run.last.append((number, line))
        return count > 0

    def absorbs_all(self, first: int, line: bytes, shape: bytes, times: int) -> bool:
        """For so many lines in a row that are all the same."""
        plan = self._plans.get(shape)
        run = plan.runs.get(plan.identity(line)) if plan else None
        if run is None or run.count < LAST or times < LAST:
            return False
        run.count += times - LAST
        return all(self.absorbs(number, line, shape) for number in range(first + times - LAST, first + times))

    def is_frequent(self, shape: bytes) -> bool:
        if len(self._seen) > _MAX_SHAPES:
            self._seen.clear()
        count = self._seen[shape] = self._seen.get(shape, 0) + 1
        has_room = len(self._plans) < _MAX_SHAPES and len(shape) < 4000
        return count >= _SEEN_FIRST and shape not in self._plans and has_room

    def plan(self, shape: bytes, line: bytes, text: str, is_structural: bool) -> None:
        """Lines of this shape are repeats if they differ only in times, and in paths and plain numbers of `text`."""
        raw = line.decode("latin-1")
        varying = [found.span() for found in re.finditer(_TIMES, raw)]
        words: list[Span] = []
        start = raw.find(text[:16])
        if start >= 0 and not is_structural:
            end = start + len(text)
            codes = {found.end() for found in CODES.finditer(raw.lower(), start, end)}
            numbers = _NUMBER_OR_PATH.finditer(raw, start, end)
            varying += (found.span() for found in numbers if found.end() not in codes)
            words = [found.span() for found in _WORD.finditer(raw, start, end) if found.end() not in codes]
        self._plans[shape] = _Plan(_identity(line, varying), varying, words)

    def flush(self) -> None:
        last: list[tuple[int, bytes, int]] = []
        for shape, plan in list(self._plans.items()):
            if len(plan.runs) > _SAMPLE and not any(run.last for run in plan.runs.values()):
                # Each of many ranks prints it once. It gets another try later.
                del self._plans[shape]
                self._seen[shape] = -_MAX_RUNS
            for run in plan.runs.values():
                for index, (number, line) in enumerate(sorted(run.last)):
                    last.append((number, line, 1 if index else 1 + run.count - len(run.last)))
            plan.runs.clear()
        self._runs = 0
        for number, line, count in sorted(last):
            self._release(number, line, count)


def _identity(line: bytes, varying: list[Span]) -> Identity:
    parts = [part for part in _between(sorted(varying), len(line)) if re.search(rb"[\w\x80-\xff]", line[part])]
    return itemgetter(*parts or [slice(0)])


def _learn_varying_words(plan: _Plan, line: bytes) -> None:
    """A word that is new in nearly every line, such as a sample's name, does not make it another message."""
    plan.sample.append(line)
    if len(plan.sample) == _SAMPLE:
        for start, end in plan.words:
            if len({each[start:end] for each in plan.sample}) > 0.9 * _SAMPLE:
                plan.varying.append((start, end))
        plan.identity, plan.words, plan.sample = _identity(line, plan.varying), [], []


def _between(spans: list[Span], length: int) -> Iterator[slice]:
    position = 0
    for start, end in [*spans, (length, length)]:
        if start > position:
            yield slice(position, start)
        position = max(position, end)
