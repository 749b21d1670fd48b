"""Mends the exceptions of processes without a prefix that print their tracebacks at the same time.

Python writes the indent, the source, the exception's module, its class, the colon, the text and each line break with
calls of their own. Those pieces stay whole, but come in any order: `KeyErrorKeyError: : 'lr''lr'`.
"""

import re
from collections.abc import Iterable

from nccl_doctor.lazy import lazy

_CLASS = lazy(
    r"[: ]{0,200}(?P<module>[a-z_.\d]{0,400}\.)?[a-z_.]{0,400}?"
    r"(?P<name>(?:[A-Z]\w{0,60}?)??(?:Error|Exception|Interrupt))(?=$|[:A-Za-z']|  )"
)
_MAX_SOURCES = 100
_MIN_PIECE = 4
_OPENING = 20


def once(text: str) -> str:
    """Cuts a text where it starts again."""
    for end in range(_MIN_PIECE, _OPENING):
        if text[end:].lstrip(": ").startswith(text[:end]):
            return text[:end]
    again = text.find(text[:_OPENING], _OPENING)
    return text if again < 0 else text[:again].rstrip(": ")


class TornTracebacks:
    """The pieces that have been seen of one bundle of tracebacks."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._sources = set(sources)
        self._exception = ""
        self._text_is_due = False
        self._classes = 0
        self._raised = 0

    def mend(self, line: str, is_indented: bool, writers: int) -> str | None:
        """Returns the exception that a line completes, "" for loose pieces, and None for any other line."""
        rest = line
        if self._exception or _CLASS.match(line):
            for source in sorted((source for source in self._sources if source in line), key=len, reverse=True):
                rest = rest.replace(source, "")
        found = _CLASS.match(rest)
        if found and found["name"] != "Error" and (self._exception or not is_indented or ": " in rest):
            module = found["module"] or ""
            is_whole = ".." not in module and module[:1] != "." and once(module) == module
            self._exception = (module if is_whole else "") + found["name"]
            self._classes += rest.count(found["name"])
            return self._with_text(rest[found.end() :], writers)
        if not self._exception:
            self._note_source(line)
        elif rest.lstrip().startswith(":") or (self._text_is_due and not is_indented):
            return self._with_text(rest, writers)
        return None if rest.strip() else ""

    def count_exception(self) -> None:
        self._raised += 1

    def is_complete(self, writers: int) -> bool:
        """Tells whether every writer has named its exception."""
        return max(self._classes, self._raised) >= writers

    def _with_text(self, rest: str, writers: int) -> str:
        pieces = re.split(rf"{re.escape(self._exception)}|{self._exception.rpartition('.')[2]}", rest)
        text = next((text for piece in pieces if (text := piece.lstrip(": ").rstrip().removesuffix(" :"))), "")
        self._text_is_due = not text and (self._text_is_due or ":" in rest)
        if text:
            return f"{self._exception}: {once(text)}"
        # Some have no text, and torchrun's is on the lines that follow.
        has_no_text = self._exception.endswith(("Interrupt", "ChildFailedError"))
        is_bare = not (self._text_is_due or self._raised) and self._classes >= writers
        return self._exception if has_no_text or is_bare else ""

    def _note_source(self, line: str) -> None:
        for piece in line.split("    "):
            if len(piece.strip()) >= _MIN_PIECE and len(self._sources) < _MAX_SOURCES:
                self._sources.add(once(piece.strip()))
