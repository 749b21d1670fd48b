"""The short forms of a diagnosis's parts, drawn as lines for the first screen. Each says what it leaves out."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Configured, Diagnosis, Finding, Fix
from nccl_doctor.facts.evidence import Evidence, Frame, NotChecked
from nccl_doctor.report.blocks import Block, Cell, Heading, Quotes, Section, Steps, Tone, is_empty
from nccl_doctor.report.excerpt import excerpt
from nccl_doctor.report.layout import Line, columns, plain, wrap
from nccl_doctor.report.sections.overview import verdict_label
from nccl_doctor.report.strings import map_strings
from nccl_doctor.report.terminal import INDENT, block_lines, heading_lines, indented
from nccl_doctor.words import clip, counted, listed, visible


def drawn(block: Block, width: int) -> list[Line]:
    if is_empty(block):
        return []
    return indented(block_lines(map_strings(block, lambda text, _: visible(text)), width - INDENT), INDENT)


def start_of(text: str, most: int) -> str:
    """Makes text one line of at most so many columns, by leaving out its end."""
    text = " ".join(visible(text).split())
    return text if columns(text) <= most else wrap(text[: most + 1], most - 4, break_words=True)[0] + " ..."


def heading(opening: Section, width: int) -> list[Line]:
    return heading_lines(next(block for block in opening.blocks if isinstance(block, Heading)), width)


def paragraph(text: str, rows: int, width: int) -> list[Line]:
    lines = wrap(visible(text), width - INDENT)
    if len(lines) > rows or any(columns(line) > 2 * width for line in lines[:rows]):
        lines = [start_of(line, width - INDENT) for line in lines[:rows]]
        lines[-1] = start_of(lines[-1], width - INDENT - 4).removesuffix(" ...") + " ..."
    return indented([[Cell(line)] for line in lines], INDENT)


def fixes(title: str, steps: Sequence[Fix], count: int, width: int) -> list[Line]:
    if not steps:
        return []
    left_out = f" ({len(steps) - count} more with -v)" if count < len(steps) else ""
    return [[Cell(title, "strong"), Cell(left_out, "dim")], *drawn(Steps(tuple(steps[:count])), width)]


def first_fixes(findings: Sequence[Finding], width: int) -> list[Line]:
    """Says what each name in a table of jobs means, and gives the first fix for one job that has it."""
    lines: list[Line] = []
    for finding in findings:
        example = f" (as in {_end_of(finding.job, 24)})" if finding.job else ""
        lines += note(finding.name, finding.title + example, width, rows=2, tone="plain")
        lines += drawn(Steps(finding.fixes[:1], "Fix"), width)
    return lines


def source(items: Sequence[Evidence], width: int) -> list[Line]:
    """Quotes lines of a script. Of a long statement it shows the start."""
    starts = [item.text.split("\n")[0] for item in items]
    texts = [text if len(text) <= 2 * width else f"{text[: 2 * width]} ..." for text in starts]
    return drawn(Quotes(tuple(replace(item, text=text) for item, text in zip(items, texts, strict=True)), True), width)


def quotes(items: Sequence[Evidence], about: str, rows: int, width: int) -> list[Line]:
    """Quotes lines of a log, each in at most `rows` rows below its place."""
    lines: list[Line] = []
    for item in items:
        file = _end_of(item.file, width // 2)
        remark = item.note and start_of(item.note, max(width - len(file) - 14, 20))
        text = excerpt(visible(item.text), about, rows, width - INDENT - 4)
        lines += drawn(Quotes((replace(item, file=file, text=text, note=remark),)), width)
    return lines


def _end_of(path: str, most: int) -> str:
    return path if len(path) <= most else "..." + path[3 - most :]


def note(label: str, text: str, width: int, rows: int = 1, tone: Tone = "dim") -> list[Line]:
    """Draws one of the remarks at the foot of the screen."""
    lines = wrap(visible(f"{label}: {text}"[: 2 * rows * width]), width - INDENT, break_words=True)
    first, *rest = [*lines[: rows - 1], start_of(" ".join(lines[rows - 1 :]), width - INDENT)]
    head = [Cell(f"{label}:", "strong"), Cell(first[len(label) + 1 :], tone)]
    return [head, *indented([[Cell(line, tone)] for line in rest if line], INDENT)]


def more(name: str | None, facts: Facts, width: int) -> list[Line]:
    """Says how to see more. A watched job need not run again for that."""
    outputs = [file for job in facts.jobs for file in job.files if os.path.basename(file) == "output.log"]
    if outputs and any(watch.kind == "run" for watch in facts.watches):
        folder = shlex.quote(os.path.dirname(os.path.dirname(outputs[0])) or ".")
        folder = folder if len(folder) <= width and folder.isprintable() else "RUN_FOLDER"
        lines = [[Cell("More:", "strong"), Cell(f" nccl-doctor parse {folder} -v", "dim")]]
        return lines + ([[Cell("      " + start_of(f"nccl-doctor explain {name}", 2 * width), "dim")]] if name else [])
    if name is None:
        return note("More", "add -v for the whole report", width)
    text = f"add -v for the whole report, or run nccl-doctor explain {name}"
    return note("More", text if len(text) <= width - 8 else f"add -v, or run nccl-doctor explain {name}", width, rows=2)


def also(findings: Sequence[Finding], rows: int, width: int) -> list[Line]:
    """Gives each further finding a row. The last row names all those that got none."""
    own = findings if len(findings) <= rows else findings[: rows - 1]
    lines = [line for finding in own for line in _further(finding, width)]
    if rest := findings[len(own) :]:
        names = ", ".join(dict.fromkeys(finding.name for finding in rest))
        lines += note("Also", f"{counted(len(rest), 'more finding')}: {names}", width, tone="warn")
    return lines


def earlier_runs(findings: Sequence[Finding], width: int) -> list[Line]:
    """One row, the latest first: a file that is always appended to holds many faults that were fixed long ago."""
    latest_first = sorted(findings, key=lambda finding: -finding.attempt)
    names = ", ".join(dict.fromkeys(finding.name for finding in latest_first))
    return note("Earlier runs in this file", names, width, tone="warn") if findings else []


def also_with_fixes(findings: Sequence[Finding], width: int) -> list[Line]:
    lines: list[Line] = []
    for finding in findings:
        lines += _further(finding, width) + paragraph(finding.message, 2, width)
        lines += drawn(Steps(finding.fixes[:1], "Fix"), width)
    return lines


def _further(finding: Finding, width: int) -> list[Line]:
    faulty = finding.evidence[0] if finding.source == "script" and finding.evidence else None
    text = f"{_end_of(Frame(faulty.file, faulty.line).place, 30)}: {finding.title}" if faulty else finding.title
    label = "Also" if finding.role == "cause" else f"Also a {finding.role}"
    named = f"{text} [{finding.name}]"
    return note(label, named if len(label) + len(named) + 4 <= width else text, width, tone="warn")


def unexplained(lines: Sequence[Evidence], width: int) -> list[Line]:
    if not lines:
        return []
    count = f" (1 of {len(lines):,})" if len(lines) > 1 else ""
    return note(f"Unexplained{count}", lines[0].text, width, tone="plain")


def unexplained_quotes(lines: Sequence[Evidence], count: int, width: int) -> list[Line]:
    rest = Cell(f"... and {counted(len(lines) - count, 'more error line')}", "dim") if lines[count:] else ""
    return quotes(lines[:count], "", 2, width) + drawn(rest, width)


def harmless(findings: Sequence[Finding], width: int) -> list[Line]:
    counts = Counter[str]()
    for finding in findings:
        if finding.role == "noise":
            counts[finding.title] += finding.count
    titles = [title for title, _ in counts.most_common()]
    room = width - len("Harmless: ") - INDENT
    for shown in range(len(titles), 0, -1):
        rest = f" (and {len(titles) - shown:,} more)" if titles[shown:] else ""
        text = "; ".join(titles[:shown])
        if shown == 1 or len(text + rest) <= room:
            return note("Harmless", start_of(text, room - len(rest)) + rest, width)
    return []


def not_checked(gaps: Sequence[NotChecked], rows: int, width: int) -> list[Line]:
    if not gaps:
        return []
    label = f"Not checked (1 of {len(gaps):,})" if len(gaps) > 1 else "Not checked"
    what = clip(gaps[0].what, 40 * rows)
    return note(label, f"{what}: {gaps[0].why}", width, rows)


def settings(used: Sequence[Configured], rows: int, width: int) -> list[Line]:
    """Names the settings, each origin once and first, since that is where to look for the rest."""
    origins = dict.fromkeys(setting.origin for setting in used)
    values = "; ".join(setting.text for setting in used)
    return note("Settings", f"from {listed([_end_of(o, 40) for o in origins])}: {values}", width, rows) if used else []


def suspects(diagnosis: Diagnosis, width: int) -> list[Line]:
    hosts = [f"{suspect.host} ({len(suspect.jobs):,} jobs)" for suspect in diagnosis.suspect_hosts]
    return drawn(Cell(f"Blamed again and again: {listed(hosts, 4)}.", "bad"), width) if hosts else []


def clean_run(diagnosis: Diagnosis, width: int) -> list[Line]:
    """A job that went well gets one line, since its own output matters more. A blind spot is named below that."""
    from nccl_doctor.report.sections.pace import why_not_compared

    (line,) = heading_lines(Heading(verdict_label(diagnosis), "No problem found"), width)
    used = settings(diagnosis.settings, 1, width - columns(plain(line)) - 2)
    blind = why_not_compared(diagnosis.facts)
    return [[*line, Cell(". ", "strong"), *used[0]] if used else line, *(drawn(blind, width) if blind else ())]
