"""One scan: start the children, read the files while they work, and put the answers together."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

from nccl_doctor.domain.mask import read_mask
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import from_data
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Machine, Network, Stack
from nccl_doctor.model.machine import p2p_links
from nccl_doctor.sources.machine import host
from nccl_doctor.sources.machine.children import Answer, Child
from nccl_doctor.sources.machine.gpus import number_for_cuda, read_driver, read_gpus
from nccl_doctor.sources.machine.interpreter import choose_python
from nccl_doctor.sources.machine.launch import check_port, read_launch
from nccl_doctor.sources.machine.nccl_files import find_missing_files, find_net_plugin
from nccl_doctor.sources.machine.network import collect_interfaces, read_lookup
from nccl_doctor.sources.machine.rdma import collect_rdma
from nccl_doctor.sources.machine.selection import select_interfaces
from nccl_doctor.sources.machine.settings import collect_settings, doubtful_names
from nccl_doctor.sources.machine.system import System

DEFAULT_TIMEOUT = 20.0
_LOOKUP_TIMEOUT = 3.0
_SYSTEM_NAMES = {"darwin": "macOS", "win32": "Windows"}
_CUDA_SEES_NONE = (100, 101)


def scan_machine(
    python: str | None = None,
    nproc: int | None = None,
    nnodes: int | None = None,
    environ: Mapping[str, str] | None = None,
    *,
    job_is_running: bool = False,
    needs_port: bool = True,
    pid: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    system: System | None = None,
) -> Facts:
    """Scan this machine for a job with this environment (by default the doctor's own).

    With `job_is_running`, the user's job is taken to hold the port and the GPUs. With `pid`, the limits and /dev/shm
    are that process's. A probe of one machine needs no port. All children share one deadline of `timeout` seconds.
    """
    environ = os.environ if environ is None else environ
    system = system or System()
    python = choose_python(python, environ)
    identity = system.identity()
    linux = identity["platform"] == "linux"
    launch = read_launch(environ, nproc, nnodes)
    launch = replace(launch, job_is_running=launch.job_is_running or job_is_running)
    children: dict[str, Child] = {}
    try:
        for question in ("cuda_driver", "nvml") if linux else ():
            children[question] = system.start(question, python, {}, timeout, environ)
        children["stack"] = system.start("stack", python, {"names": doubtful_names(environ)}, timeout, environ)
        names = list(dict.fromkeys([identity["host"], *([launch.master.host] if launch.master else [])]))
        children["resolve"] = system.start("resolve", python, {"names": names}, min(timeout, _LOOKUP_TIMEOUT), environ)
        machine = Machine(
            identity["host"],
            identity["user"],
            identity["time"],
            _SYSTEM_NAMES.get(identity["platform"], identity["platform"]),
            identity["kernel"],
            identity["architecture"],
            launch=check_port(system, launch) if needs_port else launch,
        )
        if linux:
            machine = _with_host(machine, system, environ, pid)
        answers = {question: child.answer() for question, child in children.items()}
    finally:
        for child in children.values():
            child.stop()
    stack = from_data(Stack, {**answers["stack"].data, "python": python})
    settings = collect_settings(system, environ, stack, answers["stack"].data.get("names_in_nccl", ()))
    machine = _with_network(replace(machine, stack=stack, settings=settings), answers["resolve"])
    if linux:
        machine = _with_gpus(machine, system, answers["nvml"], answers["cuda_driver"])
        machine = replace(
            machine,
            rdma=collect_rdma(system, machine.env.get("NCCL_IB_HCA", ""), machine.gpus),
            net_plugin=find_net_plugin(system, {**machine.env, **environ}),
            missing_files=find_missing_files(system, machine.env),
        )
    elif "CUDA_VISIBLE_DEVICES" in machine.env:
        machine = replace(machine, mask=read_mask(machine.env["CUDA_VISIBLE_DEVICES"]))
    return Facts(machines=(machine,), not_checked=tuple(_gaps(machine, answers, linux)))


def _with_host(machine: Machine, system: System, environ: Mapping[str, str], pid: int | None) -> Machine:
    cpu, virtual = host.describe_cpu(system)
    return replace(
        machine,
        os=host.describe_os(system),
        cpu=cpu,
        virtual=virtual,
        container=host.find_container(system, environ),
        limits=host.collect_limits(system, pid, machine.user),
        xids=host.collect_xids(system),
        network=Network(collect_interfaces(system)),
    )


def _with_network(machine: Machine, names: Answer) -> Machine:
    interfaces, launch = machine.network.interfaces, machine.launch
    selected = None
    if interfaces is not None:
        selected = tuple(found.name for found in select_interfaces(interfaces, machine.env, machine.stack.nccl_version))
    if launch.master:
        launch = replace(launch, master=read_lookup(launch.master.host, names, interfaces, machine.host))
    own_name = read_lookup(machine.host, names, interfaces, machine.host)
    return replace(machine, launch=launch, network=Network(interfaces, selected, own_name))


def _with_gpus(machine: Machine, system: System, nvml: Answer, cuda: Answer) -> Machine:
    driver = read_driver(system, nvml, cuda)
    gpus = read_gpus(system, nvml, cuda, machine.stack.architectures)
    all_are_listed = driver.nvml == "ok" and bool(gpus)
    value = machine.env.get("CUDA_VISIBLE_DEVICES")
    mask = None if value is None else read_mask(value, [gpu.uuid for gpu in gpus] if all_are_listed else None)
    gpus = number_for_cuda(gpus, mask, cuda)
    visible: int | None
    if "devices" in cuda.data:
        visible = len(cuda.data["devices"])
    elif driver.cuda == "no-library" or driver.cuda_error in _CUDA_SEES_NONE:
        visible = 0
    else:
        visible = sum(gpu.visible for gpu in gpus) if all_are_listed else None
    passed_through = any(nvml.data.get(f"gpu {gpu.index}", {}).get("virtualization") in (1, 2) for gpu in gpus)
    limits = replace(machine.limits, numa_calls=cuda.data.get("numa_calls"))
    virtual = passed_through or machine.virtual
    return replace(machine, driver=driver, gpus=gpus, mask=mask, visible_gpus=visible, virtual=virtual, limits=limits)


def _gaps(machine: Machine, answers: Mapping[str, Answer], linux: bool) -> Iterator[NotChecked]:
    subjects = {"nvml": "GPU health and topology", "cuda_driver": "CUDA start-up", "stack": "torch and NCCL"}
    askers = {"nvml": "NVML", "cuda_driver": "the CUDA driver", "stack": str(machine.stack.python)}
    for question, what in subjects.items():
        if question in answers and answers[question].error:
            yield NotChecked(what, f"Asking {askers[question]} failed: {answers[question].error}.")
    if answers["stack"].outcome == "ok" and machine.stack.torch_version is None:
        yield NotChecked("torch", f"{machine.stack.python} has no torch. Name the job's Python with --python.")
    if machine.gpus and machine.stack.torch_build == "cuda" and not machine.stack.architectures:
        yield NotChecked("Whether torch has code for these GPUs", "Its list of architectures was not found.")
    if machine.stack.import_error:
        yield NotChecked("Which libnccl torch loads", f"Importing torch failed: {machine.stack.import_error}")
    for lookup in (machine.launch.master, machine.network.own_name):
        if lookup and lookup.timed_out:
            yield NotChecked("Name resolution", f"The resolver gave no answer for {lookup.host} in time.")
    if not linux:
        why = f"These checks need Linux, and this is {machine.os}. Run scan on the machine where the job runs."
        yield NotChecked("GPUs, driver, network, RDMA and limits", why)
    elif not machine.gpus and not answers["nvml"].error:
        yield NotChecked("GPU health and topology", "No NVIDIA GPU can be reached from here.")
    elif machine.gpus and machine.xids is None:
        yield NotChecked("Xid errors", "Only root may read the kernel log here: sudo dmesg | grep -i xid")
    over_pcie = any(not link.startswith("NV") for link in p2p_links(machine))
    if over_pcie and not machine.virtual and any(gpu.acs_bridges is None for gpu in machine.gpus):
        yield NotChecked("PCIe ACS", "Only root may read it: sudo lspci -vvv | grep ACSCtl")
