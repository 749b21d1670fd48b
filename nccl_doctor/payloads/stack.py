"""Runs in the job's Python: which torch is there, and which libnccl it would load.

Importing torch takes seconds, so this reads torch's files and asks the dynamic loader. It imports torch only when
that gives a surprising answer. Each fact is printed as soon as it is known, in case a later step hangs.
"""

from __future__ import annotations

import contextlib
import ctypes
import glob
import importlib.util
import json
import mmap
import os
import re
import struct
import subprocess
import sys
from typing import Any

SONAME = "libnccl.so.2"
ARCHITECTURES = re.compile(rb"\0(sm_\d+[a-z]?(?: (?:sm|compute)_\d+[a-z]?)*)\0")


def say(**facts: Any) -> None:
    print(json.dumps(facts), flush=True)


def section(path: str, wanted: str) -> bytes | None:
    """One section of a 64-bit little-endian ELF file, or None if there is no such thing."""
    try:
        with open(path, "rb") as file:
            header = file.read(64)
            if header[:6] != b"\x7fELF\x02\x01":
                return None
            table, size, count, names_index = struct.unpack("<Q10xHHH", header[40:])
            file.seek(table)
            entries = [struct.unpack_from("<I20xQQ", file.read(size)) for _ in range(count)]
            file.seek(entries[names_index][1])
            names = file.read(entries[names_index][2])
            for name, offset, length in entries:
                if names.startswith(wanted.encode() + b"\0", name):
                    file.seek(offset)
                    return file.read(length)
    except (OSError, ValueError, IndexError, struct.error):
        pass
    return None


def imported_nccl_symbols(library: str) -> list[str]:
    symbols, names = section(library, ".dynsym") or b"", section(library, ".dynstr") or b""
    return [
        names[name : names.index(b"\0", name)].decode()
        for name, info, defined_in in struct.iter_unpack("<IBxH16x", symbols)
        if not defined_in and info >> 4 == 1 and names.startswith(b"nccl", name)  # 1 is global; weak ones may lack.
    ]


def ask_loader(library: str) -> str | None:
    """The libnccl that comes with `library`, after LD_PRELOAD, run paths and LD_LIBRARY_PATH. Nothing is run."""
    folder, name = os.path.split(library)
    # LD_PRELOAD cannot hold a path with a space; $ORIGIN still comes out right for a relative one.
    preload = f"{os.environ.get('LD_PRELOAD', '')} ./{name}"
    environ = dict(os.environ, LD_TRACE_LOADED_OBJECTS="1", LD_PRELOAD=preload)
    done = subprocess.run([sys.executable, "-V"], env=environ, cwd=folder, capture_output=True)
    match = re.search(rb"(?m)(?:=> |^\t)(/.*/libnccl\.so[.\d]*) \(0x", done.stdout)
    return os.path.normpath(os.fsdecode(match.group(1))) if match else None


def wheel_nccl() -> str | None:
    paths = (os.path.join(folder, "nvidia", "nccl", "lib", SONAME) for folder in sys.path)
    return next((path for path in paths if os.path.exists(path)), None)


def mapped_nccl() -> str | None:
    with open("/proc/self/maps", errors="replace") as maps:
        paths = list(dict.fromkeys(re.findall(r"(?m) (/.*/libnccl\.so[.\d]*)$", maps.read())))
    preloaded = [os.path.realpath(path) for path in re.split(r"[ :]", os.environ.get("LD_PRELOAD", ""))]
    return next((str(path) for path in preloaded + paths if path in paths), None)


def describe_nccl(path: str, needed: list[str], names: list[str]) -> bool:
    """Whether it loads and has every function that torch needs."""
    try:
        library = ctypes.CDLL(path)
        code = ctypes.c_int()
        library.ncclGetVersion(ctypes.byref(code))
    except (OSError, AttributeError) as error:
        say(nccl_path=None, nccl_version=None, nccl_error=str(error))
        return False
    major, rest = divmod(code.value, 10000 if code.value >= 10000 else 1000)
    missing = [symbol for symbol in needed if not hasattr(library, symbol)]
    path = path if os.path.isabs(path) else mapped_nccl() or path
    texts = section(path, ".rodata") or b""
    built = re.search(rb"NCCL version [\d.]+\w*\+cuda(\d+\.\d+)", texts)
    say(
        nccl_path=path,
        nccl_version=f"{major}.{rest // 100}.{rest % 100}",
        nccl_cuda=built.group(1).decode() if built else None,
        nccl_error=None,
        nccl_missing_symbols=missing,
        names_in_nccl=[name for name in names if b"\0" + os.fsencode(name) + b"\0" in texts],
    )
    return not missing


