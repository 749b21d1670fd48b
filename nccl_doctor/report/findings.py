"""One finding as blocks: in full, in brief, or as a line of the timeline."""

from collections.abc import Sequence

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Finding, JobVerdict, Role
from nccl_doctor.facts.job import Job
from nccl_doctor.report.blocks import Block, Cell, Heading, Pairs, Quotes, Section, Steps, Table, Tone, known_pairs
from nccl_doctor.report.limits import ReportLimits
from nccl_doctor.words import MAX_LISTED, clip, counted, duration, listed, rank_names

ROLE_TONES: dict[Role, Tone] = {"cause": "bad", "symptom": "bad", "fallout": "dim", "risk": "warn", "noise": "dim"}
CAUSES = {"certain": "the cause, for certain", "likely": "the likely cause", "possible": "a possible cause"}
ROLES = {"symptom": "a symptom; its cause is not in this input", "risk": "a risk"}
MAX_TIMELINE = 7 * 24 * 3600  # Stamps that lie further apart come from different clocks.


def job_of(finding: Finding, facts: Facts) -> Job | None:
    return next((job for job in facts.jobs if (job.name, job.attempt) == (finding.job, finding.attempt)), None)


def blame(finding: Finding | JobVerdict, most: int = MAX_LISTED) -> str:
    """Names whom a finding blames, such as `rank 2 on node0`."""
    ranks = rank_names(finding.ranks, most) if finding.ranks else ""
    return " on ".join(filter(None, [ranks, listed(finding.hosts, min(most, 4))]))


def standing(finding: Finding, facts: Facts, most: int = MAX_LISTED) -> Pairs:
    """Says whom the headline blames, and how sure that is."""
    rows: list[tuple[str, str | Cell]] = []
    if guilty := blame(finding, most):
        rows.append(("Blame", Cell(clip(guilty, 200), ROLE_TONES[finding.role])))
    job = job_of(finding, facts)
    named = job.launcher_blames if job and finding.ranks else ()
    if named and not set(named) & set(finding.ranks):
        rows.append(("", f'torchrun\'s "Root Cause" names {rank_names(named, 3)}, but the evidence points here.'))
    kind = CAUSES[finding.confidence] if finding.role == "cause" else ROLES.get(finding.role, finding.role)
    rows.append(("Finding", f"{finding.name}: {kind}"))
    if facts.probe and facts.probe.ok:
        rows.append(("Probe", Cell(f"the live all_reduce passed, with {facts.probe.backend}", "good")))
    return Pairs(tuple(rows))


def in_full(finding: Finding, label: Cell, facts: Facts, others: Sequence[Finding]) -> list[Section]:
    """Lays out the headline. A script shows its faulty line before the fix."""
    rows = list(standing(finding, facts).rows)
    if others:
        kinds = listed(list(dict.fromkeys(other.name for other in others)), 4)
        rows.append(("Also", f"{len(others):,} more below: {kinds}"))
    source, log = (finding.evidence, ()) if finding.source == "script" else ((), finding.evidence)
    return [
        Section("", (Heading(label, finding.title), finding.message, Quotes(source, True), Pairs(tuple(rows)))),
        Section("What to do" if finding.role == "symptom" else "Fix", (Steps(finding.fixes),)),
        Section("Why", (finding.why, *(Cell(address, "dim") for address in finding.refs[:2]))),
        Section("Evidence", (Quotes(log),)),
    ]


def in_brief(finding: Finding, with_why: bool, unfolded: bool) -> Section:
    is_doubtful = finding.role == "cause" and finding.confidence != "certain"
    kind = f"{finding.confidence} cause" if is_doubtful else finding.role
    is_source = finding.source == "script"
    blocks = (
        Heading(Cell(kind.capitalize(), ROLE_TONES[finding.role]), finding.title, finding.name),
        finding.message,
        known_pairs({"Job": finding.job, "Blame": blame(finding)}),
        Quotes(finding.evidence if unfolded or is_source else finding.evidence[:1], is_source),
        Steps(finding.fixes if unfolded else finding.fixes[:1], "Fix"),
        f"Why: {finding.why}" if finding.why and with_why and unfolded else "",
    )
    return Section("", blocks, compact=True)


def as_remark(finding: Finding) -> tuple[Block, ...]:
    text = f"{finding.title} ({finding.name}, {counted(finding.count, 'time')}). {finding.message}"
    return text, Quotes(finding.evidence, finding.source == "script")


def as_row(finding: Finding) -> tuple[str | Cell, ...]:
    where = finding.job or (finding.evidence[0].place if finding.evidence else "")
    return Cell(finding.role, ROLE_TONES[finding.role]), finding.name, where


def timeline(findings: Sequence[Finding], limits: ReportLimits) -> Section:
    """Lists what explains fallout, and then the fallout by the clock, one line each."""
    fallout = [finding for finding in findings[1:] if finding.role == "fallout"]
    if not fallout:
        return Section("", ())
    explaining = {finding.explained_by for finding in fallout}
    roots = [root for root in findings if root.id in explaining and root.role != "fallout"] or [findings[0]]
    events = [*roots, *sorted(fallout, key=lambda event: (event.attempt, event.time is None, event.time or 0))]
    times = [event.time for event in events if event.time is not None]
    is_timed = len(times) > 1 and 0 < max(times) - min(times) < MAX_TIMELINE
    rows = []
    for event in events:
        when = f"+{duration(event.time - min(times))}" if is_timed and event.time is not None else ""
        who = event.ranks if event.role != "fallout" else event.affected_ranks
        count = f"{event.count:,}x" if event.role == "fallout" else ""
        role = Cell(event.role, ROLE_TONES[event.role])
        rows.append((Cell(when, "dim"), role, count, event.title, Cell(_few(who), "dim")))
    remarks = [block for finding in fallout for block in as_remark(finding)] if limits.unfolded else []
    table = Table(("Time", "Role", "Count", "What", "Who"), tuple(rows), one_line=True, bare=True)
    return Section("Timeline, from cause to fallout", (table, *remarks))


def _few(ranks: Sequence[int]) -> str:
    names = rank_names(ranks) if ranks else ""
    return names if len(names) <= len("ranks 0, 1 and 3") else counted(len(ranks), "rank")
