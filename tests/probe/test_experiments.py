"""The experiments' logic, against modelled machines, through to the diagnosis."""

import itertools
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nccl_doctor.commands.probe.cluster import own_gpus
from nccl_doctor.commands.probe.experiments import ProbeOptions, in_rounds, run_experiments
from nccl_doctor.commands.probe.run import place_ranks
from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.machine import Gpu, Launch, Machine, RdmaPort, Stack
from nccl_doctor.facts.probe import Change, RankResult, Rendezvous
from nccl_doctor.report.render import render
from nccl_doctor.sources.probe.rendezvous import JoinPlan
from nccl_doctor.sources.probe.settings import SWITCHES, diagnostics, rank_environment, standing_changes
from nccl_doctor.sources.probe.trial import Placement, RankReport, Trial, summarise, transports_in


def machine(count=2, host="node0", link=lambda a, b: "NV18", **env):
    rows = [tuple(link(a, b) for b in range(count)) for a in range(count)]
    return Machine(
        host,
        settings=tuple(Setting(name, value) for name, value in env.items()),
        stack=Stack(torch_version="2.11.0", nccl_path="libnccl.so.2"),
        gpus=tuple(Gpu(index, index, nvlinks_active=18, links=row) for index, row in enumerate(rows)),
        visible_gpus=count,
        rdma=(RdmaPort("mlx5_0"),),
    )


def probe(behaviour, machines=None, rails=1, **options):
    """`behaviour(env, trial)` gives an outcome, or the speed of a pass in GB/s."""
    machines = machines or [machine()]

    def run(trials):
        members = [member for trial in trials for member in trial.members]
        assert len(members) == len(set(members))
        return [perform(trial) for trial in trials]

    def perform(trial):
        result = behaviour(
            rank_environment(machines[0].env, machines[0], trial.changes, trial.ranks[0].interface, 0), trial
        )
        failed = isinstance(result, str)
        ending = ("collective", result) if failed else ("done", "ok")
        transfer = None if failed else trial.message_bytes / 1e9 / result
        ranks = [RankResult(rank, at.host, at.gpu, *ending, seconds=2) for rank, at in enumerate(trial.ranks)]
        return summarise(trial, [RankReport(rank, transfer=transfer) for rank in ranks], 2)

    ranks = [Placement(number, each.host, gpu) for number, each in enumerate(machines) for gpu in range(rails)]
    ranks = ranks if len(machines) > 1 else place_ranks(machines[0], ProbeOptions(**options))
    return run_experiments(run, ranks, machines, ProbeOptions(**options), lambda text: None)


def diagnosis(found):
    return diagnose(Facts(probe=found), load_rules())


def verdicts(found):
    return [finding.id for finding in diagnosis(found).findings if finding.role != "fallout"]


def uses(trial, *gpus):
    return set(gpus) <= {rank.gpu for rank in trial.ranks}


def test_a_healthy_machine_takes_one_experiment():
    found = probe(lambda env, trial: 100)
    assert (found.ok, len(found.experiments), diagnosis(found).verdict) == (True, 1, "clean")


