"""RAS, served on loopback by the job itself from real captures; and `scan --pid`."""

import json
import os
import shutil
import socket
import sys

import pytest
from support import FIXTURES, doctor, report

CAPTURES = FIXTURES / "logs" / "stall-ras"
SERVER = """
import itertools, os, socket, sys, time
server = socket.socket()
server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
server.bind(("127.0.0.1", int(os.environ["NCCL_RAS_ADDR"].split(":")[1])))
server.listen()
print("listening", flush=True)
for asked in itertools.count():
    with server.accept()[0] as client, client.makefile("rw") as stream:
        print("asked", flush=True)
        for line in stream:
            if "STATUS" in line or ("DIAGNOSTICS" in line and os.path.exists("diagnostics")):
                break
            too_old = "DIAGNOSTICS" in line or ("FORMAT" in line and sys.argv[1].endswith("txt"))
            stream.write("ERROR: Unknown command\\n" if too_old else "OK\\n")
            stream.flush()
        else:
            continue
        if "DIAGNOSTICS" in line:
            stream.write(open("diagnostics").read())
            continue
        status = open(sys.argv[1]).read().replace("04:27:32", time.strftime("%H:%M:%S"))
        if os.path.exists("busy"):
            status = status.replace('"AllReduce": ', '"AllReduce": %d' % (asked + 1))
        stream.write(status)
"""


def serve(name):
    return [sys.executable, "-I", "-c", SERVER, CAPTURES / name]


@pytest.fixture
def address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return {"NCCL_RAS_ADDR": f"127.0.0.1:{probe.getsockname()[1]}"}


def failures(found):
    return [(f["id"], f["ranks"]) for f in found["findings"] if f["role"] in ("cause", "symptom")]


@pytest.mark.parametrize("capture", ["ras.json", "ras.txt"])
def test_a_job_without_agents_is_followed_through_ras(bench, capture):
    assert bench.run(serve(capture), "--hang-timeout", 4, "--kill-after", 0) == 124
    assert failures(bench.report()) == [("rank-stalled", [1])]


def test_nccls_diagnostics_are_asked_for_at_a_hang_and_judged(bench):
    (bench.folder / "diagnostics").write_text(
        "node0:46 NCCL DIAG [INFO] NCCL environment: mismatch across 2 ranks in comm 0x7b for NCCL_BUFFSIZE\n"
        "node0:46 NCCL DIAG [INFO] NCCL environment: NCCL_BUFFSIZE=(unset) on rank(s) {0}\n"
        "node0:46 NCCL DIAG [INFO] NCCL environment: NCCL_BUFFSIZE=1048576 on rank(s) {1}\n"
    )
    assert bench.run(serve("ras.json"), "--hang-timeout", 4, "--kill-after", 0) == 124
    assert {"rank-stalled", "node-config-drift"} <= {finding["id"] for finding in bench.report()["findings"]}


def test_the_answers_of_a_hang_that_recovered_do_not_count_later(bench):
    bench.start(serve("ras.json"), "--hang-timeout", 4)
    bench.until_written("doctor.err", "rank-stalled")
    (bench.folder / "busy").touch()
    bench.until_written("doctor.err", "has recovered")
    assert bench.report()["verdict"] == "warning"


@pytest.mark.parametrize(("busy", "expected"), [(False, [("rank-stalled", [1])]), (True, [])])
def test_scan_pid_reads_the_jobs_own_environment_and_ras(bench, address, busy, expected):
    if busy:
        (bench.folder / "busy").touch()
    job = bench.start(serve("ras.json"), watched=False, env={**address, "NCCL_P2P_DISABLED": "1"})
    bench.until_written("doctor.out", "listening")
    found = report("scan", "--pid", job.pid)
    assert failures(found) == expected
    assert "misspelled-env-var" in [finding["id"] for finding in found["findings"]]
    assert "/nccl-doctor-" not in json.dumps(found["findings"])


@pytest.mark.parametrize("listens_too", [False, True])
def test_another_jobs_ras_is_never_asked(bench, address, listens_too):
    bench.start(serve("ras.json"), watched=False, env=address, name="other")
    idle = [sys.executable, "-c", "import time; print('listening', flush=True); time.sleep(600)"]
    job = bench.start(serve("ras.json") if listens_too else idle, watched=False, env=address)
    for name in ("other.out", "doctor.out"):
        bench.until_written(name, "listening")
    found = report("scan", "--pid", job.pid)
    assert "asked" not in bench.read("other.out")
    assert "NCCL's RAS status" in [gap["what"] for gap in found["not_checked"]]


def test_scan_pid_of_no_process():
    done = doctor("scan", "--pid", 2**22 + 1)
    assert (done.returncode, done.stderr) == (2, f"nccl-doctor: There is no running process {2**22 + 1}.\n")


@pytest.mark.parametrize(("fault", "expected"), [("stall", [("rank-stalled", [1])]), ("none", [])])
def test_scan_pid_reads_stacks_from_the_launcher_or_any_rank(bench, fault, expected):
    pytest.importorskip("torch")
    if not shutil.which("py-spy", path=os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])):
        pytest.skip("needs py-spy")
    job = bench.start(bench.torchrun(2, "train.py", fault), watched=False, env={"STEPS": "100000"})
    bench.until_written("doctor.out", "is ready", times=2)
    report("scan", "--pid", job.pid)  # By its end, the job has reached its stall.
    for pid in (job.pid, max(bench.processes())):
        found = report("scan", "--pid", pid)
        if any("sudo" in gap["why"] for gap in found["not_checked"] if gap["what"] == "Python stacks"):
            pytest.skip("py-spy may not read other processes here")
        assert [process["rank"] for process in found["facts"]["watches"][0]["processes"]] == [0, 1]
        assert [failure for failure in failures(found) if failure[0] != "duplicate-gpu"] == expected


def test_scan_pid_numbers_the_workers_of_mp_spawn(bench):
    pytest.importorskip("torch")
    (bench.folder / "spawn.py").write_text(
        "import time, torch.distributed as dist, torch.multiprocessing as mp\n"
        "def main(rank):\n"
        f"    dist.init_process_group('gloo', init_method='file://{bench.folder}/store', rank=rank, world_size=2)\n"
        "    print('ready', flush=True)\n"
        "    time.sleep(600) if rank == 1 else dist.barrier()\n"
        "if __name__ == '__main__':\n"
        "    mp.spawn(main, nprocs=2)\n"
    )
    job = bench.start([sys.executable, "spawn.py"], watched=False)
    bench.until_written("doctor.out", "ready", times=2)
    found = report("scan", "--pid", job.pid)
    if any(gap["what"] == "Python stacks" for gap in found["not_checked"]):
        pytest.skip("py-spy may not read other processes here")
    assert failures(found) == [("rank-stalled", [1])]
    assert "spawn.py:5" in found["findings"][0]["message"]
