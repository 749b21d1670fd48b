"""What a scan finds on one machine. Saved scans must open in every later release: add fields, never rename them."""

from dataclasses import field
from typing import get_args

from nccl_doctor.domain.mask import Mask
from nccl_doctor.domain.variables.values import FileProblem, Setting
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.xid import Xid
from nccl_doctor.records import read_only

_NEVER_READ = get_args(FileProblem)


@read_only
class Holder:
    """A process that holds a CUDA context or a port."""

    pid: int | None = None
    name: str | None = None
    memory: int | None = None


@read_only
class Gpu:
    index: int = 0
    """As in nvidia-smi."""
    cuda_index: int | None = None
    """None if the job cannot see this GPU."""
    name: str = ""
    uuid: str | None = None
    bus_id: str | None = None
    """As in sysfs: `0000:3b:00.0`."""
    capability: str | None = None
    has_kernels: bool | None = None
    """Whether the torch build has code that runs on it."""
    memory_total: int | None = None
    memory_used: int | None = None
    holders: tuple[Holder, ...] = ()
    compute_mode: str | None = None
    """`default`, `exclusive` or `prohibited`."""
    mig: bool | None = None
    error: str | None = None
    """`lost` or `reset-required`, if NVML answered so."""
    recovery_action: str | None = None
    """What the driver asks for: `reset`, `reboot`, `drain` (stop P2P traffic) or `recover-imex`."""
    ecc_uncorrected: int | None = None
    """Since the driver was loaded."""
    remap_pending: bool | None = None
    remap_failed: bool | None = None
    pcie_width: int | None = None
    pcie_max_width: int | None = None
    nvlinks_active: int | None = None
    nvlinks_inactive: int | None = None
    nvswitch: bool | None = None
    fabric_state: str | None = None
    """`not-started`, `in-progress`, `completed` or `failed`; None without a managed fabric."""
    fabric_cluster: str | None = None
    """The NVLink domain, if it reaches beyond this machine, as in a GB200 rack."""
    fabric_clique: int | None = None
    """The partition of that domain. Only GPUs of one clique talk over NVLink."""
    fabric_faults: tuple[str, ...] = ()
    """What the fabric's health mask reports, such as `degraded bandwidth`."""
    iommu: str | None = None
    """`off`, `passthrough` or `translated`."""
    acs_bridges: tuple[str, ...] | None = None
    """The bridges above it that redirect peer traffic. None if that cannot be read, which needs root."""
    links: tuple[str, ...] = ()
    """Its row of the topology matrix, in nvidia-smi's words: `X`, `NV18`, `PIX`, `SYS`; `?` if unknown."""
    p2p: tuple[bool | None, ...] = ()
    pasted: Evidence | None = None
    """Its line in a pasted output."""

    @property
    def visible(self) -> bool:
        return self.cuda_index is not None

    @property
    def label(self) -> str:
        return f"GPU {self.index}" + (f" ({self.bus_id})" if self.bus_id else "")


@read_only
class Driver:
    version: str | None = None
    """Of the kernel module."""
    nvml: str | None = None
    """`ok`, `no-library`, `not-loaded`, `mismatch`, `no-permission`, `error`, `hung` or `crashed`."""
    library: str | None = None
    """The libcuda that the job would load."""
    library_version: str | None = None
    cuda_version: str | None = None
    """The newest CUDA that this libcuda runs."""
    cuda: str | None = None
    """What initialising CUDA in a child did: `ok`, `no-library`, `error`, `hung` or `crashed`."""
    cuda_error: int | None = None
    cuda_error_text: str | None = None
    pci_gpus: int | None = None
    """NVIDIA GPUs on the PCI bus, whether or not a driver serves them."""
    nvswitches: int | None = None
    imex_channels: int | None = None
    """Those that this process may open. Multi-node NVLink needs one."""


@read_only
class Stack:
    """The software in the job's Python."""

    python: str | None = None
    python_version: str | None = None
    torch_version: str | None = None
    torch_path: str | None = None
    torch_cuda: str | None = None
    torch_build: str | None = None
    """`cuda`, `cpu`, `rocm` or `xpu`."""
    architectures: tuple[str, ...] = ()
    has_nccl: bool | None = None
    has_libuv: bool | None = None
    import_error: str | None = None
    """torch is imported only to confirm a surprise."""
    nccl_version: str | None = None
    nccl_path: str | None = None
    """The libnccl that loads. None if none does, or if NCCL is linked into torch."""
    nccl_cuda: str | None = None
    """The CUDA release that it was built with."""
    nccl_error: str | None = None
    nccl_expected: str | None = None
    """The release that torch was built with."""
    nccl_wheel_path: str | None = None
    """The libnccl that pip installed."""
    nccl_missing_symbols: tuple[str, ...] = ()
    nccl_wheels: tuple[str, ...] = ()
    """As collect_env lists them: `nvidia-nccl-cu12==2.21.5`."""
    cuda_available: bool | None = None
    """What collect_env says of `torch.cuda.is_available()`."""


@read_only
class Lookup:
    """What a host name resolves to."""

    host: str = ""
    addresses: tuple[str, ...] = ()
    error: str | None = None
    timed_out: bool = False
    is_loopback: bool | None = None
    is_local: bool | None = None


