"""What only large logs need: folding, the last trace lines, and lines without end."""

import gzip
import os
import random
import sys

import pytest
from logs.helpers import as_large_file, read_bytes
from support import report

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.sources.logs import limits


def trace(process, comm, count):
    return (
        f"node{process // 4}:{100 + process}:7 [0] NCCL INFO AllReduce: opCount {count:x} sendbuff 0x7f00 "
        f"recvbuff 0x7f00 count 64 datatype 7 op 0 root 0 comm 0x{comm:x} [nranks=8] stream (nil)"
    )


def job(rng, numbered):
    """Communicators start and fall silent anywhere. Returns the lines, and the last four numbers of each."""
    spans = {(p, 0xA000 + c): sorted(rng.sample(range(400), 2)) for p in range(8) for c in range(3)}
    spans[0, 0xB000] = (200, 201)
    log, last = [], {}
    for step in range(400):
        for (process, comm), (start, end) in spans.items():
            if step == start:
                log.append(f"node{process // 4}:{100 + process}:9 [0] NCCL INFO comm 0x{comm:x} rank 0 - Init COMPLETE")
            if start <= step < end:
                log.append(trace(process, comm, step - start if numbered else 0))
                last[process, comm] = [*last.get((process, comm), ()), len(log)][-4:]
    return log, sorted(number for numbers in last.values() for number in numbers)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_the_last_traces_are_found_anywhere(seed, numbered, pack):
    log, expected = job(random.Random(seed), numbered)
    with as_large_file():
        (found,) = read_bytes(pack("\n".join(log).encode())).logs
    assert [message.line for message in found.traces] == expected
    assert all(log[m.line - 1] == f"{m.host}:{m.pid}:7 [{m.device}] {m.text}" for m in found.traces)


def test_no_shipped_literal_is_in_a_trace_line(rules):
    """One that is would send every trace line through Python."""
    operations = ("AllReduce", "AllGather", "ReduceScatter", "Broadcast", "Send", "Recv")
    sample = "\n".join(trace(1, 2, 3).replace("AllReduce", name) for name in operations).lower()
    assert [literal for literal in (*rules.literals, *lines.LITERALS, *lines.STRUCTURAL) if literal in sample] == []


@pytest.mark.parametrize("has_hyperscan", [True, False])
def test_one_line_in_the_middle_is_found(has_hyperscan, monkeypatch):
    if not has_hyperscan:
        monkeypatch.setitem(sys.modules, "hyperscan", None)
    half = "".join(f"{trace(step % 8, 1, step // 8)}\n" for step in range(20_000))
    (log,) = read_bytes(f"{half}The NEEDLE is here\n{half}".encode(), ["needle"]).logs
    assert [(message.line, message.text) for message in log.messages] == [(20_001, "The NEEDLE is here")]


@pytest.mark.parametrize("has_hyperscan", [True, False])
@pytest.mark.parametrize(
    "before", ["", "step\n", "step\n3: ", "step\nloss 0.3", "step\n[rank3]:", "step\n50%| 1/2 [00:01<00:01, 1.0it/s]"]
)
def test_an_error_that_only_its_level_marks_is_found(before, has_hyperscan, monkeypatch):
    if not has_hyperscan:
        monkeypatch.setitem(sys.modules, "hyperscan", None)
    with as_large_file():
        data = f"{before}E1225 04:31:10.067000 11 api.py:986] It is over\n".encode()
        (log,) = read_bytes(data, [f"a search of its own {has_hyperscan}"]).logs
    assert [(message.level, message.text) for message in log.messages] == [("error", "It is over")]


def test_a_large_file_is_read_without_the_calls_that_windows_lacks(monkeypatch):
    for name in ("pread", "sched_getaffinity"):
        monkeypatch.delattr(os, name, raising=False)
    log, expected = job(random.Random(0), numbered=True)
    with as_large_file():
        assert [message.line for message in read_bytes("\n".join(log).encode()).logs[0].traces] == expected


def warnings(count):
    line = "[2026-01-01 00:{:02}:{:02}] n:{}:1 [0] ib.cc:5 NCCL WARN NET/IB : Got async event, try {}\n"
    return "".join(line.format(n // 60 % 60, n % 60, n % 4, n) for n in range(count)).encode()


@pytest.mark.parametrize("count", [40, 100_000])
def test_repeats_keep_their_count_and_both_ends(count):
    (log,) = read_bytes(warnings(count)).logs
    for process in range(4):
        own = [message for message in log.messages if message.pid == process]
        assert len(own) <= 8
        assert sum(message.count for message in own) == count // 4
        assert (own[0].line, own[-1].line) == (process + 1, count - 3 + process)


def test_repeats_become_one_finding(tmp_path):
    (tmp_path / "job.log").write_text("n:1:1 [0] ib.cc:148 NCCL WARN NET/IB : Unable to open device mlx5_0\n" * 200_000)
    assert [finding["count"] for finding in report("parse", tmp_path)["findings"]] == [200_000]
    (log,) = read_bytes((tmp_path / "job.log").read_bytes()).logs
    assert [message.line for message in log.messages] == [1, 2, 3, 199_998, 199_999, 200_000]


@pytest.mark.parametrize("count", [50, 20_000])
def test_another_code_among_repeats_is_kept(count):
    repeats = "NVRM: Xid (PCI:0000:48:00): 45, pid=22884\n" * count
    (log,) = read_bytes(f"{repeats}NVRM: Xid (PCI:0000:48:00): 79, pid=22884\n{repeats}".encode(), ["xid"]).logs
    assert [message.line for message in log.messages if ": 79," in message.text] == [count + 1]


def test_structural_lines_are_not_folded_for_their_numbers():
    data = "".join(f"Sending process {pid} closing signal\n" for pid in range(10_000)).encode()
    assert len(read_bytes(data, structural=["sending process"]).logs[0].messages) == 10_000
    assert len(read_bytes(data, ["sending process"]).logs[0].messages) < 10


@pytest.mark.parametrize("filler", ["x", "50%|#| 1/2 [00:01<00:01, 1.0it/s]\r", "\0"])
def test_a_literal_is_found_within_a_line_past_the_limit(filler):
    padding = filler * (3 * limits.LINE_BYTES // len(filler))
    (log,) = read_bytes(f"start of the log\n{padding} a needle {padding}\nOSError: next\n".encode(), ["needle"]).logs
    assert {message.line for message in log.messages} == {2, 3}
    assert "needle" in log.messages[0].text
    assert len(log.messages[0].text) <= limits.MESSAGE_CHARS
