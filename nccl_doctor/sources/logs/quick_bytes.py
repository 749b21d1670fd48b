"""Counts the lines of megabytes with StringZilla, where it is installed."""

import importlib
from functools import cache
from types import ModuleType


@cache
def _stringzilla() -> ModuleType | None:
    try:
        return importlib.import_module("stringzilla")
    except ImportError:  # In a browser.
        return None


def count_lines(data: bytes) -> int:
    """Counts newlines. Unless lines are short, StringZilla does that seven times as fast as Python."""
    if len(data) < 4096 or data.count(b"\n", 0, 1024) > 32 or (library := _stringzilla()) is None:
        return data.count(b"\n")
    return int(library.count(data, b"\n"))
