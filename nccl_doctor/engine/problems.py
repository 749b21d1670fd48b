"""Faults in rule files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from nccl_doctor.errors import DoctorError


class RuleError(DoctorError):
    """Starts with the file and line."""


class FactError(DoctorError):
    """A bug of ours: the code that derives a fact failed."""


class InvalidText(ValueError):
    """A bad pattern, expression or template; `located` adds the place."""


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidText as error:
        raise RuleError(f"{place}: {error}") from None


def suggestion(word: str, choices: Iterable[str]) -> str:
    import difflib

    known = sorted(choices)
    if close := difflib.get_close_matches(word, known, n=1):
        return f"; did you mean {close[0]!r}?"
    return f"; choose from {', '.join(known)}" if 0 < len(known) <= 25 else ""
