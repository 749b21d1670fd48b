"""Words the literals for the search of a large log: in every spelling, and so that it is quick on trace lines.

A line that holds a literal holds one of these too. The reverse need not be true, since each line with a hit is read.
"""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from nccl_doctor.facts.log import shape
from nccl_doctor.model.literals import LiteralIndex
from nccl_doctor.sources.logs.finders import Family, Sought

_TRACE_LINE = (
    b"node-1:41:99 [3] nccl info allreduce: allgather: reducescatter: broadcast: send: recv: opcount 0 sendbuff 0x7f00"
    b" recvbuff 0x7f00 count 1 datatype 7 op 0 root 0 comm 0x55 [nranks=8] stream 0x55 (nil)\n"
)
_SHORTEST = 8
_WEIGHTS = (4, 4, 2, 2, 1, 1)
"""Of a literal's last pairs of bytes, from its end."""


def sought(marks: Sequence[bytes], caseless: Iterable[str], exact: Iterable[str]) -> Sought:
    """The `marks` come first and stay as they are. A literal that spans lines is sought by its longest."""
    longest = (max(literal.split("\n"), key=len) for literal in caseless)
    common = {*_pairs(_TRACE_LINE + b"".join(b" %02x " % number for number in range(256)))}
    trimmed = {_trimmed(spelling, common) for literal in longest if literal for spelling in _spellings(literal)}
    words = {spelling for word in exact for spelling in _spellings(word)}
    return Sought([*marks, *_fewest(sorted(trimmed))], sorted(words), _glog_errors(), len(marks))


def _spellings(literal: str) -> set[bytes]:
    """As it stands in a plain log, and in the JSON lines of Python and of Go."""
    if not re.search(r'[^ -~]|["\\<>&]', literal):
        return {literal.encode()}
    escaped = json.dumps(literal)[1:-1]
    by_go = escaped.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
    return {spelling.encode(errors="replace") for spelling in (literal, escaped, by_go)}


def _pairs(text: bytes) -> list[tuple[int, int]]:
    """What hyperscan's first, rough test sees: pairs of bytes, and of the second only the low five bits."""
    return [(first, second & 0x1F) for first, second in pairwise(text)]


def _trimmed(literal: bytes, common: set[tuple[int, int]]) -> bytes:
    """Cuts a literal where it ends least like a trace line. hyperscan goes by the end, and is then much quicker."""
    is_common = [pair in common for pair in _pairs(literal)]

    def likeness(length: int) -> int:
        return sum(weight for weight, seen in zip(_WEIGHTS, is_common[length - 2 :: -1], strict=False) if seen)

    # One word, such as `running` or `training`, may stand in every line of a log, if only in a host's name.
    second_word = re.search(rb"\w[^\w.-].{0,2}", literal)
    shortest = max(_SHORTEST, second_word.end() if second_word else 0)
    return literal[: min(range(len(literal), shortest - 1, -1), key=likeness, default=len(literal))]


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
