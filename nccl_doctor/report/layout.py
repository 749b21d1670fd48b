"""Fixed-width layout: wrapping, and columns that fit."""

from collections.abc import Sequence

from nccl_doctor.report.blocks import Cell, Table, as_cell

Line = list[Cell]
GAP, MIN_COLUMN = 2, 8


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def plain(line: Sequence[str | Cell]) -> str:
    return "".join(as_cell(part).text for part in line).rstrip()


def wrap(text: str, width: int, break_words: bool = False) -> list[str]:
    """Breaks text into lines. A path or an address stays whole, so that it can be copied, unless `break_words`."""
    lines: list[str] = []
    for word in text.split():
        if lines and columns(lines[-1]) + 1 + columns(word) <= width:
            lines[-1] += " " + word
        else:
            lines += _pieces(word, width) if break_words else [word]
    return lines


def _pieces(word: str, width: int) -> list[str]:
    pieces, used = [""], 0
    for char in word:
        if used + columns(char) > width:
            pieces.append("")
            used = 0
        pieces[-1] += char
        used += columns(char)
    return pieces


def table_lines(table: Table, width: int) -> list[Line]:
    rows = [[Cell(" ".join(cell.text.split()), cell.tone) for cell in map(as_cell, row)] for row in table.rows]
    if any(table.header) and not table.bare:
        rows.insert(0, [Cell(" ".join(text.split()), "dim") for text in table.header])
    widths = _fit([max(columns(cell.text) for cell in column) for column in zip(*rows, strict=True)], width)
    lines: list[Line] = []
    for cells in rows:
        texts = [_fill(cell.text, room, table.one_line) for cell, room in zip(cells, widths, strict=True)]
        for depth in range(max(map(len, texts), default=0)):
            parts = [text[depth] if depth < len(text) else "" for text in texts]
            padded = [part + " " * (room + GAP - columns(part)) for part, room in zip(parts, widths, strict=True)]
            lines.append([Cell(text, cell.tone) for text, cell in zip(padded, cells, strict=True)])
    return lines


def _fit(widths: list[int], total: int) -> list[int]:
    """Narrows the widest column until all fit."""
    widths = [min(width, total) for width in widths]
    while widths and sum(widths) + GAP * (len(widths) - 1) > total and max(widths) > MIN_COLUMN:
        widths[widths.index(max(widths))] -= 1
    return widths


def _fill(text: str, room: int, one_line: bool) -> list[str]:
    if columns(text) <= room:
        return [text]
    if not one_line:
        return wrap(text, room, break_words=True)
    if " " in text:
        return [_pieces(text, room - 3)[0].rstrip() + "..."]
    return ["..." + _pieces(text[::-1], room - 3)[0][::-1]]  # Paths differ at their ends.
