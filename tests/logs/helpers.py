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
