"""Turns whatever the user names into facts: logs, dumps, saved reports and scripts together."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import ShapeError, from_data
from nccl_doctor.facts.diagnosis import SCHEMA_VERSION, Diagnosis
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.job import Job
from nccl_doctor.facts.log import Document
from nccl_doctor.facts.timings import Timings
from nccl_doctor.model.build import build_jobs
from nccl_doctor.model.collectives import Captures
from nccl_doctor.model.pasted import with_outputs
from nccl_doctor.sources.dumps import ras, timings
from nccl_doctor.sources.dumps.recorder import DumpError, is_dump, read_dump
from nccl_doctor.sources.logs.named import Input
from nccl_doctor.sources.logs.progress import Progress
from nccl_doctor.sources.logs.read import read_inputs
from nccl_doctor.sources.outputs import nccl_tests
from nccl_doctor.sources.outputs.read import read_outputs

MAX_RECORDS = 20_000


def read_input_facts(inputs: Iterable[Input], literals: Iterable[str] = (), show_progress: bool = False) -> Facts:
    """Reads the inputs. Of a log, it keeps what the model needs and the lines that hold one of the `literals`."""
    reading = read_inputs(inputs, (*literals, *lines.LITERALS), lines.STRUCTURAL, show_progress=show_progress)
    captures, saved, skipped = Captures(), [], list(reading.not_checked)
    timed: list[Timings] = []
    outputs = read_outputs(reading.logs)
    with Progress("Reading dumps and reports", len(reading.documents), enabled=show_progress) as bar:
        for document in reading.documents:
            try:
                data = _decode(document)
                if document.kind == "pickle" or is_dump(data):
                    captures.dumps.append(read_dump(document.name, data))
                    timed += timings.read_timings(captures.dumps[-1], data, len(reading.documents))
                elif timings.is_steps_file(data):
                    saved.append((document.name, Facts(timings=timings.read_steps_file(document.name, data))))
                elif nccl_tests.is_result(data):
                    outputs.benchmarks.append(nccl_tests.read_json(document.name, data))
                elif ras.is_status(data):
                    captures.statuses.append(ras.read_json(document.name, data))
                else:
                    saved.append((document.name, _saved_facts(data)))
            except DumpError as error:
                skipped.append(NotChecked(document.name, f"The file {error}."))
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


def _decode(document: Document) -> Any:
    if document.kind == "pickle":
        from nccl_doctor.sources.dumps.pickles import unpickle

        return unpickle(document.load())
    try:
        return json.loads(ras.repair_json(document.load()))
    except RecursionError:
        raise DumpError("is JSON that is nested deeper than any report or dump") from None
    except ValueError as error:
        raise DumpError(f"is damaged or cut-off JSON ({str(error)[:100]})") from None


def _saved_facts(report: Any) -> Facts:
    if not (isinstance(report, dict) and {"schema", "facts"} <= report.keys()):
        raise DumpError("is JSON, but no saved report, Flight Recorder dump or RAS status")
    if report["schema"] != SCHEMA_VERSION:
        raise DumpError(f"is a report in a format that this release (schema {SCHEMA_VERSION}) does not know")
    listed = report["facts"].values() if isinstance(report["facts"], dict) else ()
    if any(isinstance(records, list) and len(records) > MAX_RECORDS for records in listed):
        raise DumpError(f"is a report with more machines, jobs or scripts than the limit of {MAX_RECORDS:,}")
    try:
        facts = from_data(Facts, report["facts"], where="facts")
        if not facts.jobs:
            return facts
        kept = {key: report[key] for key in ("findings", "unexplained") if key in report}
        earlier = from_data(Diagnosis, {"verdict": "clean", **kept}, where="report")
    except ShapeError as error:
        raise DumpError(f"is a saved report, but {error}") from None
    from_logs = tuple(finding for finding in earlier.findings if finding.source == "log")
    jobs = tuple(replace(job, from_report=True) for job in facts.jobs)
    return replace(facts, jobs=jobs, saved_findings=from_logs, saved_unexplained=earlier.unexplained)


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
