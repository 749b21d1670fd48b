"""The pure functions: names, values, masks, interfaces and launchers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nccl_doctor.domain.mask import physical_indices, read_mask
from nccl_doctor.domain.variables.catalogue import describe
from nccl_doctor.facts.machine import Interface
from nccl_doctor.sources.machine.gpus import has_kernels
from nccl_doctor.sources.machine.launch import read_launch
from nccl_doctor.sources.machine.selection import select_interfaces

UUID = "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6"


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("NCLL_DEBUG", "NCCL_DEBUG"),
        ("nccl_debug", "NCCL_DEBUG"),
        ("TORCH_NCCL_DEBUG", "NCCL_DEBUG"),
        ("NCCL_DISABLE_P2P", "NCCL_P2P_DISABLE"),
        ("NCCL_SOCKET_IF_NAME", "NCCL_SOCKET_IFNAME"),
        ("NCCL_IB_GID", "NCCL_IB_GID_INDEX"),
        ("NCCL_IB_RETRY_COUNT", "NCCL_IB_RETRY_CNT"),
        ("NCCL_ASYNC_ERROR_HANDELING", "TORCH_NCCL_ASYNC_ERROR_HANDLING"),
        ("CUDA_VISABLE_DEVICE", "CUDA_VISIBLE_DEVICES"),
        ("MASTER_PROT", "MASTER_PORT"),
        ("MASTER_ADDRESS", "MASTER_ADDR"),
        *((name, None) for name in ("HCCL_ALGO", "NCCL_IB_TOS", "NCCL_FASTRAK_IFNAME", "PATH", "")),
    ],
)
def test_did_you_mean(name, meant):
    assert describe(name).suggestion == meant


@pytest.mark.parametrize(
    ("name", "nccl", "torch", "status"),
    [
        ("NCCL_WORK_FIFO_DEPTH", "2.21.5", None, "known"),
        ("NCCL_WORK_FIFO_DEPTH", "2.22.3", None, "removed"),
        ("NCCL_RAS_ENABLE", "2.21.5", None, "too-new"),
        ("NCCL_RAS_ENABLE", None, None, "known"),
        ("NCCL_BLOCKING_WAIT", None, "2.1.2", "known"),
        ("NCCL_BLOCKING_WAIT", None, "2.10.0a0+git", "renamed"),
        ("TORCH_NCCL_BLOCKING_WAIT", None, "2.1.2", "too-new"),
        ("TORCH_NCCL_ABORT_IN_DESTROY_PG", None, "2.3.1", "known"),
    ],
)
def test_a_name_is_judged_against_the_installed_release(name, nccl, torch, status):
    assert describe(name, nccl_version=nccl, torch_version=torch).status == status


@pytest.mark.parametrize(
    ("name", "value", "number", "problem", "better"),
    [
        ("NCCL_IB_DISABLE", "yes", 0, "not-a-number", "1"),
        ("NCCL_P2P_DISABLE", '"1"', 0, "not-a-number", "1"),
        ("NCCL_BUFFSIZE", "8M", 8, "trailing-text", "8388608"),
        ("NCCL_IB_TIMEOUT", "022", 18, "octal", "22"),
        ("NCCL_IB_PKEY", "0x8001", 0x8001, None, None),
        ("NCCL_IB_DISABLE", "", None, None, None),
        ("NCCL_P2P_LEVEL", "nvl", None, "not-a-choice", "NVL"),
        ("NCCL_P2P_LEVEL", "2", 2, None, None),
        ("NCCL_DEBUG", "DEBUG", None, "not-a-choice", "INFO"),
        ("NCCL_DEBUG", "WARNING", None, "not-a-choice", "WARN"),
        ("NCCL_ALGO", "ring;allreduce:^tree", None, None, None),
        ("NCCL_PROTO", "LL,Simpel", None, "not-a-choice", "LL,Simple"),
        ("NCCL_SOCKET_IFNAME", "^lo, ^docker*", None, "list-syntax", "^lo,docker"),
        ("NCCL_IB_HCA", "^=mlx5_1:1,mlx5_2", None, None, None),
        ("TORCH_NCCL_BLOCKING_WAIT", "True", 1, None, None),
        ("TORCH_NCCL_BLOCKING_WAIT", "on", None, "not-a-boolean", "1"),
    ],
)
def test_how_a_value_is_read(name, value, number, problem, better):
    setting = describe(name, value)
    assert (setting.number, setting.problem, setting.better_value) == (number, problem, better)


@given(
    st.sampled_from(["NCCL_IB_DISABLE", "NCCL_P2P_LEVEL", "NCCL_DEBUG", "TORCH_NCCL_BLOCKING_WAIT", "NCCL_BUFFSIZE"]),
    st.text("018xMtrueonINFvl '", max_size=6) | st.text(),
)
def test_a_better_value_has_no_problem(name, value):
    assert describe(name, describe(name, value).better_value).problem is None


# Measured on a real driver with one GPU.
@pytest.mark.parametrize(
    ("values", "visible"),
    [
        (["0", " 0", "0,", "00", "+0", "0\r", UUID, UUID[:8]], [0]),
        (["0,1", "0,-1", "0 1", "0;1", "0-1", "0，1", "0.5", "0, ", "0,,0", "0,9,0", f"0,{UUID}"], [0]),
        (["", " ", "-1", "1,0", "[0]", "[0,1]", "'0'", "cuda:0", "all", UUID[4:], UUID.lower()], []),
        (["0,0", "0 ,0", ",0", f"{UUID},{UUID}"], []),
    ],
)
def test_masks_are_read_as_the_driver_reads_them(values, visible):
    read = {value: physical_indices(read_mask(value, [UUID]), [UUID]) for value in values}
    assert read == dict.fromkeys(values, visible)


@pytest.mark.parametrize(
    ("value", "better"), [("[0, 1]", "0,1"), ("0-2", "0,1,2"), ("all", "0,1,2,3"), ("1,0,1", "1,0"), ("7", None)]
)
def test_a_mask_is_repaired(value, better):
    assert read_mask(value, [None] * 4).better_value == better


@given(st.text("0123,-; []", max_size=12) | st.text())
def test_a_repaired_mask_has_no_problem(value):
    assert read_mask(read_mask(value, [None] * 4).better_value or "0", [None] * 4).problem is None


INTERFACES = [
    Interface("lo", ("127.0.0.1/8", "::1/128")),
    Interface("virbr0", ("192.168.122.1/24",)),
    Interface("docker0", ("172.17.0.1/16",)),
    Interface("dead0", ("10.9.0.1/24",), running=False),
    Interface("six0", ("fd00::1/64",)),
    Interface("br-1f", ("172.18.0.1/16", "fe80::1/64")),
    Interface("eth10", ("10.0.10.1/24",)),
    Interface("eth1", ("10.0.1.1/24",)),
]


# What NCCL 2.28.9 itself chose in a network namespace with the first `count` of these interfaces.
@pytest.mark.parametrize(
    ("count", "selector", "chosen"),
    [
        (0, "", None),
        (2, "", "lo"),
        (4, "", "docker0"),
        (5, "", "six0"),
        (8, "", "br-1f"),
        (8, "x", "br-1f"),
        (8, "eth1", "eth10"),
        (8, "=eth1", "eth1"),
        (8, "eth1,br", "br-1f"),
        (8, "^lo,^docker0", "virbr0"),
        (8, "^br,lo,docker,virbr", "eth10"),
        *((8, selector, None) for selector in ("a, lo", '"lo"', "eth*", "dead0", "=^eth1")),
    ],
)
def test_the_interface_that_nccl_chooses(count, selector, chosen):
    selected = select_interfaces(INTERFACES[:count], {"NCCL_SOCKET_IFNAME": selector}, "2.28.9")
    assert (selected[0].name if selected else None) == chosen


def test_the_choice_follows_the_family_and_the_release():
    assert select_interfaces(INTERFACES, {"NCCL_SOCKET_FAMILY": "AF_INET6"})[0].name == "six0"
    assert select_interfaces(INTERFACES, {}, "2.21.5")[0].name == "virbr0"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("", (None, None, None, None)),
        ("SLURM_JOB_ID=1 SLURM_PROCID=0 SLURM_NNODES=2 SLURM_NTASKS=16", ("sbatch", None, None, 2)),
        (
            "SLURM_STEP_ID=0 SLURM_PROCID=17 SLURM_NODEID=2 SLURM_NNODES=3 SLURM_TASKS_PER_NODE=8(x2),4",
            ("srun", 17, 4, 3),
        ),
        ("OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=4", ("mpirun", 5, 4, 2)),
        ("RANK=3 WORLD_SIZE=4 CROSS_RANK=1 CROSS_SIZE=2 LOCAL_SIZE=2", ("deepspeed", 3, 2, 2)),
        ("TORCHELASTIC_RUN_ID=x RANK=9 WORLD_SIZE=16 LOCAL_WORLD_SIZE=8 SLURM_PROCID=1", ("torchrun", 9, 8, 2)),
    ],
)
def test_launchers(variables, expected):
    launch = read_launch(dict(pair.split("=") for pair in variables.split()))
    assert (launch.launcher, launch.rank, launch.nproc, launch.nnodes) == expected


@pytest.mark.parametrize(
    ("capability", "built", "runs"),
    [
        ((8, 9), ["sm_86"], True),
        ((8, 0), ["sm_86"], False),
        ((12, 0), ["sm_90"], False),
        ((12, 0), ["compute_90"], True),
        ((10, 3), ["sm_100a"], False),
        ((9, 0), [], None),
    ],
)
def test_which_code_runs_on_which_gpu(capability, built, runs):
    assert has_kernels(capability, built) is runs
