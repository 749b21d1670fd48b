"""What is sought in a log: the literals of the rules and of the model, and the words of errors."""

from functools import cached_property, lru_cache
from typing import Any

from nccl_doctor.facts.log import DIGIT_MASK
from nccl_doctor.model.literals import LiteralIndex
from nccl_doctor.sources.logs.finders import Finder, cached_finder
from nccl_doctor.sources.logs.patterns import ERROR_WORDS
from nccl_doctor.sources.logs.sought import sought

INFO_MARK = b"] NCCL INFO "
"""It ends the header of a line of NCCL's."""
FIRST_TRACE = b": opCount 0 "
INIT_COMPLETE = b" - Init COMPLETE"
MARKS = (FIRST_TRACE.lower(), INIT_COMPLETE.lower())
"""Where a communicator first shows."""
_MAX_SHAPES = 20_000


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
        return cached_finder(sought, MARKS, self._literals, ERROR_WORDS)

    def literals_in(self, text: str) -> tuple[tuple[str, ...], bool]:
        """The literals in the text, and whether one of them is structural."""
        lower = text.lower()
        shape = lower.encode("utf-8", "replace").translate(DIGIT_MASK)
        candidates = self._shapes.get(shape)
        if candidates is None:
            if len(self._shapes) >= _MAX_SHAPES or len(shape) > 2000:
                self._shapes.clear()
            candidates = self._shapes[shape] = self.candidates(shape)
        if not candidates:
            return (), False
        held = tuple([literal for literal in candidates if literal in lower])
        return held, not self._structural.isdisjoint(held)

    def candidates(self, shape: bytes) -> list[str]:
        """The literals that a text of this shape may hold."""
        return [self._literals[position] for position in self._index.positions(shape)]

    @cached_property
    def _index(self) -> LiteralIndex:
        return LiteralIndex([literal] for literal in self._literals)


@lru_cache(maxsize=1)
def shared_prefilter(literals: tuple[str, ...], structural: tuple[str, ...]) -> Prefilter:
    return Prefilter(literals, structural)
