"""A job that is stuck everywhere, a rank that is only busy, and `--on-hang`. The ranks use a stand-in torch."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest
from support import report

RANKS = 'for rank in 0 1; do RANK=$rank WORLD_SIZE=2 "$@" & pids="$pids $!"; done; wait $pids'
JOB = """\
import os, sys, threading, torch, data
torch.distributed.init_process_group('nccl')
def evaluate():
    while not os.path.exists('go-on'):
        sum(range(10000))
def train(fault=sys.argv[1], guilty=os.environ['RANK'] == '1'):
    data.load_batch(0, fault == 'everywhere' or (fault == 'one' and guilty))
    if fault == 'all-busy' or (fault == 'busy' and guilty):
        evaluate()
    torch.distributed.all_reduce(None)
thread = threading.Thread(target=train)
thread.start()
thread.join()
"""


@pytest.fixture
def start(bench, stand_in):
    (bench.folder / "job.py").write_text(JOB)

    def started(fault, *options):
        command = ["sh", "-c", RANKS, "-", sys.executable, "job.py", fault]
        return bench.start(command, "--hang-timeout", 4, "--ignore", "torch-cpu-only", *options, env=stand_in)

    return started


def test_a_stalled_job_is_left_running_and_stays_the_headline_when_it_is_stopped(bench, start):
    doctor = start("everywhere", "--kill-after", 0, "--on-hang", "touch told")
    bench.until((bench.folder / "told").exists)
    assert "The job is left running" in bench.read("doctor.err")
    with pytest.raises(subprocess.TimeoutExpired):
        doctor.wait(2)
    os.killpg(doctor.pid, signal.SIGTERM)
    assert bench.wait(doctor) == 128 + signal.SIGTERM
    assert bench.headline() == ("job-stalled", "cause", [])
    assert "ranks 0 and 1 are in load_batch at data.py:7" in bench.report()["findings"][0]["message"]


def test_a_further_flag_ends_it(bench, start):
    assert bench.wait(start("everywhere", "--kill-after", 0, "--kill-stalled")) == 124
    assert bench.headline() == ("job-stalled", "cause", [])
    assert "killed-by-signal" not in [finding["id"] for finding in bench.report()["findings"]]
    bench.assert_nothing_is_left()


def test_ranks_that_all_compute_are_not_stalled(bench, start):
    doctor = start("all-busy", "--kill-after", 0, "--kill-stalled")
    bench.until(lambda: list(bench.folder.glob("run/facts.*")) and bench.watch()["idle_seconds"] > 8)
    (bench.folder / "go-on").touch()
    assert bench.wait(doctor) == 0
    assert "hang" not in bench.read("doctor.err").replace("change", "")


def test_a_busy_rank_is_no_failure(bench, start):
    doctor = start("busy", "--on-hang", 'echo "$NCCL_DOCTOR_ACTION" > action')
    assert bench.until(lambda: bench.read("action")) == "none\n"
    found = report("parse", "run", "--ignore", "torch-cpu-only", cwd=bench.folder)
    assert (found["verdict"], found["findings"][0]["ranks"]) == ("warning", [1])
    assert "Rank 1 is busy in evaluate at job.py:" in found["findings"][0]["message"]
    (bench.folder / "go-on").touch()
    assert bench.wait(doctor) == 0


def test_on_hang_gets_the_headline_and_its_deadline_comes_before_the_kill(bench, start):
    hook = 'cp "$NCCL_DOCTOR_REPORT" seen.json; env | grep ^NCCL_DOCTOR_ > variables; echo sent; sleep 600'
    options = ("--format", "json", "--on-hang", hook, "--on-hang-timeout", 3, "--kill-after", 0)
    assert bench.wait(start("one", *options)) == 124
    given = dict(line.removeprefix("NCCL_DOCTOR_").split("=", 1) for line in bench.read("variables").splitlines())
    headline = json.loads(bench.read("seen.json"))["findings"][0]
    assert (given["ID"], given["RANKS"], given["ACTION"]) == ("rank-stalled", "1", "fix-code")
    assert (given["HOSTS"], given["MESSAGE"]) == (socket.gethostname(), headline["message"])
    said = bench.read("doctor.err")
    assert said.index("--on-hang: sent") < said.index("killed after 3 s") < said.index("--kill-after ends it")
    assert bench.read("doctor.out") == ""
    bench.assert_nothing_is_left()


def test_a_command_that_never_uses_cuda_hears_nothing_of_gpus(bench):
    assert bench.run(["true"]) == 0
    assert (bench.report()["verdict"], bench.report()["findings"]) == ("clean", [])


def test_a_rank_that_is_still_importing_is_no_hang(bench, stand_in):
    """As under Lightning, the first rank starts the second and waits for it."""
    (bench.folder / "job.py").write_text(
        "import os, subprocess, sys, time\n"
        "if os.environ['RANK'] == '1':\n"
        "    for number in range(30):\n"
        "        sys.modules[f'library{number}'] = time.sleep(0.25)\n"
        "import torch\n"
        "if os.environ['RANK'] == '0':\n"
        "    subprocess.Popen([sys.executable, 'job.py'], env={**os.environ, 'RANK': '1', 'LOCAL_RANK': '1'})\n"
        "torch.distributed.init_process_group('nccl', wait=True)\n"
        "torch.distributed.all_reduce(None)\n"
    )
    env = {**stand_in, "RANK": "0", "LOCAL_RANK": "0", "NODE_RANK": "0", "WORLD_SIZE": "2"}
    assert bench.run([sys.executable, "job.py"], "--hang-timeout", 4, "--kill-after", 0, env=env) == 0


def test_a_host_that_goes_on_is_not_ended_for_ranks_that_died_waiting_before(bench, stand_in):
    """As in an elastic job that has lost a host."""
    (bench.folder / "job.py").write_text(
        "import os, torch\n"
        "torch.distributed.init_process_group('nccl')\n"
        "while os.environ['RANK'] == '1' and not os.path.exists('go-on'):\n"
        "    sum(range(10000))\n"
        "torch.distributed.all_reduce(None)\n"
        "while not os.path.exists('finish'):\n"
        "    sum(range(10000))\n"
    )

    def host(rank, timeout):
        env = {**stand_in, "RANK": str(rank), "WORLD_SIZE": "2"}
        options = ("--hang-timeout", timeout, "--kill-after", 0)
        return bench.start([sys.executable, "job.py"], *options, env=env, name=f"node{rank}")

    waiting, working = host(0, 5), host(1, 16)
    bench.until_written("node0.err", "--kill-after ends it")
    (bench.folder / "go-on").touch()
    assert bench.wait(waiting) == 124
    bench.until(lambda: working.poll() is not None or max(watch["idle_seconds"] for watch in bench.watches()) > 20)
    (bench.folder / "finish").touch()
    assert bench.wait(working) == 0
