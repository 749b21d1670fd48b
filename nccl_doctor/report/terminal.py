"""Draws blocks as lines for a terminal. It uses ASCII alone, and colour only repeats what the words say."""

from collections.abc import Sequence

from nccl_doctor.facts.diagnosis import Fix
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report import blocks
from nccl_doctor.report.blocks import Block, Cell, Section, as_cell
from nccl_doctor.report.layout import Line, columns, plain, table_lines, wrap
from nccl_doctor.report.snippet import snippet

INDENT, MAX_LABEL = 2, 24
STYLES = {"strong": "bold", "code": "cyan", "good": "green", "warn": "yellow", "bad": "bold red", "dim": "dim"}


def section_lines(section: Section, width: int) -> list[Line]:
    lines: list[Line] = [[], *([Cell(text, "strong")] for text in wrap(section.title, width))]
    for index, block in enumerate(section.blocks):
        if isinstance(block, blocks.Heading):
            lines += heading_lines(block, width)
            continue
        is_aside = isinstance(block, Cell) and block.tone == "dim"
        if index and not (is_aside or section.compact) and not isinstance(section.blocks[index - 1], blocks.Heading):
            lines.append([])
        lines += indented(block_lines(block, width - INDENT), INDENT)
    return lines


def heading_lines(heading: blocks.Heading, width: int) -> list[Line]:
    first, *rest = wrap(f"{heading.label.text}: {heading.title}", width)
    lines = [[heading.label, Cell(first[len(heading.label.text) :], "strong")], *([Cell(t, "strong")] for t in rest)]
    if heading.tag:
        tag = f" [{' '.join(heading.tag.split())}]"
        if columns(plain(lines[-1]) + tag) > width:
            lines.append([Cell(" ")])
        lines[-1].append(Cell(tag, "dim"))
    return lines


def block_lines(block: Block, width: int) -> list[Line]:
    match block:
        case blocks.Pairs(rows):
            return _pairs(rows, width)
        case blocks.Bullets(items):
            return [line for item in items for line in hanging("- ", _paragraph(as_cell(item), width - 2))]
        case blocks.Table():
            return table_lines(block, width)
        case blocks.Picture(lines):
            return [[Cell(c.text.replace("\n", " "), c.tone) for c in map(as_cell, line)] for line in lines]
        case blocks.Steps(fixes, label):
            numbers = [f"{number}. " if len(fixes) > 1 else "" for number in range(1, len(fixes) + 1)]
            marks = [f"{label}: "] * len(fixes) if label else numbers
            steps = zip(marks, fixes, strict=True)
            return [line for mark, fix in steps for line in hanging(mark, _fix(fix, width - len(mark)))]
        case blocks.Quotes(evidence, True):
            return snippet(evidence, width)
        case blocks.Quotes(evidence):
            return [line for item in evidence for line in _quote(item, width)]
        case blocks.Heading():
            return heading_lines(block, width)
        case _:
            return _paragraph(as_cell(block), width)


def _paragraph(cell: Cell, width: int) -> list[Line]:
    return [[Cell(text, cell.tone)] for text in wrap(cell.text, width)]


def indented(lines: Sequence[Line], depth: int) -> list[Line]:
    return [[Cell(" " * depth), *line] for line in lines]


def hanging(mark: str, lines: list[Line]) -> list[Line]:
    return [[Cell(mark), *(lines[0] if lines else [])], *indented(lines[1:], columns(mark))]


def _pairs(rows: Sequence[tuple[str, str | Cell]], width: int) -> list[Line]:
    labels = [" ".join(label.split()) for label, _ in rows]
    margin = 2 + max((size for size in map(columns, labels) if size <= min(MAX_LABEL, width // 2)), default=0)
    lines: list[Line] = []
    for label, (_, value) in zip(labels, rows, strict=True):
        text = _paragraph(as_cell(value), width - margin)
        if columns(label) + 2 > margin:
            lines += [[Cell(label)], *indented(text, margin)]
        else:
            lines += hanging(label + " " * (margin - columns(label)), text)
    return lines


def _fix(fix: Fix, width: int) -> list[Line]:
    """Lays out a fix. Commands and code are never wrapped and have no prompt, so that they can be pasted."""
    pasted = [line for text in (fix.command, fix.code) if text for line in text.strip("\n").split("\n")]
    return [
        *_paragraph(Cell(fix.text), width),
        *indented([[Cell(line, "code")] for line in pasted], INDENT),
        *_paragraph(Cell(f"Cost: {fix.cost}" if fix.cost else "", "warn"), width),
    ]


def _quote(item: Evidence, width: int) -> list[Line]:
    where = " ".join(item.place.split())
    if where and not item.note and "\n" not in item.text and columns(f"{where} | {item.text}") <= width:
        return [[Cell(f"{where} | " if item.text else where, "dim"), Cell(item.text)]]
    notes = wrap(item.note or "", width - 2)
    beside = len(notes) == 1 and columns(where + notes[0]) + 2 <= width
    lines: list[Line] = [[Cell(where, "dim"), Cell(f"  {notes[0]}" if beside else "", "warn")]] if where else []
    for line in item.text.split("\n"):
        parts = wrap(line, width - 4, break_words=True)
        lines += [[Cell("|   " if index else "| ", "dim"), Cell(part)] for index, part in enumerate(parts)]
    return lines if beside and where else lines + indented([[Cell(note, "warn")] for note in notes], 2)


def colored(line: Line) -> str:
    import rich.style  # Slow to import, and a pipe needs none.

    parts, room = [], len(plain(line))
    for cell in line:
        parts.append(rich.style.Style.parse(STYLES.get(cell.tone, "none")).render(cell.text[:room]))
        room = max(room - len(cell.text), 0)
    return "".join(parts)
