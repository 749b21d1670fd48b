"""One rank of a probe. It reads a request from standard input, and tells each stage on standard output.

It never exits by itself: its peers would log a lost connection that says nothing about the machine.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and sys.path[0].endswith("payloads"):
    del sys.path[0]  # The other payloads must not hide modules of the job.

import array
import contextlib
import ctypes
import inspect
import json
import os
import queue
import signal
import threading
import time
import traceback
from datetime import timedelta
from typing import Any, Callable

MARK = "@nccl-doctor "
# The real frames would read as a fault in somebody's code.
TRACEBACK = 'Traceback (most recent call last):\n  File "<nccl-doctor probe>", line 1, in all_reduce\n'
FLOAT_BYTES = 4
PERIOD = 251  # A prime, so that a block which lands in the wrong place shows.
LATENCY_BYTES = 8
CHECKED_BYTES = (LATENCY_BYTES, 64 << 10, 1 << 20, 64 << 20)  # These reach each of NCCL's protocols.
MEASURING_SECONDS = 0.04
MAX_ITERATIONS = 100
NEVER = timedelta(days=1)  # The doctor keeps the deadline.


class WrongSum(Exception):
    pass


def write_ticket(path: str, text: str) -> None:
    with open(path + ".new", "w") as file:
        file.write(text)
    os.replace(path + ".new", path)


def read_ticket(path: str) -> str:
    while not os.path.exists(path):
        time.sleep(0.002)
    with open(path) as file:
        return file.read()


class TorchEngine:
    """Data is made and checked on the CPU, so that none of torch's own kernels takes GPU memory."""

    @staticmethod
    def warm_up() -> None:
        import torch.distributed  # noqa: F401

    def __init__(self, request: dict[str, Any]) -> None:
        import torch.distributed

        self.request, self.torch, self.dist = request, torch, torch.distributed
        self.on_gpu = request["device"] is not None

    def open_device(self) -> None:
        self.device = self.torch.device("cuda", self.request["device"]) if self.on_gpu else self.torch.device("cpu")
        count = self.request["bytes"] // FLOAT_BYTES
        self.buffer = self.torch.empty(count, dtype=self.torch.float32, device=self.device)
        if self.on_gpu:
            self.torch.cuda.set_device(self.device)

    def rendezvous(self) -> None:
        rank, size, ticket, master = (self.request[key] for key in ("rank", "size", "ticket", "master"))
        if master is None:
            self.store = self.dist.FileStore(ticket + ".store", size)
            self.store.set_timeout(NEVER)
        elif rank == 0:
            self.store = self.dist.TCPStore(master, 0, size, True, NEVER, wait_for_workers=False)
            write_ticket(ticket, str(self.store.port))
        else:
            self.store = self.dist.TCPStore(master, int(read_ticket(ticket)), size, False, NEVER)
        if self.store.add("arrived", 1) == size:
            self.store.set("everyone", "1")
        self.store.wait(["everyone"])

    def connect(self) -> None:
        eager = self.on_gpu and "device_id" in inspect.signature(self.dist.init_process_group).parameters
        self.dist.init_process_group(
            "nccl" if self.on_gpu else "gloo",
            store=self.store,
            rank=self.request["rank"],
            world_size=self.request["size"],
            timeout=NEVER,
            **({"device_id": self.device} if eager else {}),
        )
        if self.on_gpu and not eager:  # Older releases make the communicator at the first collective.
            self.all_reduce(LATENCY_BYTES, 1)

    def load(self, data: bytes) -> None:
        staged = self.torch.empty(len(data) // FLOAT_BYTES, dtype=self.torch.float32, device="cpu")
        ctypes.memmove(staged.data_ptr(), data, len(data))
        self.buffer[: len(staged)].copy_(staged)

    def all_reduce(self, size: int, times: int) -> None:
        part = self.buffer[: size // FLOAT_BYTES]
        for _ in range(times):
            self.dist.all_reduce(part)
        if self.on_gpu:
            self.torch.cuda.synchronize()

    def read(self, size: int) -> bytes:
        staged = self.buffer[: size // FLOAT_BYTES].cpu()
        return ctypes.string_at(staged.data_ptr(), size)


class UniqueId(ctypes.Structure):
    _fields_ = (("data", ctypes.c_ubyte * 128),)


class DirectEngine:
    """libnccl and the CUDA driver through ctypes. Errors are worded as torch words them, for the same rules."""

    FLOAT32, SUM, IN_PROGRESS, NOT_READY, NON_BLOCKING = 7, 0, 7, 600, 1

    @staticmethod
    def warm_up() -> None:
        """In a thread, so that a driver which hangs does so in the stage where `open_device` repeats the call."""
        with contextlib.suppress(OSError):
            threading.Thread(target=ctypes.CDLL("libcuda.so.1").cuInit, args=(0,), daemon=True).start()

    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.libcuda = ctypes.CDLL("libcuda.so.1")
        self.libnccl = ctypes.CDLL(request["library"] or "libnccl.so.2")
        self.comm, self.stream, self.buffer = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()

    def cuda(self, name: str, *arguments: Any) -> None:
        self.check_cuda(getattr(self.libcuda, name)(*arguments), name)

    def check_cuda(self, code: int, name: str) -> None:
        if code:
            text = ctypes.c_char_p()
            self.libcuda.cuGetErrorString(code, ctypes.byref(text))
            raise RuntimeError(f"CUDA error: {(text.value or b'unknown error').decode()} ({name} returned {code})")

    def nccl(self, name: str, *arguments: Any) -> None:
        self.check_nccl(getattr(self.libnccl, name)(*arguments), name)

    def check_nccl(self, code: int, name: str) -> None:
        if code not in (0, self.IN_PROGRESS):
            last = self.text("ncclGetLastError", None) if hasattr(self.libnccl, "ncclGetLastError") else ""
            raise RuntimeError(f"NCCL error in: {name}, {self.text('ncclGetErrorString', code)}\nLast error:\n{last}")

    def text(self, name: str, argument: Any) -> str:
        function = getattr(self.libnccl, name)
        function.restype = ctypes.c_char_p
        return bytes(function(argument) or b"").decode(errors="replace")

    def open_device(self) -> None:
        device, context = ctypes.c_int(), ctypes.c_void_p()
        self.cuda("cuInit", 0)
        self.cuda("cuDeviceGet", ctypes.byref(device), self.request["device"])
        self.cuda("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self.cuda("cuCtxSetCurrent", context)
        self.cuda("cuStreamCreate", ctypes.byref(self.stream), self.NON_BLOCKING)
        self.cuda("cuMemAlloc_v2", ctypes.byref(self.buffer), ctypes.c_size_t(self.request["bytes"]))

    def rendezvous(self) -> None:
        self.unique_id = UniqueId()
        if self.request["rank"] == 0:
            self.nccl("ncclGetUniqueId", ctypes.byref(self.unique_id))
            write_ticket(self.request["ticket"], bytes(self.unique_id).hex())
        else:
            self.unique_id = UniqueId.from_buffer_copy(bytes.fromhex(read_ticket(self.request["ticket"])))

    def connect(self) -> None:
        size, rank = self.request["size"], self.request["rank"]
        self.nccl("ncclCommInitRank", ctypes.byref(self.comm), size, self.unique_id, rank)
        self.settle()

    def settle(self) -> None:
        """Raises what NCCL's own threads ran into. With NCCL_COMM_BLOCKING=0 it also waits for the last call."""
        state = ctypes.c_int(self.IN_PROGRESS)
        while state.value == self.IN_PROGRESS:
            self.nccl("ncclCommGetAsyncError", self.comm, ctypes.byref(state))
        self.check_nccl(state.value, "ncclCommGetAsyncError")

    def load(self, data: bytes) -> None:
        self.cuda("cuMemcpyHtoD_v2", self.buffer, data, ctypes.c_size_t(len(data)))
        self.cuda("cuCtxSynchronize")  # A copy from pageable memory may return before it has landed.

    def all_reduce(self, size: int, times: int) -> None:
        count = ctypes.c_size_t(size // FLOAT_BYTES)
        for _ in range(times):
            self.nccl("ncclAllReduce", self.buffer, self.buffer, count, self.FLOAT32, self.SUM, self.comm, self.stream)
            self.settle()
        while (code := self.libcuda.cuStreamQuery(self.stream)) == self.NOT_READY:
            self.settle()
            os.sched_yield()
        self.check_cuda(code, "cuStreamQuery")

    def read(self, size: int) -> bytes:
        staged = ctypes.create_string_buffer(size)
        self.cuda("cuMemcpyDtoH_v2", staged, self.buffer, ctypes.c_size_t(size))
        return staged.raw


def weight(rank: int) -> int:
    """Small whole numbers add up exactly in float32, in any order."""
    return rank % 7 + 1


def pattern(factor: int, size: int) -> bytes:
    block = array.array("f", [factor * (index + 1) for index in range(PERIOD)]).tobytes()
    return block * (size // len(block)) + block[: size % len(block)]


def check_sum(engine: Any, rank: int, ranks: int, size: int) -> None:
    engine.load(pattern(weight(rank), size))
    engine.all_reduce(size, 1)
    got, wanted = engine.read(size), pattern(sum(map(weight, range(ranks))), size)
    if got != wanted:
        pairs = enumerate(zip(memoryview(got).cast("f"), memoryview(wanted).cast("f")))
        index, (value, right) = next((index, pair) for index, pair in pairs if pair[0] != pair[1])
        raise WrongSum(f"element {index:,} of {size // FLOAT_BYTES:,} is {value:g}, not {right:g}")


def seconds_each(engine: Any, ranks: int, size: int) -> float:
    """The best of up to three batches. The ranks agree on their length through an all_reduce of their clocks."""

    def batch(times: int) -> float:
        start = time.perf_counter()
        engine.all_reduce(size, times)
        return (time.perf_counter() - start) / times

    engine.load(array.array("f", [int(batch(1) * 1e6) + 1, 0]).tobytes())
    engine.all_reduce(LATENCY_BYTES, 1)
    typical = array.array("f", engine.read(LATENCY_BYTES))[0] / ranks / 1e6
    times = max(1, min(MAX_ITERATIONS, int(MEASURING_SECONDS / 3 / typical)))
    return min(batch(times) for _ in range(3 if typical < 0.5 else 1))


def run(kind: Any, requests: queue.SimpleQueue[bytes], tell: Callable[..., None]) -> None:
    tell(stage="import")
    kind.warm_up()  # The first ranks start while the doctor is still working out what to ask of them.
    request = json.loads(requests.get())
    for name in request["unset"]:
        os.environ.pop(name, None)
    os.environ.update(request["set"])
    rank, ranks, largest = request["rank"], request["size"], request["bytes"]
    engine = kind(request)
    if request["device"] is not None:
        tell(stage="CUDA")
    engine.open_device()
    tell(stage="rendezvous")
    engine.rendezvous()
    tell(stage="communicator")
    engine.connect()
    tell(stage="collective")
    for size in CHECKED_BYTES:
        check_sum(engine, rank, ranks, min(size, largest))
    if request["measure"] and ranks > 1:
        tell(latency=seconds_each(engine, ranks, LATENCY_BYTES), transfer=seconds_each(engine, ranks, largest))
    tell(stage="done")
    threading.Event().wait()  # Keeps the engine, and so its connections, alive.


def listen_to_the_doctor(requests: queue.SimpleQueue[bytes]) -> None:
    """One line comes, and then the end of the input when the doctor is gone."""
    with open(0, "rb", closefd=False) as stdin:  # Holding the lock of `sys.stdin` would abort an ending interpreter.
        requests.put(stdin.readline())
        stdin.read()
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    events = os.dup(1)
    os.dup2(2, 1)  # NCCL logs to standard output.

    def tell(**event: Any) -> None:
        os.write(events, f"\n{MARK}{json.dumps(dict(event, time=time.time(), pid=os.getpid()))}\n".encode())

    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=listen_to_the_doctor, args=(requests,), daemon=True).start()
    try:
        run({"torch": TorchEngine, "nccl": DirectEngine}[sys.argv[1]], requests, tell)
    except WrongSum as error:
        tell(wrong=str(error))
        threading.Event().wait()
    except Exception as error:
        text = "".join(traceback.format_exception_only(type(error), error))
        ctypes.CDLL(None).fflush(None)
        os.write(2, f"\n{TRACEBACK}{text}".encode(errors="replace"))
        tell(error=text[:4000])
        threading.Event().wait()


if __name__ == "__main__":
    main()