@pytest.mark.parametrize(
    ("cures", "failure", "remedy", "cause"),
    [
        ("P2P_DISABLE", "hung", "NCCL_P2P_DISABLE=1", "p2p-hang"),
        ("P2P_DISABLE P2P_LEVEL", "hung", "NCCL_P2P_LEVEL=NVL", "p2p-hang"),
        ("P2P_DISABLE", "error", "NCCL_P2P_DISABLE=1", "p2p-unsupported"),
        ("P2P_DISABLE", "wrong", "NCCL_P2P_DISABLE=1", "wrong-result"),
        ("P2P_DISABLE CUMEM_ENABLE", "error", "NCCL_CUMEM_ENABLE=0", "p2p-unsupported"),
        ("SHM_DISABLE CUMEM_ENABLE CUMEM_HOST_ENABLE", "error", "NCCL_CUMEM_HOST_ENABLE=0", "cumem-host-failed"),
        ("P2P_DISABLE CUMEM_ENABLE NVLS_ENABLE", "hung", "NCCL_NVLS_ENABLE=0", "nvls-failed"),
        ("SHM_DISABLE", "hung", "NCCL_SHM_DISABLE=1", "shm-segment-missing"),
        ("NET NET_GDR_LEVEL", "hung", "NCCL_NET_GDR_LEVEL=LOC", "gpudirect-rdma-failed"),
        ("NET", "error", "NCCL_NET=Socket", "rdma-path-failed"),
        ("NET_PLUGIN", "error", "NCCL_NET_PLUGIN=none", "net-plugin-failed"),
        ("SOCKET_IFNAME", "hung", "NCCL_SOCKET_IFNAME=lo", "wrong-network-interface"),
    ],
)
def test_the_mildest_cure_is_found_confirmed_and_explained(cures, failure, remedy, cause):
    found = probe(lambda env, trial: 10 if any(f"NCCL_{name}" in env for name in cures.split()) else failure)
    assert ([change.text for change in found.remedy], verdicts(found)) == ([remedy], [cause])
    assert (found.experiments[-1].purpose, found.experiments[-1].engine) == ("confirm", "torch")
    assert {experiment.engine for experiment in found.experiments[1:-1]} == {"nccl"}
    assert sum(experiment.outcome == "hung" for experiment in found.experiments) <= 3
    stopgap = diagnosis(found).findings[0].fixes[-1]
    assert stopgap.cost and remedy in f"{stopgap.command} {stopgap.text}"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.sampled_from(list(SWITCHES)[1:]), min_size=1, max_size=4), st.sampled_from(["hung", "error"]))
def test_several_faults_get_exactly_the_changes_that_they_need(needed, failure):
    found = probe(lambda env, trial: 10 if all(env.get(c.name) == c.value for c in needed) else failure)
    assert set(found.remedy) == needed


def test_a_cure_is_found_although_another_switch_breaks_the_machine():
    found = probe(lambda env, trial: 10 if "NCCL_P2P_DISABLE" in env and "NCCL_SHM_DISABLE" not in env else "hung")
    assert [change.text for change in found.remedy] == ["NCCL_P2P_DISABLE=1"]


def test_taking_back_a_setting_is_preferred_to_adding_one():
    own = machine(NCCL_IB_TIMEOUT="22", NCCL_P2P_LEVEL="SYS")
    found = probe(
        lambda env, t: "hung" if env.get("NCCL_P2P_LEVEL") == "SYS" and "NCCL_P2P_DISABLE" not in env else 9, [own]
    )
    assert (found.remedy, verdicts(found)) == ((Change("NCCL_P2P_LEVEL"),), ["invalid-nccl-setting"])


def test_a_failure_that_does_not_repeat_gets_no_remedy():
    found = probe(lambda env, trial: "hung" if trial.purpose == "baseline" else 10)
    assert (found.ok, found.intermittent, found.remedy, verdicts(found)) == (False, True, (), ["probe-failed"])


def test_a_lucky_pass_is_not_confirmed():
    count = itertools.count()
    found = probe(lambda env, trial: 10 if next(count) == 3 else "error")
    assert (found.remedy, verdicts(found)) == ((), ["probe-failed"])


def test_a_fault_that_only_torch_has_is_searched_with_torch():
    found = probe(lambda env, trial: 10 if trial.engine == "nccl" or "NCCL_NVLS_ENABLE" in env else "error")
    assert [change.text for change in found.remedy] == ["NCCL_NVLS_ENABLE=0"]


def test_a_hopeless_hang_ends_after_a_bounded_number_of_short_experiments():
    found = probe(lambda env, trial: "hung", [machine(**{f"NCCL_X{n}": "1" for n in range(40)})])
    assert (found.remedy, verdicts(found), len(found.experiments)) == ((), ["probe-failed"], 11)
    assert {experiment.timeout for experiment in found.experiments[1:]} == {15}


