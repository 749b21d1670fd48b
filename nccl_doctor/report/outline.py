"""What a report for people says, and in which order. The terminal, Markdown and HTML all draw this."""

import importlib
from collections import Counter

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis, Finding
from nccl_doctor.facts.job import Job
from nccl_doctor.report import findings
from nccl_doctor.report.blocks import Block, Bullets, Cell, Heading, Quotes, Section, Steps, Table
from nccl_doctor.report.limits import ReportLimits, shorten
from nccl_doctor.report.sections.grid import grid
from nccl_doctor.report.sections.job import job_summary, shared_gpus
from nccl_doctor.report.sections.launch import launch_command
from nccl_doctor.report.sections.overview import overview, verdict_label
from nccl_doctor.report.strings import map_strings
from nccl_doctor.words import counted, listed, visible

FOLDED = ("fallout", "noise")


def outline(diagnosis: Diagnosis, limits: ReportLimits) -> list[Section]:
    """Lists the report's sections, the verdict first. All text is within the limits, and free of control characters."""
    facts, first = diagnosis.facts, diagnosis.headline
    if len(diagnosis.jobs) > 1:
        opening, summary = overview(diagnosis), []
        further = _further(one_of_each(diagnosis, limits.unfolded), set(), limits)
    else:
        others = [finding for finding in diagnosis.findings[1:] if finding.role not in FOLDED]
        opening = _opening(diagnosis, others, limits)
        further = _further(others, {first.why} if first else set(), limits)
        summary = job_summary((first and findings.job_of(first, facts)) or facts.jobs[-1]) if facts.jobs else []
    sections = [
        *opening,
        *(_source_sections("pace", facts) if _shows_pace(diagnosis) else []),
        *(_source_sections("probe", facts) if facts.probe else []),
        *(_source_sections("outputs", facts) if any(map(_has_outputs, facts.jobs)) else []),
        *(_source_sections("watch", facts) if facts.watches else []),
        *further,
        _harmless(diagnosis, limits),
        Section("Error lines that no rule explains", (Quotes(diagnosis.unexplained, room=3),)),
        launch_command(facts),
        *summary,
        *(_source_sections("machine", facts) if facts.machines else []),
        _not_checked(diagnosis),
        _settings(diagnosis),
    ]
    # Without a fix, the next steps are the advice, and follow the verdict.
    has_advice = len(diagnosis.jobs) > 1 or (first and first.fixes)
    sections.insert(len(sections) if has_advice else 1, Section("Next steps", (Steps(diagnosis.next_steps),)))
    shown = [shorten(section, limits) for section in sections if limits.details or not section.detail]
    return [map_strings(section, lambda text, _: visible(text)) for section in shown if section.blocks]


def _shows_pace(diagnosis: Diagnosis) -> bool:
    """Nobody asks how fast a job was that has failed."""
    is_timed = any(job.pace for job in diagnosis.facts.jobs)
    return is_timed and diagnosis.verdict != "failure" and len(diagnosis.jobs) < 2


def _opening(diagnosis: Diagnosis, others: list[Finding], limits: ReportLimits) -> list[Section]:
    facts, first, label = diagnosis.facts, diagnosis.headline, verdict_label(diagnosis)
    if first is None:
        return [Section("", _no_finding(diagnosis, label))]
    sections = findings.in_full(first, label, facts, others)
    if job := findings.job_of(first, facts):
        sections += shared_gpus(job)
    if job and diagnosis.verdict == "failure":
        same_attempt = [other for other in (first, *others) if (other.job, other.attempt) == (first.job, first.attempt)]
        sections += grid(job, {rank for other in same_attempt if other.role == "cause" for rank in other.ranks})
    return [*sections, findings.timeline(diagnosis.findings, limits)]


def one_of_each(diagnosis: Diagnosis, or_all: bool = False) -> list[Finding]:
    """Picks one finding of each kind from several jobs, since the overview names the others."""
    unfolded = [finding for finding in diagnosis.findings if finding.role not in FOLDED]
    if or_all:
        return unfolded
    headlines = {(job.job, job.id) for job in diagnosis.jobs}
    kinds: dict[str, Finding] = {}
    for finding in unfolded:
        if finding.job is None or (finding.job, finding.id) in headlines:
            kinds.setdefault(finding.name, finding)
    return list(kinds.values())


