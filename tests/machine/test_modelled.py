"""The real collectors and rules on modelled machines: clean when healthy, and each planted fault named."""

import pytest
from machine.models import GIB, consumer, nvswitch, roce_container

from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.report.render import render

BATCH_SHELL = {
    "SLURM_JOB_ID": "7",
    "SLURM_PROCID": "0",
    "SLURM_LOCALID": "0",
    "SLURM_NNODES": "2",
    "SLURM_NTASKS": "32",
    "SLURM_TASKS_PER_NODE": "16(x2)",
    "CUDA_VISIBLE_DEVICES": "0,1,2,3,4,5,6,7",
    "MASTER_ADDR": "node0",
}
WORKER = {
    **BATCH_SHELL,
    "SLURM_STEP_ID": "0",
    "TORCHELASTIC_RUN_ID": "none",
    "RANK": "11",
    "WORLD_SIZE": "16",
    "LOCAL_RANK": "3",
    "LOCAL_WORLD_SIZE": "8",
    "GROUP_RANK": "1",
    "TORCH_NCCL_ASYNC_ERROR_HANDLING": "1",
}
KUBEFLOW = {"RANK": "1", "WORLD_SIZE": "2", "PET_NPROC_PER_NODE": "8", "PET_NNODES": "2", "PET_NODE_RANK": "1"}
AWS = {"FI_PROVIDER": "efa", "FI_EFA_USE_DEVICE_RDMA": "1", "OFI_NCCL_PROTOCOL": "RDMA", "NCCL_PROTO": "simple"}
GOOGLE = {
    "NCCL_FASTRAK_IFNAME": "eth1,eth2",
    "NCCL_TUNER_CONFIG_PATH": "/usr/local/nvidia/a3.textproto",
    "NCCL_LIB_DIR": "/usr/local/nvidia/lib64",
    "NCCL_ALGO": "Ring,Tree",
    "NCCL_NET_GDR_LEVEL": "PIX",
    "NCCL_NVLS_ENABLE": "0",
    "NCCL_SOCKET_IFNAME": "^lo,docker",
    "NCCL_BUFFSIZE": "8388608",
}
ADVISED = {"NCCL_DEBUG": "info", "TORCH_NCCL_TRACE_BUFFER_SIZE": "2000", "TORCH_NCCL_DUMP_ON_TIMEOUT": "true"}


def problems(facts, rules):
    diagnosis = diagnose(facts, rules)
    for format_name in ("text", "markdown"):
        assert "(unknown)" not in render(diagnosis, format_name, verbose=True)
    return [f"{finding.id} {finding.role}" for finding in diagnosis.findings if finding.role in ("cause", "risk")]


@pytest.mark.parametrize(
    ("build", "arguments"),
    [
        (nvswitch, {}),
        (nvswitch, {"nproc": 8, "nnodes": 16}),
        *((nvswitch, environ) for environ in (BATCH_SHELL, WORKER, KUBEFLOW, AWS, GOOGLE, ADVISED)),
        (nvswitch, {"nnodes": 1, "NCCL_IB_DISABLE": "1", "NCCL_SOCKET_IFNAME": "lo", "MASTER_ADDR": "localhost"}),
        (consumer, {}),
        (consumer, {"nproc": 2, "NCCL_P2P_DISABLE": "1", "NCCL_IB_DISABLE": "1"}),
        (roce_container, {"nproc": 4, "nnodes": 2}),
        (roce_container, {"nnodes": 2, "NCCL_IB_GID_INDEX": "7", "NCCL_IB_HCA": "=mlx5_1:1"}),
    ],
)
def test_a_healthy_machine_is_clean(rules, build, arguments):
    facts = build().scan(**arguments)
    assert problems(facts, rules) == []
    assert diagnose(facts, rules).verdict == "clean"


@pytest.mark.parametrize(
    ("build", "arguments", "expected"),
    [
        (nvswitch, {"nproc": 9}, "duplicate-gpu cause"),
        (consumer, {"LOCAL_RANK": "2"}, "invalid-device-ordinal cause"),
        (nvswitch, {"NCCL_P2P_DISABLE": "1"}, "slow-nccl-setting risk"),
        (nvswitch, {"NCCL_IB_DISABLE": "1"}, "slow-nccl-setting risk"),
        (nvswitch, {"NCCL_ALGO": "Rign"}, "invalid-nccl-setting cause"),
        (nvswitch, {"NCCL_ASYNC_ERROR_HANDLING": "1"}, "obsolete-env-var risk"),
        (nvswitch, {"NCCL_MULTI_RANK_GPU_ENABLE": "1"}, "obsolete-env-var risk"),
        (nvswitch, {**BATCH_SHELL, "MASTER_ADDR": "localhost"}, "loopback-master-addr cause"),
        (nvswitch, {"MASTER_PORT": "$PORT"}, "rank-config-mismatch cause"),
        (nvswitch, {"GLOO_SOCKET_IFNAME": "eth"}, "socket-ifname-no-match cause"),
        (nvswitch, {"nnodes": 2, "NCCL_SOCKET_IFNAME": "docker0"}, "wrong-network-interface cause"),
        (consumer, {"nnodes": 2}, "wrong-network-interface risk"),
        (nvswitch, {"NCCL_IB_HCA": "ib0"}, "ib-hca-no-match risk"),
        (nvswitch, {"NCCL_IB_HCA": "mlx5_0,mlx5_9"}, "ib-link-down risk"),
        (roce_container, {"nnodes": 2, "NCCL_IB_GID_INDEX": "3"}, "ib-qp-setup-failed cause"),
        (roce_container, {"nnodes": 2, "NCCL_IB_GID_INDEX": "6"}, "ib-qp-setup-failed risk"),
        (roce_container, {"nnodes": 2, "NCCL_IB_HCA": "mlx5_0"}, "ib-device-open-failed risk"),
        (roce_container, {"NCCL_NVLS_ENABLE": "1"}, "nvls-failed risk"),
        (lambda: consumer(p2p_status=0), {}, "p2p-hang risk"),
    ],
)
def test_a_wrong_setting_is_the_only_finding(rules, build, arguments, expected):
    assert problems(build().scan(**arguments), rules) == [expected]


