"""Patterns that are compiled at their first use. A log needs few of them, and compiling all would slow start-up."""

import re
from typing import AnyStr, cast


class _Lazy:
    def __init__(self, pattern: str | bytes) -> None:
        self._pattern = pattern

    def __getattr__(self, name: str) -> object:
        method = getattr(re.compile(self._pattern), name)
        setattr(self, name, method)
        return method


def lazy(pattern: AnyStr) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Lazy(pattern))
