"""Sums up a folder of jobs: a verdict for each, and the hosts that fail again and again."""

from collections import defaultdict
from collections.abc import Sequence

from nccl_doctor.engine.findings import FAILURES, Draft
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Finding, JobVerdict, SuspectHost, Verdict
from nccl_doctor.facts.job import Job
from nccl_doctor.model.errors import summary


def verdict_of(findings: Sequence[Finding], healthy: bool) -> Verdict:
    roles = {finding.role for finding in findings}
    if roles.intersection(FAILURES):
        return "failure"
    return "warning" if "risk" in roles else "clean" if healthy else "inconclusive"


def job_verdicts(findings: Sequence[Finding], facts: Facts) -> tuple[JobVerdict, ...]:
    by_job: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.role != "noise":
            by_job[finding.job].append(finding)
    verdicts = []
    for name, job in {job.name: job for job in facts.jobs if job.name is not None}.items():
        verdict, lead = verdict_of(by_job[name], job.finished), next(iter(by_job[name]), None)
        if lead is None:
            verdicts.append(JobVerdict(name, verdict))
        else:
            verdicts.append(JobVerdict(name, verdict, lead.id, lead.title, lead.ranks, lead.hosts, *_raised(lead, job)))
    return tuple(verdicts)


def _raised(finding: Finding, job: Job) -> tuple[str | None, str | None]:
    """The text of the exception that a finding quotes, and the line of the job's code that raised it."""
    places = [(line.file, line.line) for line in finding.evidence[:1]]
    message = next((m for m in job.messages if m.exception and (m.file, m.line) in places), None)
    frame = message and message.user_frame
    return summary(message) if message else None, frame.place if frame else None


def suspect_hosts(drafts: Sequence[Draft]) -> tuple[SuspectHost, ...]:
    """The hosts that head the reports of several jobs, with faults that a host can cause. `drafts` are in order."""
    leads: dict[str, Draft] = {}
    for draft in drafts:
        if draft.finding.job is not None and draft.finding.role != "noise":
            leads.setdefault(draft.finding.job, draft)
    blamed: dict[str, list[str]] = defaultdict(list)
    for job, lead in leads.items():
        for host in lead.finding.hosts if lead.host_fault else ():
            blamed[host].append(job)
    repeats = [SuspectHost(host, tuple(sorted(jobs))) for host, jobs in blamed.items() if len(jobs) > 1]
    return tuple(sorted(repeats, key=lambda suspect: (-len(suspect.jobs), suspect.host)))
