"""Byte streams that can be looked into before they are read, and the layers that unpack them."""

import codecs
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.limits import LimitError
from nccl_doctor.words import byte_size

HEAD_BYTES = 16 * limits.KIB
BLOCK_BYTES = 2 * limits.MIB
_ZSTD_MAGIC = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
Read = Callable[[int], bytes]


class Stream:
    """Ends at the first fault and keeps it in `problem`, so that what came before a cut or a limit still counts."""

    def __init__(self, read: Read, file: IO[bytes] | None = None, size: int | None = None) -> None:
        self._read = read
        self._ended = False
        self._waiting = memoryview(b"")
        self.file = file
        """The regular file that this stream reads unchanged. It allows jumps."""
        self.size = size
        self.problem: str | None = None
        self.head = self.look(HEAD_BYTES)

    def read(self, size: int) -> bytes:
        """`size` bytes, and fewer only at the end."""
        data = self.look(size)
        self._waiting = self._waiting[size:]
        return data

    def unread(self, data: bytes) -> None:
        self._waiting = memoryview(data + self._waiting)

    def _fill(self, size: int) -> None:
        if len(self._waiting) >= size:
            return
        parts: list[bytes | memoryview] = [self._waiting] if self._waiting else []
        missing = size - len(self._waiting)
        while missing > 0 and not self._ended:
            try:
                part = self._read(min(max(missing, HEAD_BYTES), 4 * limits.MIB))
            except LimitError as error:
                part, self.problem = b"", str(error)
            except Exception as error:  # Each decompressor has errors of its own, and several are not documented.
                part, self.problem = b"", describe_damage(error)
            self._ended = not part
            parts.append(part)
            missing -= len(part)
        self._waiting = memoryview(b"".join(parts))

    def look(self, size: int) -> bytes:
        """What `read` would return, without taking it."""
        self._fill(size)
        return self._waiting[:size].tobytes()

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, a block at a time."""
        self._fill(BLOCK_BYTES)
        while len(self._waiting) >= BLOCK_BYTES:
            yield self.read(cut_before(BLOCK_BYTES, lambda start, end: self._waiting[start:end].tobytes()))
            self._fill(BLOCK_BYTES)
        if self._waiting:
            yield self.read(BLOCK_BYTES)


def cut_before(end: int, read: Callable[[int, int], bytes]) -> int:
    """Where a block ends: after its last line, or within an overlong one at the least harmful place."""
    for reach in (4 * limits.KIB, min(limits.LINE_BYTES, BLOCK_BYTES)):
        tail = read(end - reach, end)
        if b"\n" in tail:
            break
    return end - reach + (tail.rfind(b"\n") + 1 or tail.rfind(b"\r") + 1 or tail.rfind(b",") + 1 or reach)


def describe_damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"Reading it failed: {error.strerror}."
    if isinstance(error, MemoryError) or "emory" in str(error):
        return f"Unpacking it needs more memory than the limit of {byte_size(limits.UNPACK_WINDOW_BYTES)}."
    return "It is cut off or damaged, and was read only as far as that."


class Budget:
    """Counts what one input unpacks to, through all its layers."""

    def __init__(self) -> None:
        self.packed = 0
        self.unpacked = 0
        self.members = 0
        self.refusal: str | None = None

    def charge(self, read: Read) -> Read:
        def charged(size: int) -> bytes:
            self.check()
            data = read(size)
            self.unpacked += len(data)
            return data

        return charged

    def check(self) -> None:
        if self.members > limits.ARCHIVE_MEMBERS:
            self.refusal = f"It holds more files than the limit of {limits.ARCHIVE_MEMBERS:,}; the rest was not read."
        elif self.unpacked > limits.UNPACKED_BYTES:
            self.refusal = f"It unpacks to over the limit of {byte_size(limits.UNPACKED_BYTES)}; the rest was not read."
        elif self.unpacked > max(limits.UNPACKED_FREE_BYTES, self.packed * limits.UNPACKED_RATIO):
            self.refusal = (
                f"It unpacks to more than {byte_size(limits.UNPACKED_FREE_BYTES)} at over {limits.UNPACKED_RATIO}"
                " times its size, which is the limit; the rest was not read."
                " If it is a real log, unpack it into a pipe."
            )
        if self.refusal:
            raise LimitError(self.refusal)


def decompressor(stream: Stream) -> Read | None:
    """What unpacks the stream, if it is compressed."""
    head = stream.head
    if head.startswith(b"\x1f\x8b"):
        return _members(stream, _Inflater, b"\x1f\x8b")
    if head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        import bz2

        return _members(stream, bz2.BZ2Decompressor, b"BZh")
    if head.startswith(b"\xfd7zXZ\x00"):
        import lzma

        return _members(stream, lambda: lzma.LZMADecompressor(memlimit=limits.UNPACK_WINDOW_BYTES), b"\xfd7zXZ")
    return _unpack_zstd(stream) if head.startswith(_ZSTD_MAGIC) else None


def _unpack_zstd(stream: Stream) -> Read:
    if sys.version_info >= (3, 14):  # Also in a browser, which cannot load `zstandard`.
        from compression import zstd

        options = {zstd.DecompressionParameter.window_log_max: limits.UNPACK_WINDOW_BYTES.bit_length() - 1}
        return _members(stream, lambda: zstd.ZstdDecompressor(options=options), _ZSTD_MAGIC)
    import zstandard

    unpacker = zstandard.ZstdDecompressor(max_window_size=limits.UNPACK_WINDOW_BYTES)
    return _members(stream, lambda: _Zstd(unpacker.decompressobj()), _ZSTD_MAGIC, step=limits.KIB)


class _Inflater:
    """zlib behind the interface of bz2 and lzma."""

    def __init__(self) -> None:
        self._inflate = zlib.decompressobj(16 + zlib.MAX_WBITS)  # The 16 asks for gzip's header.
        self.needs_input = True
        self.eof = False
        self.unused_data = b""

    def decompress(self, data: bytes, size: int) -> bytes:
        unpacked = self._inflate.decompress(self._inflate.unconsumed_tail + data, size)
        self.eof, self.unused_data = self._inflate.eof, self._inflate.unused_data
        self.needs_input = len(unpacked) < size
        return unpacked


class _Zstd:
    """It cannot be told how much to return, so it is fed little: 1 KiB unpacks to 32 MiB at most."""

    needs_input = True
    eof = False
    unused_data = b""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def decompress(self, data: bytes, size: int) -> bytes:
        unpacked: bytes = self._frame.decompress(data)
        self.eof, self.unused_data = self._frame.eof, self._frame.unused_data
        return unpacked


def _members(
    stream: Stream, start: Callable[[], Any], magic: bytes | tuple[bytes, ...], step: int = 32 * limits.KIB
) -> Read:
    """Unlike `gzip.open` and its kin, this takes large steps, bounds memory, and always notices a cut."""
    unpacker = start()

    def read(size: int) -> bytes:
        nonlocal unpacker
        while True:
            if unpacker.eof:
                stream.unread(unpacker.unused_data)
                if not stream.look(8).startswith(magic):
                    return b""
                unpacker = start()
            packed = stream.read(step) if unpacker.needs_input else b""
            is_starved = unpacker.needs_input and not packed
            data: bytes = unpacker.decompress(packed, size)
            if data:
                return data
            if is_starved and not unpacker.eof:
                raise EOFError

    return read


def to_utf8(stream: Stream, encoding: str) -> Read:
    """Returns a function that reads the stream as UTF-8."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")

    def read(size: int) -> bytes:
        while data := stream.read(size):
            if text := decoder.decode(data):
                return text.encode()
        return b""

    return read
