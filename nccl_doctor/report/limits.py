"""How much of a diagnosis a report for people shows. Whatever is cut is counted."""

import re
import sys
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report import blocks
from nccl_doctor.report.blocks import Block, Cell, Section, as_cell
from nccl_doctor.words import clip, counted

ALL = sys.maxsize
BRIEF_ROWS = 16
ENDING = 200  # Lines that end alike for this many characters say the same.


class ReportLimits(NamedTuple):
    findings: int = 20
    """Beyond the headline; the others get one line each."""
    quotes: int = 6
    quoted_lines: int = 6
    rows: int = 200
    characters: int = 1200
    """Of one paragraph. A quoted line or a cell gets a third of it."""
    details: bool = False
    unfolded: bool = False


EVERYTHING = ReportLimits(ALL, ALL, ALL, ALL, 30_000, details=True, unfolded=True)


def shorten(section: Section, limits: ReportLimits) -> Section:
    """Cuts a section down to the limits, and drops its empty blocks."""
    if section.brief and not limits.unfolded:
        limits = limits._replace(rows=min(limits.rows, BRIEF_ROWS))
    filled = [block for block in section.blocks if not blocks.is_empty(block)]
    parts: list[Block] = []
    for block in filled[: limits.rows]:
        short, left_out = _shorten(block, limits)
        parts.append(short)
        if left_out:
            parts.append(Cell(f"... and {left_out:,} more, which --verbose shows", "dim"))
    if len(filled) > limits.rows:
        parts.append(Cell("... and more, which --verbose shows", "dim"))
    return replace(section, title=clip(section.title, 200), blocks=tuple(parts))


def _shorten(block: Block, limits: ReportLimits) -> tuple[Block, int]:
    def cell(value: str | Cell, most: int = limits.characters // 3) -> Cell:
        return Cell(clip(as_cell(value).text, most), as_cell(value).tone)

    match block:
        case blocks.Heading(label, title, tag):
            return blocks.Heading(label, clip(title, 150), clip(tag, 100)), 0
        case blocks.Pairs(pairs):
            kept = tuple((clip(label, 100), cell(value)) for label, value in pairs[: limits.rows])
            return blocks.Pairs(kept), len(pairs) - len(kept)
        case blocks.Table(_, rows):
            cells = tuple(tuple(map(cell, row)) for row in rows[: limits.rows])
            return _without_empty_columns(block, cells), len(rows) - len(cells)
        case blocks.Bullets(items):
            return blocks.Bullets(tuple(map(cell, items[: limits.rows]))), max(len(items) - limits.rows, 0)
        case blocks.Picture(lines):
            return replace(block, lines=lines[: max(limits.rows, 24)]), max(len(lines) - max(limits.rows, 24), 0)
        case blocks.Steps(fixes, label):  # A command is never cut: half of one could do harm.
            return blocks.Steps(tuple(replace(fix, text=clip(fix.text, limits.characters)) for fix in fixes), label), 0
        case blocks.Quotes(evidence, is_source, room):
            distinct = evidence if is_source or limits.unfolded else _without_repeats(evidence)
            quotes = tuple(_quote(item, limits) for item in distinct[: limits.quotes * room])
            return blocks.Quotes(quotes, is_source), len(evidence) - len(quotes)
        case _:
            return cell(block, limits.characters), 0


def _without_empty_columns(table: blocks.Table, rows: tuple[tuple[Cell, ...], ...]) -> blocks.Table:
    used = sorted({index for row in rows for index, cell in enumerate(row) if cell.text})
    header = tuple(table.header[index] if index < len(table.header) else "" for index in used)
    cells = tuple(tuple(row[index] if index < len(row) else Cell("") for index in used) for row in rows)
    return replace(table, header=header, rows=cells)


def _without_repeats(evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    """Drops the copies of an error that torch prints under other prefixes, and other ranks with other numbers."""
    kept = []
    endings: set[str] = set()
    shapes: Counter[str] = Counter()
    for item in evidence:
        ending = item.text.rstrip()[-ENDING:]
        shape = re.sub(r"\d+", "0", item.text.rstrip()[-2 * ENDING :])
        if item.note or item.line is None or (ending not in endings and shapes[shape] < 2):
            kept.append(item)
        endings.add(ending)
        shapes[shape] += 1
    return tuple(kept)


def _quote(evidence: Evidence, limits: ReportLimits) -> Evidence:
    lines = [line.rstrip() for line in evidence.text.split("\n") if line.strip()]
    if len(lines) > limits.quoted_lines + 1:
        head = limits.quoted_lines // 2
        tail = limits.quoted_lines - head
        lines[head:-tail] = [f"[... {counted(len(lines) - head - tail, 'line')}]"]
    most = limits.characters // 3
    is_cut = bool(lines) and len(lines[0]) > most
    return replace(
        evidence,
        file=clip(evidence.file, most),
        text="\n".join(clip(line, most) for line in lines),
        note=evidence.note and clip(evidence.note, most),
        end_column=None if is_cut else evidence.end_column,
    )
