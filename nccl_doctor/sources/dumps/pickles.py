"""Reads pickles that hold only plain data, and refuses all others.

Refusing globals is not enough: the unpickler allocates whatever a damaged memo index asks for, and hashing nested
tuples can take for ever. So the opcodes are checked first, by a pattern, since `pickletools` is ten times slower.
"""

import io
import pickle
import re
from typing import Any

from nccl_doctor.sources.dumps.recorder import DumpError

_DAMAGED = "is a damaged or cut-off pickle"
_NAMES_CODE = "is a pickle that names code or objects, so it was refused and not run"
_CODE = (pickle.GLOBAL, pickle.STACK_GLOBAL, pickle.INST, pickle.OBJ, pickle.REDUCE, pickle.EXT1, pickle.EXT2)
_TUPLES = (pickle.TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3)
_LENGTH_BYTES = {pickle.BINUNICODE: 4, pickle.SHORT_BINUNICODE: 1, pickle.LONG1: 1, pickle.SHORT_BINBYTES: 1}
_SHORT_TEXT = b"|".join(re.escape(bytes([size])) + rb"\0\0\0.{%d}" % size for size in range(64))
# A turn of the outer loop is what costs time, so each takes several opcodes, in the order that dumps have them.
_PLAIN_RUN = re.compile(
    rb"(?:(?:h.h.h.h.h.h.h.h.|h.h.|h.|)"  # BINGET
    rb"[]})(Naesu\x88\x89\x94]*"  # Empty containers, MARK, None, APPEND(S), SETITEM(S), booleans, MEMOIZE
    rb"(?:r..[\0-\x7f]\0|j..[\0-\x7f]\0|q.|\x80."  # LONG_BINPUT and LONG_BINGET below 8 million, BINPUT, PROTO
    rb"|K.|M..|J....|\x8a\x08.{8}|G.{8}"  # Numbers
    rb"|X(?:" + _SHORT_TEXT + rb")|)){0,200}",
    re.DOTALL,
)


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise DumpError(_NAMES_CODE)

    def persistent_load(self, items: Any) -> list[Any]:
        return list(items)


def unpickle(data: bytes) -> Any:
    """Tuples come back as lists, which nothing can hash."""
    return unpickle_unchecked(_checked(data))


def unpickle_unchecked(data: bytes) -> Any:
    """Twice as quick, and runs no code either. But a damaged pickle may take any time and memory, or crash."""
    try:
        # Without a buffer to peek into, the unpickler would call `read` for every opcode.
        return _DataOnly(io.BufferedReader(io.BytesIO(data))).load()
    except (pickle.UnpicklingError, EOFError, LookupError, ValueError, TypeError, AttributeError, OverflowError):
        raise DumpError(_DAMAGED) from None


def _checked(data: bytes) -> bytes:
    pieces: list[bytes] = []
    copied = position = 0
    while position < len(data):
        run = _PLAIN_RUN.match(data, position)
        if run and run.end() > position:
            position = run.end()
            continue
        opcode = data[position : position + 1]
        position += 1
        if opcode == pickle.STOP:
            return b"".join([*pieces, data[copied:position]])
        if opcode in _LENGTH_BYTES:
            start = position + _LENGTH_BYTES[opcode]
            position = start + int.from_bytes(data[position:start], "little")
        elif opcode in _TUPLES:
            pieces += [data[copied:position], pickle.BINPERSID]
            copied = position
        elif opcode == pickle.FRAME:  # Optional, and its length would be wrong after the insertions.
            pieces.append(data[copied : position - 1])
            copied = position = position + 8
        else:
            raise DumpError(_NAMES_CODE if opcode in _CODE else _DAMAGED)
    raise DumpError(_DAMAGED)
