"""Types of command-line values that several commands take."""

from __future__ import annotations

import argparse

MAX_SECONDS = 86400


def count(word: str) -> int:
    if not (word.isascii() and word.isdecimal() and 0 < int(word) < 1 << 31):
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number above 0")
    return int(word)


def seconds(word: str) -> float:
    try:
        if 0 < float(word) <= MAX_SECONDS:
            return float(word)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{word!r} is not a number of seconds between 0 and {MAX_SECONDS}")
