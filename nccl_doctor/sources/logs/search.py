"""What is sought in a log: the literals of the rules and of the model, and the words of errors."""

import json
import zlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from nccl_doctor.facts.log import DIGIT_MASK, shape
from nccl_doctor.lazy import lazy
from nccl_doctor.model.literals import LiteralIndex
from nccl_doctor.sources.logs.finders import Family, Finder, Sought, cached_finder
from nccl_doctor.sources.logs.patterns import ERROR_WORDS

FIRST_TRACE = b": opCount 0 "
INIT_COMPLETE = b" - Init COMPLETE"
MARKS = (FIRST_TRACE.lower(), INIT_COMPLETE.lower())
"""Where a communicator first shows."""
_MAX_SHAPES = 20_000
_TRACE_WORDS = (
    b"] nccl info allreduce: allgather: reducescatter: broadcast: send: recv: opcount 0 sendbuff 0x7f00 recvbuff 0x7f00"
    b" count 1 datatype 7 op 0 root 0 comm 0x55 [nranks=8] stream 0x55 (nil)"
)
_SHORTEST_TRIMMED = 8
_ESCAPED_IN_JSON = lazy(r'[^ -~]|["\\<>&]')


def _spellings(literal: str) -> set[bytes]:
    """As it stands in a plain log, and in the JSON lines of Python and of Go."""
    if not _ESCAPED_IN_JSON.search(literal):
        return {literal.encode()}
    escaped = json.dumps(literal)[1:-1]
    by_go = escaped.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
    return {spelling.encode(errors="replace") for spelling in (literal, escaped, by_go)}


def _trimmed(literal: bytes) -> bytes:
    """Hyperscan goes by a literal's last bytes. Those that trace lines hold too would slow it by a third there."""
    for length in range(len(literal), _SHORTEST_TRIMMED - 1, -1):
        if literal[length - 3 : length] not in _TRACE_WORDS:
            return literal[:length]
    return literal


def _fewest(literals: Sequence[bytes]) -> list[bytes]:
    """Leaves out the literals that hold another. They would find no further line, and slow the search."""
    texts = [literal.decode(errors="replace") for literal in literals]
    index = LiteralIndex([text] for text in texts)

    def holds_another(literal: bytes, text: str) -> bool:
        return any(literals[other] in literal and literals[other] != literal for other in index.positions(shape(text)))

    return [literal for literal, text in zip(literals, texts, strict=True) if not holds_another(literal, text)]


def _glog_errors() -> Family:
    """Such a line starts like `E1225 `. Anything shorter could be part of a host's name, and so of every line."""
    dates = [b"E%02d%02d " % (month, day) for month in range(20) for day in range(40)]
    return Family(rb"E[01]\d[0-3]\d ", dates)


class Prefilter:
    """What the caller wants to see."""

    def __init__(self, literals: tuple[str, ...], structural: tuple[str, ...]) -> None:
        self._arguments = literals, structural
        self._structural = frozenset(filter(None, structural))
        self._literals = sorted(self._structural.union(filter(None, literals)))
        self._shapes: dict[bytes, list[str]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A forked child finds its parent's in the cache, with the compiled search."""
        return shared_prefilter, self._arguments

    @cached_property
    def finder(self) -> Finder:
        """Finds `MARKS`, which it numbers from 0, and the lines that may become messages."""
        code = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("search.py", "finders.py"))
        return cached_finder(repr((zlib.crc32(code), ERROR_WORDS, self._literals)).encode(), self._sought)

    def _sought(self) -> Sought:
        """A literal that spans lines is sought by its longest."""
        longest = (max(literal.split("\n"), key=len) for literal in self._literals)
        caseless = sorted({_trimmed(spelling) for literal in longest if literal for spelling in _spellings(literal)})
        exact = sorted({spelling for word in ERROR_WORDS for spelling in _spellings(word)})
        return Sought([*MARKS, *_fewest(caseless)], exact, _glog_errors())

    def literals_in(self, text: str) -> tuple[tuple[str, ...], bool]:
        """The literals in the text, and whether one of them is structural."""
        lower = text.lower()
        key = lower.encode("utf-8", "replace").translate(DIGIT_MASK)
        candidates = self._shapes.get(key)
        if candidates is None:
            if len(self._shapes) >= _MAX_SHAPES or len(key) > 2000:
                self._shapes.clear()
            candidates = self._shapes[key] = self.candidates(key)
        if not candidates:
            return (), False
        held = tuple([literal for literal in candidates if literal in lower])
        return held, not self._structural.isdisjoint(held)

    def candidates(self, text_shape: bytes) -> list[str]:
        """The literals that a text of this shape may hold."""
        return [self._literals[position] for position in self._index.positions(text_shape)]

    @cached_property
    def _index(self) -> LiteralIndex:
        return LiteralIndex([literal] for literal in self._literals)


@lru_cache(maxsize=1)
def shared_prefilter(literals: tuple[str, ...], structural: tuple[str, ...]) -> Prefilter:
    return Prefilter(literals, structural)
