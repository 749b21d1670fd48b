"""Keeps each finding's `action` one that a restart loop can carry out."""

from nccl_doctor.engine.findings import Draft
from nccl_doctor.facts.bundle import Facts


def make_safe(draft: Draft, facts: Facts) -> None:
    """`exclude-host` always comes with the host. Where the input does not name it, finding it is the next step."""
    finding = draft.finding
    if finding.action != "exclude-host" or finding.hosts:
        return
    host = _only_host(draft, facts)
    if host:
        draft.change(hosts=(host,))
    else:
        draft.change(action="get-evidence")


def _only_host(draft: Draft, facts: Facts) -> str | None:
    finding = draft.finding
    if finding.source == "machine":
        names = {machine.host for machine in facts.machines} - {""}
    else:
        # One host's paste does not prove a one-host job, so the error's own line must name the host.
        places = {(line.file, line.line) for line in finding.evidence}
        jobs = (job for job in facts.jobs if job.name == finding.job)
        names = {m.host or "" for job in jobs for m in job.messages if (m.file, m.line) in places} - {""}
    return names.pop() if len(names) == 1 else None
