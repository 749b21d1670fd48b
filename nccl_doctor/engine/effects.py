"""What a fault can do to a job. Rules name these in `effect` and `follows`, and `fallout.py` joins the two."""

EFFECTS = {
    "ends-process": "A process of the job ends, so the others lose a peer",
    "fails-job": "The job exits with an error, which says nothing of what other ranks see",
    "kills-job": "The whole job is stopped from outside",
    "fails-nccl-call": "An NCCL call returns an error code",
    "stalls-rank": "A rank lives, but does not reach the collective that the others are in",
    "hangs-job": "A collective does not finish",
    "hangs-until-killed": "The job stands still until a user or the scheduler stops it",
    "blocks-rendezvous": "Some ranks never join the job",
    "blocks-connections": "Ranks cannot open sockets to each other",
    "breaks-link": "Data does not get through between ranks",
    "breaks-rdma": "RDMA transfers get no answer",
    "hides-gpu": "CUDA finds no GPU",
    "picks-missing-gpu": "A rank asks for a GPU index that it cannot see",
    "shares-gpu": "Several ranks compute on one GPU",
    "crowds-gpu": "Processes hold memory or a context on a GPU that is not theirs",
    "faults-gpu": "Running kernels fail",
    "slows-job": "The job runs, but more slowly than it could",
}

# What leads to a rule's findings if it has a `class` and no `follows`.
CLASS_FOLLOWS = {
    "timeout": ("ends-process", "stalls-rank", "hangs-job", "breaks-link"),
    "lost-peer": ("ends-process", "breaks-link"),
    "opaque-error": ("ends-process", "fails-nccl-call", "breaks-link"),
    "launcher-summary": ("ends-process", "fails-job"),
}
