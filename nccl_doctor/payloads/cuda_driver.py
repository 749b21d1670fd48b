"""Runs with the job's environment: does the CUDA driver initialise, and which GPUs does it show? Makes no context."""

from __future__ import annotations

import ctypes
import json
import os
import re
import uuid
from typing import Any


def say(**facts: Any) -> None:
    print(json.dumps(facts), flush=True)


def describe_device(cuda: ctypes.CDLL, ordinal: int) -> dict[str, Any]:
    device, raw_uuid = ctypes.c_int(), ctypes.create_string_buffer(16)
    name, bus_id = ctypes.create_string_buffer(256), ctypes.create_string_buffer(32)
    cuda.cuDeviceGet(ctypes.byref(device), ordinal)
    cuda.cuDeviceGetName(name, len(name), device)
    cuda.cuDeviceGetPCIBusId(bus_id, len(bus_id), device)
    cuda.cuDeviceGetUuid(raw_uuid, device)
    return {
        "name": name.value.decode(errors="replace"),
        "bus_id": bus_id.value.decode(errors="replace"),
        "uuid": f"GPU-{uuid.UUID(bytes=raw_uuid.raw)}",
    }


def numa_calls_work() -> bool | None:
    get_mempolicy = {"x86_64": 239, "aarch64": 236}.get(os.uname().machine)
    if get_mempolicy is None:
        return None
    return bool(ctypes.CDLL(None).syscall(get_mempolicy, None, None, None, None, None) == 0)


def main() -> None:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:  # No answer means no library.
        return
    with open("/proc/self/maps", errors="replace") as maps:
        paths = re.findall(r"(?m) (/.*/libcuda\.so[.\d]*)$", maps.read())
    number = ctypes.c_int()
    cuda.cuDriverGetVersion(ctypes.byref(number))
    say(library=paths[0] if paths else None, version=number.value)
    status = cuda.cuInit(0)
    text = ctypes.c_char_p()
    cuda.cuGetErrorString(status, ctypes.byref(text))
    say(init=status, init_text=text.value.decode(errors="replace") if text.value else None)
    if status == 0 and cuda.cuDeviceGetCount(ctypes.byref(number)) == 0:
        say(devices=[describe_device(cuda, ordinal) for ordinal in range(number.value)])
        say(numa_calls=numa_calls_work())


if __name__ == "__main__":
    main()
    os._exit(0)
