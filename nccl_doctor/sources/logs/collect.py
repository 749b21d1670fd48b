"""Takes one log's raw lines through cleaning, splitting, assembling and deduplication."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from nccl_doctor.facts.log import LogFile
from nccl_doctor.lazy import lazy
from nccl_doctor.sources.logs import limits, patterns, traces
from nccl_doctor.sources.logs.assemble import Assembler
from nccl_doctor.sources.logs.clean import clean, json_record
from nccl_doctor.sources.logs.deduplicate import Deduplicator
from nccl_doctor.sources.logs.line import Line, LineTable, Process
from nccl_doctor.sources.logs.search import Prefilter
from nccl_doctor.sources.logs.split import Learned, PrefixParser
from nccl_doctor.sources.logs.tail import Tail, last_progress, last_words

_OVERLAP = 300
_DRAWN = b"0123456789 #" + bytes(range(128, 256))
_TRACE = lazy(r"NCCL INFO \w{1,40}: opCount \w{1,16} sendbuff .{1,200} comm (\w{1,18})")


class Collected(NamedTuple):
    """What one part of a file holds."""

    messages: LineTable
    traces: list[Line]
    learned: Learned
    short_of_memory_at: int | None


class Collector:
    def __init__(self, prefilter: Prefilter, most_bytes: int | None = None) -> None:
        self.prefilter = prefilter
        self.prefixes = PrefixParser()
        self.assembler = Assembler(self._emit, self.is_structural)
        self.own = range(1 << 62)
        """The numbers of the lines whose messages are kept."""
        self.short_of_memory_at: int | None = None
        """The line from which messages were folded that might have told something. It is known at the end."""
        self._deduplicator = Deduplicator(most_bytes or limits.KEPT_BYTES)
        self._adopted: list[LineTable] = []
        self._traces: dict[tuple[Process, str], dict[tuple[int, str], Line]] = {}
        self._partial = ""
        self.tail = Tail()

    def is_structural(self, text: str) -> bool:
        return self.prefilter.literals_in(text)[1]

    def feed(self, number: int, raw: str) -> list[Line]:
        lines = self.split(number, raw)
        for line in lines:
            self.assembler.feed(line)
        return lines

    def split(self, number: int, raw: str) -> list[Line]:
        task = None
        start = raw.find('{"', 0, 200)
        if start >= 0 and (record := json_record(raw[start:])):
            outer = self.prefixes.lines(number, clean(raw[:start]))[-1]
            if not outer.text.strip():
                raw, task = self._partial + record[0], record[1] or outer.task
                self._partial = raw if record[2] and len(raw) < limits.LINE_BYTES else ""
                if self._partial:
                    return []
        if len(raw) > limits.MESSAGE_CHARS and "\r" in raw:
            raw = _without_redraws(raw)
        text = clean(raw)
        if len(text) <= limits.MESSAGE_CHARS and not ("\r" in text or "\n" in text or "\\n" in text):
            return self.prefixes.lines(number, text, None, task)
        lines: list[Line] = []
        for pieces in _pieces(text):
            for index, piece in enumerate(pieces):
                # A launcher writes its label once a line, whatever carriage returns follow.
                lines += self.prefixes.lines(number, piece, lines[-1] if index else None, task)
        return lines

    def feed_alone(self, number: int, raw: bytes, count: int = 1) -> None:
        """For lines that come out of order, after `assembler.finish()` or beside it."""
        assembler = Assembler(self._emit, self.is_structural)
        for offset, text in enumerate(raw.decode(errors="ignore").split("\n")):
            for line in self.split(number + offset, text):
                line.count = count
                assembler.feed(line)
        assembler.finish()

    def feed_traces(self, lines: Iterable[tuple[int, bytes]]) -> None:
        """Takes the last trace lines of one communicator. Their header is parsed only when it changes."""
        header, parsed = "", None
        for number, raw in lines:
            text = raw.decode(errors="ignore")
            if text.isprintable() and text.count(":") <= 3:
                if parsed and header and text.startswith(header):
                    parsed = parsed.next_of_process(number, text[len(header) :])
                else:
                    parsed = self.prefixes.line(number, text)
                    header = text.removesuffix(parsed.text) if parsed.has_header else ""
                if self._keeps_trace(parsed):
                    continue
            for line in self.split(number, text):
                line.text = line.text.strip()
                self._keeps_trace(line)

    def _keeps_trace(self, line: Line) -> bool:
        found = _TRACE.match(line.text)
        if found:
            line.level = "info"
            kept = self._traces.setdefault((line.process, found[1]), {})
            kept[line.number, line.text] = line
            if len(kept) > traces.KEPT:
                del kept[min(kept)]
        return bool(found)

    def _emit(self, line: Line) -> None:
        if line.number not in self.own:
            return
        text = line.text
        if ": opCount " in text and self._keeps_trace(line):
            return
        if "x across cluster]" in text and (repeated := patterns.RAY_REPEATS.search(text)):
            line.count += int(repeated[1])
            text = line.text = text[: repeated.start()] + text[repeated.end() :]
        held, is_structural = self.prefilter.literals_in(text)
        if held or line.exception or (line.level == "error" and text):
            self._deduplicator.add(line, held, is_structural)

    def collected(self) -> Collected:
        self.assembler.finish()
        last = sorted((line for kept in self._traces.values() for line in kept.values()), key=lambda line: line.number)
        messages = LineTable(self._deduplicator.lines())
        self.short_of_memory_at = self.short_of_memory_at or self._deduplicator.short_of_memory_at
        return Collected(messages, last, self.prefixes.learned(), self.short_of_memory_at)

    def adopt(self, part: Collected, shift: int) -> None:
        """Takes what the next part of the file holds. `shift` turns its numbers of lines into the file's."""
        part.messages.shift(shift)
        self._adopted.append(part.messages)
        for line in part.traces:
            line.number += shift
            self._keeps_trace(line)
        self.prefixes.adopt(part.learned)
        if part.short_of_memory_at and not self.short_of_memory_at:
            self.short_of_memory_at = part.short_of_memory_at + shift

    def result(self, name: str, candidates: Iterable[tuple[int, str]], end: Sequence[tuple[int, str]]) -> LogFile:
        """`candidates` may show progress, and come last one first. `end` holds the last lines of the log."""
        own, last, *_ = self.collected()
        messages = tuple(chain.from_iterable(table.messages(name) for table in (*self._adopted, own)))
        progress = tuple([line.message(name) for line in last_progress(candidates, self.split)])
        return LogFile(name, messages, tuple([line.message(name) for line in last]), progress, last_words(name, end))


def _without_redraws(text: str) -> str:
    """A progress bar says the same each time, but for its numbers and its length. The last of each kind stays."""
    data = text.encode("utf-8", "ignore")
    kinds = data.translate(None, _DRAWN).split(b"\r")
    return b"\r".join(dict(zip(kinds, data.split(b"\r"), strict=True)).values()).decode()


def _pieces(text: str) -> Iterator[list[str]]:
    """For each line within the text, what stands between its carriage returns; overlong parts in overlapping pieces."""
    if "most recent call last):\\n" in text:  # A traceback within JSON or a `repr`.
        text = text.replace("Traceback (most", "\nTraceback (most").replace("\\n", "\n").replace('\\"', '"')
    step = limits.MESSAGE_CHARS - _OVERLAP
    for line in text.split("\n"):
        parts = [part for part in line.split("\r") if part.strip()] or [""]
        yield [
            part[start : start + limits.MESSAGE_CHARS]
            for part in parts
            for start in range(0, max(1, len(part) - _OVERLAP), step)
        ]
