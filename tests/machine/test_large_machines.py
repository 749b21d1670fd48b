"""Blackwell boards and racks, cloud adapters and NVIDIA's containers, as models, through the real collectors."""

import pytest
from machine.models import consumer, gb200, hgx_b200, nvswitch, pcie_server
from machine.test_modelled import log_xid, problems

from nccl_doctor import api
from nccl_doctor.domain.xids import CODES
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.model.rdma import uses_rdma

IB = "/sys/class/infiniband"


def headline(facts, rules):
    return diagnose(facts, rules).findings[0]


@pytest.mark.parametrize("link_layer", ["Ethernet", "InfiniBand"])
def test_a_healthy_b200_is_clean(rules, link_layer):
    facts = hgx_b200(link_layer).scan(nproc=8, nnodes=2)
    assert problems(facts, rules) == []
    assert [port.device for port in facts.machines[0].rdma if port.management] == [f"mlx5_{n}" for n in range(8, 12)]


@pytest.mark.parametrize(("data", "is_bridge"), [("MLX:MN=MLNX:SMDL=SW_MNG:MODL=C7010Z", True), ("MODL=CX653", False)])
def test_for_root_the_product_data_decides_what_is_a_bridge(data, is_bridge):
    model = hgx_b200()
    model.files[f"{IB}/mlx5_9/device/vpd"] = data
    assert [port.management for port in model.scan().machines[0].rdma[8:]] == [is_bridge] * 4


@pytest.mark.parametrize("link_layer", ["Ethernet", "InfiniBand"])
@pytest.mark.parametrize(
    ("port", "words"), [((10, "1: DOWN"), "mlx5_5:1 is down, which leaves 7"), ((100,), "mlx5_5:1 runs at 100 Gb/s")]
)
def test_one_bad_compute_port_is_named(rules, link_layer, port, words):
    model = hgx_b200(link_layer)
    model.add_port(5, link_layer, *port)
    facts = model.scan(nnodes=2)
    assert problems(facts, rules) == ["ib-link-down risk"]
    assert words in headline(facts, rules).message and "mlx5_8" not in headline(facts, rules).message


def test_a_storage_port_of_another_model_is_not_a_slow_compute_port(rules):
    model = nvswitch()
    model.files |= {f"{IB}/mlx5_{n}/board_id": "MT_0000000838" for n in range(8)}
    model.add_port(5, "InfiniBand", 10, state="1: DOWN")
    model.add_port(9, "InfiniBand", 100)
    assert headline(model.scan(nnodes=2), rules).message.startswith("mlx5_5:1 is down")


def test_mixed_ports_are_settled_for_the_kind_that_carries_most(rules):
    model = hgx_b200()
    model.add_port(12, "InfiniBand", 400)
    devices = ",".join(f"mlx5_{n}" for n in range(8))
    assert headline(model.scan(nnodes=2), rules).fixes[0].command == f"export NCCL_IB_HCA=={devices}"


def test_the_bridge_is_no_network(rules):
    assert problems(hgx_b200().scan(nnodes=2, NCCL_IB_HCA="=mlx5_8,mlx5_9"), rules) == ["ib-hca-no-match risk"]
    assert problems(hgx_b200(ports=0).scan(nnodes=2), rules) == ["ib-qp-setup-failed risk"]
    assert problems(hgx_b200(ports=0).scan(nnodes=2, NCCL_IB_DISABLE="1"), rules) == []


def test_the_hpcx_plugin_ignores_nccl_ib_disable(rules):
    model, folder = nvswitch(), "/opt/hpcx/nccl_rdma_sharp_plugin/lib"
    model.files |= {"/etc/ld.so.conf.d/hpcx.conf": f"{folder}\n", f"{folder}/libnccl-net.so": ""}
    assert problems(model.scan(nnodes=2, NCCL_IB_DISABLE="1"), rules) == []
    assert uses_rdma(model.scan(NCCL_IB_DISABLE="1").machines[0])
    for more in ({"NCCL_IBEXT_DISABLE": "1"}, {"NCCL_NET_PLUGIN": "none"}):
        assert problems(model.scan(nnodes=2, NCCL_IB_DISABLE="1", **more), rules) == ["slow-nccl-setting risk"]


@pytest.mark.parametrize("setting", [{"NCCL_NET": "Socket"}, {"NCCL_NET_PLUGIN": "none"}])
def test_a_setting_that_turns_efa_off(rules, setting):
    model = nvswitch()
    for number in range(10):
        model.add_port(number, "Unknown", 100)
    assert problems(model.scan(nnodes=2), rules) == []
    assert "10 EFA adapters are ready" in headline(model.scan(nnodes=2, **setting), rules).message


@pytest.mark.parametrize("code", CODES)
def test_scan_and_parse_agree_on_every_xid(rules, code):
    model = nvswitch()
    log_xid(model, code)
    scanned = headline(model.scan(), rules)
    parsed = api.parse_text(f"NVRM: Xid (PCI:0000:28:00 GPU-I:05): {code}, pid=7, name=python, details").findings[0]
    assert (scanned.id, scanned.role) == (parsed.id, "risk")
    assert parsed.role == ("cause" if CODES[code].fatal else "risk")
    assert CODES[code].meaning in scanned.message and CODES[code].meaning in parsed.message


