"""One hang is one finding, with one sentence, whichever source shows it."""

import shutil

import pytest
from support import FIXTURES, report

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose

RUN = FIXTURES / "watch/runs/stall"
LOGGED = FIXTURES / "logs/stall"


def headline(rules, paths):
    finding = diagnose(read_facts(sorted(paths), rules), rules).findings[0]
    return finding.id, finding.confidence, finding.ranks, finding.affected_ranks, finding.message.split(". ")[0]


@pytest.mark.parametrize(
    ("folder", "sources", "call"),
    [
        (LOGGED, ["job.log", "nccl_trace_rank_*", "*"], "#4 at train.py:70"),
        (RUN, ["facts.*.json", "vm/nccl_trace_rank_*", "*"], "#7 at train.py:51"),
    ],
    ids=["a log and its dumps", "a watched job and its dumps"],
)
def test_each_source_alone_and_all_together_give_the_same_sentence(rules, folder, sources, call):
    sentence = f"Ranks 0, 1 and 3 wait in all_reduce {call}; rank 2 is alive but never issued it"
    for source in sources:
        *finding, first_sentence = headline(rules, folder.glob(source))
        assert finding == ["rank-stalled", "certain", (2,), (0, 1, 3)], source
        assert first_sentence.removesuffix(".") == sentence, source


def test_dumps_alone_show_a_deadlock_across_groups(rules):
    rule, _, ranks, _, sentence = headline(rules, (FIXTURES / "logs/group-order").glob("nccl_trace_*"))
    assert (rule, ranks) == ("collective-mismatch", (1,))
    assert "all_reduce of group 1" in sentence and "all_reduce of group 2" in sentence


def test_a_saved_failure_stays_beside_the_log_of_a_healthy_job(tmp_path):
    shutil.copytree(FIXTURES / "logs/healthy-2", tmp_path / "healthy")
    result = report("parse", FIXTURES / "saved/report-1.json", tmp_path / "healthy")
    assert result["verdict"] == "failure"
    assert sorted(job["verdict"] for job in result["jobs"]) == ["clean", "failure"]
