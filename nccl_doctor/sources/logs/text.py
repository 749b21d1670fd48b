"""Reads one log: a small or pasted one line by line, a large one by searching it."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from nccl_doctor.facts.log import LogFile
from nccl_doctor.lazy import lazy
from nccl_doctor.sources.cores import ALONE, Workers
from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.clean import clean
from nccl_doctor.sources.logs.collect import Collector
from nccl_doctor.sources.logs.excerpt import Excerpts
from nccl_doctor.sources.logs.search import Prefilter
from nccl_doctor.sources.logs.streams import Stream
from nccl_doctor.sources.logs.wraps import Wrapping, find_wrapping

SMALL_BYTES = 256 * limits.KIB
"""Up to here, reading every line is quicker than preparing a search."""
PASTE_BYTES = limits.MIB
"""No forum takes more, so arrows and curly quotes in a larger text are the job's own."""
_QUOTE = lazy(r" {0,3}(?:> ?){1,8}")
_FENCE = lazy(r"^((?:> ?){0,8})(?: {0,3}```(?:\w{0,20}\s*$)?|`(?=[^`]*`?$))|```$")
_PASTED = (b"&gt;", b"&quot;", b"&#39;", b"&#x27;", b"&nbsp;", "\u00a0".encode(), "“".encode(), " → ".encode())
_Lines = list[tuple[int, str]]


class TextReader:
    def __init__(self, prefilter: Prefilter, workers: Workers = ALONE, shares: int = 1) -> None:
        """`shares` readers read the inputs together, and divide the budgets."""
        self._prefilter, self._workers = prefilter, workers
        self._small_bytes_left = SMALL_BYTES // shares
        self._excerpts = Excerpts(_as_written, shares)
        self._width: int | None = None
        """Of the last wrapped text. The next may come from the same terminal."""

    def read(self, name: str, stream: Stream, advance: Callable[[int], None]) -> LogFile:
        """`advance` hears of the bytes that are read past the stream, from its file."""
        collector = Collector(self._prefilter)
        excerpt = self._excerpts.take(name, stream)
        end = self._feed_stream(collector, stream, advance)
        log = collector.result(name, collector.tail.candidates(), end)
        if (line := collector.short_of_memory_at) and not stream.problem:
            stream.problem = (
                f"It was read to its end, but from line {line:,} on, similar errors were folded to stay within the"
                " limit on memory. Lists of ranks may be incomplete."
            )
        return replace(log, excerpt=excerpt)

    def _feed_stream(self, collector: Collector, stream: Stream, advance: Callable[[int], None]) -> _Lines:
        """Returns the last lines."""
        head = stream.head.replace(b"\0", b"")
        collector.prefixes.learn(head.decode(errors="ignore"))
        start = stream.look(self._small_bytes_left + 1)
        if b"\n" not in head and b"\n" not in start and head.count(b"\r") > 1 + 2 * head.count(b"%|"):
            read = stream.read  # Lines end with a carriage return alone.
            stream = Stream(lambda size: read(size).replace(b"\r", b"\n"))
        if len(start) <= self._small_bytes_left:
            self._small_bytes_left -= len(start)
        elif not self._looks_pasted(stream):
            from nccl_doctor.sources.logs.large import read_large

            read_large(collector, stream, advance, self._workers)
            return collector.tail.lines()
        number, end = 1, []
        for raw in stream.blocks():
            block = raw.replace(b"\0", b"")
            collector.tail.add(number, len(block), partial(bytes, block))
            lines = block.decode(errors="ignore").split("\n")
            end = self._feed_all(collector, enumerate(lines if lines[-1] else lines[:-1], number))
            number += len(lines) - 1
        return end

    def read_lines(self, name: str, lines: Iterable[tuple[int, str]]) -> LogFile:
        collector = Collector(self._prefilter)
        numbered = list(lines)
        end = self._feed_all(collector, numbered)
        return collector.result(name, reversed(numbered), end)

    def _feed_all(self, collector: Collector, lines: Iterable[tuple[int, str]]) -> _Lines:
        """Returns the lines as the job wrote them."""
        pasted = list(lines)
        numbered = [(number, _as_written(line)) for number, line in pasted]
        wrapping = find_wrapping([line for _, line in numbered[:5000]], self._width)
        self._width = wrapping.width if wrapping else self._width
        written = list(_unwrapped(numbered, wrapping)) if wrapping else numbered
        for number, line in written:
            collector.feed(number, line)
        # What follows the last block of code in a post is the poster's, not the job's.
        fences = [number for number, line in pasted if line.lstrip("> ").startswith("```")]
        end = fences[-1] if fences and len(fences) % 2 == 0 else math.inf
        return [(number, line) for number, line in written if number < end]

    def _looks_pasted(self, stream: Stream) -> bool:
        """Such a text may spell a literal in a way that the search does not know."""
        head = stream.head
        if any(head.count(sign) > 2 for sign in _PASTED) and len(stream.look(PASTE_BYTES + 1)) <= PASTE_BYTES:
            return True
        lines = head[: 8 * limits.KIB].decode(errors="ignore").replace("\r\n", "\n").split("\n")
        return find_wrapping(lines[:-1], self._width) is not None


def _as_written(line: str) -> str:
    """Undoes what a terminal or a forum did to the line, unless it is a collector's JSON."""
    if '{"' in line[:200]:
        return line
    line = clean(line.rstrip("\r"))
    if "`" in line:
        line = _FENCE.sub(r"\1", line)
    quote = _QUOTE.match(line) if ">" in line[:4] else None
    # A wrapped line may start with the end of an arrow or of `<module>`.
    return line[quote.end() :] if quote and (quote[0].endswith(" ") or quote.end() == len(line)) else line


def _unwrapped(lines: list[tuple[int, str]], wrapping: Wrapping) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    first = 0
    for number, line in lines:
        joint = wrapping.joint(parts[-1], line) if parts else None
        if joint is not None:
            parts += joint, line
            continue
        if parts:
            yield first, "".join(parts)
        first, parts = number, [line]
    yield first, "".join(parts)
