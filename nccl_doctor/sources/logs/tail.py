"""Looks back from the end of a log for the last lines that show the job at work."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from nccl_doctor.domain.progress import LOOK_ALIKES, SIGNS
from nccl_doctor.sources.logs import limits, patterns
from nccl_doctor.sources.logs.line import Line

MAX_LINES = 20
"""The search ends once this many lines of progress in a row came from processes that it knows."""
MAX_BYTES = 4 * limits.MIB
LAST_LINES = 80
"""A tracker's summary and a scheduler's epilogue may stand between a job's last words and the end of its file."""
_LAST_BYTES = 32 * limits.KIB
_MAX_CANDIDATES = 2000
_MAX_REDRAWS = 30
_HINTS = {sign.hint.encode() for sign in SIGNS}


class Tail:
    """The last blocks of a log."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[int, int, Callable[[], bytes]]] = deque()
        self._lines: list[tuple[int, str]] | None = None

    def end_with(self, lines: list[tuple[int, str]]) -> None:
        """Takes the lines of a paste, as the job wrote them, in place of the last block's."""
        self._lines = lines[-LAST_LINES:]

    def add(self, first_line: int, size: int, load: Callable[[], bytes]) -> None:
        self._blocks.append((first_line, size, load))
        if sum(size for _, size, _ in islice(self._blocks, 1, None)) >= MAX_BYTES:
            self._blocks.popleft()

    def candidates(self) -> Iterator[tuple[int, str]]:
        """Yields the numbered lines that hold the hint of a sign of progress, the last one first."""
        for first_line, _, load in reversed(self._blocks):
            data = load()
            lower = data.lower()
            places = {hint: lower.rfind(hint) for hint in _HINTS}
            number, end = first_line + data.count(b"\n"), len(data)
            while (place := max(places.values())) >= 0:
                start = data.rfind(b"\n", 0, place) + 1
                number -= data.count(b"\n", start, end)
                line = data[start : data.find(b"\n", place) + 1 or end].rstrip()
                first, *redraws = line.rsplit(b"\r", _MAX_REDRAWS)
                yield number, b"\r".join([first.partition(b"\r")[0], *redraws]).decode(errors="ignore")
                places = {hint: at if at < start else lower.rfind(hint, 0, start) for hint, at in places.items()}
                end = start

    def last_lines(self) -> list[tuple[int, str]]:
        """The last lines that are not blank, with their numbers. Of a line that is drawn again, the last drawing."""
        if self._lines is not None:
            return [(number, line.rstrip().rpartition("\r")[2]) for number, line in self._lines if line.strip()]
        if not self._blocks:
            return []
        first_line, _, load = self._blocks[-1]
        data = load()
        rows = data[-_LAST_BYTES:].split(b"\n")[-LAST_LINES:]
        numbered = enumerate(rows, first_line + data.count(b"\n") - len(rows) + 1)
        return [(n, row.rstrip().rpartition(b"\r")[2].decode(errors="ignore")) for n, row in numbered if row.strip()]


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
