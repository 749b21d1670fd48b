"""What is done once for the lines that thousands of ranks print alike."""

import re

import pytest
from logs.helpers import as_large_file, messages, read_bytes
from support import FIXTURES

from nccl_doctor import parse_text
from nccl_doctor.sources.logs import assemble, limits

HOSTS, GPUS = 6, 4
VICTIM = (FIXTURES / "logs" / "exception-nodes" / "node1.log").read_text()


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    monkeypatch.setattr(limits, "CROWD", GPUS)


def start_up(first_pid=100, network=lambda host: "IB", stuck=None):
    for rank in range(HOSTS * GPUS):
        host, gpu = divmod(rank, GPUS)
        init = f"ncclCommInitRank comm 0x{rank + 1:x}0 rank {rank} nranks {HOSTS * GPUS} cudaDev {gpu} busId {gpu}000"
        texts = [
            "cudaDriverVersion 12040",
            f"Bootstrap : Using eth0:10.0.0.{host}<0>",
            "NET/Plugin: Could not find: libnccl-net.so",
            f"Using network {network(host)}",
            "P2P Chunksize set to 131072",
            f"Channel 00/0 : {rank}[{gpu}] -> {rank + 1}[0] via {'SHM' if rank == 18 else 'P2P/IPC'}",
            *([] if rank == stuck else [f"{init} - Init START", f"{init} - Init COMPLETE"]),
        ]
        yield from (f"node{host}:{first_pid + gpu}:7 [{gpu}] NCCL INFO {text}\n" for text in texts)


def diagnose(*parts):
    with as_large_file():
        return parse_text("".join(line for part in parts for line in part))


def test_what_a_host_has_printed_is_only_counted():
    (job,) = diagnose(start_up(network=lambda host: "Socket" if host == 4 else "IB", stuck=22)).facts.jobs
    assert [host.net for host in job.hosts] == ["IB", "IB", "IB", "IB", "Socket", "IB"]
    assert [host.address for host in job.hosts] == [f"10.0.0.{host}" for host in range(HOSTS)]
    assert [process.progress for process in job.processes].count("bootstrap") == 1
    assert len(job.processes) == HOSTS * GPUS
    assert job.transports == ("P2P/IPC", "SHM")
    for text in ("Bootstrap", "Could not find", "Channel 00"):
        kept = [message for message in job.messages if text in message.text]
        assert len(kept) < HOSTS * GPUS / 2
        assert sum(message.count for message in kept) == HOSTS * GPUS


@pytest.mark.parametrize("first_pid", [100, 200], ids=["in a container", "with new pids"])
def test_a_restart_shows_each_host_again(first_pid):
    restart = ["[default] Worker group FAILED. 3/3 attempts left; will restart worker group\n"]
    _, second = diagnose(start_up(), restart, start_up(first_pid)).facts.jobs
    assert [host.net for host in second.hosts] == ["IB"] * HOSTS


def test_an_error_that_is_glued_to_a_routine_line_is_read():
    routine = "n:1:1 [0] NCCL INFO P2P Chunksize set to 131072"
    found = messages(f"{routine}\n{routine}[rank3]: OSError: after\n[rank4]: OSError: before{routine}\n")
    assert [(message.rank, message.exception) for message in found] == [(3, "OSError"), (4, "OSError")]


def test_lines_of_one_layout_keep_their_own_numbers():
    line = "{0}: [rank{0}]:[E1225 04:29:{0}.465 Work.cpp:{0}] It failed at 0x{0}f\n"
    found = messages("".join(line.format(number) for number in (11, 22, 33)))
    assert [(m.task, m.rank, m.origin, m.time % 60) for m in found] == [
        (str(number), number, f"Work.cpp:{number}", number) for number in (11, 22, 33)
    ]


def test_a_label_that_one_file_teaches_is_not_taken_from_the_next():
    (labelled,) = messages("gpu7: [rank1]: x\ngpu7: a needle\n", ["needle"])
    (plain,) = messages("gpu7: a needle\n", ["needle"])
    assert (labelled.task, plain.task) == ("gpu7", None)


