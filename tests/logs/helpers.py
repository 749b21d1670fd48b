import textwrap
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from nccl_doctor.sources.logs import blocks, large, read, streams, text


@contextmanager
def as_large_file(block_bytes=32 * 1024):
    """Makes small files take the way of large ones, with several blocks."""
    with (
        mock.patch.object(text, "SMALL_BYTES", 0),
        mock.patch.object(large, "HELD_BYTES", 4 * block_bytes),
        mock.patch.object(streams, "BLOCK_BYTES", block_bytes),
        mock.patch.object(blocks, "BLOCK_BYTES", block_bytes),
    ):
        yield


def traces(count, prefix="", first=1):
    """NCCL's trace lines, of several hosts and operations."""
    operations = ("AllReduce", "AllGather", "ReduceScatter", "Broadcast", "Send", "Recv")
    return "".join(
        f"{prefix}gpu-{n % 7}:41:99 [3] NCCL INFO {operations[n % 6]}: opCount {first + n:x} sendbuff 0x7f3a00"
        " recvbuff (nil) count 4096 datatype 7 op 0 root 0 comm 0x33e4ad30 [nranks=4] stream 0x55e1c2a0\n"
        for n in range(count)
    )


def read_bytes(data, literals=(), structural=(), name="job.log"):
    with TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        return read.read_inputs([Path(folder, name)], literals, structural)


def messages(log, literals=(), structural=()):
    """The messages of a log, which must be the same whether it is read line by line or searched."""
    data = textwrap.dedent(log).removeprefix("\n").encode()
    found = read_bytes(data, literals, structural).logs[0].messages
    with as_large_file():
        searched = read_bytes(data, literals, structural).logs[0].messages
    assert [astuple(replace(message, file="")) for message in searched] == [
        astuple(replace(message, file="")) for message in found
    ]
    return found
