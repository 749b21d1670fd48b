"""What a rank is doing, by the files and functions in its stack."""

LOADER_FILES = (
    "torch/utils/data/",
    "torchdata/",
    "accelerate/data_loader.py",
    "datasets/iterable_dataset.py",
    "nvidia/dali/",
    "ray/data/",
    "webdataset/",
    "litdata/",
    "ffcv/",
)
LOADER_FUNCTIONS = ("get_batch", "next_batch", "load_batch")
"""What scripts that use no DataLoader call theirs."""
PIPELINE_FILES = ("torch/distributed/pipelining/", "deepspeed/runtime/pipe/", "pipeline_parallel/p2p_communication")
WAITING_FUNCTIONS = ("_engine_run_backward", "backward", "_sync_module_buffers")
"""torch's C++ code waits for a collective inside these, if one is under way."""
