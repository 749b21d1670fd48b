"""Reads a very large file as several parts, which child processes can share.

The parts depend on the file alone, so the result is the same on any number of cores.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import field, replace
from functools import partial
from itertools import chain, pairwise

from nccl_doctor.records import read_only
from nccl_doctor.sources.cores import Workers
from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.blocks import Block, LogBlocks, Searched, Span
from nccl_doctor.sources.logs.collect import Collected, Collector
from nccl_doctor.sources.logs.search import Prefilter
from nccl_doctor.sources.logs.sieve import Sieve
from nccl_doctor.sources.logs.split import Learned
from nccl_doctor.sources.logs.traces import Marks, TraceFinder


@read_only
class _Task:
    spans: Sequence[Span]
    prefilter: Prefilter
    learned: Learned
    searched: Mapping[Span, Searched] = field(default_factory=dict)


@read_only
class _Part:
    first: int
    """The number that its first line has among its messages."""
    collected: Collected
    blocks: list[tuple[int, bytes, Marks]]
    """The newlines, the last line and the marks of each."""


def read_in_parts(
    collector: Collector, log: LogBlocks, finder: TraceFinder, advance: Callable[[int], None], workers: Workers
) -> None:
    spans = list(log.spans())
    count = min(_count_parts(log.size), len(spans))
    edges = [len(spans) * index // count for index in range(count + 1)]
    learned = collector.prefixes.learned()
    tasks = [_Task(spans[start:end], collector.prefilter, learned) for start, end in pairwise(edges)]
    # The start-up and the failure take longest, so the last part does not wait for its turn.
    results = _read_all(log, [tasks[-1], *tasks[:-1]], advance, workers)
    last = next(results)
    number = 1
    for task, part in zip(tasks, chain(results, [last]), strict=True):
        collector.adopt(part.collected, number - part.first)
        for (start, end), (newlines, last_line, marks) in zip(task.spans, part.blocks, strict=True):
            block = Block(partial(log.load, start, end), end - start, newlines, last_line, None)
            finder.note(number, block, marks)
            collector.tail.add(number, block.size, block.load)
            number += newlines


def _count_parts(size: int) -> int:
    """Each number keeps two or four children equally busy. Smaller parts would spend their time on the margins."""
    return 16 if size > 16 * limits.PART_BYTES else 8 if size > 8 * limits.PART_BYTES else 4


def _read_all(
    log: LogBlocks, tasks: Sequence[_Task], advance: Callable[[int], None], workers: Workers
) -> Iterator[_Part]:
    path = getattr(log.file, "name", None)
    if workers.most < 2 or not isinstance(path, str):
        yield from (_read(log, task, advance) for task in tasks)
        return
    from nccl_doctor.sources.workers import map_in_processes

    finder = tasks[0].prefilter.finder  # Forked children inherit it.
    searched = workers.head_start.finish(log.file, finder) if workers.head_start else {}
    tasks = [
        replace(task, searched={span: searched[span] for span in task.spans if span in searched}) for task in tasks
    ]
    in_child = partial(_read_in_child, path, os.fstat(log.file.fileno()), log.size)
    here = partial(_read, log, advance=lambda _: None)
    parts = map_in_processes(here, zip(tasks), workers.at_most(len(tasks)), in_child, partial(advance, 0))
    for task, part in zip(tasks, parts, strict=True):
        advance(task.spans[-1][1] - task.spans[0][0])
        yield part


def _read_in_child(path: str, opened: os.stat_result, size: int, task: _Task) -> _Part:
    with open(path, "rb", buffering=0) as file:
        if not os.path.samestat(os.fstat(file.fileno()), opened):
            raise OSError("the file was replaced")  # The parent still has it open, and takes over.
        return _read(LogBlocks(file, size), task, lambda _: None, threads=False)


def _read(log: LogBlocks, task: _Task, advance: Callable[[int], None], threads: bool = True) -> _Part:
    """A message may reach across a cut. So a margin is read on each side, whose own messages are dropped."""
    collector = Collector(task.prefilter, limits.KEPT_BYTES // 2)
    collector.prefixes.adopt(task.learned)
    start, end = task.spans[0][0], task.spans[-1][1]
    collector.own = range(0)
    number = first = 1 + _read_margin(collector, log, start, (max(start - limits.MARGIN_BYTES, 0), start), 1)
    collector.own = range(first, 1 << 62)
    sieve, blocks = Sieve(collector), []
    with closing(log.search(task.spans, task.prefilter.finder, threads, task.searched)) as found:
        for block in found:
            blocks.append((block.newlines, block.last_line, sieve.read(number, block)))
            number += block.newlines
            advance(block.size)
    collector.own = range(first, number + (not block.last_line.endswith(b"\n")))
    _read_margin(collector, log, end, (end, min(end + limits.MARGIN_BYTES, log.size)), number)
    collector.assembler.finish()
    sieve.flush()
    return _Part(first, collector.collected(), blocks)


def _read_margin(collector: Collector, log: LogBlocks, cut: int, margin: Span, number: int) -> int:
    """Returns how many lines it has. A cut within an overlong line gets none."""
    if margin[0] == margin[1] or log.read(cut - 1, cut) != b"\n":
        return 0
    (block,) = log.search([margin], collector.prefilter.finder, threads=False)
    Sieve(collector).read(number, block)
    return block.newlines
