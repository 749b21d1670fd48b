"""Real torchrun jobs on gloo."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from support import DOCTOR, ROOT, needs_torch, report

pytestmark = needs_torch
# On a loaded machine a rank can trail the others by seconds, which is a hang by this measure. So kill only on purpose.
QUICK = ("--hang-timeout", 4)


def stop_at_hang(bench, command, words):
    doctor = bench.start(command, *QUICK)
    bench.until_written("doctor.err", words)
    doctor.terminate()
    bench.wait(doctor)
    bench.assert_nothing_is_left()


def test_a_stall_is_explained_while_it_lasts_and_then_ended(bench):
    status = bench.run(bench.torchrun(4, "train.py", "stall"), "--hang-timeout", 15, "--kill-after", 1, "-o", "r.json")
    assert status == 124
    bench.assert_nothing_is_left()
    said = " ".join(bench.read("doctor.err").split())
    number = "" if "cannot see single collectives" in said else " #4"  # Older torch keeps no record of gloo.
    sentence = f"Ranks 0, 1 and 3 wait in all_reduce{number} at train.py:51; rank 2 is alive but never issued it."
    assert "Rank 2 is in load_batch at data.py:" in said
    assert said.index(sentence) < said.index("--kill-after ends it")
    assert bench.headline() == ("rank-stalled", "cause", [2])
    assert json.loads(bench.read("r.json"))["findings"] == bench.report()["findings"]


def test_a_slow_checkpoint_recovers_and_is_no_failure(bench):
    doctor = bench.start(bench.torchrun(2, "train.py", "ddp-stall"), *QUICK)
    bench.until_written("doctor.err", "at train.py:45; rank 1 is alive but never issued it. Rank 1 is in load_batch")
    assert bench.headline() == ("rank-stalled", "cause", [1])
    (bench.folder / "go-on").touch()
    assert bench.wait(doctor) == 0
    assert "the job has recovered" in bench.read("doctor.err")
    assert bench.report()["verdict"] == "warning"
    bench.assert_nothing_is_left()


@pytest.mark.parametrize("kind", ["ddp", "p2p"])
def test_collectives_from_cpp_and_sends_count_as_progress(bench, kind):
    assert bench.run(bench.torchrun(2, "train.py", kind), "--hang-timeout", 10, env={"STEPS": "250"}) == 0
    assert bench.watch()["progress"] >= 500
    assert "hang" not in bench.read("doctor.err").replace("change", "")
    assert "deprecated" not in bench.read("doctor.err")
    assert {f["source"] for f in bench.report()["findings"] if f["role"] != "noise"} <= {"machine"}
    assert sorted(bench.read("doctor.out").replace("\n", "").split("rank ")) == ["", "0 is ready", "1 is ready"]


@pytest.mark.parametrize(("fault", "cause"), [("crash", "rank-exception"), ("exit", "rank-exited-early")])
def test_a_rank_that_leaves_is_named(bench, fault, cause):
    assert bench.run(bench.torchrun(2, "train.py", fault)) == 1
    assert bench.headline() == (cause, "cause", [1])
    bench.assert_nothing_is_left()


def test_a_crash_is_named_although_its_traceback_went_elsewhere(bench):
    assert bench.run(["sh", "-c", '"$@" 2> elsewhere', "-", *bench.torchrun(2, "train.py", "crash")]) == 1
    assert bench.headline() == ("rank-exception", "cause", [1])
    assert "ValueError: bad sample 42" in bench.report()["findings"][0]["message"]


@pytest.mark.parametrize(
    ("fault", "ranks", "words", "cause", "guilty"),
    [
        ("late-start", 2, "at train.py:23; rank 1 has not come. Rank 1 is in load_batch", "rank-stalled", 1),
        ("freeze", 2, "rank 1 is suspended", "rank-stalled", 1),
        ("hold-gil", 2, "rank 1 is in step at train.py:39", "rank-stalled", 1),
        ("chain", 3, "In other groups, rank 2 waits as a result", "rank-stalled", 1),
    ],
)
def test_other_hangs(bench, fault, ranks, words, cause, guilty):
    doctor = bench.start(bench.torchrun(ranks, "train.py", fault), "--hang-timeout", 12, "--kill-after", 0)
    assert bench.wait(doctor) == 124
    assert words in " ".join(bench.read("doctor.err").split())
    assert bench.headline() == (cause, "cause", [guilty])
    bench.assert_nothing_is_left()


def test_a_timeout_shorter_than_ours_still_gets_its_line(bench):
    assert bench.run(bench.torchrun(2, "train.py", "stall"), env={"TIMEOUT": "15"}) == 1
    assert bench.headline() == ("rank-stalled", "cause", [1])
    assert "Rank 1 is in load_batch" in bench.report()["findings"][0]["message"]


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_ctrl_c_and_sigterm(bench, number, send):
    doctor = bench.start(bench.torchrun(2, "train.py", "none"), env={"STEPS": "100000"})
    bench.until_written("doctor.out", "is ready", times=2)
    send(doctor.pid, number)
    assert bench.wait(doctor) == 1  # torchrun's own status after a signal.
    assert bench.read("doctor.err").count(f"Received {int(number)} death signal") >= 1
    assert bench.headline() == ("killed-by-signal", "cause", [])
    bench.assert_nothing_is_left()


def test_ctrl_c_does_not_hide_the_hang_that_led_to_it(bench):
    stop_at_hang(bench, bench.torchrun(2, "train.py", "stall"), "Rank 1 is in load_batch")
    assert bench.headline() == ("rank-stalled", "cause", [1])


def test_workers_of_mp_spawn(bench):
    (bench.folder / "spawn.py").write_text(
        "import torch.distributed as dist, torch.multiprocessing as mp\n"
        "from data import load_batch\n"
        "def main(rank):\n"
        "    load_batch(0, rank == 1)\n"
        f"    dist.init_process_group('gloo', init_method='file://{bench.folder}/store', rank=rank, world_size=2)\n"
        "if __name__ == '__main__':\n"
        "    mp.spawn(main, nprocs=2)\n"
    )
    assert bench.run([sys.executable, "spawn.py"], "--hang-timeout", 12, "--kill-after", 0) == 124
    assert bench.headline() == ("rank-stalled", "cause", [1])
    bench.assert_nothing_is_left()


@pytest.mark.parametrize("leave", ["sys.exit(3)", "raise SystemExit('diverged')"])
def test_a_worker_of_mp_spawn_leaves_at_its_own_line(bench, leave):
    (bench.folder / "spawn.py").write_text(
        "import sys, torch.distributed as dist, torch.multiprocessing as mp\n"
        "def main(rank):\n"
        f"    dist.init_process_group('gloo', init_method='file://{bench.folder}/store', rank=rank, world_size=2)\n"
        "    dist.barrier()\n"
        f"    if rank == 1: {leave}\n"
        "    dist.barrier()\n"
        "if __name__ == '__main__':\n"
        "    mp.spawn(main, nprocs=2)\n"
    )
    assert bench.run([sys.executable, "spawn.py"]) == 1
    assert bench.headline() == ("rank-exited-early", "cause", [1])
    assert "spawn.py:5" in bench.report()["findings"][0]["message"]


def node(number, port):
    words = ["--nnodes=2", f"--node-rank={number}", "--master-addr=127.0.0.1", f"--master-port={port}"]
    return [sys.executable, "-m", "torch.distributed.run", *words, "train.py", "stall"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_two_doctors_share_a_folder_and_both_see_the_whole_job(bench):
    port = free_port()
    doctors = [bench.start(node(number, port), "--hang-timeout", 12, name=f"node{number}") for number in range(2)]
    for number in range(2):
        bench.until_written(f"node{number}.err", "rank 1 is alive but never issued it. Rank 1 is in load_batch")
    assert bench.headline() == ("rank-stalled", "cause", [1])
    (bench.folder / "go-on").touch()
    assert [bench.wait(doctor) for doctor in doctors] == [0, 0]
    assert bench.report()["verdict"] == "warning"
    assert len(bench.report()["facts"]["watches"]) == 2


@pytest.mark.parametrize(
    ("options", "env", "status"),
    [(("--hang-timeout", 15, "--kill-after", 0), {}, 124), (("--hang-timeout", 600), {"TIMEOUT": "15"}, 1)],
    ids=["killed by its doctor", "timed out"],
)
def test_the_stalled_host_is_ended_although_the_waiting_host_has_gone_first(bench, options, env, status):
    """Doctors do not count from the same moment. A longer timeout makes sure that this one is the later."""
    port = free_port()
    waiting = bench.start(node(0, port), *options, env=env, name="node0")
    stalled = bench.start(node(1, port), "--hang-timeout", 25, "--kill-after", 0, name="node1")
    assert [bench.wait(waiting), bench.wait(stalled)] == [status, 124]
    assert bench.headline() == ("rank-stalled", "cause", [1])
    bench.assert_nothing_is_left()


def test_a_node_that_never_starts(bench):
    assert bench.run(node(0, free_port()), *QUICK, "--kill-after", 0) == 124
    assert bench.headline()[0] == "ranks-missing"
    bench.assert_nothing_is_left()


def test_one_doctor_a_node_under_srun(bench):
    tools = ROOT / "tools"
    has_namespaces = not subprocess.run(
        ["bash", tools / "netns-cluster.sh", "1", "true"], capture_output=True
    ).returncode
    if not (has_namespaces and shutil.which("srun")):
        pytest.skip("needs root, network namespaces and Slurm")
    torchrun = f"{sys.executable} -m torch.distributed.run --nnodes 2 --node-rank $SLURM_NODEID --master-addr node0"
    doctor = [DOCTOR, "run", "--hang-timeout", 15, "--kill-after", 3, "--", "sh", "-c", f"{torchrun} train.py stall"]
    assert bench.run(["bash", tools / "slurm-cluster.sh", 2, "srun", "-N", 2, *doctor], watched=False) == 124
    (folder,) = bench.folder.glob("nccl-doctor-runs/slurm-*")
    found = report("parse", folder)["findings"][0]
    assert (found["id"], found["confidence"], found["ranks"], found["hosts"]) == (
        "rank-stalled",
        "certain",
        [1],
        ["node1"],
    )


def test_a_loader_worker_that_is_slow_twice_is_not_signalled_for_its_stacks(bench):
    """It reports only during a standstill, so as the second begins it has long been silent."""
    assert bench.run(bench.torchrun(1, "slow_batches.py"), "--hang-timeout", 8) == 0
