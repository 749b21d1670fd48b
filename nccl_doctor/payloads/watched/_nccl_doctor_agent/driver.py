"""Questions to a CUDA driver that the process has loaded itself. None initialises it or makes a context."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIBRARY = "libcuda.so.1"
_NOT_INITIALIZED = 3
_library: Any = None


def _loaded() -> Any:
    global _library
    if _library is None:
        if "ctypes" not in sys.modules:
            with open("/proc/self/maps", "rb") as maps:
                if b"/libcuda.so" not in maps.read():
                    return None
            __import__("ctypes")
        try:
            _library = sys.modules["ctypes"].CDLL(LIBRARY, mode=os.RTLD_NOLOAD | os.RTLD_LAZY)
        except OSError:
            return None
    return _library


def visible_gpus() -> int | None:
    """Counts the visible GPUs. Returns None until the driver has started, while a new mask would still count."""
    library = _loaded()
    if library is None:
        return None
    ctypes = sys.modules["ctypes"]
    count = ctypes.c_int(0)
    # Keeping the GIL means that no thread forks while this one is inside the driver.
    ask = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("cuDeviceGetCount", library))
    return None if ask(ctypes.byref(count)) == _NOT_INITIALIZED else int(count.value)


def devices() -> list[tuple[str, bool]]:
    """Lists, for each of CUDA's indices, the GPU's UUID, and whether this process holds a context on it."""
    found = []
    for index in range(visible_gpus() or 0):
        ctypes = sys.modules["ctypes"]
        device, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
        uuid = ctypes.create_string_buffer(16)
        _library.cuDeviceGet(ctypes.byref(device), index)
        # Only the second version tells MIG slices of one card apart.
        (getattr(_library, "cuDeviceGetUuid_v2", None) or _library.cuDeviceGetUuid)(uuid, device)
        _library.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
        digits = uuid.raw.hex()
        parts = (digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:])
        found.append(("GPU-" + "-".join(parts), bool(active.value)))
    return found
