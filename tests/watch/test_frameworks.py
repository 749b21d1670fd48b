"""Real jobs of Lightning, Accelerate, the Hugging Face Trainer and Ray Train, on gloo."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
from support import FIXTURES, needs_torch, report

from nccl_doctor.sources.machine import procfs

pytestmark = needs_torch
LOOPBACK_ONLY = ["unshare", "-n", "sh", "-c", 'ip link set lo up && GLOO_SOCKET_IFNAME=lo exec "$@"', "sh"]
PACKAGES = {"trainer": "transformers", "loader": "torch", "fsdp": "torch"}
END_AT_HANG = ("--hang-timeout", 10, "--kill-after", 0)


@pytest.fixture
def job(bench):
    """Returns the command of a sample job. Ray and its kin would otherwise look for a cloud."""
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"], capture_output=True).returncode:
        pytest.skip("needs root and network namespaces")
    shutil.copytree(FIXTURES / "watch" / "frameworks", bench.folder, dirs_exist_ok=True)
    bench.env["RAY_worker_niceness"] = "0"  # Or Ray's own processes starve its workers.

    def command(name, fault, ranks=2, *options):
        if not importlib.util.find_spec(PACKAGES.get(name, name)):
            pytest.skip(f"needs {name}")
        launcher = [sys.executable]
        if name not in ("lightning", "ray"):
            launcher += ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}", "--local-addr=127.0.0.1"]
            launcher += options or ["--master-addr=127.0.0.1"]
        return [*LOOPBACK_ONLY, *launcher, f"with_{name}.py", fault]

    return command


def first_screen(found):
    headline = found["findings"][0]
    return " ".join([headline["message"], *(fix["text"] for fix in headline["fixes"][:2])])


def scan(pid):
    found = report("scan", "--pid", pid)
    if any(gap["what"] == "Python stacks" for gap in found["not_checked"]):
        pytest.skip("py-spy may not read other processes here")
    return found


@pytest.mark.parametrize("name", ["lightning", "accelerate", "trainer"])
def test_a_healthy_job_is_clean(bench, job, name):
    assert bench.run(job(name, "none")) == 0
    assert bench.report()["verdict"] == "clean"


@pytest.mark.parametrize(
    ("name", "fault", "words", "advice"),
    [
        ("lightning", "log", "sync_dist=True)` at with_lightning.py:31 runs an all_reduce", "rank_zero_only=True"),
        ("accelerate", "gather", "at with_accelerate.py:23 runs an all_gather", "accelerator.is_main_process"),
        ("trainer", "evaluate", "at with_trainer.py:35 runs an all_gather", "trainer.is_world_process_zero()"),
    ],
)
def test_a_call_on_rank_0_is_named_in_the_frameworks_terms(bench, job, name, fault, words, advice):
    assert bench.run(job(name, fault), *END_AT_HANG) != 0
    assert bench.headline() == ("collective-in-rank-branch", "cause", [0])
    assert words in first_screen(bench.report())
    assert advice in first_screen(bench.report())
    bench.assert_nothing_is_left()


@pytest.mark.parametrize(
    ("name", "fault", "line"),
    [
        ("lightning", "stall", "with_lightning.py:22"),
        # Linux shares the cores out by session. All of Ray is one, and then takes minutes to start,
        # whereas each rank that torchrun starts for another test has a session of its own.
        pytest.param("ray", "stall", "with_ray.py:21", marks=pytest.mark.alone),
        ("loader", "worker", ".py:23"),
    ],
)
def test_run_and_scan_pid_agree_on_a_stuck_rank(bench, job, name, fault, line):
    doctor = bench.start(job(name, fault), "--hang-timeout", 6)
    bench.until_written("doctor.err", line)
    started = [pid for pid in bench.processes() if f"with_{name}.py" in procfs.arguments(pid) and pid != doctor.pid]
    for found in (bench.report(), scan(min(started)), scan(max(started))):
        assert (found["findings"][0]["id"], found["findings"][0]["ranks"]) == ("rank-stalled", [1])
        assert line in first_screen(found)
    if name == "ray":
        (bench.folder / "go-on").touch()
        assert bench.wait(doctor) == 0
        assert bench.report()["verdict"] == "warning"
        assert "the job has recovered" in bench.read("doctor.err")


def test_gloo_crashes_at_a_shorter_loader(bench, job):
    assert bench.run(job("loader", "uneven", 3), *END_AT_HANG) != 0
    assert bench.headline() == ("collective-mismatch", "cause", [1])
    assert "ends after 14 batches on rank 1, and after 16 on ranks 0 and 2" in first_screen(bench.report())


def test_a_restart_that_succeeds(bench, job):
    assert bench.run(job("loader", "first-attempt", 2, "--standalone", "--max-restarts=1")) == 0
    assert bench.headline() == ("rank-exception", "risk", [1])
    assert "That ended attempt 1. The job was restarted and got past this." in first_screen(bench.report())
