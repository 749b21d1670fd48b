"""How much of a diagnosis a report for people shows. Whatever is cut is counted."""

from __future__ import annotations

import re
import sys
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report.blocks import (
    Block,
    Bullets,
    Cell,
    Heading,
    Pairs,
    Picture,
    Quotes,
    Section,
    Steps,
    Table,
    as_cell,
)
from nccl_doctor.words import clip, counted

ALL = sys.maxsize
ENDING = 200  # Lines that end alike for this many characters say the same.


class Limits(NamedTuple):
    findings: int = 20
    """Beyond the headline; the others get one line each."""
    quotes: int = 6
    quoted_lines: int = 6
    rows: int = 200
    characters: int = 1200
    """Of one paragraph. A quoted line or a cell gets a third of it."""
    details: bool = False
    unfolded: bool = False


EVERYTHING = Limits(ALL, ALL, ALL, ALL, 30_000, details=True, unfolded=True)


def shorten(section: Section, limits: Limits) -> Section:
    blocks: list[Block] = []
    for block in section.blocks[: limits.rows]:
        short, left_out = _shorten(block, limits)
        blocks.append(short)
        if left_out:
            blocks.append(Cell(f"... and {left_out:,} more, which --verbose shows", "dim"))
    if len(section.blocks) > limits.rows:
        blocks.append(Cell("... and more, which --verbose shows", "dim"))
    return replace(section, title=clip(section.title, 200), blocks=tuple(blocks))


def _shorten(block: Block, limits: Limits) -> tuple[Block, int]:
    def cell(value: str | Cell, most: int = limits.characters // 3) -> Cell:
        return Cell(clip(as_cell(value).text, most), as_cell(value).tone)

    match block:
        case Heading(label, title, tag):
            return Heading(label, clip(title, 150), clip(tag, 100)), 0
        case Pairs(pairs):
            kept = tuple((clip(label, 100), cell(value)) for label, value in pairs[: limits.rows])
            return Pairs(kept), len(pairs) - len(kept)
        case Table(_, rows):
            cells = tuple(tuple(map(cell, row)) for row in rows[: limits.rows])
            return _without_empty_columns(block, cells), len(rows) - len(cells)
        case Bullets(items):
            return Bullets(tuple(map(cell, items[: limits.rows]))), max(len(items) - limits.rows, 0)
        case Picture(lines):
            return Picture(lines[: max(limits.rows, 24)]), max(len(lines) - max(limits.rows, 24), 0)
        case Steps(fixes, label):  # A command is never cut: half of one could do harm.
            return Steps(tuple(replace(fix, text=clip(fix.text, limits.characters)) for fix in fixes), label), 0
        case Quotes(evidence, is_source, room):
            distinct = evidence if is_source or limits.unfolded else _without_echoes(evidence)
            quotes = tuple(_quote(item, limits) for item in distinct[: limits.quotes * room])
            return Quotes(quotes, is_source), len(evidence) - len(quotes)
        case _:
            return cell(block, limits.characters), 0


def _without_empty_columns(table: Table, rows: tuple[tuple[Cell, ...], ...]) -> Table:
    used = sorted({index for row in rows for index, cell in enumerate(row) if cell.text})
    header = tuple(table.header[index] if index < len(table.header) else "" for index in used)
    cells = tuple(tuple(row[index] if index < len(row) else Cell("") for index in used) for row in rows)
    return replace(table, header=header, rows=cells)


def _without_echoes(evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    """torch repeats an error under several prefixes, and each rank says the same with its own numbers."""
    kept = []
    endings: Counter[str] = Counter()
    for item in evidence:
        ending = item.text.rstrip()[-ENDING:]
        shape = "shape " + re.sub(r"\d+", "0", item.text.rstrip()[-2 * ENDING :])
        if item.note or item.line is None or (not endings[ending] and endings[shape] < 2):
            kept.append(item)
        endings.update([ending, shape])
    return tuple(kept)


def _quote(evidence: Evidence, limits: Limits) -> Evidence:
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
