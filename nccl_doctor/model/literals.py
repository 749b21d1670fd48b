"""Says which patterns can match a message, by the fixed texts that they need."""

from collections import defaultdict
from collections.abc import Iterable

from nccl_doctor.facts.log import shape


class LiteralIndex:
    """Files each literal under its first four bytes, so that a text is searched for few of them."""

    def __init__(self, literals: Iterable[Iterable[str]]) -> None:
        """Takes the literals of each pattern."""
        self._by_start: dict[tuple[int, ...], list[tuple[bytes, int]]] = defaultdict(list)
        for position, some in enumerate(literals):
            for literal in map(shape, some):
                self._by_start[tuple(literal[:4]) if len(literal) >= 4 else ()].append((literal, position))

    def positions(self, text: bytes) -> list[int]:
        """The positions, in order, of the patterns that have a literal in this `shape` of a message."""
        starts = self._by_start.keys() & zip(text, text[1:], text[2:], text[3:], strict=False)
        filed = (entry for start in (*starts, ()) for entry in self._by_start.get(start, ()))
        return sorted({position for literal, position in filed if text.find(literal) >= 0})
