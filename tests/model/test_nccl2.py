"""nccl2, the backend from torch 2.15 on: its lines and its dumps."""

import json
import pickle
import re

import pytest
from support import FIXTURES

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose

HANGS = FIXTURES / "hangs"
LABELS = [json.loads(line) for line in (HANGS / "labels.jsonl").read_text().splitlines()]


def first_screen(finding):
    return " ".join([finding.title, finding.message, *(f"{fix.text} {fix.command}" for fix in finding.fixes[:2])])


def failures(diagnosis):
    return [(f.id, f.ranks) for f in diagnosis.findings if f.role in ("cause", "symptom")]


@pytest.mark.parametrize("label", LABELS, ids=lambda label: label["input"])
def test_captured_jobs(label, rules):
    headline = diagnose(read_facts([HANGS / label["input"]], rules), rules).findings[0]
    assert (headline.id, list(headline.ranks)) == (label["cause"], label.get("ranks", []))
    assert all(re.search(words, first_screen(headline), re.IGNORECASE) for words in label.get("says", ()))
    assert not any(re.search(words, first_screen(headline), re.IGNORECASE) for words in label.get("never", ()))


def timed_out(rank, group=0, member=None):
    prefix = f"[TC][rank={rank if member is None else member}][name={group}]"
    return f"[rank{rank}]:[E101 10:00:00.1 WorkNCCL.cpp:379] {prefix} Operation timed out after 600010 ms"


def dumping(rank, why):
    return f"[rank{rank}]:[E101 10:00:01.1 FlightRecorderHook.cpp:606] FlightRecorderHook: dumping trace on {why}"


def test_a_rank_that_only_answers_the_dump_signal_is_named(judge):
    log = [*map(timed_out, (0, 1, 3)), dumping(2, "dump signal from another rank")]
    assert failures(judge({"job.log": log})) == [("rank-stalled", (2,))]


def test_a_rank_that_waits_in_a_subgroup_is_a_victim(judge):
    log = ["dist_world_size=3", timed_out(0), timed_out(2, group=1, member=1)]
    assert failures(judge({"job.log": log})) == [("rank-stalled", (1,))]


def test_an_excerpt_blames_nobody(judge):
    assert failures(judge({"job.log": [timed_out(0), timed_out(2)]})) == [("collective-timeout", ())]


@pytest.mark.parametrize(
    "error", ["NCCL operation timed out", "NCCL operation failed", "Work timed out during finalize"]
)
def test_a_victims_exception_is_no_cause(judge, error):
    traceback = [
        "Traceback (most recent call last):",
        '  File "train.py", line 9, in <module>',
        f"RuntimeError: {error}",
    ]
    diagnosis = judge({"job.log": [f"[rank1]: {line}" for line in traceback]})
    assert (diagnosis.findings[0].role, diagnosis.findings[0].ranks) == ("symptom", ())


def test_without_its_dumps_a_mismatch_points_to_them(rules):
    headline = diagnose(read_facts([HANGS / "nccl2-count" / "job.log"], rules), rules).findings[0]
    assert (headline.name, headline.ranks) == ("collective-timeout/dumps", ())
    assert "~/.cache/torch" in headline.fixes[0].command


def test_a_rank_that_timed_out_is_not_blamed_for_a_missing_dump(judge):
    files = {path.name: path.read_bytes() for path in (HANGS / "nccl2-count").iterdir() if path.name[-1] != "2"}
    assert failures(judge(files)) == [("collective-timeout", ())]


def dump():
    """A dump with three calls that have ended, and a fourth that is marked as scheduled."""
    return pickle.loads((HANGS / "nccl2-frozen" / "nccl_trace_rank_0").read_bytes())


@pytest.mark.parametrize(("name", "expected"), [("nccl_trace", []), ("comm_lib_trace", [("collective-timeout", ())])])
def test_a_last_call_that_every_rank_issued_is_a_hang_only_if_torch_wrote_the_dumps(judge, name, expected):
    assert failures(judge({f"{name}_rank_{rank}": pickle.dumps(dump()) for rank in range(4)})) == expected


def test_an_uneven_all_gather_is_legal(judge):
    sizes, dumps = [8, 8, 8, 7], {rank: dump() for rank in (0, 2, 3)}
    for rank, found in dumps.items():
        gather = {"input_sizes": [[sizes[rank]]], "output_sizes": [[size] for size in sizes]}
        found["entries"][1] |= {"profiling_name": "nccl2:all_gather", **gather}
    diagnosis = judge({f"trace_{rank}": pickle.dumps(found) for rank, found in dumps.items()})
    assert failures(diagnosis) == [("rank-stalled", (1,))]
