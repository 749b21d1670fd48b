"""The smallest slowdown that `nccl-doctor run` pins on its rank, and its false alarms on even jobs.

    python benchmarks/slow_ranks.py [--even 30] [--repeats 4] [--parallel 4] [--backend gloo]

Every job is a real one of 100 steps: `uneven_job.py`, with 2 to 4 ranks and 5 to 20% of jitter in each step's work. A
slowdown is a share of that work, planted in turn in one rank's loader and in its step.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

JOB = Path(__file__).with_name("uneven_job.py")
SLOW_JOB = ("slow-rank", "input-bound", "communication-bound", "sampler-not-distributed")
STEP_MS, FIRST_PORT = 50, 24000
# torchrun would import torch once more for each job.
START_RANKS = 'for rank in $(seq 0 $((WORLD_SIZE - 1))); do RANK=$rank "$@" & done; wait'


def run_job(number: int, percent: int, args: argparse.Namespace, folder: Path) -> str:
    """Returns `found`, `nothing`, `wrong` or `not measured`."""
    size = args.ranks[number % len(args.ranks)]
    rank, fault = number // 2 % size, ("loader", "compute")[number % 2] if percent else "none"
    options = {"fault": fault, "rank": rank, "extra-ms": STEP_MS * percent / 100, "step-ms": STEP_MS}
    options |= {"jitter": (0.05, 0.1, 0.2, 0.1)[number % 4], "backend": args.backend}
    job = [sys.executable, str(JOB), *(f"--{name}={value}" for name, value in options.items())]
    report = folder / f"{number}.json"
    doctor = ["nccl-doctor", "run", "--dir", str(folder / str(number)), "--format", "json", "--output", str(report)]
    environment = {"WORLD_SIZE": str(size), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(FIRST_PORT + number)}
    command = [*doctor, "--", "sh", "-c", START_RANKS, "sh", *job]
    subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    diagnosis = json.loads(report.read_text())
    found = [(finding["id"], finding["ranks"]) for finding in diagnosis["findings"] if finding["id"] in SLOW_JOB]
    steps = [job["pace"]["step"] for job in diagnosis["facts"]["jobs"] if job["pace"]]
    print(f"job {number}: {size} ranks, {options}: {steps} ms a step, {found}", file=sys.stderr, flush=True)
    if not found:
        return "nothing" if steps else "not measured"
    return "found" if percent and found == [("slow-rank", [rank])] else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--even", type=int, default=30, help="how many even jobs")
    parser.add_argument("--percent", type=int, nargs="*", default=[5, 10, 15, 25], help="the slowdowns")
    parser.add_argument("--repeats", type=int, default=4, help="jobs for each slowdown")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 3, 4])
    parser.add_argument("--parallel", type=int, default=4, help="jobs at a time")
    parser.add_argument("--backend", choices=("gloo", "nccl"), default="gloo")
    parser.add_argument("--keep", type=Path, help="keep the run folders here")
    args = parser.parse_args()
    planted = [percent for percent in args.percent for _ in range(args.repeats)] + [0] * args.even
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.parallel) as pool:
        folder = args.keep or Path(scratch)
        outcomes = list(pool.map(lambda job: run_job(*job, args, folder), enumerate(planted)))
    for level in dict.fromkeys(planted):
        counts = Counter(outcome for percent, outcome in zip(planted, outcomes, strict=True) if percent == level)
        print(f"{level}% slower:" if level else "even:", ", ".join(f"{n} {what}" for what, n in counts.items()))


if __name__ == "__main__":
    main()
