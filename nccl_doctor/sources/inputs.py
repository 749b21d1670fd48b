"""Turns whatever the user names into facts: logs, dumps, saved reports and scripts together."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.sources.cores import ALONE, Workers
from nccl_doctor.sources.logs.named import Input
from nccl_doctor.sources.logs.progress import Progress
from nccl_doctor.sources.logs.read import read_inputs
from nccl_doctor.sources.outputs.read import read_outputs

if TYPE_CHECKING:
    from nccl_doctor.facts.job import Job
    from nccl_doctor.facts.timings import Timings


def read_input_facts(
    inputs: Iterable[Input], literals: Iterable[str] = (), show_progress: bool = False, workers: Workers = ALONE
) -> Facts:
    """Reads the inputs. Of a log, it keeps what the model needs and the lines that hold one of the `literals`."""
    reading = read_inputs(inputs, (*literals, *lines.LITERALS), lines.STRUCTURAL, show_progress, workers)
    # Imported only now, so that child processes can begin to read without waiting for them.
    from nccl_doctor.model.build import build_jobs
    from nccl_doctor.model.captures import Captures
    from nccl_doctor.model.pasted import with_outputs

    captures, saved, skipped = Captures(), [], list(reading.not_checked)
    timed: list[Timings] = []
    outputs = read_outputs(reading.logs)
    if reading.documents:
        from nccl_doctor.facts.dumps import RasStatus
        from nccl_doctor.sources.documents import Recorded, read_documents  # A plain log needs none of these readers.

        with Progress("Reading dumps and reports", len(reading.documents), enabled=show_progress) as bar:
            contents = read_documents(reading.documents, workers)
            for document, content in zip(reading.documents, contents, strict=True):
                if isinstance(content, Recorded):
                    captures.dumps.append(content.dump)
                    timed += content.timings
                elif isinstance(content, RasStatus):
                    captures.statuses.append(content)
                elif isinstance(content, Facts):
                    saved.append((document.name, content))
                elif isinstance(content, NotChecked):
                    skipped.append(content)
                else:
                    outputs.benchmarks.append(content)
                bar.advance()
    if not (reading.logs or reading.scripts or captures.files or outputs.benchmarks or saved):
        reasons = "".join(f"\n  {item.what}: {item.why}" for item in skipped[:10])
        raise DoctorError(f"There is nothing to read.{reasons}")
    watched = len({os.path.dirname(name) for name, facts in saved if facts.watches}) == 1
    jobs = with_outputs(build_jobs(outputs.logs, captures, one_job=watched), outputs.benchmarks, outputs.stacks)
    if saved or reading.scripts:  # A README beside scans or scripts is no job.
        jobs = tuple(job for job in jobs if job.messages or job.processes or job.waits or job.benchmarks)
    found = _keep_jobs_apart(
        Facts(outputs.machines, jobs=jobs, not_checked=tuple(skipped), timings=tuple(timed)), saved
    )
    if reading.scripts:
        from nccl_doctor.sources.scripts.read import read_scripts

        found.append(read_scripts(reading.scripts))
    return _merged(found)


def _keep_jobs_apart(read: Facts, saved: Sequence[tuple[str, Facts]]) -> list[Facts]:
    """Drops the saved jobs whose own logs were read too. If several jobs remain, each is named after its file."""
    found = [(next((job.files[0] for job in read.jobs if job.files), "the logs"), read)]
    for file, facts in saved:
        if read.jobs and all(_is_among(job, read.jobs) for job in facts.jobs):
            facts = replace(facts, jobs=(), saved_findings=(), saved_unexplained=())
        found.append((file, facts))
    if sum(bool(facts.jobs) for _, facts in found) <= 1:
        return [facts for _, facts in found]
    return [
        replace(
            facts,
            jobs=tuple(replace(job, name=job.name or file) for job in facts.jobs),
            saved_findings=tuple(replace(finding, job=finding.job or file) for finding in facts.saved_findings),
        )
        for file, facts in found
    ]


def _is_among(saved: Job, jobs: Sequence[Job]) -> bool:
    """Tells whether a saved job is one of those in the logs. Containers reuse pids, and jobs reuse file names."""
    saved_pids = {(process.rank, process.pid) for process in saved.processes if process.pid}
    pids = {(process.rank, process.pid) for job in jobs for process in job.processes if process.pid}
    if saved_pids and pids and saved_pids.isdisjoint(pids):
        return False
    # The folder may have moved since, so only a file's name and its own folder's count.
    paths = [Path(file).absolute().parts for job in jobs for file in job.files]
    endings = {path[-length:] for path in paths for length in (1, 2)}
    return any(Path(file).parts[-2:] in endings for file in saved.files)


def _merged(found: Sequence[Facts]) -> Facts:
    """Adds the facts up in halves, so that a thousand snapshots are not copied a thousand times."""
    half = len(found) // 2
    return _merged(found[:half]) + _merged(found[half:]) if half else found[0]
