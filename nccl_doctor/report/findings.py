"""One finding as blocks: in full, in brief, or as a line of the timeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Finding, Role
from nccl_doctor.report.blocks import Block, Cell, Heading, Pairs, Quotes, Section, Steps, Table, Tone
from nccl_doctor.report.limits import Limits
from nccl_doctor.words import counted, duration, listed, rank_names

if TYPE_CHECKING:
    from nccl_doctor.facts.job import Job

TONES: dict[Role, Tone] = {"cause": "bad", "symptom": "bad", "fallout": "dim", "risk": "warn", "noise": "dim"}
CAUSES = {"certain": "the cause, for certain", "likely": "the likely cause", "possible": "a possible cause"}
LONGEST_TIMELINE = 7 * 24 * 3600  # Stamps that lie further apart come from different clocks.


def job_of(finding: Finding, facts: Facts) -> Job | None:
    return next((job for job in facts.jobs if (job.name, job.attempt) == (finding.job, finding.attempt)), None)


def same_attempt(one: Finding, other: Finding) -> bool:
    return (one.job, one.attempt) == (other.job, other.attempt)


def blame(finding: Finding) -> str:
    ranks = rank_names(finding.ranks) if finding.ranks else ""
    return " on ".join(filter(None, [ranks, listed(finding.hosts, 3)]))


def in_full(finding: Finding, label: Cell, facts: Facts, others: Sequence[Finding]) -> list[Section]:
    """The headline. What must be on the first screen comes first; a script shows its faulty line there."""
    rows: list[tuple[str, str | Cell]] = []
    if guilty := blame(finding):
        rows.append(("Blame", Cell(guilty, TONES[finding.role])))
    job = job_of(finding, facts)
    named = job.launcher_blames if job and finding.ranks else ()
    if named and not set(named) & set(finding.ranks) and "torchrun" not in finding.message:
        rows.append(("", f'torchrun\'s "Root Cause" names {rank_names(named, 3)}, but the evidence points here.'))
    rows.append(("Finding", f"{finding.id}: {_standing(finding)}"))
    if facts.probe and facts.probe.ok:
        rows.append(("Probe", Cell(f"the live all_reduce passed, with {facts.probe.backend}", "good")))
    if others:
        kinds = listed(list(dict.fromkeys(other.id for other in others)), 3)
        rows.append(("Also", f"{len(others):,} more below: {kinds}"))
    is_source = finding.source == "script"
    quotes = _quotes(finding)
    return [
        Section("", (Heading(label, finding.title), finding.message, *quotes * is_source, Pairs(tuple(rows)))),
        Section(_fix_title(finding), _steps(finding)),
        Section("Why", _why(finding)),
        Section("Evidence", () if is_source else quotes),
    ]


def in_brief(finding: Finding, with_why: bool, unfolded: bool) -> Section:
    kind = (
        f"{finding.confidence} cause" if finding.role == "cause" and finding.confidence != "certain" else finding.role
    )
    heading = Heading(Cell(kind.capitalize(), TONES[finding.role]), finding.title, finding.id)
    rows = tuple((label, text) for label, text in (("Job", finding.job), ("Blame", blame(finding))) if text)
    is_source = finding.source == "script"
    evidence = finding.evidence if unfolded or is_source else finding.evidence[:1]
    fixes = finding.fixes if unfolded else finding.fixes[:1]
    blocks: list[Block | None] = [
        heading,
        finding.message,
        Pairs(rows) if rows else None,
        Quotes(evidence, is_source) if evidence else None,
        Steps(fixes, "Fix") if fixes else None,
        f"Why: {finding.why}" if finding.why and with_why and unfolded else None,
    ]
    return Section("", tuple(filter(None, blocks)), compact=True)


def as_remark(finding: Finding) -> tuple[Block, ...]:
    return f"{finding.title} ({finding.id}, {counted(finding.count, 'time')}). {finding.message}", *_quotes(finding)


def as_row(finding: Finding) -> tuple[str | Cell, ...]:
    where = finding.job or (finding.evidence[0].place if finding.evidence else "")
    return Cell(finding.role, TONES[finding.role]), finding.id, where


def timeline(findings: Sequence[Finding], limits: Limits) -> Section:
    """What explains fallout, and then the fallout by the clock, one line each."""
    fallout = [finding for finding in findings[1:] if finding.role == "fallout"]
    if not fallout:
        return Section("", ())
    explaining = {finding.explained_by for finding in fallout}
    roots = [root for root in findings if root.id in explaining and root.role != "fallout"] or [findings[0]]
    events = [*roots, *sorted(fallout, key=lambda event: (event.attempt, event.time is None, event.time or 0))]
    times = [event.time for event in events if event.time is not None]
    is_timed = len(times) > 1 and 0 < max(times) - min(times) < LONGEST_TIMELINE
    rows = []
    for event in events:
        when = f"+{duration(event.time - min(times))}" if is_timed and event.time is not None else ""
        who = event.ranks if event.role != "fallout" else event.affected_ranks
        count = f"{event.count:,}x" if event.role == "fallout" else ""
        rows.append(
            (Cell(when, "dim"), Cell(event.role, TONES[event.role]), count, event.title, Cell(_few(who), "dim"))
        )
    remarks = [block for finding in fallout for block in as_remark(finding)] if limits.unfolded else []
    table = Table(("Time", "Role", "Count", "What", "Who"), tuple(rows), one_line=True, bare=True)
    return Section("Timeline, from cause to fallout", (table, *remarks))


def _few(ranks: Sequence[int]) -> str:
    names = rank_names(ranks) if ranks else ""
    return names if len(names) <= len("ranks 0, 1 and 3") else counted(len(ranks), "rank")


def _standing(finding: Finding) -> str:
    if finding.role == "cause":
        return CAUSES[finding.confidence]
    if finding.role == "symptom":
        return "a symptom; its cause is not in this input"
    return "a risk" if finding.role == "risk" else finding.role


def _fix_title(finding: Finding) -> str:
    return "What to do" if finding.role == "symptom" else "Fix"


def _steps(finding: Finding) -> tuple[Block, ...]:
    return (Steps(finding.fixes),) if finding.fixes else ()


def _quotes(finding: Finding) -> tuple[Block, ...]:
    return (Quotes(finding.evidence, finding.source == "script"),) if finding.evidence else ()


def _why(finding: Finding) -> tuple[Block, ...]:
    return tuple(filter(None, [finding.why, *(Cell(address, "dim") for address in finding.refs[:2])]))
