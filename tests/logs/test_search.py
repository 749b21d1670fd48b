"""The search of a large log finds every literal, whichever finder runs and wherever it comes from."""

import json
import sys

import pytest
from logs.helpers import as_large_file, read_bytes, traces

from nccl_doctor.domain import log_lines
from nccl_doctor.sources.logs.finders import HyperscanFinder
from nccl_doctor.sources.logs.other_finders import PlainFinder
from nccl_doctor.sources.logs.patterns import ERROR_WORDS
from nccl_doctor.sources.logs.search import MARKS, Prefilter

TRACE = (
    "{}:41:99 [3] NCCL INFO {}: opCount 1f sendbuff 0x7f3a7be00000 recvbuff (nil) count 4096 datatype 7 op 0 root 0"
    " comm 0x33e4ad30 [nranks=4] stream 0x55e1c2a0\n"
)


@pytest.fixture(params=[HyperscanFinder, PlainFinder])
def finder(request, rules, monkeypatch):
    if request.param is PlainFinder:
        monkeypatch.setitem(sys.modules, "hyperscan", None)
    finder = Prefilter((*rules.literals, *log_lines.LITERALS), ()).finder
    assert isinstance(finder, request.param)
    return finder


def has_hit(finder, text):
    return any(index >= len(MARKS) for index, _ in finder.find(text.encode()))


def test_each_literal_is_found_in_any_case_and_in_json(finder, rules):
    literals = [*rules.literals, *log_lines.LITERALS]
    texts = [*ERROR_WORDS, "E0101 ", "E1231 ", *literals, *(text.upper() for text in literals if text.isascii())]
    assert [text for text in texts if not (has_hit(finder, text) and has_hit(finder, json.dumps(text)))] == []


@pytest.mark.parametrize("host", ["gpu-7", "GPU-NODE01", "training-running-worker-0", "ip-10-0-0-5.ec2.internal"])
def test_trace_lines_have_no_hit(finder, host):
    operations = ("AllReduce", "AllGather", "ReduceScatter", "Broadcast", "Send", "Recv", "AlltoAll")
    assert not has_hit(finder, "".join(TRACE.format(host, operation) for operation in operations))


def test_the_cached_search_follows_the_literals_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def found(literal):
        finder = Prefilter((literal,), ()).finder
        assert isinstance(finder, HyperscanFinder)
        return [word for word in ("needle", "thread") if has_hit(finder, word)]

    assert found("needle") == ["needle"]
    (cache,) = (tmp_path / "nccl-doctor").iterdir()
    written = cache.stat().st_ino
    assert found("needle") == ["needle"] and cache.stat().st_ino == written
    assert found("thread") == ["thread"]
    whole = cache.read_bytes()
    cache.write_bytes(whole[:-100])
    assert found("thread") == ["thread"] and cache.stat().st_size == len(whole)


@pytest.mark.parametrize("prefix", ["", "12: ", "2025-01-01T10:00:00.5Z ", "(Worker pid=77) "])
@pytest.mark.parametrize("first", [0, 1])
def test_an_error_in_plain_letters_is_found_among_trace_lines_that_are_torn(prefix, first):
    error = "libgomp: thread creation failed: resource temporarily unavailable"
    torn = traces(1, prefix)[:-10] + traces(1, prefix)
    log = traces(700, prefix, first) + f"{prefix}{error}\n" + torn + traces(3000, prefix)
    with as_large_file():
        (read,) = read_bytes(log.encode(), ["thread creation failed"]).logs
    assert [message.line for message in read.messages if message.text == error] == [701]
