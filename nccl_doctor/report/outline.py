"""What a report for people says, and in which order. The terminal, Markdown and HTML all draw this."""

from __future__ import annotations

import importlib
from collections import Counter

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis, Finding
from nccl_doctor.report import findings
from nccl_doctor.report.blocks import Block, Bullets, Cell, Heading, Quotes, Section, Steps, Table
from nccl_doctor.report.limits import Limits, shorten
from nccl_doctor.report.sections.overview import TONES, overview
from nccl_doctor.report.strings import map_strings
from nccl_doctor.words import counted, listed, visible

FOLDED = ("fallout", "noise")


def outline(diagnosis: Diagnosis, limits: Limits) -> list[Section]:
    """The first section opens with the verdict. All text is within the limits, and free of control characters."""
    facts, first = diagnosis.facts, headline(diagnosis)
    if len(diagnosis.jobs) > 1:
        opening, lesser, summary = overview(diagnosis), _one_of_each(diagnosis, limits), []
    else:
        opening, lesser, summary = _opening(diagnosis, limits), _others(diagnosis), _job_summary(diagnosis)
    steps = _next_steps(diagnosis)
    steps_lead = len(diagnosis.jobs) < 2 and not (first and first.fixes)
    sections = [
        opening[0],
        *[steps] * steps_lead,
        *opening[1:],
        *(_source_sections("probe", facts) if facts.probe else []),
        *(_source_sections("watch", facts) if facts.watches else []),
        *_further(lesser, {first.why} if first and len(diagnosis.jobs) < 2 else set(), limits),
        _harmless(diagnosis, limits),
        _unexplained(diagnosis),
        *summary,
        *(_source_sections("machine", facts) if facts.machines else []),
        _not_checked(diagnosis),
        *[steps] * (not steps_lead),
    ]
    wanted = [section for section in sections if section.blocks and (limits.details or not section.detail)]
    return [map_strings(shorten(section, limits), lambda text, _: visible(text)) for section in wanted]


def headline(diagnosis: Diagnosis) -> Finding | None:
    first = next(iter(diagnosis.findings), None)
    return first if first and first.role != "noise" else None


def _others(diagnosis: Diagnosis) -> list[Finding]:
    return [finding for finding in diagnosis.findings[1:] if finding.role not in FOLDED]


def _opening(diagnosis: Diagnosis, limits: Limits) -> list[Section]:
    label = Cell(diagnosis.verdict.upper(), TONES[diagnosis.verdict])
    facts, first, others = diagnosis.facts, headline(diagnosis), _others(diagnosis)
    if first is None:
        return [Section("", _no_finding(diagnosis, label))]
    job = findings.job_of(first, facts)
    sections = findings.in_full(first, label, facts, others)
    if job or facts.watches:
        from nccl_doctor.report.sections.grid import grid
        from nccl_doctor.report.sections.job import shared_gpus

        causes = [other for other in (first, *others) if other.role == "cause" and findings.same_attempt(other, first)]
        sections += shared_gpus(job) if job else []
        if diagnosis.verdict == "failure":
            sections += grid(job, facts, {rank for cause in causes for rank in cause.ranks})
    return [*sections, findings.timeline(diagnosis.findings, limits)]


def _one_of_each(diagnosis: Diagnosis, limits: Limits) -> list[Finding]:
    """For several jobs: the overview has named the others."""
    unfolded = [finding for finding in diagnosis.findings if finding.role not in FOLDED]
    if limits.unfolded:
        return unfolded
    headlines = {(job.job, job.id) for job in diagnosis.jobs}
    kinds: dict[str, Finding] = {}
    for finding in unfolded:
        if finding.job is None or (finding.job, finding.id) in headlines:
            kinds.setdefault(finding.id, finding)
    return list(kinds.values())


def _further(others: list[Finding], explained: set[str], limits: Limits) -> list[Section]:
    sections = []
    for finding in others[: limits.findings]:
        sections.append(findings.in_brief(finding, with_why=finding.why not in explained, unfolded=limits.unfolded))
        explained.add(finding.why)
    if rest := others[limits.findings :]:
        rows = tuple(map(findings.as_row, rest))
        sections.append(
            Section(
                counted(len(rest), "more finding"),
                (Table(("Role", "Finding", "Where"), rows, one_line=True, bare=True),),
            )
        )
    return sections


def _no_finding(diagnosis: Diagnosis, label: Cell) -> tuple[Block, ...]:
    subjects = _subjects(diagnosis.facts)
    if diagnosis.verdict == "clean":
        return Heading(label, "No problem found"), *([f"Checked {subjects}."] if subjects else [])
    if diagnosis.unexplained:
        text = "No rule knows the error lines that are listed below, and nothing shows that the job was healthy."
    else:
        text = "Nothing in this input shows a failure, and nothing shows that all was well."
    return Heading(label, "Not enough evidence for a diagnosis"), text


def _subjects(facts: Facts) -> str:
    files = {name for job in facts.jobs for name in job.files}
    parts = [
        counted(len(files), "log file") if files else "",
        counted(len(facts.scripts), "script") if facts.scripts else "",
        counted(len(facts.machines), "machine") if facts.machines else "",
        "a live all_reduce" if facts.probe else "",
        "the job as it ran" if facts.watches else "",
    ]
    return listed([part for part in parts if part], 5)


def _harmless(diagnosis: Diagnosis, limits: Limits) -> Section:
    noise = [finding for finding in diagnosis.findings if finding.role == "noise"]
    title = (
        "Harmless: not why this job failed"
        if diagnosis.verdict == "failure" and len(diagnosis.jobs) < 2 and diagnosis.facts.jobs
        else "Harmless"
    )
    if limits.unfolded:
        return Section(title, tuple(block for finding in noise for block in findings.as_remark(finding)))
    counts: Counter[tuple[str, str]] = Counter()
    for finding in noise:
        counts[finding.title, finding.id] += finding.count
    rows = tuple((f"{count:,}x", title, Cell(rule, "dim")) for (title, rule), count in counts.items())
    return Section(title, (Table(("Count", "What", "Finding"), rows, one_line=True, bare=True),) * bool(rows))


def _unexplained(diagnosis: Diagnosis) -> Section:
    quotes = Quotes(diagnosis.unexplained, room=3)
    return Section("Error lines that no rule explains", (quotes,) * bool(quotes.evidence))


def _next_steps(diagnosis: Diagnosis) -> Section:
    return Section("Next steps", (Steps(diagnosis.next_steps),) * bool(diagnosis.next_steps))


def _not_checked(diagnosis: Diagnosis) -> Section:
    by_reason: dict[str, list[str]] = {}
    for gap in diagnosis.not_checked:
        by_reason.setdefault(gap.why, []).append(gap.what)
    items = tuple(f"{listed(subjects)}: {why}" for why, subjects in by_reason.items())
    return Section("Not checked", (Bullets(items),) * bool(items))


def _job_summary(diagnosis: Diagnosis) -> list[Section]:
    if not diagnosis.facts.jobs:
        return []
    from nccl_doctor.report.sections.job import summary

    first = headline(diagnosis)
    return summary((first and findings.job_of(first, diagnosis.facts)) or diagnosis.facts.jobs[-1])


def _source_sections(source: str, facts: Facts) -> list[Section]:
    module = importlib.import_module(f"nccl_doctor.report.sections.{source}")
    try:
        return list(module.sections(facts))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:  # A saved report may have been edited.
        return [Section(source.capitalize(), (f"These facts could not be drawn: {error!r}.",))]
