"""Keeps between runs what is slow to make. A cache that is stale, damaged or unwritable costs only time."""

import contextlib
import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")


def cached(
    name: str, stamp: bytes, make: Callable[[], _T], save: Callable[[_T], bytes], restore: Callable[[bytes], _T]
) -> _T:
    """Returns what `make` returns. `stamp` must change whenever that would."""
    try:
        file = _file(name)
    except RuntimeError:  # There is no home folder.
        return make()
    with contextlib.suppress(Exception):  # Also what a library raises for a file from another kind of processor.
        saved_stamp, saved = _read(file)
        if saved_stamp == stamp:
            return restore(saved)
    made = make()
    saved = save(made)
    draft = file.with_suffix(f".{os.urandom(4).hex()}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_header(stamp, saved) + saved)
        draft.replace(file)
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()
    return made


def last_cached(name: str) -> bytes:
    """Returns what was saved last, stale or not. Raises if it is missing or damaged."""
    return _read(_file(name))[1]


def files_stamp(files: Iterable[str] = (), folders: Iterable[Path] = ()) -> bytes:
    """Changes whenever one of the files does, or one that lies directly in one of the folders."""
    listed = sorted(entry.path for folder in folders for entry in os.scandir(folder) if entry.is_file())
    stats = ((path, os.stat(path)) for path in (*files, *listed))
    return os.fsencode(
        "\n".join(f"{path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" for path, stat in stats)
    )


def _file(name: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nccl-doctor")
    return folder / f"{name}-{zlib.crc32(os.fsencode(__file__)):08x}"  # Each installation has its own.


def _read(file: Path) -> tuple[bytes, bytes]:
    """Returns the stamp, and what was saved under it."""
    content = file.read_bytes()
    _, length, rest = content.split(b" ", 2)
    stamp, saved = rest[: int(length)], rest[int(length) + 1 :]
    if not content.startswith(_header(stamp, saved)):
        raise ValueError(f"{file} is damaged")
    return stamp, saved


def _header(stamp: bytes, saved: bytes) -> bytes:
    """Much of a file is used later or never, so only a checksum shows in time that it is damaged."""
    return b"%08x %d %s\n" % (zlib.crc32(saved), len(stamp), stamp)
