"""Files, folders and archives: what is read, what is skipped, and what is said about it."""

import gzip
import json
import lzma
import os
import pickle
import random
import signal
import subprocess
import sys
import time

import pytest
from logs.forms import ARCHIVERS, COMPRESSORS, tar, zipped
from logs.helpers import read_bytes
from support import DOCTOR, FIXTURES, doctor

from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.read import read_inputs

ERROR = b"step 1\nOSError: full\n"
NOISE = random.Random(0).randbytes(50_000)
DUMP = (FIXTURES / "logs" / "stall" / "nccl_trace_rank_0").read_bytes()
STATUS = (FIXTURES / "logs" / "stall-ras" / "ras.json").read_text()
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes or terminals")


def reasons(reading):
    return " ".join(item.why for item in reading.not_checked)


def test_each_bad_input_gets_a_sentence_and_the_others_are_read(tmp_path):
    for name, data in {"good": ERROR, "empty": b"", "binary": NOISE, "quiet": b"nothing to see\n"}.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "folder").mkdir()
    reading = read_inputs([tmp_path / name for name in ("missing", "empty", "binary", "folder", "good", "quiet")], ())
    assert [len(log.messages) for log in reading.logs] == [1, 0]
    assert {os.path.basename(item.what): item.why for item in reading.not_checked} == {
        "missing": "There is no such file or folder.",
        "empty": "It is empty.",
        "binary": "It is a binary file, and not a log, a dump or an archive.",
        "folder": "The folder is empty.",
    }


@posix_only
def test_a_job_folder(tmp_path):
    files = {
        "rank10.log": ERROR,
        "rank2.log": ERROR,
        "stdout.log": b"",
        "train.py": b'raise OSError("in the source")\n',
        "README.md": b"OSError: an example\n",
        ".git/log": ERROR,
        ".nccl-doctor-previous/job.log": ERROR,
        "env/pyvenv.cfg": ERROR,
        "out/model.pt": zipped({"model/data.pkl": pickle.dumps({"entries": 1})}),
        "out/model.safetensors": (20_000).to_bytes(8, "little") + b'{"a":' + b" " * 20_000,
        "out/rng_state.pkl": pickle.dumps({"seed": 1}),
        "out/tokens": b"".join(n.to_bytes(2, "little") for n in range(250)) * 99,
        "out/zeros": bytes(100_000),
        "out/whatever": DUMP,
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "out" / "loop").symlink_to(tmp_path)
    (tmp_path / "zz-latest.log").symlink_to(tmp_path / "rank2.log")
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe")
    reading = read_inputs([tmp_path], ())
    assert [log.name for log in reading.logs] == [str(tmp_path / "rank2.log"), str(tmp_path / "rank10.log")]
    assert [document.load() for document in reading.documents] == [DUMP]
    assert reading.scripts == (str(tmp_path / "train.py"),)
    assert [item.what.split(",")[0] for item in reading.not_checked] == ["5 binary files", "1 source file"]


def test_many_scripts_in_a_folder_are_a_code_base(tmp_path):
    for number in range(limits.FOLDER_SCRIPTS + 2):
        (tmp_path / f"m{number}.py").write_text("pass\n")
    assert read_inputs([tmp_path, tmp_path / "m1.py"], ()).scripts == (str(tmp_path / "m1.py"),)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: tar({"a": data})])
def test_documents_are_known_by_content(encoding, pack, tmp_path):
    (tmp_path / "out.txt").write_bytes(pack(STATUS.encode(encoding)))
    (document,) = read_inputs([tmp_path], ()).documents
    assert (document.kind, document.load()) == ("json", STATUS.encode())


def test_documents_among_the_lines_of_a_paste():
    paste = f"$ ncclras -f json\n```json\n{STATUS}{STATUS}```\nOSError: full\n"
    reading = read_bytes(paste.encode())
    assert [json.loads(document.load()) for document in reading.documents] == [json.loads(STATUS)] * 2
    assert [message.line for message in reading.logs[0].messages] == [paste.count("\n")]


def test_other_json_is_a_log():
    reading = read_bytes(json.dumps({"loss": 1, "message": "OSError: full"}).encode(), name="state.json")
    assert [message.text for message in reading.logs[0].messages] == ["OSError: full"]


def test_a_notebook_is_a_script_and_a_log():
    failure = {"output_type": "error", "ename": "OSError", "evalue": "full", "traceback": []}
    source = json.dumps({"cells": [{"cell_type": "code", "outputs": [failure], "source": ["KeyError: 1"]}]}, indent=1)
    reading = read_bytes(source.encode(), name="train.ipynb")
    (message,) = reading.logs[0].messages
    assert len(reading.scripts) == 1
    assert message.text == "OSError: full"
    assert '"evalue"' in source.split("\n")[message.line - 1]


def test_docker_joins_the_records_of_a_long_line():
    records = [{"log": "OSError: " + "x " * 8187 + "xx"}, {"log": " needle\n"}]
    found = read_bytes("\n".join(map(json.dumps, records)).encode(), ["x needle"]).logs[0].messages
    assert [message.text[-8:] for message in found if "needle" in message.text] == ["x needle"]


