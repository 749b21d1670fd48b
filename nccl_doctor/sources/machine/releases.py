"""Release numbers. `packaging` refuses some that occur here, and costs start-up time."""

from __future__ import annotations

import re
from functools import cache


@cache
def release(version: str) -> tuple[int, ...]:
    """The leading numbers of `2.6.0a0+df5bbc09d1.nv24.12`."""
    match = re.match(r"[0-9]{1,9}(\.[0-9]{1,9})*", version)
    return tuple(map(int, match[0].split("."))) if match else ()


def is_before(version: str | None, other: str) -> bool:
    """An unknown version counts as a recent one."""
    return bool(version and release(version) and release(version) < release(other))