def _further(others: list[Finding], explained: set[str], limits: ReportLimits) -> list[Section]:
    sections = []
    for finding in others[: limits.findings]:
        sections.append(findings.in_brief(finding, with_why=finding.why not in explained, unfolded=limits.unfolded))
        explained.add(finding.why)
    rows = tuple(map(findings.as_row, others[limits.findings :]))
    table = Table(("Role", "Finding", "Where"), rows, one_line=True, bare=True)
    return [*sections, Section(counted(len(rows), "more finding"), (table,))]


def _no_finding(diagnosis: Diagnosis, label: Cell) -> tuple[Block, ...]:
    subjects = _subjects(diagnosis.facts)
    if diagnosis.verdict == "clean":
        return Heading(label, "No problem found"), f"Checked {subjects}." if subjects else ""
    if diagnosis.unexplained:
        text = "No rule knows the error lines that are listed below, and nothing shows that the job was healthy."
    else:
        text = "Nothing in this input shows a failure, and nothing shows that all was well."
    return Heading(label, "Not enough evidence for a diagnosis"), text


def _has_outputs(job: Job) -> bool:
    return bool(job.benchmarks or (job.hang and job.hang.from_stacks))


def _subjects(facts: Facts) -> str:
    files = {name for job in facts.jobs for name in job.files}
    runs = [run for job in facts.jobs for run in job.benchmarks if run.tool != "probe"]
    tools = [*(run.tool for run in runs), *(line.note or "" for machine in facts.machines for line in machine.pasted)]
    files -= {line.file for run in runs for line in run.evidence}
    files -= {line.file for machine in facts.machines if not machine.pasted_in_log for line in machine.pasted}
    scans = [machine for machine in facts.machines if not machine.pasted]
    parts = [
        counted(len(files), "log file") if files else "",
        f"the output of {listed(list(dict.fromkeys(tools)))}" if tools else "",
        counted(len(facts.scripts), "script") if facts.scripts else "",
        counted(len(scans), "machine") if scans else "",
        "a live all_reduce" if facts.probe else "",
        "the job as it ran" if facts.watches else "",
    ]
    return listed([part for part in parts if part], 5)


def _harmless(diagnosis: Diagnosis, limits: ReportLimits) -> Section:
    noise = [finding for finding in diagnosis.findings if finding.role == "noise"]
    one_job_failed = diagnosis.verdict == "failure" and len(diagnosis.jobs) < 2 and diagnosis.facts.jobs
    title = "Harmless: not why this job failed" if one_job_failed else "Harmless"
    if limits.unfolded:
        return Section(title, tuple(block for finding in noise for block in findings.as_remark(finding)))
    counts: Counter[tuple[str, str]] = Counter()
    for finding in noise:
        counts[finding.title, finding.name] += finding.count
    rows = tuple((f"{count:,}x", title, Cell(rule, "dim")) for (title, rule), count in counts.items())
    return Section(title, (Table(("Count", "What", "Finding"), rows, one_line=True, bare=True),))


def _not_checked(diagnosis: Diagnosis) -> Section:
    by_reason: dict[str, list[str]] = {}
    for gap in diagnosis.not_checked:
        by_reason.setdefault(gap.why, []).append(gap.what)
    items = tuple(f"{listed(subjects)}: {why}" for why, subjects in by_reason.items())
    return Section("Not checked", (Bullets(items),))


def _settings(diagnosis: Diagnosis) -> Section:
    items = tuple(f"{setting.text} (from {setting.origin})" for setting in diagnosis.settings)
    return Section("Settings of nccl-doctor", (Bullets(items),))


def _source_sections(source: str, facts: Facts) -> list[Section]:
    """Draws what one source found. Its module is imported only then, since each brings its own records along."""
    module = importlib.import_module(f"nccl_doctor.report.sections.{source}")
    try:
        return list(module.sections(facts))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:  # A saved report may have been edited.
        return [Section(source.capitalize(), (f"These facts could not be drawn: {error!r}.",))]
