"""The report for a terminal: one screen, or with `--verbose` everything."""

from collections.abc import Sequence

from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.report.blocks import Cell, Heading, Section
from nccl_doctor.report.findings import blame
from nccl_doctor.report.layout import Line, plain
from nccl_doctor.report.limits import EVERYTHING
from nccl_doctor.report.outline import outline
from nccl_doctor.report.render import Style
from nccl_doctor.report.screen import SCREEN_ROWS, screen
from nccl_doctor.report.terminal import colored, heading_lines, section_lines
from nccl_doctor.words import clip, visible


def write(diagnosis: Diagnosis, style: Style) -> str:
    width = max(style.width, 30)
    lines = _whole(diagnosis, width) if style.verbose else screen(diagnosis, width)
    return "".join((colored(line) if style.color else plain(line)) + "\n" for line in lines)


def draw(sections: Sequence[Section], width: int) -> str:
    """Draws sections as they are, without colour."""
    lines = (line for section in sections if section.blocks for line in section_lines(section, width))
    return "\n".join(map(plain, lines))[1:]


def _whole(diagnosis: Diagnosis, width: int) -> list[Line]:
    sections = outline(diagnosis, EVERYTHING)
    lines = [line for section in sections for line in section_lines(section, width)][1:]
    return [*lines, [], *_reminder(diagnosis, sections[0], width)] if len(lines) > SCREEN_ROWS else lines


def _reminder(diagnosis: Diagnosis, opening: Section, width: int) -> list[Line]:
    """Repeats the headline at the end, which is all that a long report leaves on the screen."""
    heading = next(block for block in opening.blocks if isinstance(block, Heading))
    first = diagnosis.headline if len(diagnosis.jobs) < 2 else None
    guilty = f" ({clip(visible(blame(first)), 80)})" if first and blame(first) else ""
    lines = heading_lines(Heading(heading.label, heading.title + guilty), width)
    if first is None and diagnosis.next_steps and len(diagnosis.jobs) < 2:
        lines.append([Cell("The next steps are at the top.", "dim")])
    if first:
        fix = "The fix is at the top. " if first.fixes else ""
        lines.append([Cell(f"{fix}More: nccl-doctor explain {' '.join(visible(first.name).split())}", "dim")])
    return lines
