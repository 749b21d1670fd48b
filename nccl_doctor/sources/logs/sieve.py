"""Picks from the blocks of a large log the lines that are worth parsing, and hands them to the collector."""

import re
from functools import partial

from nccl_doctor.sources.logs import blocks, deduplicate, info_lines, limits, patterns, traces
from nccl_doctor.sources.logs.clean import clean
from nccl_doctor.sources.logs.collect import Collector
from nccl_doctor.sources.logs.copies import Copies
from nccl_doctor.sources.logs.echoes import Echoes, Test
from nccl_doctor.sources.logs.line import Line
from nccl_doctor.sources.logs.passages import Passages
from nccl_doctor.sources.logs.quick_bytes import count_lines
from nccl_doctor.sources.logs.repeats import OUTLINE, Repeats
from nccl_doctor.sources.logs.search import FIRST_TRACE, INFO_MARK, INIT_COMPLETE, MARKS

_MAX_SHAPES = 10_000
_HITS_PER_LINE = 4
_FEW_BYTES, _MANY_BYTES = 300, 16 * limits.KIB
_LONG_LINE = 40
_DENSE_HITS_PER_LINE = 0.6
_SAMPLE_BYTES = 16 * limits.KIB


class Sieve:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._finder = collector.prefilter.finder
        self._repeats = Repeats(collector.feed_alone)
        self._copies = Copies()
        self._info_lines = info_lines.InfoLines(collector.prefilter, collector.prefixes, self._copies)
        self._echoes = Echoes(self._copies)
        self._passages = Passages(self._copies)
        self._simple: set[bytes] = set()
        """Shapes that need neither cleaning nor splitting."""
        self._routine: set[bytes] = set()
        """Shapes of long lines that come again and again, and have never been part of another message."""
        self._tests: dict[bytes, Test] = {}
        """For the simple shapes whose lines may be passed over: echoes, and the frames of C++ stacks."""

    def read(self, number: int, block: blocks.Block) -> traces.Marks:
        """`number` is that of the block's first line."""
        hits = block.hits
        data = block.load() if hits != [] or self._collector.assembler.follow_until >= number else b""
        if hits is None and len(data) > _SAMPLE_BYTES and self._is_dense(data):
            self._read_dense(number, data)
            return _marks_in(data)
        most = _HITS_PER_LINE * (block.newlines + blocks.FEW_HITS)
        hits = self._finder.find(data, most) if hits is None else hits
        if len(hits) >= most:  # Reading every line is then quicker than hearing of every hit.
            self._read_around(number, data, [found.end() for found in re.finditer(rb"[^\n]+", data)])
            return _marks_in(data)
        self._read_around(number, data, [end for index, end in hits if index >= len(MARKS)])
        found = {index for index, _ in hits}
        return traces.Marks(0 in found, 1 in found)

    def flush(self) -> None:
        """Hands over the lines that were only counted or held back."""
        self._repeats.flush()
        self._info_lines.flush()
        self._echoes.flush()
        for copy in self._copies.lines():
            self._collector.feed_alone(*copy)

    def _is_dense(self, data: bytes) -> bool:
        """Where most lines have a hit, looking up every line is quicker than hearing of every hit."""
        samples = b"".join(data[start : start + _SAMPLE_BYTES] for start in range(0, len(data), 32 * _SAMPLE_BYTES))
        enough = int(_DENSE_HITS_PER_LINE * samples.count(b"\n")) + 1
        hits = self._finder.find(samples, most=2 * enough)
        return sum(index >= len(MARKS) for index, _ in hits) >= enough

    def _read_around(self, number: int, data: bytes, hits: list[int]) -> None:
        """Reads each line that holds a hit, and those that follow it while a message is unfinished."""
        assembler = self._collector.assembler
        position = 0
        size = len(data)
        for hit in (*hits, size + 1):
            if number <= assembler.follow_until and _FEW_BYTES < hit - position < _MANY_BYTES:
                end = data.rfind(b"\n", position, hit)
                shapes = data[position : max(end, position)].translate(OUTLINE).split(b"\n")
                if self._routine.issuperset(shapes):  # As between the tracebacks that a job survives.
                    number, position = number + len(shapes), end + 1
            while position < hit and position < size:
                if number > assembler.follow_until:
                    if hit > size:
                        break
                    start = data.rfind(b"\n", position, hit) + 1
                    if start:
                        number, position = number + count_lines(data[position:start]), start
                end = data.find(b"\n", position)
                end = size if end < 0 else end
                line = data[position:end]
                if hit <= end or line.find(traces.MARK) < 0:
                    self._read_line(number, line)
                number, position = number + 1, end + 1

    def _read_dense(self, first: int, data: bytes) -> None:
        line = data[: max(data.find(b"\n"), 0)]
        times = len(data) // (len(line) + 1)
        if data == (line + b"\n") * times and self._repeats.absorbs_all(first, line, line.translate(OUTLINE), times):
            return
        for start, lines in self._passages.others(first, data):
            for number, line in enumerate(lines, start):
                self._read_line(number, line)

    def _read_line(self, number: int, raw: bytes) -> None:
        header, mark, text = raw.partition(INFO_MARK)
        if mark and self._info_lines.passes_over(number, raw, header, text):
            return
        shape = raw.translate(OUTLINE)
        test = self._tests.get(shape)
        if (test and test(number, raw)) or self._repeats.absorbs(number, raw, shape):
            return
        collector = self._collector
        line: Line | None
        if shape in self._simple:
            line = collector.prefixes.line(number, raw.decode("utf-8", "ignore"))
            collector.assembler.feed(line)
        elif not (line := self._read_new_shape(number, raw, shape)):
            return
        if line.stands_alone and self._repeats.is_frequent(shape):
            is_structural = collector.is_structural(line.text)
            if not (is_structural and deduplicate.may_recur(line)):
                self._repeats.plan(shape, raw, line.text, is_structural)
                if len(shape) > _LONG_LINE:
                    self._routine.add(shape)

    def _read_new_shape(self, number: int, raw: bytes, shape: bytes) -> Line | None:
        """Reads a line the careful way, and notes whether its like need that. Returns None if it holds several."""
        text = raw.decode("utf-8", "ignore")
        line, *others = self._collector.feed(number, text) or [Line(number, "")]
        if others:
            return None
        if len(shape) < 2000 and '{"' not in text and "\r" not in text[:-1] and clean(text) == text:
            if len(self._simple) > _MAX_SHAPES:
                self._simple.clear()
                self._tests.clear()
            self._simple.add(shape)
            if not line.has_header and patterns.CPP_FRAME.match(line.text):
                self._tests[shape] = partial(_is_frame, raw.find(b"frame #"))
            elif test := self._echoes.test_for(raw, line):
                self._tests[shape] = test
        return line


def _is_frame(start: int, _number: int, raw: bytes) -> bool:
    return raw.startswith(b"frame #", start)


def _marks_in(data: bytes) -> traces.Marks:
    return traces.Marks(FIRST_TRACE in data, INIT_COMPLETE in data)
