"""Knows secrets by their form: the tokens that services issue, and any run of characters that looks random."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from nccl_doctor.lazy import lazy

OTHER_PREFIXES = ("sk-", "eyj", "nvapi-", "gsk_", "xai-", "wandb_v1_", "dckr_pat_", "ya29.", "tskey-", "r8_")
"""Those that gitleaks knows by a later part, and services of our field that it lacks."""
WORD = lazy(r"(?<![\w.~-])[\w.~-]{18,}")
PART_START = lazy(r"(?<![A-Za-z\d])[A-Za-z\d]")
PIECE = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
CAN_BE_SPOKEN = lazy(r"(?i)(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^u]|[jxz][^aeiouycpt]))[a-z]{3,16}|nccl")
MAX_WORD = 4000


def looks_random(text: str) -> bool:
    """Tells `x7KpQ2vN9rLm` from `indexSelectSmallIndex`: a name is mostly made of words that can be spoken."""
    pieces = PIECE.findall(text)
    words = [piece for piece in pieces if CAN_BE_SPOKEN.fullmatch(piece) and (len(piece) > 3 or piece.istitle())]
    return not text.isdigit() and 5 * sum(map(len, words)) < 3 * sum(map(len, pieces))


def issued_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each token that begins as some service's do, and goes on at random."""
    for found in WORD.finditer(text):
        word = found[0][:MAX_WORD].rstrip(".")
        for start in (part.start() for part in PART_START.finditer(word[:200])):
            if word[start : start + 50].lower().startswith(_prefixes()) and _is_token(word[start:]):
                base64_rest = re.compile(r"(?:[+/=][\w+/=-]*)?").match(text, found.end())
                is_base64 = base64_rest and looks_random(base64_rest[0]) and len(base64_rest[0]) > 8
                end = base64_rest.end() if base64_rest and is_base64 else found.start() + len(found[0].rstrip("."))
                yield found.start() + start, end
                break


def _is_token(word: str) -> bool:
    prefix = max(filter(word.lower().startswith, _prefixes()), key=len)
    rest = word[len(prefix) :]
    if len(prefix) >= 5 and not prefix[-1].isalpha() and len(rest) >= 16 and looks_random(rest):
        return True
    # A short prefix, such as `hf_`, also begins names that are full of abbreviations and numbers.
    runs = re.findall(r"[A-Za-z\d]{12,}", rest.partition(".")[0])
    return len(rest) >= 16 and any(len(run) >= 32 or looks_random(run) or run == rest.upper() for run in runs)


@cache
def _prefixes() -> tuple[str, ...]:
    _header, *listed = Path(__file__).with_name("token_prefixes.txt").read_text(encoding="utf-8").splitlines()
    return (*listed, *OTHER_PREFIXES)
