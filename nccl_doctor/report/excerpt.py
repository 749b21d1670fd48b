"""Cuts a long line of a log down to the words that decide the diagnosis."""

import re

from nccl_doctor.report.layout import wrap
from nccl_doctor.words import clip

INSTALLED_AT = re.compile(r"(?<![^\s\"'(])/\S{0,300}/(?:site|dist)-packages/")
TELLING_WORD = re.compile(r"\w{6,}|\d{2,}")
GAP, MAX_WORDS = "[...]", 400


def excerpt(text: str, about: str, rows: int, width: int) -> str:
    """Keeps the opening, which names the kind of error, and the stretch that shares most words with `about`."""
    words = [clip(word, width) for word in INSTALLED_AT.sub(".../", text).split()]
    if len(words) > MAX_WORDS:
        words[MAX_WORDS // 2 : -MAX_WORDS // 2] = [GAP]
    telling = set(TELLING_WORD.findall(about.lower().replace(",", "")))
    budget = rows * (width + 1)
    while len(wrap(kept := _within(words, telling, budget), width)) > rows and budget > 0:
        budget -= 4  # Wrapping leaves some of each row unused.
    return kept


def _within(words: list[str], telling: set[str], budget: int) -> str:
    if _count_within(words, budget) == len(words):
        return " ".join(words)
    opening = words[: max(_count_within(words, budget // 3), 1)]
    room = budget - len(" ".join([*opening, GAP, GAP]))
    shared = [telling.intersection(TELLING_WORD.findall(word.lower())) for word in words]
    known = set[str]().union(*shared[: len(opening)])

    def worth(stretch: slice) -> tuple[int, bool]:
        """Of equal stretches the last is best, since NCCL and torch put the reason at the end."""
        return len(set[str]().union(*shared[stretch]) - known), stretch.stop == len(words)

    starts = range(len(opening), len(words))
    stretches = [slice(start, start + count) for start in starts if (count := _count_within(words[start:], room))]
    most = max(map(worth, stretches), default=None)
    equals = [stretch for stretch in stretches if worth(stretch) == most] or [slice(len(opening), len(opening))]
    best = equals[0 if equals[0].stop == len(words) else len(equals) // 2]  # The middle one has context on both sides.
    before, after = [GAP] if best.start > len(opening) else [], [GAP] if best.stop < len(words) else []
    return " ".join([*opening, *before, *words[best], *after])


def _count_within(words: list[str], budget: int) -> int:
    """Counts how many of the first words fit, each with a space."""
    for count, word in enumerate(words):
        budget -= len(word) + 1
        if budget < 0:
            return count
    return len(words)
