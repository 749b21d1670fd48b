"""Takes one input through a reader to the rendered report. Anything but a report or a `DoctorError` is a failure."""

import json
import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest import mock

import seeds
from logs.helpers import as_large_file
from mutators import mutate_and_tear, mutate_json, mutate_pickle, mutate_text

from nccl_doctor.commands.config import listed_in, read_config
from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.assemble import assemble
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.report.render import render
from nccl_doctor.sources.dumps.pickles import unpickle
from nccl_doctor.sources.dumps.recorder import DumpError
from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.named import Input, NamedStream

RULES = load_rules()
SCRATCH = tempfile.TemporaryDirectory()
FORMATS = ("text", "markdown", "json", "sarif", "html")


class Target(NamedTuple):
    attempt: Callable[[bytes], None]
    seeds: Callable[[], Iterator[bytes]]
    mutate: Callable[[bytes, Random], bytes]


def _parse(inputs: list[Input], variant: int, judge_one_in: int = 1) -> None:
    """Judging takes far longer than reading, so only a share of the inputs may get that far."""
    with suppress(DoctorError):
        facts = read_facts(inputs, RULES)
        if variant % judge_one_in == 0:
            diagnosis = diagnose(facts, RULES)
            render(diagnosis, FORMATS[variant % len(FORMATS)])
            if bugs := [gap.why for gap in diagnosis.not_checked if "Please report" in gap.why]:
                raise AssertionError(bugs[0])


def _written(name: str, data: bytes) -> Path:
    path = Path(SCRATCH.name, name)
    path.write_bytes(data)
    return path


def try_log(data: bytes) -> None:
    """Half of the inputs take the way of a large file, and half of those that of a huge one from a large job."""
    large = as_large_file(block_bytes=4096) if len(data) % 2 else nullcontext()
    huge = mock.patch.multiple(limits, CROWD=1, PART_BYTES=4096) if len(data) % 4 == 1 else nullcontext()
    with large, huge:
        _parse([_written("input", data)], len(data), judge_one_in=13)


def try_file(data: bytes) -> None:
    _parse([NamedStream.of_bytes("input", data)], len(data))


def try_dumps(data: bytes) -> None:
    """A list is the dumps of a job, which are written as pickles or as JSON. Anything else is one rank's file."""
    files = [(seeds.JOBS / "stall" / "nccl_trace_rank_0").read_bytes(), data]
    with suppress(DumpError, TypeError, ValueError, RecursionError):
        if isinstance(job := unpickle(data), list):
            files = [pickle.dumps(dump, 2) if len(data) % 4 else json.dumps(dump).encode() for dump in job[:8]]
    _parse([NamedStream.of_bytes(f"trace_{rank}", file) for rank, file in enumerate(files)], len(data))


def try_manifest(data: bytes) -> None:
    _parse([_written("job.yaml", data)], len(data))


def try_settings(data: bytes) -> None:
    variables = {"NCCL_DOCTOR_SITE_CONFIG": str(_written("site.toml", data))}
    with mock.patch.dict(os.environ, variables), suppress(DoctorError):
        settings = read_config()
        # The folders are looked for, but not walked: a changed name may be any folder of this machine.
        missing = [folder for folder in listed_in(settings, "rules") if not os.path.exists(folder)]
        load_rules(missing, ignore=listed_in(settings, "ignore"))


@cache
def _facts() -> Facts:
    return read_facts([seeds.JOBS / "stall", seeds.JOBS / "duplicate"], RULES)


def try_rule(data: bytes) -> None:
    with suppress(DoctorError):
        render(diagnose(_facts(), assemble([], [_written("rule.yaml", data)], RuleSet(()))), "markdown")


TARGETS = {
    "log": Target(try_log, seeds.logs, mutate_text),
    "traces": Target(try_log, seeds.among_traces, mutate_and_tear),
    "dump": Target(try_dumps, seeds.dumps, mutate_pickle),
    "pasted": Target(try_file, seeds.pasted, mutate_text),
    "manifest": Target(try_manifest, seeds.manifests, mutate_text),
    "settings": Target(try_settings, seeds.settings, mutate_text),
    "steps": Target(try_file, seeds.step_times, mutate_json),
    "snapshot": Target(try_file, seeds.snapshots, mutate_json),
    "rule": Target(try_rule, seeds.rules, mutate_text),
}
