"""The last lines that show a job at work."""

import gzip
import re
from contextlib import nullcontext

import pytest
from logs.helpers import as_large_file, read_bytes

from nccl_doctor.domain.progress import SIGNS
from nccl_doctor.sources.logs import tail

CRASH = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    loss = step(0.1234)\nKeyError: 1\n'


def progress(log):
    return [(message.line, message.text) for message in read_bytes(log.encode()).logs[0].progress]


def bar(done, total=100):
    return f"\r{done:3}%|██  | {done}/{total} [00:01<00:09, 9.1it/s]"


@pytest.mark.parametrize("sign", SIGNS, ids=lambda sign: sign.example)
def test_each_sign_finds_its_example(sign):
    found = re.search(sign.pattern, sign.example.strip().lower())
    assert sign.hint in sign.example.lower()
    later = sign.example.replace(found["done"], "9" + found["done"]) if "done" in found.groupdict() else "the end"
    assert progress(f"{sign.example}\n{later}\n") == [(1, sign.example.strip())]


@pytest.mark.parametrize(
    "line",
    [
        "  min_loss_scale .................................. 1.0",
        '  "best_valid_loss": 1.2345,',
        "router_z_loss: 0.001",
        "Namespace(start_epoch=0, aux_loss=0.125)",
        "wandb:   train/loss 1.2345",
        "ValueError: at step 5 the loss: nan",
        "[ERROR] step 5, loss: 3.1",
        "Resuming from epoch 3, best loss: 0.125",
        "saved in out/epoch=3-val_loss=0.125.ckpt",
        '    print("step 1 loss 2.0")',
        "Avg generation throughput: 0.0 tokens/s",
    ],
)
def test_settings_summaries_and_errors_are_no_progress(line):
    assert progress(line) == []


@pytest.mark.parametrize("total", [7, 100])
def test_a_bar_that_is_redrawn_after_a_crash_is_no_progress(total):
    log = "".join(bar(done, total) for done in range(8)) + CRASH + bar(7, total)
    assert [number for number, _ in progress(log)] == [1]


def test_a_bar_that_moves_after_an_error_is_progress():
    assert progress(bar(0) + CRASH + bar(1) + bar(2)) == [(5, bar(1).strip())]


def test_progress_keeps_its_prefixes():
    (log,) = read_bytes(b" 3: [rank7]: 2026-01-02 00:00:05,1 - train - INFO - step 4 loss 0.5\n").logs
    assert [(line.task, line.rank, line.time, line.text) for line in log.progress] == [
        ("3", 7, 86405, "step 4 loss 0.5")
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("way", [nullcontext, as_large_file])
def test_the_last_lines_are_numbered_like_messages(way, pack):
    log = "".join(f"step {step} loss 0.5\n" for step in range(1, 8001)) + CRASH * 1000
    with way():
        (found,) = read_bytes(pack(log.encode())).logs
    assert [(line.line, line.text) for line in found.progress] == [(n, f"step {n} loss 0.5") for n in range(7981, 8001)]
    assert found.messages[0].line == 8004


def test_the_look_back_is_bounded():
    assert progress("step 1 loss 0.5\n" + "a quiet line\n" * (2 * tail.MAX_BYTES // 13)) == []


def test_every_rank_keeps_its_last_step():
    log = "".join(f"[rank{rank}]: step {step} loss 0.5\n" for step in range(1, 10) for rank in range(64))
    last = {line.rank: line.text for line in read_bytes(log.encode()).logs[0].progress}
    assert last == dict.fromkeys(range(64), "step 9 loss 0.5")
