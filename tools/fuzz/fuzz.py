#!/usr/bin/env python3
"""Fuzzes the readers, through to the rendered report.

    tools/fuzz/fuzz.py --seconds 600 dump pasted       mutates the seeds; by default, for every reader
    tools/fuzz/fuzz.py --corpus FOLDER dump            the same, guided by coverage (`pip install atheris`)
    tools/fuzz/fuzz.py --replay FILE dump

The input of each distinct failure is saved in the working folder, and fuzzing goes on.
"""

import argparse
import os
import sys
import time
import traceback
import zlib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from random import Random
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

MAX_BYTES, MAX_CPU_SECONDS = 100_000, 20


class Trial:
    """Counts one reader's inputs, CPU time and failures."""

    def __init__(self, name: str, attempt: Callable[[bytes], None]) -> None:
        self.name, self.attempt = name, attempt
        self.inputs, self.seconds = 0, 0.0
        self.failures: set[str] = set()

    def __call__(self, data: bytes) -> None:
        start = time.process_time()
        try:
            self.attempt(data)
            if time.process_time() - start > MAX_CPU_SECONDS:
                raise TimeoutError(f"it took over {MAX_CPU_SECONDS} s")
        except Exception as error:
            self._save(data, error)
        self.inputs += 1
        self.seconds += time.process_time() - start

    def _save(self, data: bytes, error: Exception) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        kind = f"{frame.filename}:{frame.lineno} {error if isinstance(error, AssertionError) else type(error)}"
        if kind not in self.failures:
            self.failures.add(kind)
            path = Path(f"failure-{self.name}-{zlib.crc32(kind.encode()):08x}")
            path.write_bytes(data)
            print(f"FAILED {path}\n{traceback.format_exc(limit=-4)}", flush=True)

    def __str__(self) -> str:
        return f"{self.name}: {self.inputs:,} inputs, {self.seconds:.0f} s of CPU, {len(self.failures)} failures"


def mutate_seeds(trial: Trial, target: Any, seconds: float, rng: Random) -> None:
    """Without coverage to measure, this tries several times as many inputs."""
    seeds = list(target.seeds())
    end = time.process_time() + seconds
    while time.process_time() < end:
        trial(target.mutate(rng.choice(seeds), rng))


def follow_coverage(trial: Trial, target: Any, seconds: float, corpus: Path) -> None:
    import atheris

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        rng = Random(seed)
        with suppress(ValueError, RecursionError):  # An earlier change of bytes has broken the structure.
            if rng.random() < 0.7:
                return target.mutate(data, rng)[:most]
        return atheris.Mutate(data, most)

    def attempt(data: bytes) -> None:
        trial(data)
        if time.process_time() > end:  # libFuzzer's own limit would end the process with status 0.
            print(trial, flush=True)
            os._exit(bool(trial.failures))

    if not corpus.exists():
        corpus.mkdir(parents=True)
        for number, seed in enumerate(target.seeds()):
            (corpus / f"seed-{number}").write_bytes(seed)
    end = time.process_time() + seconds
    options = ["-timeout=600", "-rss_limit_mb=1024", f"-max_len={MAX_BYTES}"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], attempt, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("readers", nargs="*", metavar="READER")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time, for each reader")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--corpus", type=Path, help="is filled with the seeds if it does not exist, and grows")
    parser.add_argument("--replay", type=Path, metavar="FILE")
    args = parser.parse_args()
    if (args.corpus or args.replay) and len(args.readers) != 1:
        parser.error("--corpus and --replay take one reader")
    if args.corpus:
        import atheris
    # Some modules are imported only when an input needs them, so all of the run is within this.
    with atheris.instrument_imports(include=["nccl_doctor"]) if args.corpus else nullcontext():
        from targets import TARGETS

        if not TARGETS.keys() >= set(args.readers):
            parser.error(f"the readers are: {', '.join(TARGETS)}")
        trials = [Trial(name, TARGETS[name].attempt) for name in args.readers or TARGETS]
        for trial in trials:
            if args.replay:
                trial.attempt(args.replay.read_bytes())
            elif args.corpus:
                follow_coverage(trial, TARGETS[trial.name], args.seconds, args.corpus)
            else:
                mutate_seeds(trial, TARGETS[trial.name], args.seconds, Random(args.seed))
                print(trial, flush=True)
    return int(any(trial.failures for trial in trials))


if __name__ == "__main__":
    sys.exit(main())
