#!/usr/bin/env python3
"""Sets up .venv and runs one task there. Needs only Python. Further arguments go to that task.

demo    diagnose a bundled log
quick   ruff, the rules' examples and the fast tests; installs no torch and starts no job
test    all of that, and mypy, the import layers and the tests of live jobs and of the page
web     build the page and serve it on loopback; with --build DIR, write it to DIR. Needs Node.js
"""

import argparse
import contextlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
RUFF = [("ruff", "check", "."), ("ruff", "format", "--check", ".")]
PYTEST = ("pytest", "-q", "-n", "3", "--dist", "loadgroup")  # Live jobs mostly wait.
NO_TESTS = 5
"""The exit status of pytest when nothing was selected."""


def run(program: str, *words: str) -> int:
    environ = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"}
    environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The tests start the command many hundreds of times.
    return subprocess.run([str(BIN / program), *words], cwd=ROOT, env=environ).returncode


def install(target: str) -> None:
    if not any(BIN.glob("pip*")):
        venv.create(BIN.parent, with_pip=True)
    print("Installing into .venv ...", file=sys.stderr)
    if status := run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", target):
        sys.exit(status)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=("demo", "quick", "test", "web"))
    args, further = parser.parse_known_args()
    if args.task == "demo":
        install(".")
        # The bundled job failed, so status 1 is the right answer.
        return int(run("nccl-doctor", "parse", "fixtures/logs/duplicate/job.log") != 1)
    install(f".[{args.task}]")
    if args.task == "web":
        # From the caller's folder, which DIR is relative to.
        with contextlib.suppress(KeyboardInterrupt):
            return subprocess.run([str(BIN / "python"), str(ROOT / "web" / "build.py"), *further]).returncode
        return 0
    if args.task == "quick":
        # A broken rule shows in seconds, before the tests start.
        checks = [*RUFF, ("nccl-doctor", "rules", "test"), (*PYTEST, "-m", "not slow", *further)]
        return int(any(run(*check) for check in checks))
    statuses = [run(*check) for check in (*RUFF, ("mypy", "--strict", "nccl_doctor", "web"), ("lint-imports",))]
    rounds = [run(*PYTEST, "-m", "not alone", *further), run("pytest", "-q", "-m", "alone", *further)]
    if NO_TESTS in rounds:  # The further arguments may select tests of only one round.
        rounds.remove(NO_TESTS)
    return int(any([*statuses, *rounds]))


if __name__ == "__main__":
    sys.exit(main())
