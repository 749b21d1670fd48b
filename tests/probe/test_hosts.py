"""Probes of several doctors, under the real launchers: on the loopback, and across network namespaces."""

import json
import socket
import subprocess
import sys

import pytest
from support import DOCTOR, report

pytestmark = pytest.mark.slow
PROBE = "nccl-doctor probe --timeout 240"
BLOCK = "nft 'add table inet wall; add chain inet wall input { type filter hook input priority 0; }; %s'"


def by_hand(nodes, options="--timeout 240"):
    probe = f"nccl-doctor probe --master node0:29500 --nnodes {nodes} {options}"
    return "".join(f"on node{n} {probe} --node-rank {n} -o node{n}.json &\n" for n in range(nodes)) + "wait"


def side_by_side(*commands):
    started = [subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) for command in commands]
    try:
        return [(process.communicate(timeout=600)[0], process.returncode) for process in started]
    finally:
        for process in started:
            process.kill()


def on_loopback(port, nnodes, node_rank, *options):
    return [DOCTOR, "probe", "--master", f"127.0.0.1:{port}", "--nnodes", nnodes, "--node-rank", node_rank, *options]


def headline(result):
    return result["findings"][0]["id"], result["findings"][0]["hosts"]


def assert_passed(result, ranks, hosts):
    probe = result["facts"]["probe"]
    assert (result["verdict"], probe["ok"], probe["ranks"]) == ("warning", True, ranks)  # The warning: no GPU.
    assert [machine["host"] for machine in result["facts"]["machines"]] == hosts


def test_two_torchruns_print_one_report(port):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1"]
    probe = ["--no-python", *PROBE.split(), "--join", "--format=json"]
    first, second = side_by_side(*([*launcher, f"--master-port={port}", f"--node-rank={n}", *probe] for n in (0, 1)))
    assert (first[1], second) == (0, ("", 0))
    assert_passed(json.loads(first[0]), 2, [socket.gethostname()])


def test_the_direct_engine_meets_through_the_store_and_searches_together(port, gpus, monkeypatch):
    monkeypatch.setenv("NCCL_ALGO", "Rnig")
    python = gpus(4)
    options = [[*python, "--gpus", own, "--timeout=240", "--format=json"] for own in ("0,1", "2")]
    for text, status in side_by_side(*(on_loopback(port, 2, n, *options[n]) for n in (0, 1))):
        result = json.loads(text)
        probe = result["facts"]["probe"]
        assert (status, headline(result)[0], probe["remedy"][0]["name"]) == (1, "invalid-nccl-setting", "NCCL_ALGO")
        assert [rank["gpu"] for rank in probe["experiments"][-1]["ranks"]] == [0, 1, 2]


def test_a_missing_node_is_named(port):
    result = report(*on_loopback(port, 2, 0, "--timeout", "1")[1:])
    assert (headline(result)[0], result["findings"][0]["ranks"]) == ("ranks-missing", [1])


def test_an_absent_master_is_named(port):
    result = report(*on_loopback(port, 2, 1, "--timeout", "1")[1:])
    assert headline(result)[0] == "master-unreachable"
    assert "Connection refused" in result["findings"][0]["message"]


def test_another_program_on_the_port_is_named_and_sent_nothing():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert headline(report(*on_loopback(port, 2, 0)[1:]))[0] == "port-in-use"
        assert "not the probe" in report(*on_loopback(port, 2, 1)[1:])["findings"][0]["message"]
        with other.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_hosts_that_disagree_on_their_number(port):
    results = side_by_side(*(on_loopback(port, 2 + n, n, "--format=json") for n in (0, 1)))
    assert [headline(json.loads(text))[0] for text, _ in results] == ["rank-config-mismatch"] * 2


