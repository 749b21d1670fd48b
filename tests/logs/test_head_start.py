"""A child searches a very large log while the command starts. It may save time, and never change the result."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from dataclasses import astuple

import pytest
from logs.helpers import as_large_file
from support import FIXTURES

from nccl_doctor.sources.cores import Workers
from nccl_doctor.sources.logs import head_start, limits
from nccl_doctor.sources.logs.read import read_inputs
from nccl_doctor.sources.logs.search import shared_prefilter

BLOCK_BYTES = 4 * limits.KIB
STEPS = "a line that says nothing\n" * 1000


@pytest.fixture
def log(tmp_path, monkeypatch):
    """It is read in parts, and the search for `needle` is cached."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(limits, "PART_BYTES", BLOCK_BYTES)
    monkeypatch.setattr(head_start, "usable_cores", lambda: 2)
    (path := tmp_path / "job.log").write_text(f"{STEPS}a needle\n{STEPS}a new word\n{STEPS}OSError: the end\n")
    with as_large_file(BLOCK_BYTES):
        shared_prefilter.cache_clear()
        read_inputs([path], ["needle"])
        yield path


def finished_child(path):
    child = head_start.head_start(["--format", "json", str(path)])
    os.waitid(os.P_PID, child._pid, os.WEXITED | os.WNOWAIT)
    return child


def messages(path, literal, child=None):
    (found,) = read_inputs([path], [literal], workers=Workers(2, head_start=child)).logs
    return [astuple(message)[1:3] for message in found.messages]


def searched(child, path):
    with path.open("rb") as file:
        return child.finish(file, shared_prefilter(("needle",), ()).finder)


def test_the_child_searches_every_block_that_it_has_time_for(log):
    child = finished_child(log)
    assert sum(newlines for newlines, _, _ in searched(child, log).values()) == 3003
    assert searched(child, log) == {}


def test_its_blocks_give_the_same_messages(log):
    expected = [(1001, "a needle"), (3003, "OSError: the end")]
    assert messages(log, "needle", finished_child(log)) == messages(log, "needle") == expected


def test_its_blocks_are_not_searched_again(log):
    child = finished_child(log)
    log.write_text(log.read_text().replace("says nothing", "has a needle", 1))
    assert (messages(log, "needle", child)[0][0], messages(log, "needle")[0][0]) == (1001, 1)


def test_a_search_for_other_rules_does_not_count(log):
    assert messages(log, "new word", finished_child(log))[0] == (2002, "a new word")


def test_a_search_of_another_file_does_not_count(log, tmp_path):
    assert searched(finished_child(log), shutil.copy(log, tmp_path / "other.log")) == {}


def test_it_gives_up_without_a_cached_search(log, tmp_path):
    shutil.rmtree(tmp_path / "cache")
    assert searched(finished_child(log), log) == {}


def test_it_leaves_a_packed_file_alone(log):
    log.write_bytes(gzip.compress(log.read_bytes(), compresslevel=0))
    assert searched(finished_child(log), log) == {}


def test_none_starts_for_a_small_file_or_for_two_large_ones(log, tmp_path):
    (small := tmp_path / "small.log").write_text("step 1\n")
    assert head_start.head_start([str(small), "\0", str(tmp_path)]) is None
    assert head_start.head_start([str(log), str(shutil.copy(log, tmp_path / "other.log"))]) is None


def test_the_command_answers_alike_with_a_head_start_and_without(tmp_path):
    failure = (FIXTURES / "logs" / "duplicate" / "job.log").read_text()
    (path := tmp_path / "job.log").write_text(("x" * 127 + "\n") * (3 * limits.PART_BYTES // 128) + failure)
    command = [sys.executable, "-m", "nccl_doctor", "parse", path, "--format", "json"]
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}  # The first run fills it.
    first, second = (subprocess.run(command, env=env, capture_output=True, check=False) for _ in range(2))
    assert (first.stdout, first.stderr) == (second.stdout, b"")
    assert json.loads(second.stdout)["findings"][0]["id"] == "duplicate-gpu"
