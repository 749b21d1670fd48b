"""The smallest slowdown that `nccl-doctor run` pins on its rank, and its false alarms on even jobs.

    nccl-doctor run --dir RUN -- python benchmarks/slow_ranks.py RUN [--even 30] [--repeats 4] [--backend gloo]

Every job is a real one of 100 steps: `uneven_job.py`, with 2 to 4 ranks and 5 to 20% of jitter in each step's work. A
slowdown is a share of that work, planted in turn in one rank's loader and in its step. The jobs are forked one after
another, so that torch is imported once, and each is judged by what the doctor has written to the run folder.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import time
from collections import Counter
from pathlib import Path

import uneven_job

import nccl_doctor

STEPS, STEP_MS, FIRST_PORT = 100, 40, 24000


def run_job(number: int, percent: int, args: argparse.Namespace) -> str:
    """Returns `found`, `nothing`, `wrong` or `not measured`."""
    size = args.ranks[number % len(args.ranks)]
    slow, fault = number // 2 % size, ("loader", "compute")[number % 2] if percent else "none"
    options = {"fault": fault, "rank": slow, "extra-ms": STEP_MS * percent / 100, "step-ms": STEP_MS, "steps": STEPS}
    options |= {"jitter": (0.05, 0.1, 0.2, 0.1)[number % 4], "backend": args.backend}
    words, began, ranks = [f"--{name}={value}" for name, value in options.items()], time.time(), []
    os.environ.update(WORLD_SIZE=str(size), MASTER_ADDR="127.0.0.1", MASTER_PORT=str(FIRST_PORT + number))
    for rank in range(size):
        os.environ["RANK"] = str(rank)
        ranks.append(multiprocessing.get_context("fork").Process(target=uneven_job.main, args=(words,)))
        ranks[-1].start()
    for process in ranks:
        process.join()
    file = written(args.folder, size, began)
    if file is None:
        return "not measured"
    diagnosis = nccl_doctor.parse(file)
    found, pace = [(finding.id, finding.ranks) for finding in diagnosis.findings], diagnosis.facts.jobs[0].pace
    print(f"job {number}: {size} ranks, {' '.join(words)}: {pace and pace.step} ms a step, {found}", flush=True)
    if not found:
        return "nothing" if pace else "not measured"
    return "found" if percent and found == [("slow-rank", (slow,))] else "wrong"


def written(folder: Path, size: int, began: float) -> Path | None:
    """Waits until the doctor has saved all steps of the job that began then."""
    for _ in range(100):
        for file in folder.glob("*/steps.json"):
            issued = [rank["times"][0] for rank in json.loads(file.read_text())["step_times"]]
            if len(issued) == size and all(len(times) > STEPS and times[0] > began for times in issued):
                return file
        time.sleep(0.2)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the run folder of the doctor that watches this")
    parser.add_argument("--even", type=int, default=30, help="how many even jobs")
    parser.add_argument("--percent", type=int, nargs="*", default=[5, 10, 15, 25], help="the slowdowns")
    parser.add_argument("--repeats", type=int, default=4, help="jobs for each slowdown")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 3, 4])
    parser.add_argument("--backend", choices=("gloo", "nccl"), default="gloo")
    args = parser.parse_args()
    importlib.import_module("torch._dynamo")  # Or every rank would.
    planted = [percent for percent in args.percent for _ in range(args.repeats)] + [0] * args.even
    outcomes = [run_job(number, percent, args) for number, percent in enumerate(planted)]
    for level in dict.fromkeys(planted):
        counts = Counter(outcome for percent, outcome in zip(planted, outcomes, strict=True) if percent == level)
        print(f"{level}% slower:" if level else "even:", ", ".join(f"{n} {what}" for what, n in counts.items()))


if __name__ == "__main__":
    main()