@pytest.mark.parametrize(("victim", "title"), [(0, "The probe lost its master"), (1, "A host stopped answering")])
def test_a_doctor_that_dies_during_the_probe_is_missed(port, gpus, victim, title):
    options = [*gpus(2, fault="hang"), "--timeout=10", "--format=json", "--gpus"]
    commands = [list(map(str, on_loopback(port, 2, n, *options, n))) for n in (0, 1)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(commands[victim], **pipes) as dying, subprocess.Popen(commands[1 - victim], **pipes) as other:
        assert any("stage collective" in line for line in dying.stderr)
        dying.kill()
        assert json.loads(other.communicate()[0])["findings"][0]["title"].startswith(title)


def test_slurm(cluster):
    script = f"srun --nodes 2 --ntasks 3 {PROBE} --join -o '%h.json'"
    reports = cluster(2, script, needs=("srun", "slurmd", "slurmctld", "munged"), slurm=True)
    assert list(reports) == ["node0"]
    assert_passed(reports["node0"], 3, ["node0", "node1"])
    assert [host["ranks"] for host in reports["node0"]["facts"]["probe"]["hosts"]] == [[0, 1], [2]]


def test_open_mpi_with_a_host_that_differs(cluster):
    mpirun = "on node0 mpirun --allow-run-as-root --bind-to none --mca plm_rsh_agent $CLUSTER/bin/remote"
    probe = f"{PROBE} --join -o '%h.json'"
    script = f"{mpirun} -H node0 -n 1 {probe} : -H node1 -n 1 env NCCL_P2P_DISABLE=1 {probe}"
    reports = cluster(2, script, needs=("mpirun",))
    assert list(reports) == ["node0"]
    assert_passed(reports["node0"], 2, ["node0", "node1"])
    assert "node-config-drift" in [finding["id"] for finding in reports["node0"]["findings"]]


def test_a_wrong_interface_is_named_and_the_right_one_confirmed(cluster):
    reports = cluster(2, "export GLOO_SOCKET_IFNAME=lo\n" + by_hand(2, "--timeout 40"))
    assert [headline(result) for result in reports.values()] == [("wrong-network-interface", ["node0", "node1"])] * 2
    assert reports["node0"]["findings"][0]["fixes"][0]["command"] == "export GLOO_SOCKET_IFNAME=eth0"
    assert [change["name"] for change in reports["node1"]["facts"]["probe"]["remedy"]] == ["GLOO_SOCKET_IFNAME"]


def test_one_host_on_a_container_bridge_is_named(cluster):
    bridge = "ip link add name br-app type bridge; ip address add 172.18.0.1/16 dev br-app; ip link set br-app up"
    probe = "nccl-doctor probe --master node0:29500 --nnodes 2 --timeout 40 --no-experiments"
    script = f"""
        on node1 sh -c '{bridge}'
        on node0 {probe} --node-rank 0 -o node0.json &
        GLOO_SOCKET_IFNAME=br-app on node1 {probe} --node-rank 1
        wait
    """
    assert headline(cluster(2, script)["node0"]) == ("wrong-network-interface", ["node1"])


def test_a_firewall_that_opens_only_the_master_port_under_torchrun(cluster):
    wall = BLOCK % "add rule inet wall input iifname eth0 tcp dport != 29500 tcp flags == syn drop"
    torchrun = "torchrun --nnodes 2 --master-addr node0 --master-port 29500"
    probe = "--no-python nccl-doctor probe --join --timeout 20 --no-experiments -o '%h.json'"
    nodes = "".join(f"on node{n} {torchrun} --node-rank {n} {probe} &\n" for n in (0, 1))
    reports = cluster(2, f"on node0 {wall}\n{nodes}wait", needs=("nft",))
    assert {name: headline(result) for name, result in reports.items()} == {"node0": ("peer-unreachable", ["node0"])}


def test_with_the_master_port_blocked_each_host_tells_its_side(cluster):
    wall = BLOCK % "add rule inet wall input iifname eth0 tcp dport 29500 drop"
    reports = cluster(2, f"on node0 {wall}\n{by_hand(2, '--timeout 2')}", needs=("nft",))
    assert [headline(reports[name])[0] for name in ("node0", "node1")] == ["ranks-missing", "master-unreachable"]


def test_a_name_that_does_not_resolve(cluster):
    script = "on node0 nccl-doctor probe --master nod0:29500 --nnodes 2 --node-rank 1 --timeout 1 -o out.json"
    assert headline(cluster(1, script)["out"]) == ("hostname-unresolved", ["node0"])


def test_a_throttled_host_is_named(cluster):
    throttle = "on node2 tc qdisc add dev eth0 root tbf rate 80mbit burst 64k latency 100ms"
    result = cluster(3, f"{throttle}\n{by_hand(3)}", needs=("tc",))["node0"]
    assert [finding["hosts"] for finding in result["findings"] if finding["id"] == "low-bandwidth"] == [["node2"]]