@pytest.mark.parametrize(
    ("model", "environ", "expected"),
    [
        (gb200(), {}, []),
        (gb200(), {"NCCL_MNNVL_ENABLE": "0"}, ["slow-nccl-setting risk"]),
        (gb200(), {"NCCL_CUMEM_ENABLE": "0"}, ["slow-nccl-setting risk"]),
        (nvswitch(), {"NCCL_MNNVL_ENABLE": "0", "NCCL_CUMEM_ENABLE": "0"}, []),
        (gb200(health=0xA9), {}, ["nvlink-error risk"]),
        (gb200(health=0x4AA), {}, ["nvlink-error risk"]),
    ],
)
def test_multi_node_nvlink(rules, model, environ, expected):
    assert problems(model.scan(nnodes=18, **environ), rules) == expected


def test_a_rack_needs_an_imex_channel_only_across_machines(rules):
    model = gb200()
    del model.access["/dev/nvidia-caps-imex-channels/channel0"]
    assert problems(model.scan(nnodes=18), rules) == ["fabric-manager-down cause"]
    assert problems(model.scan(nnodes=1), rules) == []


@pytest.mark.parametrize(
    ("action", "cause"), [(3, "gpu-lost"), (5, "fabric-manager-down"), (6, "gpu-lost"), (7, "gpu-lost")]
)
def test_every_recovery_action_is_reported(rules, action, cause):
    model = gb200()
    model.gpu(1)["recovery_action"] = action
    assert headline(model.scan(nnodes=18), rules).id == cause


def test_a_tray_in_another_clique_is_named(rules):
    facts = gb200("a").scan() + gb200("b").scan()
    assert headline(facts + gb200("c", clique=8).scan(), rules).hosts == ("c",)
    assert problems(facts + gb200("c", cluster="6b" * 16, clique=8).scan(), rules) == []


@pytest.mark.parametrize(
    ("model", "arguments", "warns"),
    [
        (pcie_server(), {}, False),
        (pcie_server(), {"NCCL_P2P_LEVEL": "SYS"}, True),
        (pcie_server(ancestor=20), {}, True),
        (pcie_server("AMD EPYC 9354"), {}, False),
        (pcie_server("AMD EPYC 9354"), {"nproc": 2}, True),
    ],
)
def test_p2p_is_judged_only_where_nccl_uses_it(rules, model, arguments, warns):
    assert problems(model.scan(**arguments), rules) == (["p2p-hang risk"] if warns else [])


def test_older_nccl_uses_p2p_across_any_amd_cpu(rules):
    model = pcie_server("AMD EPYC 9354")
    model.stack.update(nccl_version="2.21.5", nccl_expected="2.21.5")
    assert "p2p-hang risk" in problems(model.scan(), rules)


def test_a_board_with_all_nvlinks_down_is_not_a_pcie_machine(rules):
    model = nvswitch()
    for index in range(8):
        model.gpu(index)["nvlinks"] = [[0, None, None]] * 18
    assert problems(model.scan(NCCL_P2P_LEVEL="SYS"), rules) == ["nvlink-error risk"]


def test_a_switch_is_known_by_its_address_alone():
    model = nvswitch()
    for index in range(8):
        model.gpu(index)["nvlinks"] = [[1, {"error": 13}, "FFFFFFFF:FF:FF.0"]] * 18
    gpu = model.scan().machines[0].gpus[0]
    assert (gpu.nvswitch, gpu.links[1]) == (True, "NV18")


def test_a_missing_topology_file(rules):
    model = nvswitch()
    model.files["/etc/nccl.conf"] = "NCCL_TOPO_FILE=/opt/microsoft/ndv5-topo.xml\n"
    assert problems(model.scan(), rules) == ["topology-unreadable risk"]
    model.files["/opt/microsoft/ndv5-topo.xml"] = "<system/>"
    assert problems(model.scan(), rules) == []


def test_roce_hosts_with_different_mtus(rules):
    def scan(host, mtu):
        model = gb200(host)
        model.add_port(0, "Ethernet", 100, gids={3: ("0000:0000:0000:0000:0000:ffff:0a01:0005", "RoCE v2")})
        model.files |= {f"{IB}/mlx5_0/ports/1/gid_attrs/ndevs/3": "rdma0\n", "/sys/class/net/rdma0/mtu": f"{mtu}\n"}
        return model.scan()

    assert "MTU of the RoCE ports" in headline(scan("a", 9000) + scan("b", 1500), rules).message


@pytest.mark.parametrize(
    ("version", "path", "ending", "expected"),
    [
        ("2.29.7", "/scratch/.nccl.conf", "eth9\n", ["invalid-nccl-setting risk"]),
        ("2.30.3", "/scratch/.nccl.conf", "eth9\n", ["socket-ifname-no-match cause"]),
        ("2.30.3", "/home/ada/.nccl.conf", "eth9\n", ["invalid-nccl-setting risk"]),
        ("2.29.7", "/etc/nccl.conf", "eth0\r\n", ["socket-ifname-no-match cause", "invalid-nccl-setting risk"]),
        ("2.30.3", "/etc/nccl.conf", "eth0\r\n", []),
    ],
)
def test_conf_files_are_read_as_the_installed_release_does(rules, version, path, ending, expected):
    model = consumer()
    model.stack.update(nccl_version=version, nccl_expected=version)
    model.files[path] = f"NCCL_SOCKET_IFNAME={ending}"
    assert problems(model.scan(HOME="/scratch"), rules) == expected
