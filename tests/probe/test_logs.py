"""The output of real probes on an H100, whose two ranks shared the GPU, through the log rules."""

import pytest
from support import FIXTURES

from nccl_doctor import api
from nccl_doctor.commands.probe.run import with_log
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.probe import Change, Experiment, Probe
from nccl_doctor.sources.probe.trial import transports_in


def judge(name, rules, ok=False, **results):
    changed = (Change("NCCL_HOSTID"),) if name == "ifname" else (Change("NCCL_HOSTID"), Change("NCCL_SOCKET_IFNAME"))
    probe = Probe("nccl", 2, ok, shared_gpu=True, changed=changed, **results)
    text = (FIXTURES / "probe" / f"{name}.log").read_text()
    return diagnose(with_log(Facts(probe=probe), text, rules), rules)


def test_sharing_a_gpu_is_no_finding(rules):
    diagnosis = judge("healthy", rules, ok=True)
    (job,) = diagnosis.facts.jobs
    assert (diagnosis.verdict, diagnosis.unexplained) == ("clean", ())
    assert (job.machines, job.multi_node, job.shared_gpus, job.settings) == (1, False, (), ())
    assert transports_in((FIXTURES / "probe" / "healthy.log").read_text()) == ("NET/Socket",)


def test_p2p_on_one_card_with_nccls_diagnostics_is_clean(rules):
    text = (FIXTURES / "probe" / "healthy-p2p.log").read_text()
    probe = Probe("nccl", 2, True, shared_gpu=True, changed=(Change("NCCL_SOCKET_IFNAME"),))
    assert "NCCL DIAG" in text
    assert diagnose(with_log(Facts(probe=probe), text, rules), rules).verdict == "clean"
    assert transports_in(text) == ("P2P/CUMEM",)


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


@pytest.mark.parametrize(
    ("name", "outcome", "remedy", "variable"),
    [
        ("buffsize", "wrong", (), "NCCL_BUFFSIZE"),
        ("cumem-clash", "hung", (Change("NCCL_CUMEM_ENABLE", "0"),), "NCCL_CUMEM_ENABLE"),
    ],
)
def test_nccls_diagnostics_name_the_variable_that_one_rank_has_alone(name, outcome, remedy, variable, rules):
    headline = judge(name, rules, experiments=(Experiment(outcome=outcome),), remedy=remedy).findings[0]
    assert (headline.id, headline.role) == ("node-config-drift", "cause")
    assert variable in headline.title


def test_without_the_diagnostics_a_cumem_clash_shows_in_nccls_warnings():
    lines = (FIXTURES / "probe" / "cumem-clash.log").read_text().splitlines(keepends=True)
    headline = api.parse_text("".join(line for line in lines if "NCCL DIAG" not in line)).findings[0]
    assert headline.name == "p2p-unsupported/cumem-clash"
