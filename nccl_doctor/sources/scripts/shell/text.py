"""Shell text in which every character knows where it was written, and may stand for a value that is not known."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from nccl_doctor.records import read_only
from nccl_doctor.sources.scripts.source import Site, Source
from nccl_doctor.sources.scripts.terms import Unknown, Value, concat, evaluate, is_constant, is_op

MAX_TEXT = 20_000
NOWHERE = -1
_FIRST_SYMBOL, _SYMBOLS = 0xF0000, 0xFFFD
_SYMBOL = re.compile("([\U000f0000-\U000ffffd])")
_EXPANSION = re.compile(r"\$(?:\w+|\{[^}]*\}|\([^)]*\)+)")


@read_only
class Text:
    chars: str = ""
    origins: tuple[int, ...] = ()

    def __getitem__(self, part: slice) -> Text:
        return Text(self.chars[part], self.origins[part])

    def __add__(self, other: Text) -> Text:
        return Text(self.chars + other.chars, self.origins + other.origins)

    @property
    def is_plain(self) -> bool:
        return _SYMBOL.search(self.chars) is None

    def split(self, pattern: str) -> list[Text]:
        ends = [(match.start(), match.end()) for match in re.finditer(pattern, self.chars)]
        starts = [0, *(end for _, end in ends)]
        return [self[start:stop] for start, stop in zip(starts, [*(s for s, _ in ends), None], strict=True)]

    def without(self, pattern: str) -> Text:
        return join(self.split(pattern)) if re.search(pattern, self.chars) else self


def made(chars: str, origin: int = NOWHERE) -> Text:
    return Text(chars, (origin,) * len(chars))


def join(texts: Iterable[Text], separator: str = "") -> Text:
    chars: list[str] = []
    origins: list[int] = []
    for text in texts:
        if chars:
            origins += [NOWHERE] * len(separator)
        chars.append(text.chars)
        origins += text.origins
    return Text(separator.join(chars), tuple(origins))


class Atlas:
    """Gives out the origins and the symbols of one run, and reads them back."""

    def __init__(self, fallback: Site) -> None:
        self.fallback = fallback
        self._symbols: list[Value] = []
        self._files: list[tuple[int, Source, list[int]]] = []
        self._next = 0

    def _open(self, source: Source) -> tuple[int, list[int]]:
        starts = [0, *accumulate(len(line) + 1 for line in source.shown or source.lines)]
        self._files.append((self._next, source, starts))
        self._next += starts[-1]
        return self._files[-1][0], starts

    def file(self, source: Source) -> Text:
        base, _ = self._open(source)
        return Text(_SYMBOL.sub("?", source.text), tuple(range(base, base + len(source.text))))

    def fragment(self, value: Value, site: Site) -> Text:
        """A command that stands inside Python. Its literal parts are looked for at that place."""
        base, starts = self._open(site.source)
        line = min(site.line, len(starts) - 1) - 1
        nearby = "\n".join((site.source.shown or site.source.lines)[line : line + 200])
        pieces, position = [], 0
        for piece in value.args if is_op(value, "concat") else (value,):
            found = nearby.find(piece, position) if isinstance(piece, str) else -1
            if found < 0:
                pieces.append(self.text(piece))
            else:
                position, first = found + len(piece), base + starts[line] + found
                pieces.append(Text(_SYMBOL.sub("?", piece), tuple(range(first, first + len(piece)))))
        return join(pieces)

    def text(self, value: Value, origin: int = NOWHERE) -> Text:
        if is_constant(value):
            return made(_SYMBOL.sub("?", str(value)), origin)
        self._symbols.append(value)
        return made(chr(_FIRST_SYMBOL + min(len(self._symbols) - 1, _SYMBOLS)), origin)

    def unknown(self, origin: int = NOWHERE) -> Text:
        return self.text(Unknown(), origin)

    def value(self, text: Text) -> Value:
        pieces: list[Value] = _SYMBOL.split(text.chars)
        for index in range(1, len(pieces), 2):
            number = ord(pieces[index]) - _FIRST_SYMBOL
            pieces[index] = self._symbols[number] if number < _SYMBOLS else Unknown()
        return concat(*pieces)

    def number(self, text: Text | None) -> int | None:
        """Only what no option and no inherited variable can change."""
        result = None if text is None else evaluate(self.value(text), {}, defaults=False)
        return int(result) if isinstance(result, str) and re.fullmatch(r"[0-9]{1,9}", result) else None

    def site(self, text: Text | None) -> Site | None:
        origins = [origin for origin in text.origins if origin != NOWHERE] if text else []
        if not origins:
            return None
        base, source, starts = next(entry for entry in reversed(self._files) if entry[0] <= origins[0])
        line = bisect_right(starts, origins[0] - base)
        offset, written = base + starts[line - 1], Site(source, line).text
        last = max(origin for origin in origins if origins[0] <= origin <= offset + len(written))
        expansion = _EXPANSION.match(written, last - offset)
        return Site(source, line, origins[0] - offset, expansion.end() if expansion else last - offset + 1)

    def python(self, code: Text) -> Source | None:
        """A Python program that stands in the script."""
        if (site := self.site(code)) is None:
            return None
        lines = [site.source.file_line(site.line + offset) for offset in range(code.chars.count("\n") + 1)]
        return Source(site.source.path, code.chars, "python", lines) if code.is_plain else None

    def place(self, text: Text) -> Site:
        return self.site(text) or self.fallback