def test_a_log_that_starts_with_a_hole():
    assert [message.line for message in read_bytes(bytes(3_000_000) + ERROR).logs[0].messages] == [2]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_joined_streams_are_one_log(suffix):
    (log,) = read_bytes(COMPRESSORS[suffix](ERROR) * 2).logs
    assert [message.line for message in log.messages] == [2, 4]


@pytest.mark.parametrize("pack", [*COMPRESSORS.values(), lambda data: ARCHIVERS["job.tar.gz"]({"a.log": data})])
def test_a_cut_off_archive_is_read_as_far_as_it_goes(pack):
    packed = pack(ERROR + random.Random(0).randbytes(1_000_000).hex("\n", 40).encode())
    reading = read_bytes(packed[: len(packed) * 3 // 4])
    assert reading.logs[0].messages[0].text == "OSError: full"
    assert "cut off or damaged" in reasons(reading)


def test_archives_nest_up_to_the_limit():
    data = ERROR
    for layer in range(limits.ARCHIVE_NESTING):
        data = (zipped, tar)[layer % 2]({"in": data})
    assert read_bytes(data).logs[0].name.endswith("job.log" + "/in" * limits.ARCHIVE_NESTING)
    assert f"limit of {limits.ARCHIVE_NESTING}" in reasons(read_bytes(gzip.compress(data)))


@pytest.mark.parametrize(
    ("name", "value", "data", "words"),
    [
        ("UNPACKED_FREE_BYTES", 2**20, lambda: lzma.compress(b"ab\n" * 2**22), "1 MiB at over 1000 times"),
        ("UNPACKED_BYTES", 2**20, lambda: gzip.compress(ERROR * 2**19), "limit of 1 MiB"),
        ("ARCHIVE_MEMBERS", 3, lambda: tar({str(n): ERROR for n in range(9)}), "limit of 3"),
        ("PIPED_ZIP_BYTES", 1024, lambda: gzip.compress(zipped({"a": NOISE})), "limit of 1 KiB"),
        ("UNPACK_WINDOW_BYTES", 2**20, lambda: lzma.compress(ERROR), "limit of 1 MiB"),
        (
            "KEPT_BYTES",
            1024,
            lambda: b"AError: 1\nBError: 2\nCError: 3\nDError: 4\n",
            "from line 2 on, similar errors were folded",
        ),
        ("DUMP_BYTES", 100, lambda: DUMP, "limit of 100 bytes for a dump"),
        ("DOCUMENT_VALUES", 20, lambda: DUMP, "limit of 20 for a dump"),
        ("DOCUMENT_VALUES", 20, STATUS.encode, "limit of 20 for a JSON dump"),
        ("SNAPSHOT_BYTES", 100, lambda: gzip.compress(STATUS.encode()), "limit of 100 bytes"),
        ("PACKED_DOCUMENTS_BYTES", 100, lambda: tar({"trace_0": DUMP}), "limit of 100 bytes"),
        ("NOTEBOOK_BYTES", 10, lambda: b'{"cells": [{"cell_type": "code"}]}', "10 bytes for a notebook"),
        ("NESTING_DEPTH", 5, lambda: b'{"nbformat": [[[[[[[]]]]]]]}', "limit of 5 levels"),
    ],
)
def test_a_refusal_names_its_limit(name, value, data, words, monkeypatch):
    assert "limit" not in reasons(read_bytes(data()))
    monkeypatch.setattr(limits, name, value)
    assert words in reasons(read_bytes(data()))


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_a_bomb_is_refused_within_a_gigabyte(tmp_path):
    import resource

    (tmp_path / "bomb.zst").write_bytes(COMPRESSORS[".zst"](b"step 1 is done and all is well\n" * 2**20) * 2000)
    done = doctor("parse", tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)))
    assert "times its size, which is the limit" in " ".join(done.stdout.split())
    assert done.stderr == ""


@posix_only
def test_a_slow_read_shows_a_bar_and_ctrl_c_ends_it_quietly():
    import pty
    import select

    terminal, other_end = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    command = [DOCTOR, "parse", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=other_end, env=environment, bufsize=0) as process:
        shown, deadline = b"", time.monotonic() + 120
        while b"Reading" not in shown and time.monotonic() < deadline:
            process.stdin.write(b"step 1\n" * 100_000)
            if select.select([terminal], [], [], 0.05)[0]:
                shown += os.read(terminal, 65536)
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert process.wait(60) == 130
    while select.select([terminal], [], [], 0.2)[0]:
        shown += os.read(terminal, 65536)
    os.close(terminal)
    os.close(other_end)
    assert b"Reading" in shown
    assert b"Traceback" not in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l"), "The cursor must come back."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    (log,) = read_bytes("\ufeffOSError: café 数据\r\n".encode(encoding)).logs
    assert [message.text for message in log.messages] == ["OSError: café 数据"]


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252"])
def test_other_encodings_lose_only_their_letters_beyond_ascii(encoding):
    (log,) = read_bytes("Début\nOSError: /home/zoë is full\n".encode(encoding)).logs
    assert [(message.line, message.text) for message in log.messages] == [(2, "OSError: /home/zo is full")]
