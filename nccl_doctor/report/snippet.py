"""Lines of a script, drawn as a compiler would: a gutter of line numbers, and marks under the part that matters."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report.blocks import Cell, Tone
from nccl_doctor.report.layout import Line, columns, wrap

TAB = "    "
CONTINUED = "    "


def snippet(evidence: Sequence[Evidence], width: int) -> list[Line]:
    """Draws the lines, each file's in their own order. The first piece of evidence is the faulty line."""
    gutter = max(len(str(item.line or "")) for item in evidence)
    lines: list[Line] = []
    for _, run in groupby(evidence, lambda item: item.file):
        items = list(run)
        indent = min(len(item.text) - len(item.text.lstrip(" ")) for item in items)
        lines.append([Cell(f"{'':{gutter}}--> ", "dim"), Cell(" ".join(items[0].place.split()))])
        previous = None
        for item in sorted(items, key=lambda item: item.line or 0):
            if previous and item.line and item.line > previous + 1:
                lines.append([Cell("...", "dim")])
            first, *rest = _marked(item, item is evidence[0], indent, width - gutter - 3)
            lines.append([Cell(f"{item.line or '':>{gutter}} | ", "dim"), first])
            lines += [[Cell(f"{'':{gutter}} | ", "dim"), cell] for cell in rest]
            previous = item.line
    return lines


def _marked(item: Evidence, is_faulty: bool, indent: int, width: int) -> Iterator[Cell]:
    first, *rest = item.text.split("\n")
    start, end = len(first) - len(first.lstrip()), len(first)
    if item.column and item.end_column and indent < item.column < min(item.end_column, len(first) + 1):
        start, end = item.column - 1, item.end_column - 1
    code = first[indent:].replace("\t", TAB)
    start, end = (len(first[indent:at].replace("\t", TAB)) for at in (start, end))
    tone: Tone = "bad" if is_faulty else "warn"
    for begin, stop in _rows(code, width):
        lead = CONTINUED if begin else ""
        yield Cell(lead + code[begin:stop])
        if begin < end and start < stop:
            gap = " " * columns(lead + code[begin:start])
            marks = gap + ("^" if is_faulty else "-") * columns(code[max(begin, start) : min(stop, end)].rstrip())
            note = (item.note or "") if end <= stop else ""
            yield from (Cell(text, tone) for text in _with_note(marks, note, width))
    yield from (Cell(text.replace("\t", TAB)) for text in rest)


def _rows(code: str, width: int) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each row of a long line, which is folded after a space."""
    begin = 0
    while len(code) - begin > (room := width - len(CONTINUED) if begin else width):
        stop = code.rfind(" ", begin + room // 2, begin + room) + 1 or begin + room
        yield begin, stop
        begin = stop
    yield begin, len(code)


def _with_note(marks: str, note: str, width: int) -> list[str]:
    note = " ".join(note.split())
    if not note or columns(f"{marks} {note}") <= width:
        return [f"{marks} {note}".rstrip()]
    gap = " " * max(min(len(marks) - len(marks.lstrip()), width - columns(note)), 0)
    return [marks, *(gap + text for text in wrap(note, width - len(gap)))]
