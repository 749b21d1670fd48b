#!/usr/bin/env python3
"""Runs the live gloo tests against one release of torch, in a virtual environment of its own.

    python3 tools/other_torch.py 2.4.1 [--record] [PYTEST ARGUMENTS]

Start it with a Python for which that release has a wheel.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTS = ("tests/releases/live_hangs.py", "tests/watch/test_torchrun.py", "tests/model/test_live_jobs.py")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release")
    parser.add_argument("--record", action="store_true", help="save the planted hangs in fixtures/releases, for CI")
    parser.add_argument("--venv", type=Path, help="default: .venv-torch-RELEASE")
    args, for_pytest = parser.parse_known_args()
    folder = (args.venv or ROOT / f".venv-torch-{args.release}").absolute()
    if not (folder / "bin" / "pip").exists():
        venv.create(folder, with_pip=True)
    wanted = ["--editable", f"{ROOT}[quick]", "numpy"]
    if not any(folder.glob(f"lib/*/site-packages/torch-{args.release}[.+]*info")):  # It may be a build from elsewhere.
        wanted.append(f"torch=={args.release}")
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check", *wanted], check=True)
    environment = {**os.environ, "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    if args.record:
        environment["RECORD_HANGS"] = "1"
    return subprocess.run([folder / "bin" / "pytest", *TESTS, *for_pytest], cwd=ROOT, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
