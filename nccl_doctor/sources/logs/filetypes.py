"""Tells from its first bytes what a file is."""

import json
import os
import re
from typing import Literal

from nccl_doctor.domain.launchers import is_manifest
from nccl_doctor.lazy import lazy

Kind = Literal["text", "binary", "pickle", "json", "notebook"]

SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".sbatch", ".slurm", ".pbs", ".ipynb")
DATA_SUFFIXES = (".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".distcp", ".npz", ".whl", ".jar", ".nemo", ".idx")
"""Not searched for text after a run of zeros, and not opened as archives when a folder holds them."""
_CODE = lazy(
    r"(?i)\.(?:c|cc|cpp|cu|cuh|h|hpp|rs|go|js|css|pyi|pyx|rst|tex|html|sarif|patch|diff)$"
    r"|(?:^|[/\\])(?:readme|changelog)[^/\\]*$"
)

_BINARY_MAGIC = (
    b"\x7fELF", b"\x89PNG", b"\x89HDF", b"\x93NUMPY", b"\xff\xd8\xff", b"GGUF", b"PAR1", b"ARROW1", b"%PDF-", b"GIF8",
    b"RIFF", b"SQLite format", b"7z\xbc\xaf", b"Rar!", b"\x80\x02\x8a\x0a", b"MMIDIDX", b":W&B",
)  # fmt: skip
_CONTROL = bytes(set(range(1, 32)) - set(b"\a\b\t\n\f\r\x1b"))
_PICKLE = lazy(rb"\x80[\x02-\x05]")
_TEXT_PICKLE = lazy(rb"\([dl]p\d\n|c[\w.]{1,80}\n[\w.]{1,80}\n(?:p\d\n)?\(")
_DUMP_KEYS = lazy(rb"pg_config|pg_status|nccl_comm_state|profiling_name|collective_seq_id|entries")
_DUMP_NAME = lazy(r"(?i)trace|dump|flight|nccl|^[^.]*\d$")
_JSON_START = lazy(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')
_DOCUMENT_KEYS = lazy(
    rb'"(?:pg_config|pg_status|nccl_comm_state|profiling_name|collective_seq_id|communicators|communicators_count)"\s*:'
    rb'|"version"\s*:\s*\d+\s*,\s*"start_time"'  # nccl-tests
    rb'|"schema"\s*:\s*\d|"facts"\s*:\s*\{|"entries"\s*:\s*\[\s*\]'
)
_NOTEBOOK_KEYS = lazy(rb'"(?:cell_type|nbformat)"\s*:')


def is_script(name: str, head: bytes) -> bool:
    if name.lower().endswith((".yaml", ".yml")):
        return is_manifest(head.decode(errors="replace"))
    return name.lower().endswith(SCRIPT_SUFFIXES) or (head.startswith(b"#!/") and not os.path.splitext(name)[1])


def is_source_code(name: str) -> bool:
    """Source and manuals quote error messages that nobody printed."""
    return bool(_CODE.search(name))


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar" and b"\0" in head[:265]


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_checkpoint(head: bytes) -> bool:
    """`torch.save` writes a zip file."""
    return is_zip(head) and head[30 : 30 + int.from_bytes(head[26:28], "little")].endswith(b"/data.pkl")


def kind(head: bytes, base_name: str, is_explicit: bool) -> Kind:
    """`is_explicit`: the user named this very file, so a doubtful one goes to the reader that can say what is wrong."""
    if head.startswith(_BINARY_MAGIC) or head[4:10] == b'\0\0\0\0{"':
        return "binary"
    if _PICKLE.match(head):
        return "pickle" if is_explicit or _DUMP_KEYS.search(head) or _DUMP_NAME.search(base_name) else "binary"
    if _TEXT_PICKLE.match(head):
        return "pickle"
    if _JSON_START.match(head):
        if _NOTEBOOK_KEYS.search(head):
            return "notebook"
        if _DOCUMENT_KEYS.search(head):
            return "json"
    return "text" if _is_text(head) else "binary"


def count_values(data: bytes, kind: Kind) -> int:
    """About how many values a document holds, without parsing it. A JSON object, which may become a record, is ten."""
    if kind == "pickle":
        return len(data) - len(data.translate(None, b"}])(N\x85\x86\x87\x88\x89\x94"))
    return data.count(b",") + data.count(b"[") + 10 * data.count(b"{")


def may_embed_documents(head: bytes) -> bool:
    """JSON in a code fence, after a shell prompt, or several times in a row."""
    return bool((b"\n{" in head or b"}\n`" in head) and _DOCUMENT_KEYS.search(head))


def split_documents(data: bytes) -> tuple[list[bytes], bytes]:
    """The documents that start on a line of their own, and the text around them with its lines in place."""
    text, decoder = data.decode("utf-8-sig", "ignore"), json.JSONDecoder()
    documents: list[bytes] = []
    rest: list[str] = []
    position = failures = 0
    for start in re.finditer(r"(?m)^\{", text):
        if start.start() < position:
            continue
        try:
            end = decoder.raw_decode(text, start.start())[1]
        except (ValueError, RecursionError):
            if (failures := failures + 1) > 20:  # Each failure may have cost a pass over the text.
                break
            continue
        document = text[start.start() : end].encode()
        if _DOCUMENT_KEYS.search(document):
            documents.append(document)
            rest += text[position : start.start()], "\n" * document.count(b"\n")
            position = end
    return documents, "".join([*rest, text[position:]]).encode()


def _is_text(head: bytes) -> bool:
    """Returns whether the bytes are text. A log may hold zeros and some garbage, but has lines of words."""
    sample = head.replace(b"\0", b"")
    if len(sample) - len(sample.translate(None, _CONTROL)) <= len(sample) // 50:
        if len(sample) == len(head):
            return True
        is_valid = sample.decode(errors="replace").count("\ufffd") <= len(sample) // 10
        if is_valid and len(re.findall(rb"\0+", head)) <= 1 + len(sample) // 12:
            return True
    return len(re.findall(rb"\n[ -~]{30}", sample)) >= 3 or any(word in sample for word in (b" NCCL ", b"Error: "))
