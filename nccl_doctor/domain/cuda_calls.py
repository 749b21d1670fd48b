"""Which calls of torch and its kin start CUDA, make a tensor, or move one."""

import re

NEED_CONTEXT = (
    *("init", "current_device", "current_device_index", "get_device_name", "get_device_properties", "synchronize"),
    *("get_device_capability", "is_bf16_supported", "mem_get_info", "current_stream", "default_stream", "Stream"),
    *("memory.mem_get_info", "set_per_process_memory_fraction", "get_rng_state", "get_rng_state_all", "CUDAGraph"),
    *("reset_peak_memory_stats", "reset_max_memory_allocated"),
    *("can_device_access_peer", "ipc_collect", "FloatTensor", "LongTensor", "HalfTensor", "IntTensor", "ByteTensor"),
)
KEEP_MODULE = frozenset({"eval", "train", "half", "float", "bfloat16", "double", "requires_grad_"})
LEAVE_GPU = frozenset({"cpu", "item", "numpy", "tolist", "size", "state_dict", "parameters"})
TAKE_DEVICE = ("transformers.", "sentence_transformers.", "diffusers.", "whisper.", "clip.", "open_clip.")
TENSOR_MAKERS = frozenset({"new_zeros", "new_ones", "new_empty", "new_full", "new_tensor", "to_empty"})
CPU_TENSORS = re.compile(r"torch\.(?:zeros|ones|empty|full|tensor|from_numpy|(?:Float|Long|Int|Double|Byte)?Tensor)")
FACTORIES = re.compile(
    r"torch\.(?:zeros|ones|empty|full|tensor|arange|linspace|eye|rand|randn|randint|randperm"
    r"|nn\.(?:Linear|Conv\dd|Embedding|LSTM|GRU|LayerNorm))"
)
USES_CURRENT = re.compile(r"barrier\(\)|_object(?:_list)?\(|empty_cache\(|pin_memory|torch\.load\(|autocast|GradScaler")
"""Calls that fall back on the current GPU, or guess one."""
TAKES_INDEX = re.compile(r"memory_(?:allocated|reserved|stats|summary)$|Generator$")
"""Calls that need no context, and whose first argument is a device."""