def cuda_fails(model, code):
    model.cuda.update(init=code, init_text="some error")
    del model.cuda["devices"]


def log_xid(model, code, stamp=199000):
    model.kernel_log.append(f"<4>[{stamp}.123456] NVRM: Xid (PCI:0000:28:00): {code}, pid=7, name=python, details")


def lose_gpu(model):
    model.nvml["gpu 3"] = {"handle": {"error": 15}}
    model.nvml["pairs"] = {pair: answer for pair, answer in model.nvml["pairs"].items() if "3" not in pair}
    cuda_fails(model, 999)


def upgrade_driver(model):
    model.nvml = {"init": {"error": 18}}
    cuda_fails(model, 803)


NVSWITCH_FAULTS = [
    (lambda m: m.gpu(2).update(memory=[80 * GIB, 70 * GIB], processes=[[4242, 69 * GIB]]), "gpu-busy risk"),
    (lambda m: m.gpu(2).update(compute_mode=3, processes=[[4242, None]]), "gpu-busy cause"),
    (lambda m: m.gpu(0).update(mig=1), "mig-unsupported cause"),
    (lambda m: m.gpu(7).update(name="NVIDIA H200"), "mixed-gpu-models risk"),
    (lambda m: m.gpu(1).update(pcie_width=8), "pcie-link-degraded risk"),
    (lambda m: m.gpu(1).update(nvlinks=[[0, None, None], *m.gpu(1)["nvlinks"][1:]]), "nvlink-error risk"),
    (lambda m: m.gpu(1).update(remapped_rows=[0, 9, 0, 1]), "gpu-ecc-error cause"),
    (lambda m: m.gpu(1).update(recovery_action=1), "gpu-lost cause"),
    (lambda m: m.gpu(1).update(fabric=[3, 999]), "nvls-failed risk"),
    (lambda m: log_xid(m, 48), "gpu-ecc-error risk"),
    (lambda m: log_xid(m, 74), "nvlink-error risk"),
    (lambda m: log_xid(m, 48, stamp=5), None),
    (lambda m: log_xid(m, 31), None),
    (lose_gpu, "gpu-lost cause"),
    (upgrade_driver, "driver-library-mismatch cause"),
    (lambda m: cuda_fails(m, 802), "fabric-manager-down cause"),
    (lambda m: cuda_fails(m, 999), "no-gpu-visible cause"),
    (lambda m: m.cuda.update(version=12040), "driver-too-old cause"),
    (lambda m: m.stack.update(architectures=["sm_70", "sm_80"]), "gpu-arch-unsupported cause"),
    (lambda m: m.stack.update(architectures=["sm_70", "compute_80"]), None),
    (lambda m: m.stack.update(torch_build="cpu", has_nccl=False), "torch-cpu-only cause"),
    (lambda m: m.stack.update(has_nccl=False), "nccl-not-built cause"),
    (lambda m: m.stack.update(has_libuv=False), "libuv-missing cause"),
    (lambda m: m.stack.update(nccl_version="2.18.1", nccl_expected="2.18.1"), "nccl-known-bug risk"),
    (lambda m: m.limits.update(memlock=[65536, -1]), "ib-memlock-limit cause"),
    (lambda m: m.limits.update(files=[256, 4096]), "open-files-limit risk"),
    (lambda m: setattr(m, "shm", [64 << 20, 64 << 20]), "shm-too-small risk"),
    (lambda m: m.access.update({"/dev/shm": "denied"}), "shm-segment-missing cause"),
    (lambda m: m.add_port(5, "InfiniBand", 10, state="1: DOWN"), "ib-link-down risk"),
    (lambda m: m.add_port(8, "Ethernet", 400), "ib-qp-setup-failed risk"),
    (lambda m: m.names.update(node0={"error": "Name or service not known"}), "hostname-unresolved risk"),
    (lambda m: m.files.update({"/etc/nccl.conf": "export NCCL_DEBUG=INFO\n"}), "invalid-nccl-setting risk"),
]


