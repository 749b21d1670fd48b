"""The files within tar and zip archives, as streams. Nothing is written to disk."""

import copy
import io
import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO, cast

from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.filetypes import is_zip
from nccl_doctor.sources.logs.limits import LimitError
from nccl_doctor.sources.logs.streams import Budget, Read, Stream, describe_damage
from nccl_doctor.sources.logs.walk import natural_order
from nccl_doctor.words import byte_size

Member = tuple[str, Read | str]
"""A name, with what reads the file or with the reason why nothing can."""


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads an extended header whole, whatever size it claims.
        if self.size < 0 or (self.type in b"LKxgX" and self.size > 64 * limits.KIB):
            raise LimitError("A header in it is larger than the limit of 64 KiB.")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


def members(stream: Stream, budget: Budget) -> Iterator[Member]:
    """Yields an archive's files, up to the first damage, which becomes the stream's problem."""
    if stream.file is not None:
        budget.packed = stream.size or 0
    try:
        yield from _zip_members(stream, budget) if is_zip(stream.head) else _tar_members(stream, budget)
    except LimitError:
        raise
    except Exception as error:  # tarfile and zipfile let errors of many kinds through.
        stream.problem = stream.problem or describe_damage(error)


def _tar_members(stream: Stream, budget: Budget) -> Iterator[Member]:
    if stream.file is not None:
        stream.file.seek(0)
    # Jumping over a checkpoint is quicker than reading it.
    archive = tarfile.open(fileobj=stream.file or cast("IO[bytes]", _Forward(stream)), mode="r:", tarinfo=_Header)  # noqa: SIM115
    with archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            budget.members += 1
            budget.check()
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file.read1  # type: ignore[attr-defined]


class _Forward:
    """A stream that can seek ahead only. tarfile's own is slow, and loses what it has read when the input is cut."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._position = 0

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._position += len(data)
        return data

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.StreamError
        while self._position < position and self.read(min(position - self._position, limits.MIB)):
            pass


def _zip_members(stream: Stream, budget: Budget) -> Iterator[Member]:
    file = stream.file
    if file is None:  # A zip file's index is at its end.
        file = io.BytesIO()
        for block in iter(lambda: stream.read(limits.MIB), b""):
            file.write(block)
            if file.tell() > limits.PIPED_ZIP_BYTES:
                limit = byte_size(limits.PIPED_ZIP_BYTES)
                raise LimitError(f"A zip file in a pipe or in another archive is read up to the limit of {limit}.")
    with zipfile.ZipFile(file) as archive:
        budget.members += len(archive.filelist)
        for member in sorted(archive.infolist(), key=lambda member: natural_order(member.filename)):
            budget.check()
            if member.filename.endswith("/"):
                continue
            try:
                opened = archive.open(_without_bzip2(member))
            except (RuntimeError, zipfile.BadZipFile):
                yield member.filename, "It is encrypted, damaged, or packed by a method that is not supported."
                continue
            with opened:
                yield member.filename, _reader(opened, member.compress_type)


def _without_bzip2(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """zipfile unpacks bzip2 without a bound on memory. Handed over packed, it is unpacked like any bzip2 file."""
    if member.compress_type == zipfile.ZIP_BZIP2:
        member = copy.copy(member)
        member.compress_type, member.file_size = zipfile.ZIP_STORED, member.compress_size
        del member.CRC
    return member


def _reader(file: IO[bytes], method: int) -> Read:
    """zipfile does not bound what a piece of LZMA unpacks to, so the pieces are small."""
    step = 4 * limits.KIB if method == zipfile.ZIP_LZMA else limits.MIB
    return lambda size: file.read(min(size, step))
