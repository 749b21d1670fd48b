"""Searches a block of trace lines only where something else stands between them.

Trace lines are what makes a log huge, and none becomes a message. The other lines give themselves away by a character
that no trace line has. If those are not as many as the counts say, the caller must search the whole block.
"""

from nccl_doctor.sources.logs.finders import Finder
from nccl_doctor.sources.logs.quick_bytes import stringzilla

INFO_MARK = b"] NCCL INFO "
"""It ends the header of a line of NCCL's."""
FIRST_TRACE = b": opCount 0 "
"""The finder numbers it 0."""
MAX_OTHERS = 100
"""With more other lines, to search the whole block is as quick."""
_ENDING = b"[nranks="
"""It stands near the end of a trace line, so one that was cut off counts as another line."""
_WORDS = (
    b"0123456789abcdefx:[] NCCL INFO AllReduce AllGather ReduceScatter Broadcast Send Recv opCount sendbuff recvbuff"
    b" count datatype op root comm nranks= stream (nil)\n"
)


def find_among_traces(data: bytes, newlines: int, last_line: bytes, finder: Finder) -> list[tuple[int, int]] | None:
    """Returns the hits in the other lines, after the first `FIRST_TRACE`. None if that cannot be done."""
    library = stringzilla()
    header, mark, _ = last_line.partition(INFO_MARK)
    if library is None or not (mark and _ENDING in last_line and last_line.endswith(b"\n")):
        return None
    others = newlines - library.count(data, _ENDING)
    if not 0 <= others <= MAX_OTHERS:
        return None
    usual = bytes({*_WORDS, *header})
    first = library.find(data, FIRST_TRACE)
    hits = [(0, first + len(FIRST_TRACE))] if first >= 0 else []
    end = 0
    for _ in range(MAX_OTHERS + 1):
        unusual = library.find_first_not_of(data, usual, end)
        if unusual < 0:
            return None if others else hits
        start, end = data.rfind(b"\n", 0, unusual) + 1, data.find(b"\n", unusual) + 1
        line = data[start:end]
        others -= 1 - line.count(_ENDING)
        hits += [(index, start + place) for index, place in finder.find(line, most=MAX_OTHERS)]
    return None
