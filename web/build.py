"""Writes the page as a static folder, or builds it and serves it on loopback."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from rule_pages import write_rule_pages

from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.saved import save_rules

WEB = Path(__file__).resolve().parent
PYODIDE = WEB / "node_modules" / "pyodide"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
WORKER_FILES = ("worker.js", "finder.js")
# Compiled, or of use only in a terminal or on the job's machine.
LEFT_OUT = {"hyperscan", "stringzilla", "tree-sitter", "tree-sitter-bash", "zstandard", "nvidia-ml-py", "shtab"}
SAMPLES = {
    "A job that hung": "logs/stall/job.log",
    "Two ranks on one GPU": "logs/duplicate/job.log",
    "A healthy job": "logs/healthy-2/job.log",
    "A script": "scripts/barrier_in_checkpoint_branch.py",
}


def build(out: Path) -> None:
    npm, node = shutil.which("npm"), shutil.which("node")
    if not (npm and node):
        sys.exit("Building the page needs Node.js 18 or later, with npm.")
    subprocess.run([npm, "ci", "--silent", "--no-audit", "--no-fund"], cwd=WEB, check=True)
    shutil.copytree(WEB / "static", out, dirs_exist_ok=True)
    engine = out / "engine"
    engine.mkdir(exist_ok=True)
    for source in (*(PYODIDE / name for name in PYODIDE_FILES), *(WEB / name for name in WORKER_FILES)):
        shutil.copyfile(source, engine / source.name)
    rules = load_rules()
    if rules.broken:
        sys.exit("\n".join(rules.broken))
    with tempfile.TemporaryDirectory() as scratch:
        packages = _unpack_wheel(Path(scratch))
        _copy_dependencies(packages)
        shutil.copy(WEB / "bridge.py", packages)
        (packages / "rules.jsonl").write_bytes(save_rules(rules))
        subprocess.run([node, "precompile.js", packages, engine], cwd=WEB, check=True)
    names = (*PYODIDE_FILES, *WORKER_FILES, "python_stdlib.zip", "packages.zip")
    manifest = {
        "sizes": {name: (engine / name).stat().st_size for name in names},
        "samples": {title: (WEB.parent / "fixtures" / path).read_text("utf-8") for title, path in SAMPLES.items()},
    }
    (out / "manifest.js").write_text(f"export default {json.dumps(manifest)};\n", encoding="ascii")
    write_rule_pages(rules, out / "rules")


def _unpack_wheel(scratch: Path) -> Path:
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(scratch)]
    subprocess.run(command, cwd=WEB.parent, check=True, capture_output=True)
    packages = scratch / "packages"
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
    shutil.rmtree(packages / "nccl_doctor" / "rules")  # They travel checked, as rules.jsonl.
    return packages


def _copy_dependencies(packages: Path) -> None:
    """Copies the installed dependencies of the wheel, with their licences and without their compiled parts."""
    wheel = metadata.Distribution.at(next(packages.glob("*.dist-info")))
    for requirement in map(Requirement, wheel.requires or ()):
        is_needed = not requirement.marker or requirement.marker.evaluate({"extra": "", "python_version": "3.14"})
        if is_needed and requirement.name not in LEFT_OUT:
            for file in metadata.files(requirement.name) or ():
                if file.suffix not in (".so", ".pyd", ".pyc") and ".." not in file.parts:
                    (packages / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(str(file.locate()), packages / file)


def serve(folder: Path, port: int) -> None:
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=folder))
    except OSError as error:
        sys.exit(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.")
    with server, suppress(KeyboardInterrupt):
        build(folder)
        print(f"The page is at http://127.0.0.1:{server.server_port}/ until you press Ctrl-C.", flush=True)
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev.py web", description=__doc__)
    parser.add_argument("--build", type=Path, metavar="DIR", help="write the page to DIR, and do not serve it")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free one")
    args = parser.parse_args()
    if args.build:
        build(args.build.resolve())
    else:
        with tempfile.TemporaryDirectory() as folder:
            serve(Path(folder), args.port)


if __name__ == "__main__":
    main()
