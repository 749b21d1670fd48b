#!/usr/bin/env python3
"""Times `nccl-doctor parse` beside its peers, checks each answer, and prints one table of ratios.

Needs ripgrep, Linux or macOS, and 3 GB of free space; the part `torchfrtrace` needs torch and tabulate.
Exits with status 1 if an answer is wrong or a bound is missed. docs/speed.md holds the figures.
"""

import argparse
import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PARSE = [Path(sys.executable).with_name("nccl-doctor"), "parse"]
RIPGREP = ["rg", "-c", "-F", "-f", HERE / "literals.txt"]
UNPICKLE = "import pathlib, pickle, sys\nfor p in pathlib.Path(sys.argv[1]).iterdir(): pickle.loads(p.read_bytes())"
CULPRIT = 77
FEWEST_RANKS = 80
"""The culprit must be among them."""
MAX_GROWTH = 12
FEWEST_SECONDS = 30
"""For which a row is measured."""
STALLED, OUT_OF_MEMORY = ("rank-stalled", [CULPRIT]), ("gpu-out-of-memory", [5])
COLUMNS = "{:<26}{:>8}{:>8}{:>6}  {:<14}{:>7}{:>7}{:>8}{:>11}{:>8}  {}"

Command = Sequence[object]
Answer = tuple[str, list[int]]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(command: Command) -> Cost:
    """Memory is the peak of the largest process or, on Linux, of the whole family if that is more."""
    start, family, ended = time.perf_counter(), [0.0], threading.Event()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def sample() -> None:
        while not ended.wait(0.05):
            family.append(family_megabytes(process.pid))

    threading.Thread(target=sample, daemon=True).start()
    _, status, usage = os.wait4(process.pid, 0)
    ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} exited with status {process.returncode}")
    largest = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, max(largest, *family))


def family_megabytes(pid: int) -> float:
    """Adds up the resident sizes of a process and its descendants, so pages that they share count several times."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(family_megabytes(int(child)) for child in children)
    return 0


class Row(NamedTuple):
    """One input, its peer and its bounds."""

    make: Callable[[Path, int], None]
    size: int
    unit: str
    answer: Answer
    peer: str
    bound: float | None = None
    megabytes: int | None = None
    by: str = "wall"
    grows: bool = True


@dataclass
class Bench:
    scratch: Path
    runs: int
    scale: float
    missed: list[str] = field(default_factory=list)

    def measure(self, name: str, row: Row) -> None:
        fewest = FEWEST_RANKS if row.unit == "ranks" else 1
        size = max(round(row.size * self.scale), fewest)
        path = self.make(name, row, size)
        commands = [[*PARSE, path], self.peer(row.peer, path, size)]
        if row.grows and size // 10 >= fewest:
            commands.append([*PARSE, self.make(name, row, size // 10)])
        rounds = self.alternate(commands)
        ours, peer, *tenth = (Cost(*map(statistics.median, zip(*c, strict=True))) for c in zip(*rounds, strict=True))
        # Others on the machine only ever add time, so a gap between this and the medians' ratio shows their share.
        best, peers_best = (min(getattr(costs[column], row.by) for costs in rounds) for column in (0, 1))
        growth = ours.cpu / tenth[0].cpu if tenth else None
        misses = [
            f"over {bound}{unit}"
            for figure, bound, unit in (
                (getattr(ours, row.by) / getattr(peer, row.by), row.bound, f" times {row.peer}"),
                (ours.megabytes, row.megabytes, " MB"),
                (growth or 0, MAX_GROWTH, " times its tenth"),
            )
            if self.scale == 1 and bound and figure > bound
        ]
        self.missed += [f"{name}: {miss}" for miss in misses]
        cells = (
            *(f"{name}, {size:,} {row.unit}" if row.unit else name, f"{ours.wall:.2f}", f"{ours.cpu:.2f}"),
            *(f"{ours.megabytes:.0f}", row.peer, f"{ours.wall / peer.wall:.2f}", f"{ours.cpu / peer.cpu:.2f}"),
            f"{best / peers_best:.2f}",
            *(f"{row.bound} {row.by}" if row.bound else "", f"{growth:.1f}" if growth else "", "MISSED" * bool(misses)),
        )
        print(COLUMNS.format(*cells).rstrip(), flush=True)

    def alternate(self, commands: Sequence[Command]) -> list[list[Cost]]:
        """Runs the commands in turn, after a round that warms the caches. Short ones are noisy, and get more rounds."""
        os.sync()  # Or the kernel would write the inputs to disk meanwhile, on one of the cores.
        for command in commands:
            run(command)
        rounds: list[list[Cost]] = []
        enough = time.perf_counter() + (FEWEST_SECONDS if self.scale == 1 else 0)
        while len(rounds) < self.runs or time.perf_counter() < enough:
            rounds.append([run(command) for command in commands])
        return rounds

    def make(self, name: str, row: Row, size: int) -> Path:
        """Writes an input, and checks the answer to it."""
        path = self.scratch / f"{name}-{size}"
        row.make(path, size)
        done = subprocess.run([*PARSE, path, "--format", "json"], capture_output=True, check=False)
        found = [(finding["id"], finding["ranks"]) for finding in json.loads(done.stdout)["findings"][:1]]
        if found != [row.answer]:
            self.missed.append(f"{name}: at size {size} the answer was {found}, not {row.answer}")
        return path

    def peer(self, name: str, path: Path, size: int) -> Command:
        if name == "training":
            hard("training", ordinary := self.scratch / "ordinary", size)
            return [*PARSE, ordinary]
        return {
            "ripgrep": [*RIPGREP, path],
            "ripgrep -z": [*RIPGREP, path / "job.log.gz", "-z"],
            "unpickling": [sys.executable, "-c", UNPICKLE, path],
            "torchfrtrace": [Path(sys.executable).with_name("torchfrtrace"), path, "-p", "nccl_trace_rank_"],
            "imports": [sys.executable, "-c", "import rich.console, yaml"],
        }[name]


def write(*words: object) -> None:
    """Inputs are written by a child: a process inherits its parent's peak of memory."""
    subprocess.run([sys.executable, *map(str, words)], check=True)


