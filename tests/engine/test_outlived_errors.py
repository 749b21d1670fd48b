"""Errors that a job outlived never stand in for the one that ended it."""

from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.job import Job
from nccl_doctor.facts.log import Message

RULES = load_rules()
OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
NO_ANSWER = "NCCL WARN NET/IB : Got completion from peer 10.1.0.1<41234> with status=12 opcode=0 len=0"
UNOPENED = "NCCL WARN NET/IB : Unable to open device mlx5_0"


def message(line, text, **fields):
    exception = text.partition(":")[0] if text is OUT_OF_MEMORY else None
    return Message("job.log", line, text, exception=exception, **fields)


def job(*messages, **fields):
    return Job(files=("job.log",), messages=messages, **fields)


def diagnosis_of(*jobs):
    return diagnose(Facts(jobs=jobs), RULES)


def roles(diagnosis):
    return [(finding.id, finding.role) for finding in diagnosis.findings]


def test_an_error_before_progress_is_a_risk_that_says_so():
    diagnosis = diagnosis_of(job(message(1, NO_ANSWER, before_progress=True)))
    assert roles(diagnosis) == [("ib-retry-exceeded", "risk")]
    assert diagnosis.headline.message.endswith("The job went on after this.")
    assert (diagnosis.verdict, diagnosis.action) == ("warning", "none")


def test_an_error_after_the_end_is_a_risk_that_says_so():
    (finding,) = diagnosis_of(job(message(1, NO_ANSWER, after_end=True))).findings
    assert finding.role == "risk"
    assert finding.message.endswith("after the job had finished its work.")


def test_a_survived_error_adds_neither_blame_nor_evidence_to_the_fatal_one_of_its_rule():
    survived, fatal = message(1, OUT_OF_MEMORY, rank=1, before_progress=True), message(9, OUT_OF_MEMORY, rank=5)
    (finding,) = diagnosis_of(job(survived, fatal)).findings
    assert (finding.role, finding.ranks, finding.count) == ("cause", (5,), 1)
    assert [line.line for line in finding.evidence] == [9]


def test_a_survived_error_explains_no_later_failure():
    diagnosis = diagnosis_of(job(message(1, OUT_OF_MEMORY, before_progress=True), message(9, NO_ANSWER)))
    assert roles(diagnosis) == [("ib-retry-exceeded", "cause"), ("gpu-out-of-memory", "risk")]


def test_the_failure_of_an_earlier_run_is_the_last_of_the_risks():
    earlier = job(message(1, OUT_OF_MEMORY), earlier_run=True)
    diagnosis = diagnosis_of(earlier, job(message(8, UNOPENED), message(9, NO_ANSWER)))
    assert roles(diagnosis) == [
        ("ib-retry-exceeded", "cause"),
        ("ib-device-open-failed", "risk"),
        ("gpu-out-of-memory", "risk"),
    ]
    assert "in an earlier run" in diagnosis.findings[-1].message


def test_an_earlier_run_leaves_the_verdict_to_the_last():
    earlier = job(message(1, OUT_OF_MEMORY), earlier_run=True)
    for finished, verdict in ((True, "clean"), (False, "inconclusive")):
        diagnosis = diagnosis_of(earlier, job(finished=finished))
        assert (diagnosis.verdict, diagnosis.headline) == (verdict, None)
        assert "in an earlier run" in diagnosis.findings[0].message
