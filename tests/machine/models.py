"""Modelled machines: what their files, NVML and CUDA would answer. These follow the documents, not real hardware."""

import struct
import sys

from machine.replay import Replay

from nccl_doctor.sources.machine.scan import scan_machine

GIB = 1 << 30
UNSUPPORTED = {"error": 3}
PCI = "/sys/bus/pci/devices"
NO_GID = ":".join(["0000"] * 8)
STACK = {
    "python_version": "3.12.3",
    "torch_version": "2.11.0+cu130",
    "torch_build": "cuda",
    "torch_cuda": "13.0",
    "has_libuv": True,
    "has_nccl": True,
    "architectures": ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"],
    "nccl_expected": "2.28.9",
    "nccl_version": "2.28.9",
    "nccl_cuda": "13.0",
    "nccl_path": "/venv/nvidia/nccl/lib/libnccl.so.2",
    "nccl_wheel_path": "/venv/nvidia/nccl/lib/libnccl.so.2",
}


class Model:
    def __init__(self, host="node0"):
        self.files = {
            "/etc/os-release": 'PRETTY_NAME="Ubuntu 24.04 LTS"\n',
            "/proc/cpuinfo": "model name\t: Intel(R) Xeon(R) Platinum 8480C\nflags\t\t: fpu sse2\n",
            "/proc/uptime": "200000.00 1.00\n",
            "/proc/self/status": "CapEff:\t0000000000000000\n",
            "/proc/net/route": "Iface Destination Gateway\neth0 00000000 0100000A 0003 0 0 0 00000000 0 0 0\n",
            "/proc/driver/nvidia/version": "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Rel\n",
        }
        self.identity = {"host": host, "user": "ada", "platform": "linux", "kernel": "6.8.0", "time": 1798000000}
        self.identity["architecture"] = "x86_64"
        self.environ = {"HOME": "/home/ada"}
        self.stack = dict(STACK)
        self.nvml = {"init": 0, "driver": "580.65.06", "count": 0, "pairs": {}}
        self.cuda = {"library": "/usr/lib/libcuda.so.580.65.06", "version": 13000, "init": 0, "devices": []}
        self.names = {host: {"addresses": ["10.0.0.5"]}, "localhost": {"addresses": ["::1", "127.0.0.1"]}}
        self.limits = {"memlock": [-1, -1], "files": [1024, 524288], "stack": [8 << 20, -1]}
        self.access, self.links, self.shm = {"/dev/shm": "ok"}, {}, [512 * GIB, 512 * GIB]
        self.addresses, self.kernel_log, self.taken, self.outcomes = [], [], {}, {}
        self.add_interface("lo", "127.0.0.1/8", kind=772)

    def add_interface(self, name, address, kind=1, running=True):
        self.addresses.append({"name": name, "address": address, "running": running})
        self.files[f"/sys/class/net/{name}/type"] = f"{kind}\n"

    def add_gpus(self, count, name, capability, gibibytes, pair, **answers):
        for index in range(count):
            bus = 0x18 + 0x10 * index
            bus_id, uuid = f"0000:{bus:02x}:00.0", f"GPU-{index}{index}abcdef-0000-4000-8000-00000000000{index}"
            self.nvml[f"gpu {index}"] = {
                "name": name,
                "uuid": uuid,
                "bus_id": f"0000{bus_id.upper()}",
                "capability": capability,
                "memory": [gibibytes * GIB, GIB // 2],
                "processes": [],
                "compute_mode": 0,
                "pcie_width": 16,
                "pcie_max_width": 16,
                "virtualization": 0,
                "nvlinks": [],
                **dict.fromkeys(("mig", "ecc_uncorrected", "remapped_rows", "recovery_action", "fabric"), UNSUPPORTED),
                **answers,
            }
            self.cuda["devices"].append({"name": name, "uuid": uuid, "bus_id": bus_id.upper()})
            self.files |= {f"{PCI}/{bus_id}/vendor": "0x10de\n", f"{PCI}/{bus_id}/class": "0x030200\n"}
            self.links[f"{PCI}/{bus_id}"] = f"/sys/devices/pci0000:00/0000:00:01.0/0000:01:00.0/{bus_id}"
        self.nvml["count"] = count
        self.nvml["pairs"] = {f"{a} {b}": pair(a, b) for a in range(count) for b in range(a + 1, count)}
        self.files[f"{PCI}/0000:01:00.0/config"] = "\0" * 64  # All that a user may read.

    def add_port(self, number, link_layer, rate, state="4: ACTIVE", gids=(), access="ok"):
        port = f"/sys/class/infiniband/mlx5_{number}/ports/1"
        self.files |= {
            f"{port}/state": f"{state}\n",
            f"{port}/phys_state": "2: Polling\n" if "DOWN" in state else "5: LinkUp\n",
            f"{port}/link_layer": f"{link_layer}\n",
            f"{port}/rate": f"{rate} Gb/sec (4X NDR)\n",
            f"{port}/counters/link_downed": "0\n",
            f"/sys/class/infiniband_verbs/uverbs{number}/ibdev": f"mlx5_{number}\n",
        }
        self.access[f"/dev/infiniband/uverbs{number}"] = access
        for slot in range(8):
            address, kind = dict(gids).get(slot, (NO_GID, None))
            self.files[f"{port}/gids/{slot}"] = f"{address}\n"
            if kind:
                self.files[f"{port}/gid_attrs/types/{slot}"] = f"{kind}\n"

    def gpu(self, index):
        return self.nvml[f"gpu {index}"]

    def set_iommu(self, kind):
        for device in self.cuda["devices"]:
            self.files[f"{PCI}/{device['bus_id'].lower()}/iommu_group/type"] = f"{kind}\n"

    def set_acs(self, control):
        """As root sees the switch: another capability first, and then ACS."""
        first, acs = struct.pack("<HH", 1, 0x140 << 4 | 1), struct.pack("<HHHH", 0x0D, 1, 0x5F, control)
        config = (bytes(0x100) + first.ljust(0x40, b"\0") + acs).ljust(4096, b"\0")
        self.files[f"{PCI}/0000:01:00.0/config"] = config.decode("latin-1")

    def scan(self, nproc=None, nnodes=None, job_is_running=False, **environ):
        children = {"stack": self.stack, "nvml": self.nvml, "cuda_driver": self.cuda, "resolve": self.names}
        data = {
            "identity": {"": self.identity},
            "home": {"": "/home/ada"},
            "read": self.files,
            "resolve": self.links,
            "access": self.access,
            "space": {"/dev/shm": self.shm},
            "limits": {"": self.limits},
            "addresses": {"": self.addresses},
            "kernel_log": {"": self.kernel_log},
            "port_taken": self.taken,
            "start": {
                name: {"outcome": self.outcomes.get(name, "ok"), "data": said} for name, said in children.items()
            },
        }
        environ = {**self.environ, **environ}
        return scan_machine(sys.executable, nproc, nnodes, environ, job_is_running=job_is_running, system=Replay(data))


def nvswitch(host="node0"):
    """Eight H100s with an InfiniBand port each, a storage port and a port without a cable, on bare metal."""
    model = Model(host)
    model.add_gpus(
        8,
        "NVIDIA H100 80GB HBM3",
        [9, 0],
        80,
        lambda a, b: [40 if a // 4 == b // 4 else 50, 0, 0],
        nvlinks=[[1, 2, "FFFFFFFF:FF:FF.0"]] * 18,
        fabric=[3, 0, "00" * 16, 0, 0xAA],
        mig=0,
        ecc_uncorrected=0,
        remapped_rows=[0, 0, 0, 0],
        recovery_action=0,
    )
    model.set_iommu("DMA-FQ")
    model.add_interface("eth0", "10.0.0.5/24")
    model.add_interface("docker0", "172.17.0.1/16")
    for number in range(8):
        model.add_port(number, "InfiniBand", 400)
    model.add_port(8, "Ethernet", 100)
    model.add_port(9, "InfiniBand", 10, state="1: DOWN")
    return model


def hgx_b200(link_layer="Ethernet", ports=8):
    """Eight B200s with a 400G port each, and the four 100G ports through which the board manages its NVSwitches."""
    model = Model()
    links = [[1, 2, "FFFFFFFF:FF:FF.0"]] * 18
    model.add_gpus(8, "NVIDIA B200", [10, 0], 180, lambda a, b: [40, 0, 0], nvlinks=links, mig=0)
    model.add_interface("eth0", "10.0.0.5/24")
    for number in range(ports):
        model.add_port(number, link_layer, 400)
    for function, number in enumerate(range(8, 12)):
        model.add_port(number, "InfiniBand", 100)
        model.links[f"/sys/class/infiniband/mlx5_{number}/device"] = f"/sys/devices/pci0000:00/0000:05:00.{function}"
    return model


def gb200(host="node0", cluster="5a" * 16, clique=7, health=0xAA):
    """One tray of a rack whose NVLink joins 18 of them."""
    model = Model(host)
    model.identity["architecture"], model.files["/proc/cpuinfo"] = "aarch64", ""
    answers = {"nvlinks": [[1, 2, "FFFFFFFF:FF:FF.0"]] * 18, "fabric": [3, 0, cluster, clique, health]}
    model.add_gpus(4, "NVIDIA GB200", [10, 0], 186, lambda a, b: [50, 0, 0], **answers)
    model.add_interface("eth0", "10.0.0.5/24")
    model.files["/dev/nvidia-caps-imex-channels/channel0"] = ""
    model.access["/dev/nvidia-caps-imex-channels/channel0"] = "ok"
    for number in range(4):
        model.add_port(number, "InfiniBand", 400)
    return model


def pcie_server(cpu="Intel(R) Xeon(R) Gold 6430", ancestor=40):
    """Four L40S, each on a root port of its own unless `ancestor` is a switch, with the IOMMU on."""
    model = Model()
    model.files["/proc/cpuinfo"] = f"model name\t: {cpu}\nflags\t\t: fpu sse2\n"
    model.add_gpus(4, "NVIDIA L40S", [8, 9], 48, lambda a, b: [ancestor if a // 2 == b // 2 else 50, 0, 0])
    model.set_iommu("DMA-FQ")
    model.add_interface("eth0", "10.0.0.5/24")
    return model


def consumer(p2p_status=2):
    """A desktop with two RTX 4090s, whose driver refuses P2P; no RDMA, and the default limits."""
    model = Model("desk")
    model.add_gpus(2, "NVIDIA GeForce RTX 4090", [8, 9], 24, lambda a, b: [30, p2p_status, p2p_status])
    model.files["/proc/cpuinfo"] = "model name\t: AMD Ryzen 9 7950X\nflags\t\t: fpu sse2\n"
    model.gpu(0)["memory"][1] = 3 * GIB // 2  # The screen.
    model.set_iommu("DMA-FQ")
    model.add_interface("eth0", "192.168.1.20/24")
    model.add_interface("br-5c1d", "172.18.0.1/16")
    model.names["desk"] = {"addresses": ["127.0.1.1"]}
    model.limits["memlock"] = [8 << 20, 8 << 20]
    model.kernel_log = None
    return model


def roce_container():
    """A pod from NVIDIA's image with four PCIe A100s. It sees the host's adapters, and may open one."""
    model = Model("trainer-0")
    model.add_gpus(4, "NVIDIA A100 80GB PCIe", [8, 0], 80, lambda a, b: [10 if a // 2 == b // 2 else 50, 0, 0], mig=0)
    model.set_iommu("identity")
    model.add_interface("eth0", "10.0.0.5/24")
    model.add_port(0, "Ethernet", 200, access="missing")
    local, ipv4 = "fe80:0000:0000:0000:0a00:27ff:fe00:0001", "0000:0000:0000:0000:0000:ffff:0a01:0005"
    gids = {4: (local, "IB/RoCE v1"), 5: (local, "RoCE v2"), 6: (ipv4, "IB/RoCE v1"), 7: (ipv4, "RoCE v2")}
    model.add_port(1, "Ethernet", 200, gids=gids)
    model.limits["memlock"] = [65536, 65536]
    model.files["/proc/self/status"] = "CapEff:\t00000000a80465fb\n"  # With IPC_LOCK.
    model.shm, model.kernel_log = [16 * GIB, 16 * GIB], None
    model.environ |= {
        "KUBERNETES_SERVICE_HOST": "10.96.0.1",
        "NVIDIA_VISIBLE_DEVICES": "all",
        "NCCL_VERSION": "2.28.9",
        "NCCL_WORK_FIFO_DEPTH": "4194304",
        "CUDA_VERSION": "13.0.1.012",
        "CUDA_CACHE_DISABLE": "1",
        "CUDA_MODULE_LOADING": "LAZY",
        "CUDA_BINARY_LOADER_THREAD_COUNT": "8",
        "_CUDA_COMPAT_PATH": "/usr/local/cuda/compat",
        "TORCH_CUDA_ARCH_LIST": "7.5 8.0 8.6 9.0 10.0 12.0+PTX",
        "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE": "1",
        "TORCH_CUDNN_V8_API_ENABLED": "1",
        "TORCH_NCCL_USE_COMM_NONBLOCKING": "0",
        "AWS_OFI_NCCL_VERSION": "1.14.0",
    }
    return model
