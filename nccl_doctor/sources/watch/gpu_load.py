"""Runs as a program, and prints what NVML says of each GPU's load. A sick driver can block any call for good."""

import contextlib
import json
import os
from collections.abc import Callable
from typing import Any

import pynvml

_THROTTLES = {0x4: "its power limit", 0x8: "a hardware slowdown", 0x60: "heat", 0x80: "the power supply"}


def _ask(question: Callable[[Any], Any], gpu: Any) -> Any:
    with contextlib.suppress(pynvml.NVMLError):
        return question(gpu)


def main() -> None:
    pynvml.nvmlInit()
    for index in range(pynvml.nvmlDeviceGetCount()):
        if gpu := _ask(pynvml.nvmlDeviceGetHandleByIndex, index):
            reasons = _ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, gpu) or 0
            load = {
                "index": index,
                "utilization": _ask(lambda gpu: pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu, gpu),
                "clock_mhz": _ask(lambda gpu: pynvml.nvmlDeviceGetClockInfo(gpu, pynvml.NVML_CLOCK_SM), gpu),
                "throttled_by": [name for bits, name in _THROTTLES.items() if reasons & bits],
                "processes": _ask(lambda gpu: len(pynvml.nvmlDeviceGetComputeRunningProcesses(gpu)), gpu),
                "pcie_width": _ask(pynvml.nvmlDeviceGetCurrPcieLinkWidth, gpu),
                "pcie_max_width": _ask(pynvml.nvmlDeviceGetMaxPcieLinkWidth, gpu),
            }
            uuid = _ask(pynvml.nvmlDeviceGetUUID, gpu)
            print(json.dumps({uuid.decode() if isinstance(uuid, bytes) else uuid: load}), flush=True)


if __name__ == "__main__":
    main()
    os._exit(0)
