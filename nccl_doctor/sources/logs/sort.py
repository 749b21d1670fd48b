"""Opens each file, takes off its packing, and sorts what it holds into logs, documents and scripts."""

import codecs
import io
import os
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, Protocol

from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.log import Document, LogFile
from nccl_doctor.sources.encoding import decode
from nccl_doctor.sources.logs import filetypes, limits, streams, walk
from nccl_doctor.sources.logs.limits import LimitError
from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.logs.progress import Progress
from nccl_doctor.sources.logs.streams import Budget, Stream
from nccl_doctor.words import byte_size

_MAX_LEADING_ZEROS = 256 * limits.MIB
_DATA_SHARD_BINARIES = 200


class LogReader(Protocol):
    """What is done with each log that is found: with a stream, or with the lines of a notebook's output."""

    def read(self, name: str, stream: Stream, advance: Callable[[int], None]) -> LogFile: ...

    def read_lines(self, name: str, lines: Iterable[tuple[int, str]]) -> LogFile: ...


class Found:
    def __init__(self) -> None:
        self.logs: list[LogFile] = []
        self.documents: list[Document] = []
        self.scripts: dict[str, bool] = {}
        """With whether the user named it."""
        self.skipped: dict[str, list[str]] = {"binary": [], "source": [], "empty": []}
        self.not_checked: list[NotChecked] = []
        self.packed_bytes = 0
        """Of the documents from archives and pipes, which stay in memory. One that was refused counts too."""

    def add(self, later: "Found") -> None:
        self.logs += later.logs
        self.documents += later.documents
        self.scripts.update(later.scripts)
        self.not_checked += later.not_checked
        self.packed_bytes += later.packed_bytes
        for kind, names in later.skipped.items():
            self.skipped[kind] += names


