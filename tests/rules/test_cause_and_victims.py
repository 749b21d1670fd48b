"""A fatal cause stays the only cause, whatever its victims print afterwards."""

from functools import cache

import pytest
import yaml
from support import FIXTURES, ROOT

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import conclude
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.match import match_all
from nccl_doctor.model.fold import fold
from nccl_doctor.sources.logs.named import NamedStream

pytestmark = pytest.mark.xdist_group("causes")  # One worker finds the fatal logs for all.

RULES = load_rules()
NCCL_WARN = "victim:900:901 [1] misc/socket.cc:50 NCCL WARN"
VICTIMS = {
    "watchdog timeout": (
        "[rank61]:[E ProcessGroupNCCL.cpp:616] [Rank 61] Watchdog caught collective operation timeout: WorkNCCL("
        "SeqNum=7, OpType=ALLREDUCE, NumelIn=4, NumelOut=4, Timeout(ms)=600000) ran for 600012 milliseconds before "
        "timing out."
    ),
    "NCCL lost a peer": f"{NCCL_WARN} socketProgress: Connection closed by remote peer node1<41234>",
    "gloo lost a peer": "[rank61]: RuntimeError: [pair.cc:534] Connection closed by peer [10.0.0.1]:14215",
    "RDMA got no answer": (
        f"{NCCL_WARN} NET/IB : Got completion from peer 10.1.0.1<41234> with status=12 opcode=0 len=0 vendor err 129"
    ),
    "connection refused": f"{NCCL_WARN} socketStartConnect: Connect to 10.0.0.1<41234> failed : Connection refused",
    "store gone": "[rank61]: torch.distributed.DistNetworkError: Connection reset by peer",
    "store unreachable": (
        "[rank61]: torch.distributed.DistNetworkError: The client socket has timed out after 600s while trying to "
        "connect to (10.0.0.1, 29500)."
    ),
    "ranks never joined": (
        "[rank61]: torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients. "
        "63/64 clients joined."
    ),
    "bare NCCL error": (
        "[rank61]: torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error, "
        "NCCL version 2.21.5"
    ),
    "launcher summary": "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:",
}
# A collective ran, so the warning about the master's name was not fatal.
DISPROVED = {("hostname-unresolved", "watchdog timeout")}


def analyse(log):
    facts = fold(read_facts([NamedStream.of_text("job.log", log + "\n")], RULES))
    matches = match_all(facts, RULES)
    return matches, conclude(matches, facts, RULES).findings


def causes(findings):
    return [finding.id for finding in findings if finding.role == "cause"]


def example_logs():
    for path in sorted((ROOT / "rules").rglob("*.yaml")):
        for example in yaml.load(path.read_text(), yaml.CSafeLoader).get("examples", ()):
            logs = example.get("log", [])
            if example["expect"] == "cause" and not {"facts", "files"} & example.keys():
                yield from [logs] if isinstance(logs, str) else logs


@cache
def fatal_logs():
    """One example, with its rule's id, for each case that ends a process and is no victim's line itself."""
    logs = {}
    for log in example_logs():
        matches, findings = analyse(log.rstrip())
        for match in matches:
            case = match.case
            is_fatal = case.role == "cause" and "ends-process" in case.effects and "ends-process" not in case.follows
            if is_fatal and causes(findings) == [match.rule.id]:
                logs.setdefault(case.place, (match.rule.id, log.rstrip()))
    return sorted(set(logs.values()))


def test_the_causes_include_those_that_once_lost_to_their_victims():
    ids = {rule_id for rule_id, _ in fatal_logs()}
    assert {"gpu-out-of-memory", "ddp-unused-parameters", "tensor-on-wrong-device", "open-files-limit"} <= ids
    assert len(ids) > 50


@pytest.mark.parametrize("victim", VICTIMS)
def test_a_fatal_cause_before_a_victims_line_is_the_only_cause(victim):
    _, alone = analyse(VICTIMS[victim])
    assert alone[0].role in ("cause", "symptom")
    wrong = []
    for rule_id, log in fatal_logs():
        found = causes(analyse(f"{log}\n{VICTIMS[victim]}")[1])
        victim_leads = found == [alone[0].id] and rule_id != alone[0].id
        if (len(found) != 1 or victim_leads) and (rule_id, victim) not in DISPROVED:
            wrong.append(f"{found} after {log}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("victim", VICTIMS)
@pytest.mark.parametrize(
    ("rule_id", "log"),
    [
        ("rank-stalled", "W horovod/common/operations.cc:588] HorovodAllreduce_grad_0 [missing ranks: 1, 3]"),
        ("ib-link-down", "node1:41:52 [0] net_ib.cc:180 NCCL WARN NET/IB : mlx5_0:1 async fatal event: local error"),
    ],
)
def test_a_cause_that_ends_no_process_itself_still_explains_the_victims_after_it(rule_id, log, victim):
    assert causes(analyse(f"{log}\n{VICTIMS[victim]}")[1]) == [rule_id]


def test_running_out_of_memory_leads_and_the_peers_rdma_error_is_its_fallout():
    cause = "[rank8]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
    _, (headline, victim) = analyse(f"{cause}\n{VICTIMS['RDMA got no answer']}")
    assert (headline.id, headline.ranks) == ("gpu-out-of-memory", (8,))
    assert (victim.id, victim.role, victim.explained_by) == ("ib-retry-exceeded", "fallout", "gpu-out-of-memory")


@pytest.mark.parametrize("victim", VICTIMS)
def test_fallout_does_not_say_that_the_cause_is_missing(victim):
    _, (headline, *others) = analyse(f"[rank8]: ValueError: bad batch\n{VICTIMS[victim]}")
    assert headline.id == "rank-exception"
    assert {finding.role for finding in others} == {"fallout"}
    assert not [finding.message for finding in others if "not in this input" in finding.message]


def test_the_shipped_rules_name_few_other_rules():
    def names(group):
        return len(group.get("explains", ())) + sum(map(names, group.get("cases", ())))

    files = (ROOT / "rules").rglob("*.yaml")
    assert sum(names(yaml.load(path.read_text(), yaml.CSafeLoader)) for path in files) <= 200


def test_the_fallout_of_a_real_stall_does_not_contradict_the_headline():
    _, (headline, *others) = analyse((FIXTURES / "logs/stall/job.log").read_text())
    assert headline.id == "rank-stalled"
    fallout = [finding.message for finding in others if finding.role == "fallout"]
    assert fallout
    assert not [message for message in fallout if "not in this input" in message]
