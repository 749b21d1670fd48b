"""The report for a terminal. It draws with ASCII alone, and colour only repeats what the words say."""

from collections.abc import Sequence

from nccl_doctor.facts.diagnosis import Diagnosis, Fix
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report import blocks
from nccl_doctor.report.blocks import Block, Cell, Section, as_cell
from nccl_doctor.report.findings import blame
from nccl_doctor.report.layout import Line, columns, plain, table_lines, wrap
from nccl_doctor.report.limits import EVERYTHING, ReportLimits
from nccl_doctor.report.outline import outline
from nccl_doctor.report.render import Style
from nccl_doctor.report.snippet import snippet
from nccl_doctor.words import clip, visible

INDENT, FIRST_SCREEN, MAX_LABEL = 2, 24, 24
STYLES = {"strong": "bold", "code": "cyan", "good": "green", "warn": "yellow", "bad": "bold red", "dim": "dim"}


def write(diagnosis: Diagnosis, style: Style) -> str:
    width = max(style.width, 30)
    sections = outline(diagnosis, EVERYTHING if style.verbose else ReportLimits())
    lines = [line for section in _fix_on_first_screen(sections, width) for line in _section(section, width)][1:]
    if len(lines) > FIRST_SCREEN:
        lines += [[], *_reminder(diagnosis, sections[0], width)]
    return "".join((_colored(line) if style.color else plain(line)) + "\n" for line in lines)


def draw(sections: Sequence[Section], width: int) -> str:
    """Draws sections as they are, without colour."""
    return "\n".join(plain(line) for section in sections if section.blocks for line in _section(section, width))[1:]


def _fix_on_first_screen(sections: list[Section], width: int) -> list[Section]:
    """Moves the bulk of the opening to after the fixes, if it would push the first fix off the screen."""
    opening, fixes, *rest = [*sections, Section("", ())]
    if not (fixes.blocks and isinstance(steps := fixes.blocks[0], blocks.Steps)):
        return sections
    needed = len(_section(Section(fixes.title, (blocks.Steps(steps.fixes[:1]),)), width))
    parts = list(opening.blocks)
    moved: list[Section] = []

    def excess() -> int:
        return len(_section(Section("", tuple(parts)), width)) - 1 + needed - FIRST_SCREEN

    if excess() > 0 and (quotes := [block for block in parts if isinstance(block, blocks.Quotes)]):
        parts.remove(quotes[0])
        moved.append(Section("Evidence", (quotes[0],)))
    if excess() > 0 and len(parts) > 1 and isinstance(message := parts[1], Cell):
        lines = wrap(message.text, width - INDENT)
        if len(lines) > (kept := max(len(lines) - excess() - 1, 4)) + 1:
            parts[1] = " ".join([*lines[:kept], "[continued below]"])
            moved.insert(0, Section("What happened, continued", (" ".join(lines[kept:]),)))
    return [Section("", tuple(parts)), fixes, *moved, *rest[:-1]]


def _reminder(diagnosis: Diagnosis, opening: Section, width: int) -> list[Line]:
    """Repeats the headline at the end, which is all that a long report leaves on the screen."""
    heading = next(block for block in opening.blocks if isinstance(block, blocks.Heading))
    first = diagnosis.headline if len(diagnosis.jobs) < 2 else None
    guilty = f" ({clip(visible(blame(first)), 80)})" if first and blame(first) else ""
    lines = _heading(blocks.Heading(heading.label, heading.title + guilty), width)
    if first is None and diagnosis.next_steps and len(diagnosis.jobs) < 2:
        lines.append([Cell("The next steps are at the top.", "dim")])
    if first:
        fix = "The fix is at the top. " if first.fixes else ""
        lines.append([Cell(f"{fix}More: nccl-doctor explain {' '.join(visible(first.name).split())}", "dim")])
    return lines


