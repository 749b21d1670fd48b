"""Exceptions without a `[rank2]:`, in a job that has a file for each host."""

from nccl_doctor import api

FULL = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\nRuntimeError: CUDA out of memory.\n'


def table(host, ranks):
    rows = (
        f"  host      : {host}\n  rank      : {r} (local_rank: {r % 8})\n  exitcode  : 1 (pid: {r})\n" for r in ranks
    )
    return "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n" + "".join(rows)


def blamed(folder, *logs):
    for host, log in enumerate(logs):
        (folder / f"gpu{host}.out").write_text(f"Setting OMP_NUM_THREADS environment variable\n{log}")
    (finding, *_) = api.parse(folder).findings
    assert finding.id == "gpu-out-of-memory"
    return finding.ranks, finding.hosts


def test_they_are_those_of_the_ranks_in_that_hosts_table(tmp_path):
    assert blamed(tmp_path, "", FULL * 2 + table("gpu1", [9, 14]), "") == ((9, 14), ("gpu1",))


def test_folded_repeats_count(tmp_path):
    logs = "", "", FULL * 8 + table("gpu2", range(16, 24))
    assert blamed(tmp_path, *logs) == (tuple(range(16, 24)), ("gpu2",))


def test_nobody_is_blamed_if_the_table_has_more_failures(tmp_path):
    assert blamed(tmp_path, "", FULL * 2 + table("gpu1", [9, 10, 14]), "") == ((), ())


def test_nobody_is_blamed_without_the_other_hosts_files(tmp_path):
    assert blamed(tmp_path, FULL * 2 + table("gpu1", [9, 14])) == ((), ())
