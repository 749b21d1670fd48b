"""Rejoins lines that a terminal or a mail program wrapped."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nccl_doctor.lazy import lazy
from nccl_doctor.sources.logs import patterns

_NARROWEST, _WIDEST = 40, 400
_USUAL_WIDTHS = (80, 100, 120)
_FEWEST_LINES = 8
_MASK = str.maketrans("123456789", "0" * 9)


_SURE_START = lazy(
    r"\[(?:rank|default)\d+\]:|\[?[IWEF]\d{3,4} \d\d:|\[[IWEF] \w+\.\w+:|[\w.-]{1,100}:\d+:\d+ \[-?\d+\] "
    r'|\[?\d{4}-\d\d-\d\d[T ]\d|Traceback \(most| *File "|frame #\d|#\d+ \S+ from |terminate called |\{"|srun: '
    r"|\[\d+,\d+\]<std|slurmstepd: |[│╭╰]|\| |[|+][=-]{9}|={20}|-{20}|\*{20}| {2,}\w+ *: | {4}"
    r"|(?:INFO|WARNING|ERROR)[: ]|NCCL version \d\S+\+|/\S{1,300}\.py:\d+: \w*Warning"
)
_LABEL = lazy(r" {0,4}(?:[\d.]{1,15}:(?= |$)|\[[\w,/.@-]{1,80}\]|[a-z][\w.-]{0,60}\d(?::| +\|)|\(\w{0,40} ?pid=)")


def _opening(line: str) -> str:
    """A launcher's label, or else the first few characters; digits aside."""
    label = _LABEL.match(line)
    return (label[0] if label else line[:12].ljust(12)).translate(_MASK)


def _is_start(line: str) -> bool:
    return bool(
        not line.strip()
        or _SURE_START.match(line)
        or patterns.NCCL_RESULT.match(line)
        or patterns.CONTINUATION.match(line)
        or ((raised := patterns.EXCEPTION.match(line)) and raised[1] not in ("Error", "Exception"))
    )


def _first_word(line: str) -> int:
    return len(line.lstrip().partition(" ")[0])


class Wrapping(NamedTuple):
    """How one text was wrapped: at any character, or between words."""

    width: int
    by_words: bool
    keeps_spaces: bool
    openings: set[str]

    def joint(self, line: str, following: str) -> str | None:
        """What joins the two, or None if they are separate lines."""
        room = self.width - len(line)
        reach = _first_word(following) if self.by_words else 0 if self.keeps_spaces else 2
        if not 0 <= room <= reach or line.endswith("     ") or _opening(following) in self.openings:
            return None
        if _is_start(following) and not (room == 0 and following.startswith(("====", "----", "****"))):
            return None
        if not self.by_words:
            return " " * room
        if following.startswith("  ") or (room > 20 and line.endswith((".", "!", ")"))):
            return None
        is_cut = room == 0 and len(line.rpartition(" ")[2]) + reach > self.width
        return "" if is_cut or self.keeps_spaces or re.search(r"[A-Za-z]-$", line[-2:]) else " "


def find_wrapping(lines: Sequence[str], likely_width: int | None = None) -> Wrapping | None:
    """A width counts only if no line of the log is longer, and lines that reach it go on in the next."""
    for width in sorted(set(map(len, lines)), reverse=True)[:6]:
        if _NARROWEST <= width <= _WIDEST and (wrapping := _wrapping_at(width, lines, width == likely_width)):
            return wrapping
        if not all(_is_prose(lines, index) for index, line in enumerate(lines) if len(line) == width):
            break
    return None


def _is_prose(lines: Sequence[str], index: int) -> bool:
    """What the user wrote around a paste may be longer than the log's lines."""
    if _is_start(lines[index]):
        return False
    is_apart = any(not line.strip() for line in lines[max(0, index - 1) : index + 2])
    return is_apart or not re.search(r"[/=\[]|\w_\w|\d", lines[index])


def _wrapping_at(width: int, lines: Sequence[str], is_likely: bool) -> Wrapping | None:
    pairs = list(pairwise(lines))
    reaching = [
        (line, following)
        for line, following in pairs
        if len(line) <= width <= len(line) + _first_word(following)
        and not (following.startswith("  ") or _is_start(following) or _opening(following) == _opening(line))
    ]
    if not reaching:
        return None
    # A line after a short one surely starts a line of the log, and shows how those look.
    openings = {
        _opening(following)
        for line, following in pairs
        if len(line) + _first_word(following) < width - 1 and not line.endswith("Last error:")
    }
    openings.add(_opening(lines[0]))
    torn = [(line, following) for line, following in reaching if _opening(following) not in openings]
    mid_sentence = [(line, following) for line, following in torn if not line.endswith((".", ")", "!", ":", "]"))]
    full = [line for line, _ in torn if len(line) == width]
    is_ragged = sum(len(line) < width - 2 for line, _ in torn) > len(full) // 2
    is_cut = any(len(line) == width for line, _ in mid_sentence)
    # One sign is enough where every other line is known to start one of the log.
    doubts = sum(not (_is_start(line) or _is_prose(lines, index)) for index, line in enumerate(lines))
    is_only_doubt = is_likely or (sum(map(_is_start, filter(None, lines))) >= _FEWEST_LINES and doubts <= len(torn))
    if is_cut and len(full) >= (1 if width in _USUAL_WIDTHS or is_only_doubt else 2) and not is_ragged:
        return Wrapping(width, False, any(line.endswith(" ") for line in full), openings)
    signs = {line for line, following in mid_sentence if len(line) >= width - 20 and not following[0].isupper()}
    long_lines = sum(len(line) >= width - 20 for line in lines)
    if width <= 200 and len(signs) >= (1 if is_only_doubt else 2) and len(torn) >= long_lines // 3:
        return Wrapping(width, True, sum(line.endswith(" ") for line, _ in torn) > len(torn) // 2, openings)
    return None