def test_a_message_goes_on_between_routine_lines():
    steps = "".join(f"step {step:04} | loss 1.0000 | tokens/s 9000 | lr 0.0001\n" for step in range(12))
    caught = f'Traceback (most recent call last):\n  File "a.py", line 4, in f\n    g()\nOSError: bad\n{steps}'
    last = f"RuntimeError: CUDA error\n{steps}For debugging consider passing X\n{steps}ValueError: end\n"
    with as_large_file():
        *_, error, end = read_bytes((caught * 50 + last).encode()).logs[0].messages
    assert error.text == "RuntimeError: CUDA error\nFor debugging consider passing X"
    assert end.line == (caught * 50 + last).count("\n")


def test_one_rank_among_many_whose_text_decides_otherwise():
    line = "n:{0}:1 [0] proxy.cc:1 NCCL WARN [Service {0}] Failed to execute operation {1} from rank 0, retcode 3\n"
    closing = [line.format(pid, "Close") for pid in range(40)]
    assert diagnose(closing).verdict != "failure"
    diagnosis = diagnose(closing, [line.format(41, "Connect")], closing)
    assert (diagnosis.verdict, diagnosis.headline.count) == ("failure", 1)


def test_only_an_init_start_that_is_never_completed_is_read():
    unfinished = (line for line in start_up() if not ("rank 21 " in line and "COMPLETE" in line))
    (job,) = diagnose(unfinished).facts.jobs
    assert [process.rank for process in job.processes if process.progress == "init"] == [21]
    starts = [message for message in job.messages if "Init START" in message.text]
    assert len(starts) < HOSTS * GPUS / 2
    assert sum(message.count for message in starts) == HOSTS * GPUS


def timeouts(edit=lambda rank, lines: lines):
    """A real victim's log for each rank but 22, which says nothing after its start-up."""
    for rank in range(HOSTS * GPUS):
        text = VICTIM.replace("node1:64:", f"node{rank // GPUS}:{100 + rank % GPUS}:")
        text = re.sub(r"(\[rank|Rank |0 rank )1\b", rf"\g<1>{rank}", text).replace("anks 3", f"anks {HOSTS * GPUS}")
        yield from edit(rank, text.split("[rank22]")[0].splitlines(keepends=True))


def said(diagnosis):
    failures = [finding for finding in diagnosis.findings if finding.role != "noise"]
    (job,) = diagnosis.facts.jobs
    return [(f.id, f.ranks, f.affected_ranks, f.count, f.message) for f in failures], job.processes


def without(*words, of):
    return lambda rank, lines: [line for line in lines if rank != of or not any(word in line for word in words)]


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda rank, lines: lines, id="all alike"),
        pytest.param(
            without("] [Rank 15] Watchdog", "failure detected", "Received", of=15), id="only the quote is left"
        ),
        pytest.param(without("Watchdog caught", "failure detected", of=15), id="one only answers the dump signal"),
        pytest.param(
            lambda rank, lines: [line.replace("ALLREDUCE", "BROADCAST") if rank == 15 else line for line in lines],
            id="one is in another call",
        ),
    ],
)
def test_passing_over_echoes_does_not_change_the_diagnosis(edit, monkeypatch):
    sifted = diagnose(timeouts(edit))
    monkeypatch.setattr(limits, "CROWD", 10_000)
    read = diagnose(timeouts(edit))
    assert said(sifted) == said(read)
    for echo in ("Observed flight", "Received a dump", "To avoid data", "terminated with exception"):
        few, all_ = (sum(echo in m.text for m in each.facts.jobs[0].messages) for each in (sifted, read))
        assert 0 < few < all_ / 2


def test_a_traceback_that_recurs_word_for_word_is_counted_and_an_odd_one_is_read(monkeypatch):
    header = "E1225 04:31:10.067000 11 api.py:986] the worker failed\n"
    passage = header + 'Traceback (most recent call last):\n  File "a.py", line 4, in f\nOSError: bad\n'
    odd = passage + "During handling of the above exception, another exception occurred:\nKeyError: 7\n"
    text = passage * 600 + odd + passage * 300 + header
    begun, begin = [], assemble.Assembler._begin_traceback
    monkeypatch.setattr(assemble.Assembler, "_begin_traceback", lambda *a, **k: begun.append(begin(*a, **k)))
    with as_large_file():
        raised = [message for message in read_bytes(text.encode()).logs[0].messages if message.exception]
    assert len(begun) < 300
    assert sum(message.count for message in raised if message.exception == "OSError") == 901
    assert [message.line for message in raised if message.exception == "KeyError"] == [600 * 4 + 6]
    assert all(text.splitlines()[message.line - 1] == message.text for message in raised)
