"""Reads a large log only around the hits of a search."""

from collections.abc import Callable
from contextlib import closing

from nccl_doctor.sources.cores import Workers
from nccl_doctor.sources.logs import blocks, limits, streams, traces
from nccl_doctor.sources.logs.collect import Collector
from nccl_doctor.sources.logs.sieve import Sieve
from nccl_doctor.sources.logs.streams import Stream

HELD_BYTES = 32 * limits.MIB
"""How much of a stream is kept at a time, to look back for its last trace lines."""


def read_large(collector: Collector, stream: Stream, advance: Callable[[int], None], workers: Workers) -> None:
    collector.tail.is_large = True
    finder = traces.TraceFinder()
    if stream.file and limits.is_read_in_parts(stream.size or 0):
        from nccl_doctor.sources.logs.parts import read_in_parts

        read_in_parts(collector, blocks.LogBlocks(stream.file, stream.size or 0), finder, advance, workers)
    else:
        _read_in_one(collector, stream, finder, advance)
    finder.settle()
    for lines in finder.last.values():
        collector.feed_traces(lines)


def _read_in_one(
    collector: Collector, stream: Stream, finder: traces.TraceFinder, advance: Callable[[int], None]
) -> None:
    file = stream.file if (stream.size or 0) > 2 * streams.BLOCK_BYTES else None
    if file:
        log = blocks.LogBlocks(file, stream.size or 0)
        found = log.search(list(log.spans()), collector.prefilter.finder, threads=True)
    else:
        found = blocks.stream_blocks(stream, collector.prefilter.finder)
    sieve, number, held = Sieve(collector), 1, 0
    with closing(found):
        for block in found:
            finder.note(number, block, sieve.read(number, block))
            collector.tail.add(number, block.size, block.load)
            number += block.newlines
            if file:
                advance(block.size)
            elif (held := held + block.size) > HELD_BYTES:
                finder.settle()
                held = 0
    collector.assembler.finish()
    sieve.flush()
