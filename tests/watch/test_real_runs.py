"""Run folders that the jobs in fixtures/watch/jobs left on an H100, with torch 2.11 and NCCL 2.28.9."""

import pytest
from support import FIXTURES

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.report.render import FORMATS, render

RUNS = FIXTURES / "watch" / "runs"


@pytest.mark.parametrize(
    ("run", "cause", "ranks", "words"),
    [
        (
            "stall",
            "rank-stalled",
            (2,),
            "never issued it. Rank 2 is in load_batch",
        ),
        ("freeze", "rank-stalled", (1,), "rank 1 is suspended"),
        ("exit", "rank-exited-early", (1,), "Rank 1 has left at train.py:35"),
        ("size", "collective-mismatch", (1,), "rank 1 called all_reduce of 8 elements at train.py:51"),
        ("no_selection", "device-not-set", (1,), "from mistakes.py:78 on"),
        ("late_mask_through_import", "late-visible-devices", (), "`import utils` had initialised CUDA at utils.py:3"),
        ("mask_then_rank", "masked-device-index", (1,), "mistakes.py:44 selects GPU 1 in rank 1"),
        ("fork_after_cuda", "cuda-init-before-fork", (), "mistakes.py:61 forked"),
    ],
)
def test_each_has_one_cause(rules, run, cause, ranks, words):
    diagnosis = diagnose(read_facts([RUNS / run], rules), rules)
    (found,) = [finding for finding in diagnosis.findings if finding.role in ("cause", "symptom")]
    assert (found.id, found.ranks) == (cause, ranks)
    assert words in found.message
    assert all("(unknown)" not in render(diagnosis, name, verbose=True) for name in FORMATS)


@pytest.mark.parametrize(("run", "verdict"), [("healthy", "clean"), ("recover", "warning")])
def test_jobs_that_ended_well(rules, run, verdict):
    assert diagnose(read_facts([RUNS / run], rules), rules).verdict == verdict
