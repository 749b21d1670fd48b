"""Finds values that look random. Nothing says what they are, so a post treats them as secrets."""

import re
from collections.abc import Iterator
from functools import partial

from nccl_doctor.report.redact.pseudonyms import Pseudonyms, Span
from nccl_doctor.report.tokens import PIECE, looks_random

RUN = re.compile(r"(?<![\w+/-])[A-Za-z\d+/_-]{16,}=*")
LONG_PART = re.compile(r"[A-Za-z\d]{20,}")
SYMBOL = re.compile(r"_{1,2}Z[A-Z\d]|(?:sm\d+|ampere|volta|cutlass|nvjet|triton|Cijk)_")
"""The names of C++ functions and of kernels."""
BEFORE_A_HASH = re.compile(r"(?i)(?:commit|revision|git\w*|sha\d*|md5|hash|digest|comm_?id|magic)\W{0,4}(?:hash\W+)?$")
WIDE_NUMBER = re.compile(r"(?i)0x(?!0000|ffff)[a-f\d]{16}")


def find_opaque(text: str, pseudonyms: Pseudonyms) -> Iterator[Span]:
    for run in RUN.finditer(text):
        if SYMBOL.match(run[0]) or BEFORE_A_HASH.search(text[max(run.start() - 20, 0) : run.start()]):
            continue
        if WIDE_NUMBER.fullmatch(run[0]) or _is_base64(run[0]):
            yield Span(*run.span(), partial(pseudonyms.name, "value", run[0]))
            continue
        for part in LONG_PART.finditer(text, *run.span()):
            if looks_random(part[0]) and not _is_camel_case(part[0]):
                yield Span(*part.span(), partial(pseudonyms.name, "value", part[0]))


def _is_base64(text: str) -> bool:
    """Its `/`, `+`, `-` and `_` are few, and letter case changes about every second character."""
    is_mixed = min(len(re.findall(letters, text)) for letters in ("[a-z]", "[A-Z]")) >= len(text) / 5
    is_one_piece = len(re.findall("[+/_-]", text)) <= len(text) / 8
    return (
        len(text) >= 20
        and is_mixed
        and is_one_piece
        and len(PIECE.findall(text)) > len(text) / 3
        and looks_random(text)
    )


def _is_camel_case(text: str) -> bool:
    """A class's name may be mostly abbreviations, but it has a long word, and no digits to speak of."""
    return bool(re.fullmatch(r"[A-Za-z]{1,31}", text) and re.search(r"[A-Z][a-z]{5}", text)) and not text[1:].islower()
