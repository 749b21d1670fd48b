"""The default text report: what happened, who is to blame, the deciding line and the first fixes, on one screen.

Each part of the screen has short and long forms. They are offered in order of importance, and a form takes the place of
its part's earlier one if the screen still fits.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from nccl_doctor.facts.diagnosis import Diagnosis, Finding, Fix
from nccl_doctor.report import findings, short
from nccl_doctor.report.blocks import Block, Pairs, Section, Table
from nccl_doctor.report.layout import Line, columns, plain
from nccl_doctor.report.limits import ALL, ReportLimits
from nccl_doctor.report.outline import FOLDED, one_of_each, outline

SCREEN_ROWS, SCREEN_COLUMNS = 22, 80  # With the command above it and the prompt below, that fills a terminal.

Part = Literal[
    "heading",
    "message",
    "gap above blame",
    "blame",
    "gap above evidence",
    "evidence",
    "glance",
    "gap above fixes",
    "fixes",
    "gap above notes",
    "also",
    "earlier runs",
    "unexplained",
    "harmless",
    "not checked",
    "settings",
    "more",
]
"""From the top of the screen to its bottom."""
Offer = tuple[Part, list[Line]]


def screen(diagnosis: Diagnosis, width: int) -> list[Line]:
    if diagnosis.verdict == "clean" and any(watch.kind == "run" for watch in diagnosis.facts.watches):
        return short.clean_run(diagnosis, width)
    sections = outline(diagnosis, ReportLimits(rows=ALL))
    if len(diagnosis.jobs) > 1:
        return _several_jobs(diagnosis, sections, width)
    if diagnosis.headline:
        return _fit(_with_finding(diagnosis, diagnosis.headline, sections, width), width)
    return _fit(_without_finding(diagnosis, sections, width), width)


def _fit(offers: Iterable[Offer], width: int) -> list[Line]:
    chosen: dict[Part, list[Line]] = {}
    for part, lines in offers:
        if _fits(_joined({**chosen, part: lines}), width):
            chosen[part] = lines
    return _joined(chosen)


def _joined(parts: dict[Part, list[Line]]) -> list[Line]:
    lines = [line for part in get_args(Part) for line in parts.get(part, ())]
    return [line for line, following in zip(lines, [*lines[1:], []], strict=True) if line or following]


def _fits(lines: Sequence[Line], width: int) -> bool:
    """Counts rows as a terminal shows them: it folds a long command, which we never break."""
    rows = sum(max(math.ceil(columns(plain(line)) / width), 1) for line in lines)
    return rows * min(width, SCREEN_COLUMNS) <= SCREEN_ROWS * SCREEN_COLUMNS  # A narrow terminal gets as many words.


def _with_finding(diagnosis: Diagnosis, first: Finding, sections: list[Section], width: int) -> Iterator[Offer]:
    current, earlier = _by_run(diagnosis)
    others = [finding for finding in current if finding is not first and finding.role not in FOLDED]
    steps = first.fixes or diagnosis.next_steps
    title = "What to do" if first.role == "symptom" else "Fix"

    def evidence(size: int) -> Offer:
        """Of a log, one line at growing length. Of a script, more lines: they tell where CUDA was started, for one."""
        if first.source == "script":
            return "evidence", short.source(first.evidence[:size], width)
        return "evidence", short.quotes(first.evidence[:1], f"{first.title} {first.message}", size, width)

    yield "heading", short.heading(sections[0], width)
    yield "message", short.paragraph(first.message, 3, width)
    yield "blame", short.drawn(findings.standing(first, diagnosis.facts, most=3), width)
    yield "more", short.more(first.name, diagnosis.facts, width)
    yield "fixes", short.fixes(title, [_in_short(fix) for fix in steps], 1, width)
    yield evidence(1)
    yield "also", short.also(others, 1, width)
    yield "earlier runs", short.earlier_runs([finding for finding in earlier if finding.role not in FOLDED], width)
    yield "harmless", short.harmless(current, width)
    yield from _notes(diagnosis, 1, width)
    yield "fixes", short.fixes(title, steps, 1, width)
    yield from (("message", short.paragraph(first.message, rows, width)) for rows in (4, 5, 6))
    yield "fixes", short.fixes(title, steps, 2, width)
    yield evidence(2)
    yield from (("message", short.paragraph(first.message, rows, width)) for rows in range(7, SCREEN_ROWS))
    yield from _gaps()
    if first.role != "cause":
        yield "unexplained", short.unexplained(diagnosis.unexplained, width)
    yield from (("also", short.also(others, rows, width)) for rows in (2, 3, 4))
    if len(others) <= 4:
        yield "also", short.also_with_fixes(others, width)
    yield from _glances(sections, width)
    yield from map(evidence, (3, 4))
    if len(others) > 4:
        yield from (("also", short.also(others, rows, width)) for rows in range(5, SCREEN_ROWS))
    yield "fixes", short.fixes(title, steps, 3, width)
    yield from _notes(diagnosis, 3, width)
    yield "gap above evidence", [[]]


def _by_run(diagnosis: Diagnosis) -> tuple[list[Finding], list[Finding]]:
    """Returns the findings that still count, and those of runs that a later one in the same file has replaced."""
    replaced = {(job.name, job.attempt) for job in diagnosis.facts.jobs if job.earlier_run}
    current: list[Finding] = []
    earlier: list[Finding] = []
    for finding in diagnosis.findings:
        is_earlier = finding.source == "log" and (finding.job, finding.attempt) in replaced
        (earlier if is_earlier else current).append(finding)
    return current, earlier


def _in_short(fix: Fix) -> Fix:
    """Makes a fix that always fits. Half a command could do harm, so a long one is left out whole."""
    pasted = "\n".join(filter(None, [fix.command, fix.code]))
    text, cost = short.start_of(fix.text, 200), fix.cost and short.start_of(fix.cost, 130)
    if len(pasted) > 200 or pasted.count("\n") > 2:
        return Fix(f"{text} (-v shows how.)", cost=cost)
    return replace(fix, text=text, cost=cost)


def _without_finding(diagnosis: Diagnosis, sections: list[Section], width: int) -> Iterator[Offer]:
    steps, errors = diagnosis.next_steps, diagnosis.unexplained
    yield "heading", short.heading(sections[0], width)
    yield "message", [line for block in sections[0].blocks[1:] for line in short.drawn(block, width)]
    yield "more", short.more(None, diagnosis.facts, width)
    yield "fixes", short.fixes("Next steps", steps, 1, width)
    yield "evidence", short.unexplained_quotes(errors, 1, width)
    yield "harmless", short.harmless(diagnosis.findings, width)
    yield from _notes(diagnosis, 1, width)
    yield "fixes", short.fixes("Next steps", steps, 2, width)
    yield from _gaps()
    yield from (("evidence", short.unexplained_quotes(errors, count, width)) for count in (2, 3))
    yield from _glances(sections, width)
    yield from _notes(diagnosis, 5, width)
    yield from (("fixes", short.fixes("Next steps", steps, count, width)) for count in (3, 4))


def _several_jobs(diagnosis: Diagnosis, sections: list[Section], width: int) -> list[Line]:
    """Gives each job its row, however many there are. A table that outgrows the screen has the summary again below."""
    opening, *rest = sections
    table = next(block for section in rest for block in section.blocks if isinstance(block, Table))
    summary = short.heading(opening, width)
    summary += [line for block in opening.blocks[1:] for line in short.drawn(block, width)]
    summary += short.suspects(diagnosis, width)
    needed: list[Offer] = [
        ("heading", summary),
        ("evidence", short.drawn(table, width)),
        *_notes(diagnosis, 1, width),
        ("more", short.note("More", "add -v for every finding, or parse one job's files alone", width)),
    ]
    kinds = one_of_each(diagnosis)
    fixes: list[Offer] = [("fixes", short.first_fixes(kinds[:count], width)) for count in (1, 2, 3)]
    if _fits(_joined(dict(needed)), width):
        return _fit([*needed, *_gaps(), *fixes], width)
    return [*_joined(dict([*needed, *_gaps(), *fixes])), [], *summary]


def _gaps() -> Iterator[Offer]:
    yield "gap above fixes", [[]]
    yield "gap above notes", [[]]
    yield "gap above blame", [[]]


def _notes(diagnosis: Diagnosis, rows: int, width: int) -> Iterator[Offer]:
    """Offers what limits the diagnosis, in up to so many rows."""
    for count in range(1, rows + 1):
        yield "not checked", short.not_checked(diagnosis.not_checked, count, width)
        yield "settings", short.settings(diagnosis.settings, count, width)


def _glances(sections: Sequence[Section], width: int) -> Iterator[Offer]:
    """Offers more and more of the sections' compact forms: block by block, and a list row by row."""
    lines: list[Line] = []
    for section in (section for section in sections if section.glance):
        lines = [*lines, []]
        for block in section.glance:
            for start in _starts(block):
                yield "glance", [*lines, *short.drawn(start, width)]
            lines = [*lines, *short.drawn(block, width)]


def _starts(block: Block) -> list[Block]:
    counts = range(1, SCREEN_ROWS)
    match block:
        case Pairs(rows):
            return [Pairs(rows[:count]) for count in counts]
        case Table():
            return [replace(block, rows=block.rows[:count]) for count in counts]
    return [block]