class Sorter:
    def __init__(self, text: LogReader, progress: Progress, room: int) -> None:
        """`room` is the memory for packed documents."""
        self._text = text
        self._progress = progress
        self.found = Found()
        self._room = room
        self._budget = Budget()

    def read_file(self, source: NamedStream) -> None:
        name, self._source = source.name, source
        done = self._progress.done
        budget = self._budget = Budget()
        try:
            with source.open() as file:

                def read(size: int) -> bytes:
                    data = file.read(size)
                    budget.packed += len(data)
                    self._progress.advance(len(data))
                    return data

                stream = Stream(read, file if source.size else None, source.size)
                if filetypes.is_script(name, stream.head) and source.is_path and source.size is not None:
                    self.found.scripts[name] = source.is_explicit
                if name not in self.found.scripts or name.lower().endswith(".ipynb"):
                    self._read(name, stream, source.is_explicit, 0)
        except (OSError, ValueError) as error:
            self.found.not_checked.append(NotChecked(name, walk.why_unreadable(error)))
        if budget.refusal:
            self.found.not_checked.append(NotChecked(name, budget.refusal, is_partial_log=True))
        if source.size is not None:
            self._progress.advance(done + source.size - self._progress.done)

    def _read(self, name: str, stream: Stream, is_explicit: bool, depth: int) -> None:
        """Takes off one layer of packing, or reads what is within."""
        try:
            unpack = streams.decompressor(stream)
            is_archive = filetypes.is_tar(stream.head) or filetypes.is_zip(stream.head)
            is_data = is_archive and not is_explicit and name.endswith(filetypes.DATA_SUFFIXES)
            if is_data or filetypes.is_checkpoint(stream.head):
                self._skip("binary", name, is_explicit)
            elif (unpack or is_archive) and depth >= limits.ARCHIVE_NESTING:
                raise LimitError(f"It is packed in more layers than the limit of {limits.ARCHIVE_NESTING}.")
            elif unpack:
                self._read(name, Stream(self._budget.charge(unpack)), is_explicit, depth + 1)
            elif is_archive:
                self._read_archive(name, stream, is_explicit, depth)
            elif (encoding := decode(stream.head)[1]) != "utf-8":
                decoded = Stream(streams.to_utf8(stream, encoding))
                self._read_content(name, decoded, is_explicit)
                stream.problem = stream.problem or decoded.problem
            elif stream.head or not stream.problem:
                self._read_content(name, stream, is_explicit)
        except LimitError as error:
            stream.problem = str(error)
        except ImportError as error:
            stream.problem = f"Unpacking it needs the Python module {error.name}, which is not installed."
        if stream.problem and not self._budget.refusal:
            is_log = bool(self.found.logs) and (self.found.logs[-1].name + "/").startswith(name + "/")
            self.found.not_checked.append(NotChecked(name, stream.problem, is_partial_log=is_log))

    def _read_archive(self, name: str, stream: Stream, is_explicit: bool, depth: int) -> None:
        from nccl_doctor.sources.logs import archives

        binaries, count = len(self.found.skipped["binary"]), 0
        for member, read in archives.members(stream, self._budget):
            count += 1
            inner = f"{name}/{member.removeprefix('./')[:300]}"
            if isinstance(read, str):
                self.found.not_checked.append(NotChecked(inner, read))
            elif any(map(walk.is_ignored, member.split("/"))):
                continue
            elif member.lower().endswith(filetypes.SCRIPT_SUFFIXES[:-1]):
                self._skip("source", inner, False)
            else:
                self._read(inner, Stream(self._budget.charge(read)), False, depth + 1)
            if not is_explicit and len(self.found.skipped["binary"]) - binaries > max(_DATA_SHARD_BINARIES, count // 3):
                stream.problem = "It looks like a data set, so the rest was not read. Name it to have all of it read."
                break
        if not count and not stream.problem:
            self._skip("empty", name, is_explicit)

    def _read_content(self, name: str, stream: Stream, is_explicit: bool) -> None:
        is_data = name.endswith(filetypes.DATA_SUFFIXES)
        if not stream.head:
            self._skip("empty", name, is_explicit)
            return
        if stream.head.startswith(bytes(64)) and not is_data:
            _skip_zeros(stream)
        kind = filetypes.kind(stream.head, os.path.basename(name), is_explicit and not is_data)
        if kind == "binary" or not stream.head.strip(b"\0"):
            self._skip("binary", name, is_explicit)
        elif kind in ("text", "json") and filetypes.may_embed_documents(stream.head) and self._read_mixed(name, stream):
            return
        elif kind == "pickle" or kind == "json":
            self._read_document(name, kind, stream)
        elif kind == "notebook":
            from nccl_doctor.sources.logs.notebook import output_lines

            source = _whole(stream, limits.NOTEBOOK_BYTES, "a notebook").decode(errors="ignore")
            log = self._text.read_lines(name, output_lines(source))
            if log.messages or log.traces or name not in self.found.scripts:
                self.found.logs.append(log)
        elif not is_explicit and filetypes.is_source_code(name):
            self._skip("source", name, False)
        elif len(stream.head) < streams.HEAD_BYTES and not stream.head.removeprefix(codecs.BOM_UTF8).strip():
            self._skip("empty", name, is_explicit)
        else:
            self.found.logs.append(self._text.read(name, stream, self._progress.advance))

    def _read_mixed(self, name: str, stream: Stream) -> bool:
        data = stream.look(limits.MIXED_BYTES + 1)
        documents, text = filetypes.split_documents(data) if len(data) <= limits.MIXED_BYTES else ([], data)
        for document in documents:
            self._read_document(name, "json", Stream(io.BytesIO(document).read))
        if documents and text.strip():
            self.found.logs.append(self._text.read(name, Stream(io.BytesIO(text).read), self._progress.advance))
        return bool(documents)

    def _read_document(self, name: str, kind: Literal["pickle", "json"], stream: Stream) -> None:
        """Thousands of dumps do not fit in memory, so each is read again, or unpacked, when its turn comes."""
        limit = limits.DUMP_BYTES if kind == "pickle" else limits.SNAPSHOT_BYTES
        what = "a dump" if kind == "pickle" else "a JSON dump, RAS status or saved report"
        safe_size = limits.DOCUMENT_VALUES // 10
        is_small_file = stream.file is not None and stream.size is not None and stream.size <= min(safe_size, limit)
        data = b"" if is_small_file else _whole(stream, limit, what)
        if len(data) > safe_size and filetypes.count_values(data, kind) > limits.DOCUMENT_VALUES:
            raise LimitError(f"It holds more values than the limit of {limits.DOCUMENT_VALUES:,} for {what}.")
        if stream.file is not None:
            self.found.documents.append(Document(name, kind, partial(_read_again, self._source, limit)))
            return
        packed = zlib.compress(data.removeprefix(codecs.BOM_UTF8), 1)
        self.found.packed_bytes += len(packed)
        if self.found.packed_bytes > self._room:
            most = byte_size(limits.PACKED_DOCUMENTS_BYTES)
            self._budget.refusal = f"The dumps in it take more memory than the limit of {most}. Unpack it first."
            raise LimitError(self._budget.refusal)
        self.found.documents.append(Document(name, kind, partial(zlib.decompress, packed)))

    def _skip(self, kind: str, name: str, is_explicit: bool) -> None:
        if not is_explicit:
            self.found.skipped[kind].append(name)
        else:
            why = "It is empty." if kind == "empty" else "It is a binary file, and not a log, a dump or an archive."
            self.found.not_checked.append(NotChecked(name, why))


def _skip_zeros(stream: Stream) -> None:
    """A log that was truncated while its job went on writing starts with a hole."""
    for _ in range(_MAX_LEADING_ZEROS // limits.MIB):
        data = stream.read(limits.MIB)
        if data != bytes(len(data)) or not data:
            stream.unread(data.lstrip(b"\0"))
            stream.head = stream.look(streams.HEAD_BYTES)
            return
    raise LimitError(f"It starts with more zero bytes than the limit of {byte_size(_MAX_LEADING_ZEROS)}: it is no log.")


def _whole(stream: Stream, limit: int, what: str) -> bytes:
    if (stream.size or 0) > limit or len(data := stream.read(limit + 1)) > limit:
        raise LimitError(f"It is larger than the limit of {byte_size(limit)} for {what}.")
    return data


def _read_again(source: NamedStream, limit: int) -> bytes:
    """Reads to the end, whatever the size was: `run` keeps replacing the files of a live job."""
    try:
        with source.open() as file:
            return Stream(file.read).read(limit).removeprefix(codecs.BOM_UTF8)
    except OSError:  # It was removed meanwhile, and is reported as damaged.
        return b""
