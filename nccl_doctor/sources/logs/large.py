"""Reads a large log only around the hits of a search."""

import re
from collections.abc import Callable
from contextlib import closing

from nccl_doctor.sources.logs import blocks, deduplicate, info_lines, limits, patterns, streams, traces
from nccl_doctor.sources.logs.clean import clean
from nccl_doctor.sources.logs.collect import Collector
from nccl_doctor.sources.logs.line import Line
from nccl_doctor.sources.logs.repeats import OUTLINE, Repeats
from nccl_doctor.sources.logs.search import Prefilter
from nccl_doctor.sources.logs.streams import Stream

HELD_BYTES = 32 * limits.MIB
"""How much of a stream is kept at a time, to look back for its last trace lines."""
_MAX_SHAPES = 10_000
_HITS_PER_LINE = 4
_FEW_BYTES, _MANY_BYTES = 300, 16 * limits.KIB
_LONG_LINE = 40
_DENSE_HITS_PER_LINE = 0.6
_SAMPLE_BYTES = 16 * limits.KIB


class LargeLogReader:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._finder = collector.prefilter.finder
        self._first_mark = collector.prefilter.first_mark
        self._repeats = Repeats(collector.feed_alone)
        self._info_lines = info_lines.InfoLines(collector.prefilter, collector.prefixes)
        self._traces = traces.TraceFinder()
        self._simple: set[bytes] = set()
        """Shapes that need neither cleaning nor splitting."""
        self._routine: set[bytes] = set()
        """Shapes of long lines that come again and again, and have never been part of another message."""
        self._frames: dict[bytes, int] = {}
        """Shapes of the frames of C++ stacks, which are not kept, with where `frame #` stands."""

    def feed(self, stream: Stream, advance: Callable[[int], None]) -> None:
        file = stream.file if (stream.size or 0) > 2 * streams.BLOCK_BYTES else None
        if file:
            found = blocks.file_blocks(file, stream.size or 0, self._finder)
        else:
            found = blocks.stream_blocks(stream, self._finder)
        number, held = 1, 0
        with closing(found):
            for block in found:
                self._read_block(number, block)
                self._collector.tail.add(number, block.size, block.load)
                number += block.newlines
                if file:
                    advance(block.size)
                elif (held := held + block.size) > HELD_BYTES:
                    self._traces.settle()
                    held = 0
        self._traces.settle()
        self._collector.assembler.finish()
        self._repeats.flush()
        for copy in self._info_lines.copies():
            self._collector.feed_alone(*copy)
        for lines in self._traces.last.values():
            for line in lines:
                self._collector.feed_trace(*line)

    def _read_block(self, number: int, block: blocks.Block) -> None:
        hits = block.hits
        data = block.load() if hits != [] or self._collector.assembler.follow_until >= number else b""
        if hits is None and len(data) > _SAMPLE_BYTES and self._is_dense(data):
            self._read_dense(number, data)
            has_first, has_init = (mark in data for mark in Prefilter.MARKS)
        else:
            most = _HITS_PER_LINE * (block.newlines + blocks.FEW_HITS)
            hits = self._finder.find(data, most) if hits is None else hits
            if len(hits) < most:
                marks = {index - self._first_mark for index, _ in hits}
                has_first, has_init = 0 in marks, 1 in marks
                places = [end for index, end in hits if index < self._first_mark]
            else:  # Reading every line is then quicker than hearing of every hit.
                has_first, has_init = (mark in data for mark in Prefilter.MARKS)
                places = [found.end() for found in re.finditer(rb"[^\n]+", data)]
            self._read_around(number, data, places)
        self._traces.note(number, block, has_first, has_init)

    def _is_dense(self, data: bytes) -> bool:
        """Where most lines have a hit, looking up every line is quicker than hearing of every hit."""
        samples = b"".join(data[start : start + _SAMPLE_BYTES] for start in range(0, len(data), 32 * _SAMPLE_BYTES))
        enough = int(_DENSE_HITS_PER_LINE * samples.count(b"\n")) + 1
        hits = self._finder.find(samples, most=2 * enough)
        return sum(index < self._first_mark for index, _ in hits) >= enough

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
                        number, position = number + blocks.count_lines(data[position:start]), start
                end = data.find(b"\n", position)
                end = size if end < 0 else end
                line = data[position:end]
                if hit <= end or line.find(traces.MARK) < 0:
                    shape = line.translate(OUTLINE)
                    if not self._passes_over(number, line, shape):
                        self._feed(number, line, shape)
                number, position = number + 1, end + 1

    def _read_dense(self, first: int, data: bytes) -> None:
        line = data[: max(data.find(b"\n"), 0)]
        times = len(data) // (len(line) + 1)
        if data == (line + b"\n") * times and self._repeats.absorbs_all(first, line, line.translate(OUTLINE), times):
            return
        lines, shapes = data.removesuffix(b"\n").split(b"\n"), data.translate(OUTLINE).split(b"\n")
        for number, line, shape in zip(range(first, first + len(lines)), lines, shapes, strict=False):
            if not self._passes_over(number, line, shape):
                self._feed(number, line, shape)

    def _passes_over(self, number: int, line: bytes, shape: bytes) -> bool:
        if shape in self._frames and line.startswith(b"frame #", self._frames[shape]):
            return True
        if line.find(info_lines.MARK) >= 0 and self._info_lines.passes_over(number, line):
            return True
        return self._repeats.absorbs(number, line, shape)

    def _feed(self, number: int, raw: bytes, shape: bytes) -> None:
        collector = self._collector
        if shape in self._simple:
            line = collector.prefixes.line(number, raw.decode("utf-8", "ignore"))
            collector.assembler.feed(line)
        else:
            text = raw.decode("utf-8", "ignore")
            line, *others = collector.feed(number, text) or [Line(number, "")]
            if others:
                return
            if len(shape) < 2000 and '{"' not in text and "\r" not in text[:-1] and clean(text) == text:
                if len(self._simple) > _MAX_SHAPES:
                    self._simple.clear()
                    self._frames.clear()
                self._simple.add(shape)
                if not line.has_header and patterns.CPP_FRAME.match(line.text):
                    self._frames[shape] = raw.find(b"frame #")
        if line.stands_alone and self._repeats.is_frequent(shape):
            is_structural = collector.is_structural(line.text)
            if not (is_structural and deduplicate.may_recur(line)):
                self._repeats.plan(shape, raw, line.text, is_structural)
                if len(shape) > _LONG_LINE:
                    self._routine.add(shape)
