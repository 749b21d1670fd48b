"""The reader needs no threads or compiled libraries, which a browser lacks, and leaves its process as it found it."""

import gc
import gzip
import io
import sys
import threading
from dataclasses import astuple

import pytest
from logs.helpers import as_large_file
from support import FIXTURES

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.sources.logs import quick_bytes
from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.logs.read import read_inputs

CAPTURES = b"".join(path.read_bytes() for path in sorted((FIXTURES / "logs").glob("*/job.log")))


def read_all(literal):
    """Each call has a literal of its own, so that it does not get an earlier call's compiled search."""
    with as_large_file(block_bytes=8192):
        (log,) = read_inputs([NamedStream.of_bytes("job.log", CAPTURES)], ["init complete", literal]).logs
    return [astuple(message) for message in (*log.messages, *log.traces, *log.progress)]


def refuse_thread(thread):
    raise RuntimeError("can't start new thread")


@pytest.mark.parametrize("missing", ["threads", "hyperscan", "stringzilla", "threads, hyperscan and stringzilla"])
def test_the_messages_are_the_same_without(missing, monkeypatch):
    expected = read_all("with everything")
    if "threads" in missing:
        monkeypatch.setattr(threading.Thread, "start", refuse_thread)
    if "hyperscan" in missing:
        monkeypatch.setitem(sys.modules, "hyperscan", None)
    if "stringzilla" in missing:
        monkeypatch.setitem(sys.modules, "stringzilla", None)
        monkeypatch.setattr(quick_bytes, "_stringzilla", quick_bytes._stringzilla.__wrapped__)
    assert len(expected) > 100
    assert read_all(f"without {missing}") == expected


@pytest.mark.parametrize("has_threads", [True, False])
def test_a_packed_log_gives_the_messages_of_a_plain_one(has_threads, monkeypatch):
    def messages(data):
        with as_large_file():
            return list(map(astuple, read_inputs([NamedStream.of_bytes("job.log", data)], ["nccl"]).logs[0].messages))

    expected = messages(CAPTURES)
    if not has_threads:
        monkeypatch.setattr(threading.Thread, "start", refuse_thread)
    assert messages(gzip.compress(CAPTURES)) == expected


def test_the_settings_of_the_process_stay_while_it_reads():
    def settings():
        return sys.getswitchinterval(), gc.get_threshold(), gc.isenabled()

    class Watched(io.BytesIO):
        def read(self, size):
            seen.add(settings())
            return super().read(size)

    before, seen = settings(), set()
    with as_large_file():
        read_inputs([NamedStream("job.log", lambda: Watched(CAPTURES), len(CAPTURES))], ())
    assert seen == {before}


def test_a_document_that_is_replaced_by_a_longer_one_meanwhile_is_read_whole(tmp_path, rules):
    path = tmp_path / "scan.json"
    path.write_bytes((FIXTURES / "machine" / "saved-scan-h100.json").read_bytes())
    facts = read_facts([NamedStream.of_path(str(path), path.stat().st_size - 100, is_explicit=True)], rules)
    assert len(facts.machines) == 1