@pytest.mark.parametrize(("plant", "expected"), NVSWITCH_FAULTS)
def test_a_fault_of_the_machine_is_the_only_finding(rules, plant, expected):
    model = nvswitch()
    plant(model)
    assert problems(model.scan(nproc=8, nnodes=2), rules) == ([expected] if expected else [])


@pytest.mark.parametrize("code", [34, 100])
def test_a_cuda_image_on_a_machine_without_a_gpu_is_a_warning(rules, code):
    model = consumer()
    model.nvml, model.cuda = {"init": {"error": 12}}, {"version": 12040, "init": code}
    del model.files["/proc/driver/nvidia/version"]
    assert problems(model.scan(nproc=2), rules) == ["no-gpu-visible risk"]


def test_acs_is_unknown_to_a_user_and_read_by_root(rules):
    model = roce_container()
    assert "PCIe ACS" in [gap.what for gap in model.scan().not_checked]
    model.set_acs(0x01)
    assert model.scan().machines[0].gpus[0].acs_bridges == ()
    model.set_acs(0x1D)
    assert "ACS is on at the bridges 0000:01:00.0" in diagnose(model.scan(), rules).findings[0].message


def test_what_the_users_own_job_holds_is_no_finding(rules):
    model = nvswitch()
    model.gpu(0).update(memory=[80 * GIB, 70 * GIB], processes=[[4242, 69 * GIB]])
    model.taken["29511"] = True
    assert problems(model.scan(MASTER_PORT="29511"), rules) == ["port-in-use cause", "gpu-busy risk"]
    assert problems(model.scan(MASTER_PORT="29511", job_is_running=True), rules) == []


def test_a_rank_with_a_gpu_of_its_own_is_no_duplicate(rules):
    model = nvswitch()
    model.cuda["devices"] = model.cuda["devices"][3:4]
    assert problems(model.scan(**{**WORKER, "CUDA_VISIBLE_DEVICES": "3"}), rules) == []
    assert problems(model.scan(nproc=8, CUDA_VISIBLE_DEVICES="3"), rules) == ["duplicate-gpu cause"]


@pytest.mark.parametrize(
    ("mask", "code", "expected"), [("", 100, "no-gpu-visible cause"), ("0,0", 101, "invalid-visible-devices cause")]
)
def test_a_mask_that_hides_every_gpu(rules, mask, code, expected):
    model = consumer()
    cuda_fails(model, code)
    assert problems(model.scan(nproc=2, CUDA_VISIBLE_DEVICES=mask), rules) == [expected]


def test_the_report_draws_the_topology_and_the_mask(rules):
    model = roce_container()
    model.nvml["pairs"]["0 3"] = [50, 3, 3]
    model.cuda["devices"] = [model.cuda["devices"][2], model.cuda["devices"][0]]
    text = render(diagnose(model.scan(CUDA_VISIBLE_DEVICES="2,0"), rules), "text", verbose=True)
    lines = [line.split() for line in text.splitlines()]
    assert ["0", "X", "PIX", "SYS", "SYS*"] in lines
    assert [line[:2] for line in lines if "GiB" in line and "A100" in line] == [
        ["0", "cuda:1"],
        ["1", "hidden"],
        ["2", "cuda:0"],
        ["3", "hidden"],
    ]
    assert max(map(len, text.splitlines())) <= 80


def test_settings_keep_their_origin_and_precedence():
    model = consumer()
    model.files["/home/ada/.nccl.conf"] = "#NCCL_ALGO=Tree\nNCCL_DEBUG=WARN\nNCCL_PROTO = LL\nNCCL_PROTO=Simple\n"
    model.files["/etc/nccl.conf"] = "NCCL_PROTO=LL128\nNCCL_SOCKET_IFNAME=br\n"
    machine = model.scan(NCCL_DEBUG="INFO").machines[0]
    assert machine.env == {"NCCL_DEBUG": "INFO", "NCCL_PROTO": "Simple", "NCCL_SOCKET_IFNAME": "br"}
    assert (machine.setting["NCCL_PROTO"].origin, machine.setting["NCCL_PROTO"].line) == ("/home/ada/.nccl.conf", 4)
    assert machine.network.selected == ("br-5c1d",)


def test_a_conf_file_in_a_moved_home_is_not_in_force(rules):
    model = consumer()
    model.files["/scratch/.nccl.conf"] = "NCCL_SOCKET_IFNAME=eth9\n"
    assert problems(model.scan(HOME="/scratch"), rules) == ["invalid-nccl-setting risk"]
    assert problems(model.scan(NCCL_CONF_FILE="/scratch/.nccl.conf"), rules) == ["socket-ifname-no-match cause"]


@pytest.mark.parametrize(("platform", "name"), [("darwin", "macOS"), ("win32", "Windows")])
def test_another_system_says_what_it_cannot_check(rules, platform, name):
    model = consumer()
    model.identity["platform"] = platform
    model.stack = {"python_version": "3.12.3"}
    facts = model.scan(NCCL_DEGUB="INFO")
    assert problems(facts, rules) == ["misspelled-env-var risk", "no-gpu-visible risk"]
    assert any(f"this is {name}" in gap.why for gap in facts.not_checked)