def hard(kind: str, path: Path, size: int) -> None:
    write(HERE / "make_hard_logs.py", kind, size, path)


def big(path: Path, megabytes: int, *options: str, ranks: int = 1024) -> None:
    write(HERE / "make_big_log.py", path, "--megabytes", megabytes, "--ranks", ranks, "--culprit", CULPRIT, *options)


def packed(folder: Path, megabytes: int) -> None:
    folder.mkdir()
    big(log := folder / "job.log", megabytes)
    with log.open("rb") as plain, gzip.open(folder / "job.log.gz", "wb", 1) as out:
        shutil.copyfileobj(plain, out)
    log.unlink()


def files(folder: Path, ranks: int) -> None:
    big(log := folder.with_suffix(".log"), max(ranks // 100, 1), "--hung", ranks=ranks)
    write(__file__, "--split", log, folder)


def split_by_rank(log: Path, folder: Path) -> Path:
    """One file a process, as NCCL_DEBUG_FILE writes them."""
    files: dict[str, list[str]] = {}
    for line in log.read_text().splitlines(keepends=True):
        if line.startswith("gpu-"):
            files.setdefault(".".join(line.split(":", 2)[:2]), []).append(line)
    folder.mkdir()
    for name, lines in files.items():
        (folder / f"nccl.{name}.log").write_text("".join(lines))
    return folder


def small(path: Path, _: int) -> None:
    shutil.copy(HERE.parent / "fixtures" / "logs" / "duplicate" / "job.log", path)


ROWS = {
    "small": Row(small, 1, "", ("duplicate-gpu", []), "imports", 2.5, 100, grows=False),
    "training": Row(partial(hard, "training"), 60, "MB", OUT_OF_MEMORY, "ripgrep", None, 300),
    "skipped": Row(partial(hard, "skipped"), 60, "MB", OUT_OF_MEMORY, "training", 10, 300, by="cpu"),
    "caught": Row(partial(hard, "caught"), 60, "MB", OUT_OF_MEMORY, "training", 5, 300, by="cpu"),
    "arrows": Row(partial(hard, "arrows"), 60, "MB", OUT_OF_MEMORY, "training", 1.3, 300, by="cpu"),
    "one-line": Row(partial(hard, "one-line"), 60, "MB", OUT_OF_MEMORY, "training", 5, 300, by="cpu"),
    "tracebacks": Row(partial(hard, "tracebacks"), 4096, "ranks", ("gpu-out-of-memory", [CULPRIT]), "ripgrep"),
    "watchdog": Row(partial(hard, "watchdog"), 16384, "ranks", STALLED, "ripgrep", 20, 500),
    "dumps": Row(partial(hard, "dumps"), 1024, "ranks", STALLED, "unpickling", 1, 500),
    "torchfrtrace": Row(partial(hard, "dumps"), 128, "ranks", STALLED, "torchfrtrace", 0.07, grows=False),
    "big": Row(big, 1000, "MB", STALLED, "ripgrep", 0.5, 200),
    "hung": Row(lambda path, size: big(path, size, "--hung"), 1000, "MB", STALLED, "ripgrep", 1, 200),
    "gzip": Row(packed, 1000, "MB", STALLED, "ripgrep -z"),
    "files": Row(files, 10_000, "ranks", STALLED, "ripgrep"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--runs", type=int, default=3, help="the fewest rounds of each row")
    parser.add_argument("--scale", type=float, default=1, help="of each input's size; bounds are checked only at 1")
    parser.add_argument("--split", nargs=2, type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.split:
        split_by_rank(*args.split)
        return 0
    if unknown := set(args.parts) - set(ROWS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    if args.runs < 1:
        parser.error("--runs must be 1 or more")
    missed: list[str] = []
    titles = ("Input", "Wall s", "CPU s", "MB", "Peer", "Wall x", "CPU x", "Best x", "Bound", "Growth", "")
    print(COLUMNS.format(*titles).rstrip())
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed package has its bytecode, also where a checkout may not write any.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=bytecode)
        for name in args.parts or ROWS:
            with tempfile.TemporaryDirectory() as scratch:
                Bench(Path(scratch), args.runs, args.scale, missed).measure(name, ROWS[name])
    for miss in missed:
        print(f"MISSED: {miss}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