def import_torch(needed: list[str], names: list[str]) -> None:
    try:
        import torch
    except Exception as error:
        say(import_error=f"{type(error).__name__}: {error}"[:500])
        return
    loaded = mapped_nccl()
    if loaded:
        describe_nccl(loaded, needed, names)
    elif not needed:
        with contextlib.suppress(Exception):
            numbers = torch.cuda.nccl.version()
            say(nccl_version=".".join(map(str, numbers[:3])))


def pinned_nccl(torch_folder: str) -> str | None:
    for path in glob.glob(glob.escape(torch_folder) + "-*.dist-info/METADATA"):
        with open(path, errors="replace") as metadata:
            match = re.search(r"Requires-Dist: nvidia.nccl\S*? ?\(?==(\d+\.\d+\.\d+)", metadata.read())
        if match:
            return match.group(1)
    return None


def has_libuv(libraries: str) -> bool | None:
    texts: Any = section(os.path.join(libraries, "libtorch_cpu.so"), ".rodata") or b""
    with contextlib.suppress(OSError, ValueError), open(os.path.join(libraries, "torch_cpu.dll"), "rb") as file:
        texts = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if texts.find(b"Failed to init uv loop") >= 0:
        return True
    return False if texts.find(b"built without libuv") >= 0 else None


def describe_cuda_build(folder: str, names: list[str]) -> None:
    libraries = os.path.join(folder, "lib")
    flags = ARCHITECTURES.findall(section(os.path.join(libraries, "libtorch_python.so"), ".rodata") or b"")
    say(architectures=max(flags, key=len).decode().split() if flags else [], nccl_expected=pinned_nccl(folder))
    torch_cuda = os.path.join(libraries, "libtorch_cuda.so")
    exported = section(torch_cuda, ".dynstr")
    if exported is None:
        return
    has_nccl, needed = b"ProcessGroupNCCL" in exported, imported_nccl_symbols(torch_cuda)
    say(has_nccl=has_nccl)
    if not has_nccl:
        return
    wheel = wheel_nccl() if needed else None
    path = (ask_loader(torch_cuda) or wheel) if needed else None
    say(nccl_wheel_path=wheel)
    if path and (wheel is None or os.path.samefile(path, wheel)):
        if describe_nccl(path, needed, names):
            return
    elif path:
        # Loading it here would decide what torch gets, and some releases of torch load their own first.
        subprocess.run([sys.executable, __file__, json.dumps({"library": path, "needed": needed, "names": names})])
    import_torch(needed, names)


def main(request: dict[str, Any]) -> None:
    names = request.get("names", [])
    if "library" in request:
        describe_nccl(request["library"], request["needed"], names)
        return
    say(python_version=".".join(map(str, sys.version_info[:3])))
    spec = importlib.util.find_spec("torch")
    build = None
    if spec and spec.origin:
        folder = os.path.dirname(spec.origin)
        version: dict[str, Any] = {}
        with open(os.path.join(folder, "version.py")) as source:
            exec(source.read(), version)
        build = next((kind for kind in ("cuda", "hip", "xpu") if version.get(kind)), "cpu").replace("hip", "rocm")
        say(torch_version=str(version["__version__"]), torch_path=folder, torch_build=build)
        say(torch_cuda=version.get("cuda"), has_libuv=has_libuv(os.path.join(folder, "lib")))
        if sys.platform != "linux" or build == "cpu":
            say(has_nccl=False)
        elif build == "cuda":
            describe_cuda_build(folder, names)
    if sys.platform == "linux" and build in (None, "cpu"):
        describe_nccl(wheel_nccl() or SONAME, [], names)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
    os._exit(0)  # Unloading torch takes time, and may crash.
