"""What whole logs hold besides the failure never changes the headline."""

import json
import random

import pytest
from support import FIXTURES

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.sources.logs.named import NamedStream

LOGS = FIXTURES / "logs"
LABELS = [json.loads(line) for line in (LOGS / "labels.jsonl").read_text().splitlines()]
FAILED = sorted({label["input"] for label in LABELS if label["cause"] != "healthy"})
CASES = [case for case in FAILED if (LOGS / case / "job.log").exists() and case != "restart-recovers"]

CAUGHT = [
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 79.15 GiB",
    "OSError: [Errno 5] Input/output error: '/data/shard-17.tar'",
    "PIL.UnidentifiedImageError: cannot identify image file '/data/17.jpg'",
    "requests.exceptions.ConnectionError: HTTPSConnectionPool(host='example.org', port=443): Max retries exceeded",
]
NOISE = [
    "[rank{rank}]:[W101 10:00:00.1 reducer.cpp:1400] Warning: find_unused_parameters=True was specified in DDP "
    "constructor, but did not find any unused parameters in the forward pass.",
    "[rank{rank}]: /venv/lib/python3.11/site-packages/torch/utils/checkpoint.py:91: UserWarning: None of the inputs "
    "have requires_grad=True. Gradients will be None",
    "E0000 00:00:1700000000.000001    4107 cuda_dnn.cc:8310] Unable to register cuDNN factory: Attempting to register "
    "factory for plugin cuDNN when one has already been registered",
]
CLEAN_UP = [
    "srun: error: node7: task 0: Exited with exit code 1",
    "srun: Terminating StepId=4107.0",
    "srun: Job step aborted: Waiting up to 32 seconds for job step to finish.",
]


def headline(rules, text):
    first = diagnose(read_facts([NamedStream.of_text("job.log", text)], rules), rules).findings[0]
    return first.id, first.role, first.ranks


def survived_errors(log, rng):
    lines = []
    for step in range(rng.randint(4, 9)):
        if step < 2:
            frame = '  File "/work/loop.py", line 31, in try_batch\n    return next(batches)'
            lines.append(f"Traceback (most recent call last):\n{frame}\n{rng.choice(CAUGHT)}")
        lines.append(f"step {step} | loss: {rng.uniform(1, 9):.4f}")
    return "\n".join([*lines, log])


def an_earlier_run(log, rng):
    earlier = (LOGS / rng.choice(["ddp-unused", "cpu-tensor", "device-assert"]) / "job.log").read_text()
    start = "W1231 23:00:00.000000 4107 torch/distributed/run.py:852] Setting OMP_NUM_THREADS environment variable"
    return f"{earlier}{start} for each process to be 1 in default\n{log}"


def the_launchers_clean_up(log, rng):
    return "\n".join([log, *CLEAN_UP[: rng.randint(1, len(CLEAN_UP))]])


def other_ranks_noise(log, rng):
    lines = log.splitlines()
    starts = [n for n, line in enumerate(lines) if "NCCL INFO" in line or line.startswith(("W", "Traceback"))]
    for position in sorted(rng.choices([0, *starts], k=5), reverse=True):
        lines.insert(position, rng.choice(NOISE).format(rank=0))
    return "\n".join(lines)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("add", [survived_errors, an_earlier_run, the_launchers_clean_up, other_ranks_noise])
def test_the_headline_stays(rules, add, case):
    log = (LOGS / case / "job.log").read_text()
    expected = headline(rules, log)
    for seed in range(3):
        assert headline(rules, add(log, random.Random(f"{case} {seed}"))) == expected, seed
