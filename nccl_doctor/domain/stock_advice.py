"""Stock advice inside error messages. It is printed whatever went wrong, so it is never evidence."""

import re

_BY_MARKER = {
    "This is most likely caused by": r"This is most likely caused by incorrect usages of collectives.*",
    "TORCH_USE_CUDA_DSA": r"Compile with .?TORCH_USE_CUDA_DSA.*",
    "TORCH_USE_HIP_DSA": r"Compile with .?TORCH_USE_HIP_DSA.*",
    "Device-side assertion": r"Device-side assertion(s were explicitly omitted| tracking was not enabled).*",
    "kernel errors might be": r"(CUDA|HIP) kernel errors might be asynchronously reported.*",
    "For debugging consider": r"For debugging consider passing.*",
    "Search for": r"Search for .(cuda|hip)Error.*",
    "This typically indicates": r"This typically indicates a NCCL/CUDA API.*",
    "Due to the asynchronous": r"Due to the asynchronous nature of CUDA kernels.*",
    "System call (": r"System call \((e\.g\. )?socket, malloc.{0,80}?(device error|failed)\.( It can be also.*)?",
    "A call failed possibly": r"A call failed possibly due to a network error or a remote process exiting \w+\.",
    "This usually reflects": r"This usually reflects invalid usage of NCCL library( \(such as.{0,200}?\))?\.",
    "This may indicate": r"This may indicate a possible application crash on rank 0 or a network set up issue\.?",
    "This is typically caused": r"This is typically caused by a remote worker crashing.*",
}


def without_advice(text: str) -> str:
    is_heading = text.startswith("Rank ") and re.match(r"Rank \d+$", text)  # Of a desync report.
    cleaned = "" if is_heading else text
    for marker, pattern in _BY_MARKER.items():
        if marker in cleaned:
            cleaned = re.sub(pattern, "", cleaned)
    if cleaned == text:
        return text
    return "\n".join(line.rstrip() for line in cleaned.splitlines() if line.strip())
