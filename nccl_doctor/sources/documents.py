"""Reads the inputs that are read whole: dumps, RAS status, step times, results of nccl-tests and saved reports."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import ShapeError, from_data
from nccl_doctor.facts.diagnosis import SCHEMA_VERSION, Diagnosis
from nccl_doctor.facts.dumps import Dump, RasStatus
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.log import Document
from nccl_doctor.facts.outputs import Benchmark
from nccl_doctor.facts.timings import Timings
from nccl_doctor.records import read_only
from nccl_doctor.sources.cores import ALONE, Workers
from nccl_doctor.sources.dumps import ras, timings
from nccl_doctor.sources.dumps.recorder import DumpError, is_dump, read_dump
from nccl_doctor.sources.outputs import nccl_tests

MAX_RECORDS = 20_000
DOCUMENTS_PER_WORKER = 16
"""For fewer, starting a process does not pay."""
_BATCH = 4


@read_only
class Recorded:
    """What is kept of a Flight Recorder dump."""

    dump: Dump
    timings: list[Timings]


Content = Recorded | RasStatus | Benchmark | Facts | NotChecked


def read_documents(documents: Sequence[Document], workers: Workers = ALONE) -> Iterator[Content]:
    """Yields what each document holds, in their order. With several `workers`, child processes share the work."""
    count = len(documents)
    workers = workers.at_most(count // DOCUMENTS_PER_WORKER)
    if workers.most > 1:
        from nccl_doctor.sources.workers import map_in_processes

        batches = ((documents[start : start + _BATCH], count) for start in range(0, count, _BATCH))
        read = map_in_processes(partial(_read_each, _read), batches, workers, partial(_read_each, _read_in_child))
    else:
        read = (_read_each(_read, [document], count) for document in documents)
    # Each dump lists the whole world. A copy for each would grow with the square of the ranks.
    groups: dict[frozenset[int], frozenset[int]] = {}
    for content in chain.from_iterable(read):
        if isinstance(content, Recorded):
            content.dump.members = {name: groups.setdefault(each, each) for name, each in content.dump.members.items()}
        yield content


def _read_each(read: Callable[[str, str, bytes, int], Content], batch: Sequence[Document], count: int) -> list[Content]:
    return [read(document.name, document.kind, document.load(), count) for document in batch]


def _read(name: str, kind: str, encoded: bytes, documents: int) -> Content:
    try:
        data = _decode(kind, encoded)
        if kind == "pickle" or is_dump(data):
            return _recorded(name, data, documents)
        if timings.is_steps_file(data):
            return Facts(timings=timings.read_steps_file(name, data))
        if nccl_tests.is_result(data):
            return nccl_tests.read_json(name, data)
        return ras.read_json(name, data) if ras.is_status(data) else _saved_facts(data)
    except DumpError as error:
        return NotChecked(name, f"The file {error}.")


def _read_in_child(name: str, kind: str, encoded: bytes, documents: int) -> Content:
    """Limits take the place of the check of a pickle's opcodes. Whatever goes wrong is done again the careful way."""
    from nccl_doctor.sources.dumps.pickles import unpickle_unchecked
    from nccl_doctor.sources.workers import confined

    if kind == "pickle":
        with suppress(Exception), confined(2 + len(encoded) / 1e6, 64_000_000 + 32 * len(encoded)):
            return _recorded(name, unpickle_unchecked(encoded), documents)
    return _read(name, kind, encoded, documents)


def _recorded(name: str, data: Any, documents: int) -> Recorded:
    dump = read_dump(name, data, documents)
    return Recorded(dump, timings.read_timings(dump, data, documents))


def _decode(kind: str, encoded: bytes) -> Any:
    if kind == "pickle":
        from nccl_doctor.sources.dumps.pickles import unpickle

        return unpickle(encoded)
    try:
        return json.loads(ras.repair_json(encoded))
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
