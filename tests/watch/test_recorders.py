"""Which recorder the agent reads, and what `run` does without one. A stand-in for torch plays NCCL's backends."""

import pickle
import sys

import pytest
from support import FIXTURES

from nccl_doctor.payloads.watched._nccl_doctor_agent import groups, recorder

JOB = """
import os, pickle, sys, time, types
import torch
from torch.distributed import distributed_c10d as c10d

backend, rank = sys.argv[1], int(os.environ["RANK"])
entries = []
def dump(_, with_stacks, __, backend="gloo"):
    time.sleep(with_stacks * float(os.environ.get("SECONDS_FOR_STACKS", 0)))
    return pickle.dumps({"entries": entries if backend == "nccl2" else [], "pg_status": {"0": status}})
sys.modules["torch._C._distributed_c10d"] = types.SimpleNamespace(_dump_fr_trace=dump, _dump_nccl_trace=dump)
status = {"last_enqueued_collective": -rank, "last_completed_collective": -1}
c10d.Group.name = lambda _: backend
c10d._world.pg_flight_recorder_hooks = c10d._world.pg_map if backend == "nccl2" else {}
torch.distributed.init_process_group("nccl")
if rank == 0:  # The call returns at once, and the rank blocks later.
    entries.append({"process_group": ("0", ""), "profiling_name": "nccl2:all_reduce", "collective_seq_id": 1})
    c10d.GroupMember.WORLD.count += 1
time.sleep(600)
"""
SLOW_STACKS = {"SECONDS_FOR_STACKS": "15"}


@pytest.mark.parametrize(("backend", "call"), [("nccl2", "all_reduce #1"), ("nccl3", "collective")])
def test_a_rank_that_blocks_after_the_call_is_seen_waiting(bench, stand_in, backend, call):
    (bench.folder / "job.py").write_text(JOB)
    launch = f'for rank in 0 1; do RANK=$rank WORLD_SIZE=2 "$0" job.py {backend} & done; wait'
    assert bench.run(["sh", "-c", launch, sys.executable], "--hang-timeout", 4, "--kill-after", 0, env=stand_in) == 124
    report, said = bench.report(), bench.read("doctor.err")
    assert bench.headline() == ("rank-stalled", "cause", [1])
    assert call in report["findings"][0]["message"]
    is_unknown = backend == "nccl3"
    assert ("cannot see single collectives" in said.partition("hang: ")[0]) == is_unknown
    assert any("nccl3" in gap["why"] for gap in report["not_checked"]) == is_unknown


def test_a_rank_keeps_its_line_while_its_recorder_is_slow_to_read(bench, stand_in):
    (bench.folder / "job.py").write_text(JOB)
    launch = 'for rank in 0 1; do RANK=$rank WORLD_SIZE=2 "$0" job.py nccl2 & done; wait'
    doctor = bench.start(["sh", "-c", launch, sys.executable], "--hang-timeout", 18, env=stand_in | SLOW_STACKS)
    bench.until_written("doctor.err", "Blame")
    doctor.terminate()
    assert "rank 1 is alive but never issued it. Rank 1 is at job.py" in " ".join(bench.read("doctor.err").split())


def calls_in(monkeypatch, dump):
    monkeypatch.setitem(groups.state, "recorders", ["nccl"])
    monkeypatch.setattr(recorder, "read", lambda *_: dump)
    return groups.calls(stacks=False)


@pytest.mark.parametrize(("rank", "waits_in"), [(0, ["nccl:all_reduce"] * 2), (1, []), (2, ["batch_isend_irecv"])])
def test_the_sends_of_a_batch_end_with_it(monkeypatch, rank, waits_in):
    dump = pickle.loads((FIXTURES / "hangs" / "batched-pipeline" / f"nccl_trace_rank_{rank}").read_bytes())
    assert [call["name"] for call in calls_in(monkeypatch, dump) if call["pending"]] == waits_in


def test_ranks_agree_on_an_uneven_all_gather(monkeypatch):
    call = {"process_group": ("0", ""), "profiling_name": "nccl2:all_gather", "output_sizes": [[8], [7]]}
    first, second = calls_in(monkeypatch, {"entries": [{**call, "input_sizes": [[size]]} for size in (8, 7)]})
    assert first["sizes"] == second["sizes"]
