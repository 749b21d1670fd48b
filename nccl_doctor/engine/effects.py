"""What a fault can do to a job. Rules name these in `effect` and `follows`, and `fallout.py` joins the two."""

EFFECTS = {
    "ends-process": "A process of the job ends, so the others lose a peer",
    "crashes-process": "Native code aborts or segfaults",
    "kills-process": "A process is ended by a signal from outside",
    "fails-job": "The job exits with an error; this says nothing of what other ranks see",
    "fails-nccl-call": "An NCCL call returns an error code",
    "stalls-rank": "A rank lives, but does not reach the collective that the others are in",
    "hangs-job": "A collective never finishes",
    "blocks-rendezvous": "Some ranks never join the job",
    "blocks-connections": "Ranks cannot open sockets to each other",
    "breaks-link": "Data does not get through between ranks",
    "breaks-rdma": "RDMA transfers get no answer",
    "hides-gpu": "CUDA finds no GPU",
    "picks-missing-gpu": "A rank asks for a GPU index that it cannot see",
    "shares-gpu": "Several ranks use one GPU",
    "faults-gpu": "Running kernels fail",
    "slows-job": "The job runs, but more slowly than it could",
}

# A format 1 pack puts a symptom into a class, and says nothing else of what leads to it.
CLASS_FOLLOWS = {
    "timeout": ("ends-process", "stalls-rank", "hangs-job", "blocks-rendezvous", "blocks-connections", "breaks-link"),
    "lost-peer": ("ends-process", "stalls-rank", "breaks-link"),
    "opaque-error": ("ends-process", "stalls-rank", "fails-nccl-call", "blocks-connections", "breaks-link"),
    "launcher-summary": ("ends-process", "stalls-rank", "fails-job", "blocks-rendezvous"),
}