def _section(section: Section, width: int) -> list[Line]:
    lines: list[Line] = [[], *([Cell(text, "strong")] for text in wrap(section.title, width))]
    for index, block in enumerate(section.blocks):
        if isinstance(block, blocks.Heading):
            lines += _heading(block, width)
            continue
        is_aside = isinstance(block, Cell) and block.tone == "dim"
        if index and not (is_aside or section.compact) and not isinstance(section.blocks[index - 1], blocks.Heading):
            lines.append([])
        lines += _indented(_block(block, width - INDENT), INDENT)
    return lines


def _heading(heading: blocks.Heading, width: int) -> list[Line]:
    first, *rest = wrap(f"{heading.label.text}: {heading.title}", width)
    lines = [[heading.label, Cell(first[len(heading.label.text) :], "strong")], *([Cell(t, "strong")] for t in rest)]
    if heading.tag:
        tag = f" [{' '.join(heading.tag.split())}]"
        if columns(plain(lines[-1]) + tag) > width:
            lines.append([Cell(" ")])
        lines[-1].append(Cell(tag, "dim"))
    return lines


def _block(block: Block, width: int) -> list[Line]:
    match block:
        case blocks.Pairs(rows):
            return _pairs(rows, width)
        case blocks.Bullets(items):
            return [line for item in items for line in _hanging("- ", _paragraph(as_cell(item), width - 2))]
        case blocks.Table():
            return table_lines(block, width)
        case blocks.Picture(lines):
            return [[Cell(c.text.replace("\n", " "), c.tone) for c in map(as_cell, line)] for line in lines]
        case blocks.Steps(fixes, label):
            numbers = [f"{number}. " if len(fixes) > 1 else "" for number in range(1, len(fixes) + 1)]
            marks = [f"{label}: "] * len(fixes) if label else numbers
            steps = zip(marks, fixes, strict=True)
            return [line for mark, fix in steps for line in _hanging(mark, _fix(fix, width - len(mark)))]
        case blocks.Quotes(evidence, True):
            return snippet(evidence, width)
        case blocks.Quotes(evidence):
            return [line for item in evidence for line in _quote(item, width)]
        case blocks.Heading():
            return _heading(block, width)
        case _:
            return _paragraph(as_cell(block), width)


def _paragraph(cell: Cell, width: int) -> list[Line]:
    return [[Cell(text, cell.tone)] for text in wrap(cell.text, width)]


def _indented(lines: Sequence[Line], depth: int) -> list[Line]:
    return [[Cell(" " * depth), *line] for line in lines]


def _hanging(mark: str, lines: list[Line]) -> list[Line]:
    return [[Cell(mark), *(lines[0] if lines else [])], *_indented(lines[1:], columns(mark))]


def _pairs(rows: Sequence[tuple[str, str | Cell]], width: int) -> list[Line]:
    labels = [" ".join(label.split()) for label, _ in rows]
    margin = 2 + max((size for size in map(columns, labels) if size <= min(MAX_LABEL, width // 2)), default=0)
    lines: list[Line] = []
    for label, (_, value) in zip(labels, rows, strict=True):
        text = _paragraph(as_cell(value), width - margin)
        if columns(label) + 2 > margin:
            lines += [[Cell(label)], *_indented(text, margin)]
        else:
            lines += _hanging(label + " " * (margin - columns(label)), text)
    return lines


def _fix(fix: Fix, width: int) -> list[Line]:
    """Lays out a fix. Commands and code are never wrapped and have no prompt, so that they can be pasted."""
    pasted = [line for text in (fix.command, fix.code) if text for line in text.strip("\n").split("\n")]
    return [
        *_paragraph(Cell(fix.text), width),
        *_indented([[Cell(line, "code")] for line in pasted], INDENT),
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
    return lines if beside and where else lines + _indented([[Cell(note, "warn")] for note in notes], 2)


def _colored(line: Line) -> str:
    import rich.style  # Slow to import, and a pipe needs none.

    parts, room = [], len(plain(line))
    for cell in line:
        parts.append(rich.style.Style.parse(STYLES.get(cell.tone, "none")).render(cell.text[:room]))
        room = max(room - len(cell.text), 0)
    return "".join(parts)
