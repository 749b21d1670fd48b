"""Where doctors meet, and what they accept from each other."""

import socket
import struct

import pytest

from nccl_doctor.domain.launchers import expand_hosts
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import to_data
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Change
from nccl_doctor.sources.probe.member import Member, Request
from nccl_doctor.sources.probe.progress import ProgressPrinter
from nccl_doctor.sources.probe.reach import Beacon, Target, try_targets
from nccl_doctor.sources.probe.rendezvous import RendezvousError, by_hand, from_launcher, split_master
from nccl_doctor.sources.probe.runner import TrialRunner
from nccl_doctor.sources.probe.store import GREETING, MAX_MESSAGE_BYTES, Store, StoreError, StoreServer, receive
from nccl_doctor.sources.probe.trial import Placement, Trial

SRUN = {
    "SLURM_PROCID": "2",
    "SLURM_STEP_ID": "0",
    "SLURM_JOB_ID": "41",
    "SLURM_STEP_NUM_TASKS": "3",
    "SLURM_STEP_NUM_NODES": "2",
    "SLURM_STEP_NODELIST": "gpu[09-10]",
    "SLURM_STEP_TASKS_PER_NODE": "2,1",
}


@pytest.fixture
def server():
    running = StoreServer(0, 2, "127.0.0.1")
    yield running
    running.close()


@pytest.fixture
def store(server):
    client = Store("127.0.0.1", server.port, "job", torch=False, timeout=30)
    yield client
    client.close()


def member(store, host="host-a"):
    runner, scan = TrialRunner("python", ProgressPrinter(False), 1), Facts(machines=(Machine(host),))
    return Member(by_hand("127.0.0.1", 2, 1).rendezvous, store, runner, scan, gpus=(0,), timeout=60)


def test_slurm_tasks_meet_on_the_first_node_at_a_port_of_their_job():
    plan = from_launcher(SRUN)
    found = plan.rendezvous
    assert (found.host, found.member, plan.planned_hosts) == ("gpu09", 2, ("gpu09", "gpu09", "gpu10"))
    assert found.port == from_launcher({**SRUN, "SLURM_PROCID": "0"}).rendezvous.port
    assert found.port != from_launcher({**SRUN, "SLURM_JOB_ID": "42"}).rendezvous.port


def test_torchrun_wins_over_the_srun_that_started_it():
    own = {"TORCHELASTIC_RUN_ID": "x", "RANK": "5", "WORLD_SIZE": "16", "MASTER_ADDR": "gpu10", "MASTER_PORT": "1234"}
    plan = from_launcher({**SRUN, **own, "TORCHELASTIC_USE_AGENT_STORE": "True"})
    found = plan.rendezvous
    assert (found.member, found.expected, found.host, found.port, plan.torch_store) == (5, 16, "gpu10", 1234, True)


def test_an_mpirun_that_does_not_tell_the_master_asks_for_it():
    environ = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_LOCAL_SIZE": "1"}
    with pytest.raises(DoctorError, match="Add --master"):
        from_launcher(environ)
    assert from_launcher(environ, "node0:1234").rendezvous.host == "node0"


def test_host_lists_and_masters():
    assert list(expand_hosts("r[1-2]n[08-09,11],login")) == [
        *(f"r{r}n{n}" for r in "12" for n in ("08", "09", "11")),
        "login",
    ]
    assert [split_master("[::1]:5"), split_master("node0")] == [("::1", 5), ("node0", 29500)]


def test_the_second_doctor_with_one_number_finds_out(store):
    with (
        member(store).registered(),
        pytest.raises(RendezvousError, match="host-a and host-b are both number 1"),
        member(store, "host-b").registered(),
    ):
        pass


@pytest.mark.parametrize("garbage", [b"GET / HTTP/1.0\r\n\r\n", b"\x01" + struct.pack("=Q", 1 << 60)])
def test_the_store_drops_a_client_that_talks_nonsense_and_goes_on(server, store, garbage):
    with socket.create_connection(("127.0.0.1", server.port), 30) as other:
        assert receive(other, len(GREETING)) == GREETING
        other.sendall(garbage)
        with pytest.raises((StoreError, ConnectionResetError)):
            receive(other, 1)
    store.put("key", {"a": [1]})
    assert (store.get("key"), store.get("other")) == ({"a": [1]}, None)


def test_messages_are_bounded(store):
    with pytest.raises(StoreError, match="too large"):
        store.put("key", "x" * MAX_MESSAGE_BYTES)


@pytest.mark.parametrize(
    "trial",
    [
        Trial((Placement(1, gpu=0),), changes=(Change("LD_PRELOAD", "other.so"),)),
        Trial((Placement(1, gpu=0),), changes=(Change("NCCL_NET_PLUGIN", "other.so"),)),
        Trial((Placement(1, gpu=0),), changes=(Change("NCCL_DEBUG_FILE", "other.log"),)),
        Trial((Placement(1, gpu=0),), changes=(Change("CUDA_VISIBLE_DEVICES"),)),
        Trial((Placement(1, gpu=3),)),
        Trial((Placement(1),) * 500),
    ],
)
def test_a_member_refuses_a_request_that_no_probe_would_give(store, trial):
    store.put("request/0", to_data(Request("trials", (1,), trials=(trial,))))
    follower = member(store)
    with follower.runner, pytest.raises(StoreError, match="a request asks for"):
        follower.follow(30)


def test_only_the_right_host_counts_as_reached():
    beacon = Beacon()
    try:
        asked = [("127.0.0.1", beacon.token), ("127.0.0.1", "0" * 16), ("localhost", beacon.token)]
        errors = try_targets([Target(address=address, port=beacon.port, token=token) for address, token in asked])
    finally:
        beacon.close()
    assert errors[:2] == ("", "another program answered")
    assert "does not appear to be an IPv4 or IPv6 address" in errors[2]
