"""A folder of jobs: one line a job, and the hosts that are blamed again and again."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from nccl_doctor.facts.diagnosis import Diagnosis, JobVerdict, Verdict
from nccl_doctor.report.blocks import Block, Cell, Heading, Pairs, Section, Table, Tone
from nccl_doctor.report.findings import blame
from nccl_doctor.words import counted, listed

TONES: dict[Verdict, Tone] = {"failure": "bad", "warning": "warn", "inconclusive": "warn", "clean": "good"}
_ROOM_FOR_NAME = 24


def verdict_label(diagnosis: Diagnosis) -> Cell:
    return Cell(diagnosis.verdict.upper(), TONES[diagnosis.verdict])


def overview(diagnosis: Diagnosis) -> list[Section]:
    jobs = diagnosis.jobs
    totals = Counter(job.verdict for job in jobs)
    if totals["failure"]:
        title = f"{totals['failure']:,} of {counted(len(jobs), 'job')} failed"
    else:
        title = f"No failure found in {counted(len(jobs), 'job')}"
    blocks: list[Block] = [Heading(verdict_label(diagnosis), title)]
    causes = Counter(_kind(job) for job in jobs if job.id and job.verdict == "failure").most_common(3)
    if repeated := [f"{cause} ({count} jobs)" for cause, count in causes if count > 1]:
        blocks.append(f"Seen most often: {listed(repeated)}.")
    suspects = tuple(
        (suspect.host, Cell(f"{counted(len(suspect.jobs), 'job')}: {listed(suspect.jobs, 3)}", "bad"))
        for suspect in diagnosis.suspect_hosts
    )
    order = list(TONES)
    names: dict[tuple[str | None, str | None], str] = {(f.job, f.id): f.name for f in reversed(diagnosis.findings)}
    labels = _differing_parts([job.job for job in jobs])
    rows = [
        (
            labels[job.job],
            Cell(job.verdict, TONES[job.verdict]),
            _exception(job) or names.get((job.job, job.id), job.id or ""),
            blame(job, most=3),
        )
        for job in sorted(jobs, key=lambda job: order.index(job.verdict))
    ]
    table = Table(("Job", "Verdict", "Finding", "Blame"), rows, one_line=True)
    return [
        Section("", tuple(blocks)),
        Section("Hosts that are blamed again and again", (Pairs(suspects),)),
        Section("Jobs", (table, Cell("For the whole report of one job, parse its files alone.", "dim"))),
    ]


def _exception(job: JobVerdict) -> str | None:
    """Where the rule says only that the job raised an exception, the exception says more."""
    return ": ".join(filter(None, (job.place, job.error))) if job.id == "rank-exception" else None


def _kind(job: JobVerdict) -> str | None:
    """What the failures of two jobs must share to count as one. Exceptions at different lines are different."""
    if not (_exception(job) and job.error):
        return job.id
    return " at ".join(filter(None, (job.error.partition(":")[0], job.place)))


def _differing_parts(names: Sequence[str]) -> dict[str, str]:
    """Drops the start that long names share, up to a separator, so that a narrow column still tells them apart."""
    start = re.sub(r"[^/_.-]*$", "", os.path.commonprefix(list(names)))  # noqa: RUF071
    is_long = len(names) > 1 and max(map(len, names)) > _ROOM_FOR_NAME and len(start) > len("...")
    return {name: "..." + name.removeprefix(start) if is_long else name for name in names}
