"""The output of real probes on an H100, whose two ranks shared the GPU, through the log rules."""

import pytest
from support import FIXTURES

from nccl_doctor.commands.probe.run import with_log
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.probe import Change, Probe
from nccl_doctor.sources.probe.trial import transports_in


def judge(name, rules, ok=False):
    changed = (Change("NCCL_HOSTID"),) if name == "ifname" else (Change("NCCL_HOSTID"), Change("NCCL_SOCKET_IFNAME"))
    probe = Probe("nccl", 2, ok, shared_gpu=True, changed=changed)
    text = (FIXTURES / "probe" / f"{name}.log").read_text()
    return diagnose(with_log(Facts(probe=probe), text, rules), rules)


def test_sharing_a_gpu_is_no_finding(rules):
    diagnosis = judge("healthy", rules, ok=True)
    (job,) = diagnosis.facts.jobs
    assert (diagnosis.verdict, diagnosis.unexplained) == ("clean", ())
    assert (job.machines, job.multi_node, job.shared_gpus, job.settings) == (1, False, (), ())
    assert transports_in((FIXTURES / "probe" / "healthy.log").read_text()) == ("NET/Socket",)


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("small-shm", "shm-too-small"),
        ("ifname", "socket-ifname-no-match"),
        ("bad-algo", "invalid-nccl-setting"),
        ("stopped", "probe-failed"),
    ],
)
def test_the_log_alone_names_what_it_can(name, failure, rules):
    findings = judge(name, rules).findings
    assert [finding.id for finding in findings if finding.role in ("cause", "symptom", "risk")] == [failure]
    assert {line.file for finding in findings for line in finding.evidence} <= {"probe output"}
