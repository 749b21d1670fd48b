#!/usr/bin/env python3
"""Runs jobs with planted faults under `nccl-doctor run`, and checks that each report names the cause and the rank.

With `--backend nccl` the ranks share one GPU. The faults are in fixtures/watch/jobs/hangs.py.
"""

import argparse
import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from packaging.version import Version

ROOT = Path(__file__).resolve().parents[1]
JOBS = ROOT / "fixtures" / "watch" / "jobs"
PATIENCE = "100"
"""Seconds, after which a job whose hang was not noticed is stopped."""
FAULTS = json.loads((JOBS / "hangs.json").read_text())


def applies(fault: dict[str, Any], backend: str) -> bool:
    """Some faults need a GPU, and one shows only in the old NCCL backend's record."""
    is_too_new = "before" in fault and Version(version("torch")) >= Version(fault["before"])
    return not (is_too_new or (backend == "gloo" and "gpu" in fault))


def check(fault: str, args: argparse.Namespace, folder: Path) -> bool:
    """Runs one job, leaves its run folder in `folder`, and prints a line about its report."""
    planted = FAULTS[fault]
    doctor = [
        "timeout",
        PATIENCE,
        "nccl-doctor",
        "run",
        "--dir",
        fault,
        "--hang-timeout",
        args.hang_timeout,
        "--kill-after",
        "0",
    ]
    doctor += ["--format", "json", "--output", f"{fault}.json"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    job = [*torchrun, f"--nproc-per-node={planted['ranks']}", "hangs.py", fault, args.backend]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", **planted.get("env", {})}
    with (folder / f"{fault}.log").open("w") as log:
        subprocess.run([*doctor, "--", *job], cwd=folder, env=environment, stdout=log, stderr=log)
    findings = json.loads((folder / f"{fault}.json").read_text())["findings"]
    headline = next(
        (f for f in findings if f["role"] in ("cause", "symptom")), {"id": None, "ranks": [], "message": ""}
    )
    is_right = (headline["id"], headline["ranks"]) == (planted["cause"], planted["blame"])
    print("ok   " if is_right else "WRONG", fault, headline["id"], headline["ranks"], headline["message"], flush=True)
    if args.record:
        release = version("torch").partition("+")[0]
        record(folder / fault, args.record / f"torch-{release}-{args.backend}" / f"{fault}.tar.xz")
    return is_right


def record(run: Path, archive: Path) -> None:
    """Packs a run folder, with this machine's install paths replaced."""
    paths = {run.parent.resolve(): "/srv/job", sys.prefix: "/srv/venv", sys.base_prefix: "/usr", ROOT: "/srv/doctor"}

    def neutral(value: Any) -> Any:
        if isinstance(value, str):
            for path, name in paths.items():
                value = value.replace(str(path), name)
        elif isinstance(value, dict):
            return {key: neutral(item) for key, item in value.items()}
        return type(value)(map(neutral, value)) if isinstance(value, list | tuple) else value

    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:xz") as packed:
        for file in sorted(file for file in run.rglob("[!.]*") if file.is_file()):
            if "trace_rank" in file.name:
                data = pickle.dumps(neutral(pickle.loads(file.read_bytes())), 2)
            else:
                data = neutral(file.read_text(errors="replace")).encode()
            member = tarfile.TarInfo(str(file.relative_to(run)))
            member.size = len(data)
            packed.addfile(member, io.BytesIO(data))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"default: all of {', '.join(FAULTS)}")
    parser.add_argument("--backend", default="gloo")
    parser.add_argument("--hang-timeout", default="12", metavar="SECONDS")
    parser.add_argument("--jobs", type=int, default=1, help="how many to run at a time")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the run folders here")
    parser.add_argument("--record", type=Path, metavar="DIR", help="pack them for the tests, as in fixtures/releases")
    args = parser.parse_args()
    faults = args.faults or [name for name, fault in FAULTS.items() if applies(fault, args.backend)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(JOBS / "hangs.py", folder)
        return int(not all(list(pool.map(lambda fault: check(fault, args, folder), faults))))


if __name__ == "__main__":
    sys.exit(main())
