"""The table of prefixes, and the times in them."""

import re

import pytest
from logs.helpers import messages
from support import report

from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.logs.prefixes import NCCL, PREFIXES
from nccl_doctor.sources.logs.read import read_inputs

TEXT = "init.cc:521 NCCL WARN Duplicate GPU detected"
ALL = (NCCL, *PREFIXES)


@pytest.mark.parametrize("prefix", ALL, ids=lambda prefix: prefix.name)
def test_each_example_is_removed_by_its_own_prefix_and_fills_in_the_line(prefix):
    line = prefix.example + TEXT
    assert next(other for other in ALL if re.match(other.pattern, line)) == prefix
    (message,) = messages(line, ["duplicate gpu"])
    assert message.text == TEXT
    for name, value in re.match(prefix.pattern, line).groupdict().items():
        if name == "time":
            assert message.time == 86405
        elif name == "level":
            assert message.level[0] == value[0].lower()
        elif name != "hook":
            assert str(getattr(message, name)) == value


def times(*files):
    logs = ("".join(f"[E{day} Foo.cpp:9] Failed: {day}\n" for day in days) for days in files)
    reading = read_inputs([NamedStream.of_text(f"{n}.log", log) for n, log in enumerate(logs)], ())
    return [message.time for log in reading.logs for message in log.messages]


def test_time_goes_on_across_new_year_and_across_files():
    late, early, november = times(["101 00:00:02"], ["1231 23:59:59", "1101 00:00:00"])
    assert late - early == 3
    assert november < early


def test_months_of_one_year_keep_their_order():
    january, november = times(["101 00:00:02", "1101 00:00:00"])
    assert january == 2 < november


def test_a_diagnosis_is_the_same_across_new_year(tmp_path):
    def findings(before, after):
        (tmp_path / "job.log").write_text(
            f"[rank1]:[E{before} ProcessGroupNCCL.cpp:9] CUDA error: an illegal memory access was encountered\n"
            f"[rank0]:[E{after} ProcessGroupNCCL.cpp:9] [Rank 0] Watchdog caught collective operation timeout: "
            "WorkNCCL(SeqNum=5, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600001 "
            "milliseconds before timing out.\n"
        )
        return [(finding["id"], finding["role"]) for finding in report("parse", tmp_path)["findings"]]

    in_june = findings("630 23:55:00", "701 00:05:00")
    assert [role for _, role in in_june] == ["cause", "fallout"]
    assert findings("1231 23:55:00", "101 00:05:00") == in_june
