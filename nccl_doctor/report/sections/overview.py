"""A folder of jobs: one line a job, and the hosts that are blamed again and again."""

from collections import Counter

from nccl_doctor.facts.diagnosis import Diagnosis, Verdict
from nccl_doctor.report.blocks import Block, Cell, Heading, Pairs, Section, Table, Tone
from nccl_doctor.report.findings import blame
from nccl_doctor.words import counted, listed

TONES: dict[Verdict, Tone] = {"failure": "bad", "warning": "warn", "inconclusive": "warn", "clean": "good"}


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
    causes = Counter(job.id for job in jobs if job.id and job.verdict == "failure").most_common(3)
    if repeated := [f"{cause} ({count} jobs)" for cause, count in causes if count > 1]:
        blocks.append(f"Seen most often: {listed(repeated)}.")
    suspects = tuple(
        (suspect.host, Cell(f"{counted(len(suspect.jobs), 'job')}: {listed(suspect.jobs, 3)}", "bad"))
        for suspect in diagnosis.suspect_hosts
    )
    order = list(TONES)
    names: dict[tuple[str | None, str | None], str] = {(f.job, f.id): f.name for f in reversed(diagnosis.findings)}
    rows = [
        (job.job, Cell(job.verdict, TONES[job.verdict]), names.get((job.job, job.id), job.id or ""), blame(job, most=3))
        for job in sorted(jobs, key=lambda job: order.index(job.verdict))
    ]
    table = Table(("Job", "Verdict", "Finding", "Blame"), rows, one_line=True)
    return [
        Section("", tuple(blocks)),
        Section("Hosts that are blamed again and again", (Pairs(suspects),)),
        Section("Jobs", (table, Cell("For the whole report of one job, parse its files alone.", "dim"))),
    ]
