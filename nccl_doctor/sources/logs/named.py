"""The one kind of input that the reader knows: a path, a pipe, a string and a browser's file all become this."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import IO

from nccl_doctor.records import read_only


@read_only
class NamedStream:
    name: str
    """What the evidence cites. Names with one folder in front, such as `job7/rank0.log`, belong together."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    size: int | None = None
    """None for a pipe. With a size, the stream can be opened again and allows seeking."""
    is_explicit: bool = True
    """The user chose this very input, as opposed to the folder that holds it."""
    is_path: bool = False
    """The name is a path on this machine."""

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> NamedStream:
        return cls(name, partial(io.BytesIO, data), len(data))

    @classmethod
    def of_text(cls, name: str, text: str) -> NamedStream:
        return cls.of_bytes(name, text.encode("utf-8", "replace"))

    @classmethod
    def of_path(cls, path: str, size: int | None, is_explicit: bool) -> NamedStream:
        absolute = os.path.abspath(path)
        return cls(path, partial(io.FileIO, absolute), size, is_explicit, is_path=True)


Input = str | os.PathLike[str] | NamedStream
"""A path may name a folder or hold wildcards, and `-` is standard input."""
