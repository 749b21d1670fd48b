"""A process's variables as they are now. /proc has only those of its start, before Ray or Lightning gave it a rank."""

import os
import struct
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from nccl_doctor.sources.machine import procfs

_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_FIXED_ADDRESSES, _DYNAMIC_SYMBOLS = 2, 11
_SECTION, _SYMBOL = struct.Struct("<4xI16xQQI20x"), struct.Struct("<I2xHQ8x")
_POINTER_BYTES, _MAX_ENTRY, _MAX_VARIABLES = 8, 4096, 10_000


def live_environment(pid: int) -> dict[str, str]:
    """Reads the C library's `environ` from the process's memory. That takes the same permission as py-spy."""
    try:
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:

            def pointer(address: int) -> int:
                return int.from_bytes(os.pread(memory.fileno(), _POINTER_BYTES, address), "little")

            table = pointer(next(_addresses_of_environ(pid)))
            entries = takewhile(bool, (pointer(table + _POINTER_BYTES * index) for index in range(_MAX_VARIABLES)))
            texts = [os.pread(memory.fileno(), _MAX_ENTRY, entry).partition(b"\0")[0] for entry in entries]
    except (OSError, StopIteration, OverflowError, IndexError, struct.error):
        return procfs.environment(pid)
    return {name: value for name, _, value in (os.fsdecode(text).partition("=") for text in texts)}


def _addresses_of_environ(pid: int) -> Iterator[int]:
    """The program's own copy of the symbol counts if it has one, and else the C library's."""
    starts: dict[str, int] = {}
    for line in procfs.read(pid, "maps").splitlines():
        fields = os.fsdecode(line).split(maxsplit=5)
        starts.setdefault(fields[-1], int(fields[0].partition("-")[0], 16))
    libraries = [path for path in starts if os.path.basename(path).startswith(("libc.so", "libc-"))]
    for path in (procfs.link(pid, "exe") or "", *libraries):
        if path in starts and (found := _find_symbol(f"/proc/{pid}/root{path}")):
            offset, is_fixed = found
            yield offset if is_fixed else starts[path] + offset


def _find_symbol(path: str) -> tuple[int, bool] | None:
    """Returns the value of `environ` in an ELF file that defines it, and whether that is a fixed address."""
    data = Path(path).read_bytes()
    if not data.startswith(_ELF_64_LITTLE_ENDIAN):
        return None
    kind, table, number = struct.unpack_from("<16xH22xQ12xH", data)
    sections = list(_SECTION.iter_unpack(data[table : table + number * _SECTION.size]))
    for section, start, size, names in sections:
        if section == _DYNAMIC_SYMBOLS:
            for name, defined_in, value in _SYMBOL.iter_unpack(data[start : start + size]):
                if defined_in and data.startswith((b"environ\0", b"__environ\0"), sections[names][1] + name):
                    return value, kind == _FIXED_ADDRESSES
    return None