@read_only
class Launch:
    """The intended job, from the command line and the launcher's variables."""

    launcher: str | None = None
    """`torchrun`, `deepspeed`, `srun`, `mpirun`, `sbatch` (a batch shell, which is no rank) or `manual`."""
    rank: int | None = None
    world_size: int | None = None
    local_rank: int | None = None
    node_rank: int | None = None
    nproc: int | None = None
    """Processes on this machine."""
    nnodes: int | None = None
    sources: dict[str, str] = field(default_factory=dict)
    """For each of the numbers above, what stated it: `LOCAL_WORLD_SIZE=2`, `--nproc 2`."""
    master: Lookup | None = None
    port: int | None = None
    """MASTER_PORT, or else torchrun's default."""
    port_taken: bool | None = None
    port_holder: Holder | None = None
    job_is_running: bool = False
    """The user's own job runs here, so it may hold the port and the GPUs."""


@read_only
class Interface:
    name: str = ""
    addresses: tuple[str, ...] = ()
    """With prefix lengths: `10.0.0.5/24`."""
    running: bool = True
    kind: str = "ethernet"
    """Or `loopback`, `infiniband`, `tunnel`, or `bridge` for one with no physical port."""
    speed: int | None = None
    """Mbit/s."""
    mtu: int | None = None
    default_route: bool = False
    ipv6_only: bool = False

    @property
    def address(self) -> str | None:
        return self.addresses[0].partition("/")[0] if self.addresses else None


@read_only
class Network:
    interfaces: tuple[Interface, ...] | None = None
    """Those that have an address."""
    selected: tuple[str, ...] | None = None
    """The interfaces that NCCL would use. The first carries its bootstrap."""
    own_name: Lookup | None = None

    @property
    def chosen(self) -> Interface | None:
        first = self.selected[0] if self.selected else None
        return next((interface for interface in self.interfaces or () if interface.name == first), None)


@read_only
class Gid:
    index: int = 0
    version: int | None = None
    """Of RoCE."""
    address: str = ""
    interface: str | None = None
    ipv4: bool = False


@read_only
class RdmaPort:
    device: str = ""
    port: int = 1
    link_layer: str | None = None
    """`InfiniBand`, `Ethernet` (RoCE) or `Unknown` (EFA)."""
    state: str | None = None
    physical_state: str | None = None
    rate: float | None = None
    """Gbit/s."""
    firmware: str | None = None
    device_file: str | None = None
    access: str | None = None
    """To the device file: `ok`, `missing` or `denied`."""
    selected: bool = True
    """NCCL_IB_HCA lets it through."""
    link_downed: int | None = None
    gids: tuple[Gid, ...] = ()
    """The used slots of a RoCE port."""
    board: str | None = None
    """The adapter's model, as its board id."""
    management: bool = False
    """It leads to the NVSwitches of an HGX B200 or B300 board, and to no other machine."""
    mtu: int | None = None
    """Of a RoCE port's network interface."""
    model: str | None = None
    """The adapter's part number, such as `4129`."""
    card: str | None = None
    """The system image GUID, which the ports of one card share."""
    pasted: Evidence | None = None
    """Its line in a pasted output."""

    @property
    def label(self) -> str:
        return f"{self.device}:{self.port}"


@read_only
class ResourceLimits:
    """Sizes are bytes, and -1 is unlimited."""

    shm_exists: bool | None = None
    shm_writable: bool | None = None
    shm_total: int | None = None
    shm_free: int | None = None
    removes_ipc: bool | None = None
    """systemd deletes this user's shared memory when their last login ends."""
    memlock: int | None = None
    memlock_hard: int | None = None
    may_lock_memory: bool | None = None
    """CAP_IPC_LOCK, which lifts the memlock limit."""
    open_files: int | None = None
    open_files_hard: int | None = None
    stack: int | None = None
    numa_calls: bool | None = None
    """Whether the kernel's NUMA policy calls work. Docker blocks them by default."""


@read_only
class Machine:
    host: str = ""
    user: str | None = None
    time: float | None = None
    os: str | None = None
    kernel: str | None = None
    architecture: str | None = None
    cpu: str | None = None
    container: str | None = None
    virtual: bool | None = None
    settings: tuple[Setting, ...] = ()
    launch: Launch = field(default_factory=Launch)
    stack: Stack = field(default_factory=Stack)
    driver: Driver = field(default_factory=Driver)
    gpus: tuple[Gpu, ...] = ()
    mask: Mask | None = None
    visible_gpus: int | None = None
    """How many devices CUDA gives the job."""
    network: Network = field(default_factory=Network)
    rdma: tuple[RdmaPort, ...] = ()
    limits: ResourceLimits = field(default_factory=ResourceLimits)
    xids: tuple[Xid, ...] | None = None
    net_plugin: str | None = None
    """The network plugin that NCCL would load, if one was found."""
    missing_files: tuple[str, ...] = ()
    """The variables that name an input file of NCCL's which does not exist."""
    pasted: tuple[Evidence, ...] = ()
    """If it is known from pasted outputs and not from a scan, their telling lines. Each note names the tool."""
    pasted_in_log: bool = False
    """A job printed them, so they say nothing of how that job went."""

    @property
    def env(self) -> dict[str, str]:
        """The values that are in force."""
        return {name: setting.value or "" for name, setting in self.setting.items()}

    @property
    def setting(self) -> dict[str, Setting]:
        """The settings that are in force, by name."""
        return {each.name: each for each in self.settings if not each.overridden and each.problem not in _NEVER_READ}
