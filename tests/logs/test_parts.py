"""A very large file is read in parts and many files in batches. Neither they nor the cores may change the result."""

import gzip
import os
import pickle
import random
import signal
import subprocess
import sys
from dataclasses import astuple, replace
from functools import partial

import pytest
from logs.helpers import as_large_file
from support import FIXTURES

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.sources import workers
from nccl_doctor.sources.cores import Workers
from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.logs.read import read_inputs

LOGS = sorted(path for path in (FIXTURES / "logs").glob("*/*.log") if path.stat().st_size > 16 * limits.KIB)
BLOCK_BYTES = 4 * limits.KIB


@pytest.fixture
def in_parts(monkeypatch):
    """Calling it cuts what is read from then on."""
    with as_large_file(BLOCK_BYTES):
        yield lambda: monkeypatch.setattr(limits, "PART_BYTES", BLOCK_BYTES)


@pytest.fixture
def pools(monkeypatch):
    """The number of workers of each pool that was started."""
    started, pool = [], workers.ProcessPoolExecutor
    monkeypatch.setattr(workers, "ProcessPoolExecutor", lambda n, **more: started.append(n) or pool(n, **more))
    return started


def verdict(path, rules, cores=1):
    diagnosis = diagnose(read_facts([path], rules, workers=Workers(cores)), rules)
    findings = [replace(finding, evidence=finding.evidence[:1]) for finding in diagnosis.findings]
    return findings, [(job.processes, job.waits, job.finished) for job in diagnosis.facts.jobs]


def kept(reading):
    return [[astuple(message) for message in (*log.messages, *log.traces, *log.progress)] for log in reading.logs]


@pytest.mark.parametrize("log", LOGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_real_log_says_the_same_in_parts(log, rules, in_parts):
    whole = verdict(log, rules)
    in_parts()
    assert verdict(log, rules) == whole


@pytest.mark.parametrize("ending", ["", "\n"])
def test_tracebacks_that_reach_across_the_cuts_are_whole_and_come_once(ending, in_parts):
    frames = "".join(f'[rank{{0}}]:   File "m.py", line {n}, in f\n[rank{{0}}]:     g()\n' for n in range(50))
    error = "[rank{0}]: Traceback (most recent call last):\n" + frames + "[rank{0}]: OSError: bad\n"
    text = "".join(error.format(rank) for rank in range(20)).removesuffix("\n") + ending
    in_parts()
    (log,) = read_inputs([NamedStream.of_text("job.log", text)], ()).logs
    assert [(m.rank, m.line, len(m.frames)) for m in log.messages] == [(n, 102 * (n + 1), 50) for n in range(20)]


def test_a_cut_within_a_line_loses_and_doubles_nothing(in_parts):
    text = "start\n" + "".join(f"{'x' * 3000} needle{name} " for name in "ghijklmnop") + "\nOSError: next\n"
    in_parts()
    (log,) = read_inputs([NamedStream.of_text("job.log", text)], ["needle"]).logs
    assert " ".join(m.text for m in log.messages if m.line == 2).count("needle") == 10
    assert (log.messages[-1].line, log.messages[-1].text) == (3, "OSError: next")


@pytest.mark.parametrize("inputs", [[max(LOGS, key=os.path.getsize)], LOGS], ids=["parts", "batches"])
def test_children_find_the_same(inputs, rules, in_parts, pools):
    in_parts()
    alone, shared = (read_inputs(inputs, rules.literals, workers=Workers(count)) for count in (1, 2))
    assert pools == [2]
    assert kept(shared) == kept(alone) and all(kept(alone))
    assert [log.tail for log in shared.logs] == [log.tail for log in alone.logs]


def test_batches_keep_what_was_skipped_and_the_order_of_files(tmp_path, in_parts, pools):
    for number in range(12):
        (tmp_path / f"{number:02}.log").write_text("step\n" * 400 + f"OSError: {number}\n")
        (tmp_path / f"{number:02}.bin").write_bytes(bytes(range(256)))
    in_parts()
    reading = read_inputs([tmp_path], (), workers=Workers(2))
    assert pools == [2]
    assert [log.messages[0].text for log in reading.logs] == [f"OSError: {number}" for number in range(12)]
    assert [gap.what for gap in reading.not_checked] == [f"12 binary files, such as {tmp_path / '00.bin'}"]


@pytest.mark.parametrize("cores", [1, 2])
def test_packed_dumps_beside_many_logs_have_the_whole_limit_and_no_more(cores, tmp_path, in_parts, monkeypatch):
    monkeypatch.setattr(limits, "PACKED_DOCUMENTS_BYTES", 5000)
    for number in range(12):
        (tmp_path / f"{number:02}.log").write_text("step\n" * 400)
    for name in ("03", "09"):
        dump = pickle.dumps({"entries": [], "padding": random.Random(0).randbytes(3000)})
        (tmp_path / f"{name}_trace_rank_0.gz").write_bytes(gzip.compress(dump))
    in_parts()
    reading = read_inputs([tmp_path], (), workers=Workers(cores))
    assert [os.path.basename(document.name) for document in reading.documents] == ["03_trace_rank_0.gz"]
    assert [(os.path.basename(gap.what), "Unpack it" in gap.why) for gap in reading.not_checked] == [
        ("09_trace_rank_0.gz", True)
    ]
    assert len(reading.logs) == 12


def test_a_log_that_is_rotated_meanwhile_is_still_the_one_that_is_read(tmp_path, in_parts, pools):
    log, successor = tmp_path / "job.log", tmp_path / "new.log"
    log.write_text("step\n" * 5000 + "OSError: old\n")
    successor.write_text("step\n" * 5000 + "OSError: new\n")
    opened = log.open("rb", buffering=0)
    successor.replace(log)
    in_parts()
    (found,) = read_inputs([NamedStream("job.log", lambda: opened, log.stat().st_size)], (), workers=Workers(2)).logs
    assert pools == [2]
    assert [message.text for message in found.messages] == ["OSError: old"]


SLOW_POOL = """
import time
from nccl_doctor.sources.cores import Workers
from nccl_doctor.sources.workers import map_in_processes
try:
    list(map_in_processes(time.sleep, zip([600] * 9), Workers(2), while_waiting=lambda: print("waiting", flush=True)))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to the doctor", "from a terminal"])
def test_ctrl_c_does_not_wait_for_the_children_to_finish(send):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    default = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background job ignores it.
    doctor = subprocess.Popen([sys.executable, "-c", SLOW_POOL], start_new_session=True, preexec_fn=default, **pipes)
    try:
        assert [doctor.stdout.readline() for _ in range(5)] == ["waiting\n"] * 5
        send(doctor.pid, signal.SIGINT)
        output, errors = doctor.communicate(timeout=60)
    finally:
        doctor.kill()
    assert (output.splitlines()[-1], errors) == ("interrupted", "")