@pytest.mark.parametrize(
    ("bad", "result", "cause", "words"),
    [
        ((2,), "hung", "bad-gpu-or-link", "Every pair with GPU 2"),
        ((1, 3), "hung", "bad-gpu-or-link", "The pair of GPUs 1 and 3"),
        ((1, 3), "wrong", "wrong-result", "The pair of GPUs 1 and 3"),
        ((2,), 12, "low-bandwidth", "Every pair with GPU 2 reached 12 GB/s"),
    ],
)
def test_pairs_expose_one_bad_card_or_link(bad, result, cause, words):
    found = probe(lambda env, trial: result if uses(trial, *bad) else 200, [machine(4)], pairs=True)
    assert (len(found.pairs), verdicts(found)) == (6, [cause])
    assert words in diagnosis(found).findings[0].message


def test_pcie_pairs_are_not_slow_beside_nvlink_pairs():
    bridged = machine(8, link=lambda a, b: "NV4" if a // 2 == b // 2 else "SYS")
    found = probe(lambda env, t: 200 if t.ranks[0].gpu // 2 == t.ranks[1].gpu // 2 else 10, [bridged], pairs=True)
    assert (len(found.pairs), verdicts(found)) == (28, [])


def test_one_disturbed_measurement_is_not_a_slow_link():
    count = itertools.count()
    assert verdicts(probe(lambda env, trial: 5 if next(count) == 2 else 200, [machine(4)], pairs=True)) == []


def test_the_matrix_of_sixteen_gpus_fits_the_screen():
    found = probe(lambda env, trial: 12.34 if uses(trial, 15) else 234, [machine(16)], pairs=True)
    lines = render(diagnosis(found), "text", verbose=True).splitlines()
    assert max(map(len, lines)) <= 80
    assert ["15", *["12!"] * 15, "-"] in [line.split() for line in lines]


@pytest.mark.parametrize(("result", "cause"), [(1, "low-bandwidth"), ("hung", "bad-host")])
@pytest.mark.parametrize("count", [3, 4, 33])
def test_the_odd_host_is_named(count, result, cause):
    hosts = [machine(1, f"node{number}") for number in range(count)]
    found = probe(lambda env, trial: result if 2 in trial.members else 20, hosts)
    assert (verdicts(found), diagnosis(found).findings[0].hosts) == ([cause], ("node2",))


@pytest.mark.parametrize(
    ("count", "bad_hosts", "bad_gpus", "result", "cause", "hosts", "words"),
    [
        (4, [2], [5], "hung", "bad-gpu-or-link", ("node2",), "GPU 5 of node2"),
        (4, [2], [5], 1, "low-bandwidth", ("node2",), "GPU 5 of node2"),
        (2, [1], [0], "hung", "bad-gpu-or-link", ("node0", "node1"), "node0 and node1 (GPU 0)"),
        (4, range(4), [5], "hung", "bad-gpu-or-link", (), "GPU 5 of any host"),
        (4, [2], range(8), "hung", "bad-host", ("node2",), "Every pair with node2"),
    ],
)
def test_every_gpus_adapter_is_tried(count, bad_hosts, bad_gpus, result, cause, hosts, words):
    def behaviour(env, trial):
        return result if any(rank.member in bad_hosts and rank.gpu in bad_gpus for rank in trial.ranks) else 40

    found = probe(behaviour, [machine(8, f"node{number}") for number in range(count)], rails=8)
    headline = diagnosis(found).findings[0]
    assert (verdicts(found), headline.hosts) == ([cause], hosts)
    assert words in headline.message


def test_a_fault_of_all_adapters_is_not_tried_on_each():
    found = probe(lambda env, trial: "hung", [machine(8, f"node{number}") for number in range(3)], rails=8)
    assert {pair.rail for pair in found.pairs} == {0, 1}


def test_a_broken_imex_is_not_blamed_on_cumem():
    trays = [replace(machine(1, name), gpus=(Gpu(0, 0, fabric_cluster="5a"),)) for name in ("a", "b")]
    found = probe(lambda env, trial: 10 if {"NCCL_MNNVL_ENABLE", "NCCL_CUMEM_ENABLE"} & set(env) else "error", trays)
    assert (found.remedy, verdicts(found)) == ((Change("NCCL_MNNVL_ENABLE", "0"),), ["fabric-manager-down"])


@pytest.mark.parametrize(
    ("version", "env", "names"),
    [
        ("2.30.7", {}, []),
        (None, {}, []),
        ("2.31.2", {}, ["NCCL_RUN_DIAGNOSTICS", "NCCL_RUN_RAS_DIAGNOSTICS"]),
        ("2.32.3", {"NCCL_RUN_DIAGNOSTICS": "0"}, ["NCCL_RUN_RAS_DIAGNOSTICS"]),
    ],
)
def test_nccls_diagnostics_are_turned_on_where_it_has_them(version, env, names):
    own = replace(machine(**env), stack=Stack(nccl_version=version))
    assert [change.name for change in diagnostics(own, [Placement(gpu=0)])] == names


def test_ranks_that_may_share_a_gpu_as_one_node_test_p2p():
    own = machine(1, NCCL_MULTI_RANK_GPU_ENABLE="1")
    found = probe(lambda env, trial: 10 if "NCCL_P2P_DISABLE" in env else "hung", [own])
    assert "NCCL_HOSTID" not in [change.name for change in found.changed]
    assert found.remedy == (Change("NCCL_P2P_DISABLE", "1"),)


def test_a_ring_of_hosts_takes_three_rounds_at_most():
    hosts = [Placement(number, f"node{number}") for number in range(1001)]
    assert len(list(in_rounds([*itertools.pairwise(hosts), (hosts[0], hosts[-1])]))) == 3


def test_bus_bandwidth_is_that_of_nccl_tests():
    trial = Trial(tuple(Placement(gpu=gpu) for gpu in range(8)))
    reports = [RankReport(RankResult(rank), transfer=0.001 if rank else 0.002) for rank in range(8)]
    assert summarise(trial, reports, 1).bus_bandwidth_gb_s == pytest.approx(2**26 / 0.002 * 14 / 8 / 1e9, rel=1e-3)


def test_transports_are_read_from_the_log():
    ways = ["P2P/CUMEM/read", "SHM/direct/direct", "NET/IB/3/GDRDMA", "NET/AWS Libfabric/0(1)/GDRDMA", "NET/Socket/0"]
    log = "\n".join(f"Channel 00/0 : 0[0] -> 1[1] via {way}" for way in ways)
    assert transports_in("0[0] -> 8[0] via NET/NCCL RDMA Plugin v10/0/GDRDMA") == ("NET/NCCL RDMA Plugin v10/GDRDMA",)
    assert transports_in(log) == ("NET/AWS Libfabric/GDRDMA", "NET/IB/GDRDMA", "NET/Socket", "P2P/CUMEM", "SHM")


def test_an_interface_from_a_conf_file_is_respected_and_can_be_taken_back():
    own = replace(machine(1), settings=(Setting("NCCL_SOCKET_IFNAME", "eth9", "/etc/nccl.conf"),))
    ranks = place_ranks(own, ProbeOptions())
    assert "NCCL_SOCKET_IFNAME" not in [change.name for change in standing_changes(own, ranks)]
    assert rank_environment({}, own, [Change("NCCL_SOCKET_IFNAME")], ranks[0].interface, 0) == {
        "NCCL_SOCKET_IFNAME": ""
    }


def test_an_exclusive_gpu_gets_one_rank():
    own = replace(machine(1), gpus=(Gpu(0, 0, compute_mode="exclusive"),))
    assert place_ranks(own, ProbeOptions()) == [Placement(host="node0", gpu=0)]


def test_gpus_that_others_fill_are_passed_over():
    gpus = tuple(Gpu(index, index, memory_total=80 << 30, memory_used=(79 << 30) * (index < 2)) for index in range(5))
    assert [rank.gpu for rank in place_ranks(replace(machine(5), gpus=gpus), ProbeOptions())] == [2, 3]


@pytest.mark.parametrize(("nproc", "ports", "gpus"), [(1, 4, (0, 1, 2, 3)), (1, 1, (0,)), (4, 4, (0,))])
def test_a_hosts_only_doctor_takes_all_gpus_if_they_have_adapters_of_their_own(nproc, ports, gpus):
    rdma = tuple(RdmaPort(f"mlx5_{number}", state="ACTIVE", access="ok") for number in range(ports))
    own = replace(machine(4), rdma=rdma, launch=Launch("srun", nproc=nproc))
    assert own_gpus(own, JoinPlan(Rendezvous("srun")), ProbeOptions()) == gpus
