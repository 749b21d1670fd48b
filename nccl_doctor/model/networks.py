"""Which network a job's log shows. Rules read each function as a field of the record that it takes."""

from nccl_doctor.facts.job import Job

# NCCL's own code and HPC-X's IBext; HPC-X's later name and its Spectrum-X plugin, in NVIDIA's containers; Google's.
_VERBS_NETWORKS = ("IB", "NCCL RDMA Plugin", "SPCX", "gIB")


def uses_ib(job: Job) -> bool:
    """Some host chose InfiniBand or RoCE, or some connection runs over it."""
    connected = [name.removeprefix("NET/") for name in job.transports if name.startswith("NET/")]
    chosen = [host.net for host in job.hosts if host.net]
    return any(name.startswith(_VERBS_NETWORKS) for name in (*chosen, *connected))


FIELDS = {Job: (uses_ib,)}
