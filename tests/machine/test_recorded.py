"""The real collectors and rules on the recorded answers of a real machine."""

import json
import sys

import pytest
from machine.replay import Recorder, Replay
from support import FIXTURES

from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.sources.machine.scan import scan_machine


def recording(name):
    return json.loads((FIXTURES / f"machine/recorded-{name}.json").read_text())


def replay(data, **environ):
    return scan_machine(sys.executable, environ=data["environ"] | environ, system=Replay(data))


def test_the_healthy_h100_is_clean(rules):
    facts = replay(recording("h100"))
    diagnosis = diagnose(facts, rules)
    assert (diagnosis.verdict, diagnosis.findings, facts.not_checked) == ("clean", (), ())
    (machine,) = facts.machines
    (gpu,) = machine.gpus
    assert (gpu.bus_id, gpu.cuda_index, gpu.has_kernels, gpu.fabric_state) == ("0000:00:06.0", 0, True, None)
    assert (machine.driver.version, machine.driver.cuda_version, machine.driver.pci_gpus) == ("580.178.04", "13.0", 1)
    assert (machine.stack.nccl_version, machine.network.selected, machine.xids) == ("2.28.9", ("eth0",), ())


# Scans on the machine itself gave the same findings for all but the last, where only the driver was asked.
@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"CUDA_AVAILABLE_DEVICES": "0"}, "misspelled-env-var"),
        ({"CUDA_VISIBLE_DEVICES": "0,0"}, "invalid-visible-devices"),
        ({"NCCL_SOCKET_IFNAME": "eth9"}, "socket-ifname-no-match"),
        ({"NCCL_P2P_DISABLED": "1"}, "misspelled-env-var"),
        ({"NCCL_IB_DISABLE": "true"}, "invalid-nccl-setting"),
        ({"RANK": "2", "WORLD_SIZE": "2"}, "rank-config-mismatch"),
        ({"MASTER_PORT": "29611"}, "port-in-use"),
        ({"LOCAL_WORLD_SIZE": "2"}, "duplicate-gpu"),
        ({"CUDA_DEVICE_ORDER": "pci_bus_id"}, "invalid-nccl-setting"),
    ],
)
def test_a_planted_fault_is_the_only_finding(rules, environ, expected):
    data = recording("h100")
    data["port_taken"]["29611"] = True
    if environ.keys() & {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"}:  # What the real driver answered to these.
        data["start"]["cuda_driver"]["data"] = {"version": 13000, "init": 101, "init_text": "invalid device ordinal"}
    assert [finding.id for finding in diagnose(replay(data, **environ), rules).findings] == [expected]


def test_the_process_that_held_the_gpu_is_named(rules):
    (finding,) = diagnose(replay(recording("h100-busy")), rules).findings
    assert (finding.id, finding.role) == ("gpu-busy", "risk")
    assert "61 GiB of the 79.6 GiB on GPU 0 are in use by process 1045" in finding.message


def test_a_recording_of_this_machine_replays_to_the_same_facts():
    recorder = Recorder()
    facts = scan_machine(sys.executable, environ={"NCCL_DEBUG": "INFO"}, system=recorder)
    data = json.loads(json.dumps({**recorder.data, "environ": {"NCCL_DEBUG": "INFO"}}))
    assert replay(data) == facts
