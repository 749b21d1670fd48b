"""Looks back from the end of a log for the last lines that show the job at work."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import dropwhile, islice

from nccl_doctor.domain.progress import LOOK_ALIKES, SIGNS
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.sources.logs import limits, patterns
from nccl_doctor.sources.logs.clean import clean
from nccl_doctor.sources.logs.finders import Finder, Sought, make_finder
from nccl_doctor.sources.logs.line import Line
from nccl_doctor.sources.logs.other_finders import PlainFinder
from nccl_doctor.sources.logs.quick_bytes import count_lines

MAX_LINES = 20
"""The search ends once this many lines of progress in a row came from processes that it knows."""
MAX_BYTES = 4 * limits.MIB
LAST_LINES = 80
"""A tracker's summary and a scheduler's epilogue may stand between a job's last words and the end of its file."""
_LAST_OF_NCCL = 10
"""Enough where they are all NCCL's own, as in the thousands of files that NCCL_DEBUG_FILE writes."""
_LAST_BYTES = 32 * limits.KIB
_MAX_CANDIDATES = 2000
_MAX_REDRAWS = 30
_HINTS = Sought(sorted({sign.hint.encode() for sign in SIGNS}))


@cache
def _hint_finder(is_large: bool) -> Finder:
    return make_finder(_HINTS) if is_large else PlainFinder(_HINTS)


class Tail:
    """The last blocks of a log."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[int, int, Callable[[], bytes]]] = deque()
        self.is_large = False
        """The log repays preparing a quick search."""

    def add(self, first_line: int, size: int, load: Callable[[], bytes]) -> None:
        self._blocks.append((first_line, size, load))
        if sum(size for _, size, _ in islice(self._blocks, 1, None)) >= MAX_BYTES:
            self._blocks.popleft()

    def candidates(self) -> Iterator[tuple[int, str]]:
        """Yields the numbered lines that hold the hint of a sign of progress, the last one first."""
        for first_line, _, load in reversed(self._blocks):
            data = load()
            number, end = first_line + count_lines(data), len(data)
            for _, place in reversed(_hint_finder(self.is_large).find(data)):
                if place <= end:
                    start = data.rfind(b"\n", 0, place) + 1
                    number -= count_lines(data[start:end])
                    line = data[start : data.find(b"\n", place) + 1 or end].rstrip()
                    first, *redraws = line.rsplit(b"\r", _MAX_REDRAWS)
                    yield number, b"\r".join([first.partition(b"\r")[0], *redraws]).decode(errors="ignore")
                    end = start

    def lines(self) -> list[tuple[int, str]]:
        """The numbered lines at the end of the last block."""
        if not self._blocks:
            return []
        first_line, _, load = self._blocks[-1]
        data = load()
        rows = data[-_LAST_BYTES:].decode(errors="ignore").split("\n")
        return list(enumerate(rows, first_line + count_lines(data) - len(rows) + 1))


def last_words(name: str, lines: Sequence[tuple[int, str]]) -> tuple[Evidence, ...]:
    """The last of the lines that are not blank. Of a line that is drawn again, the last drawing."""
    last = [row for row in lines[-LAST_LINES:] if row[1].strip()]
    last[:-_LAST_OF_NCCL] = dropwhile(lambda row: "] NCCL INFO " in row[1], last[:-_LAST_OF_NCCL])
    drawn = ((number, line.rstrip().rpartition("\r")[2]) for number, line in last)
    return tuple([Evidence(name, number, clean(text)[:500]) for number, text in drawn])


def last_progress(candidates: Iterable[tuple[int, str]], split: Callable[[int, str], list[Line]]) -> list[Line]:
    """Returns the last lines that show progress, in the order of the file. `candidates` come last one first.

    A bar is drawn once more as its process exits, even after a traceback. So its final count proves nothing, unless
    the bar is full: then the first drawing with that count is taken.
    """
    found: dict[object, Line] = {}
    final_counts: dict[object, str | None] = {}
    processes: set[object] = set()
    enough = MAX_LINES
    for number, raw in islice(candidates, _MAX_CANDIDATES):
        for line in reversed(split(number, raw)):
            if not (sign := _sign(line)):
                continue
            if line.process not in processes:
                processes.add(line.process)
                enough = len(found) + MAX_LINES
            done, total = sign.groupdict().get("done"), sign.groupdict().get("total")
            bar = line.task, line.local_rank, total
            if done and final_counts.setdefault(bar, done) == done:
                if done == total:
                    found[bar] = line
            elif done is None or done.strip("0."):
                if done:
                    final_counts[bar] = None
                found.setdefault(number, line)
                break
        if len(found) >= enough:
            break
    last_of_each = {line.number: line for line in reversed(found.values())}
    return [last_of_each[number] for number in sorted(last_of_each)]


def _sign(line: Line) -> re.Match[str] | None:
    text = line.text = line.text.strip()
    lower = text.lower()
    matches = (re.search(sign.pattern, lower) for sign in SIGNS if sign.hint in lower)
    found = next(filter(None, matches), None)
    if not found or patterns.exception(text) or (line.level or patterns.level(text)) == "error":
        return None
    return None if re.search(LOOK_ALIKES, lower) else found
