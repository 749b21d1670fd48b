"""Where the steps of real jobs on gloo spend their time."""

import json
import marshal
import pickle
import socket

import pytest
from support import FIXTURES, needs_torch, report

from nccl_doctor.facts.watch import Watch, WatchedProcess
from nccl_doctor.sources.watch.step_times import MAX_CALLS, StepTimes

SLOW_JOB = ("slow-rank", "input-bound", "communication-bound", "sampler-not-distributed")
LOADING_LINE = (FIXTURES / "watch/jobs/slow.py").read_text().splitlines().index("        time.sleep(self.delay)") + 1


def findings(diagnosis):
    return {finding["id"]: finding for finding in diagnosis["findings"] if finding["id"] in SLOW_JOB}


@needs_torch
@pytest.mark.slow
def test_a_slow_loader_on_another_host_is_named_while_the_job_runs(bench):
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    job = [bench.torchrun(1)[0], "slow.py", "one-loader", "stop"]
    doctors = [bench.start(job, name=f"host{rank}", env=meeting | {"RANK": str(rank)}) for rank in (0, 1)]
    bench.until(lambda: len(list(bench.folder.glob("run/*/steps.json"))) == 2)
    sentence = f"waits for its loader, in __getitem__ at slow.py:{LOADING_LINE}."
    bench.until(lambda: sentence in findings(bench.report()).get("slow-rank", {}).get("message", ""))
    assert [doctor.poll() for doctor in doctors] == [None, None]
    (bench.folder / "stop").touch()
    assert [bench.wait(doctor) for doctor in doctors] == [0, 0]
    assert "Rank 1 is last in" in bench.read("host0.err")

    # The other host's clock is an hour ahead, or just enough behind to hide the delay.
    for skew in (3600, -3600.2):
        for file in bench.folder.glob("run/*/steps.json"):
            saved = json.loads(file.read_text())
            for rank in (rank for rank in saved["step_times"] if rank["rank"] == 1):
                rank["times"][0] = [time + skew for time in rank["times"][0]]
                rank["profile"]["samples"] = [[time + skew, *rest] for time, *rest in rank["profile"]["samples"]]
            file.write_text(json.dumps(saved))
        assert findings(bench.report())["slow-rank"]["ranks"] == [1]


@needs_torch
@pytest.mark.slow
def test_ranks_that_all_load_everything_slowly_are_told_both(bench):
    assert bench.run(bench.torchrun(2, "slow.py", "all-read-everything")) == 0
    found = findings(bench.report())
    assert set(found) == {"input-bound", "sampler-not-distributed"}
    assert f"slow.py:{LOADING_LINE}. The DataLoader has no workers" in found["input-bound"]["message"]
    assert "all 64 samples, each in an order of its own" in found["sampler-not-distributed"]["message"]


@needs_torch
@pytest.mark.slow
def test_an_even_job_is_measured_and_draws_nothing(bench):
    assert bench.run(bench.torchrun(2, "slow.py", "none")) == 0
    diagnosis = bench.report()
    assert findings(diagnosis) == {}
    assert diagnosis["facts"]["jobs"][-1]["pace"]["steps"] >= 20


def test_the_file_does_not_grow_with_the_job(tmp_path):
    step_times, sizes = StepTimes(tmp_path), []
    watch = Watch(host="a", processes=(WatchedProcess(pid=7, rank=0),))
    for window in range(100, 112):
        numbers = range(window * 1000, window * 1000 + 2000)
        entries = [{"profiling_name": "gloo:all_reduce", "seq_id": n, "time_created_ns": n * 10**9} for n in numbers]
        written = {"pid": 7, "time": window, "cwd": None, "dumps": [pickle.dumps({"entries": entries})]}
        written |= {"stacks": [[("train.py", window, "main", None)]], "samples": [(1.5, 0.05, 0, False)] * 800}
        written |= {"loaders": [], "data_parallel": False, "worker": None}
        (tmp_path / "7-1.0.window").write_bytes(marshal.dumps(written))
        sizes.append(len(saved := step_times.poll(watch)))
    assert len(set(sizes[4:])) == 1
    assert json.loads(saved)["step_times"][0]["seq"] == list(range(numbers.stop - MAX_CALLS, numbers.stop))
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_file_of_step_times_is_named_and_hides_nothing(tmp_path):
    (tmp_path / "steps.json").write_text('{"schema": 1, "step_times": [{"rank": 0, "kinds": 3}]}')
    diagnosis = report("parse", tmp_path, FIXTURES / "logs/duplicate/job.log")
    assert diagnosis["findings"][0]["id"] == "duplicate-gpu"
    assert any("step times, but is damaged" in gap["why"] for gap in diagnosis["not_checked"])
