"""Release numbers of NCCL, torch, CUDA and the driver."""

import re
from functools import lru_cache

MAX_LENGTH = 200


@lru_cache(maxsize=256)
def release(text: str) -> tuple[int, ...]:
    """The numbers of the first version in the text, if any. A build such as `2.6.0a0+nv24.12` counts as 2.6.0."""
    from packaging.version import VERSION_PATTERN, Version  # Slow to import, and many logs need no comparison.

    found = re.search(VERSION_PATTERN, text[:MAX_LENGTH], re.VERBOSE | re.IGNORECASE | re.ASCII)
    return Version(found[0]).release if found else ()


def is_before(version: str | None, other: str) -> bool:
    """Whether `version` is older than `other`. An unknown version counts as a recent one."""
    return () < release(version or "") < release(other)
