"""What follows from the CUDA state of a watched job's processes."""

from collections import defaultdict

from nccl_doctor.facts.watch import Watch, WatchedProcess
from nccl_doctor.records import read_only


@read_only
class SharedGpu:
    """A GPU that several ranks work on."""

    uuid: str = ""
    processes: tuple[WatchedProcess, ...] = ()

    @property
    def nccl_clash(self) -> bool:
        """NCCL refuses this, unless NCCL_HOSTID makes it take the ranks for different machines."""
        host_ids = [process.nccl_host_id for process in self.processes if "nccl" in process.backends]
        return len(set(host_ids)) < len(host_ids)


def shared_gpus(watch: Watch) -> tuple[SharedGpu, ...]:
    """The GPUs that several ranks work on. Until its first collective, a rank may yet select another."""
    communicated = any(any(g.count for g in p.groups) or (p.error and p.error.from_peers) for p in watch.ranks)
    users = defaultdict(list)
    for process in watch.ranks:
        if process.uuid and (communicated or watch.exit_status == 0):
            users[process.uuid].append(process)
    return tuple(SharedGpu(uuid, tuple(sharing)) for uuid, sharing in users.items() if len(sharing) > 1)


def late_masks(watch: Watch) -> tuple[WatchedProcess, ...]:
    """The processes whose mask CUDA ignored. A launcher that sets one for its children is not among them."""
    found = []
    for process in watch.processes:
        if change := process.ignored_mask:
            later = (p for p in watch.processes if p.started > process.started and p.forked_at is None)
            passed_on = any(child.start_mask == change.setting.value for child in later)
            if process.joined or process.selected or not passed_on:
                found.append(process)
    return tuple(sorted(found, key=lambda process: process.rank or 0))


FIELDS = {Watch: (shared_gpus, late_masks)}
