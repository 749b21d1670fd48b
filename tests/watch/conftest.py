import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from support import DOCTOR, FIXTURES, report

from nccl_doctor.sources.machine import procfs

PATIENCE = float(os.environ.get("WATCH_TEST_PATIENCE", 240))


class Bench:
    """A folder with the sample jobs. It knows every process that it started by a variable that they inherit."""

    def __init__(self, folder):
        self.folder, self.mark = folder, uuid.uuid4().hex
        shutil.copytree(FIXTURES / "watch" / "jobs", folder, dirs_exist_ok=True)
        foreign = ("NCCL_", "TORCH_", "CUDA_", "SLURM_", "PYTHONPATH")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.env |= {"TEST_BENCH": self.mark, "OMP_NUM_THREADS": "1"}

    @staticmethod
    def torchrun(ranks, *words):
        return [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={ranks}", *words]

    def start(self, command, *options, name="doctor", env=None, watched=True, **popen):
        prefix = [DOCTOR, "run", "--dir", "run", *map(str, options), "--"] if watched else []
        with open(self.folder / f"{name}.out", "wb") as out, open(self.folder / f"{name}.err", "wb") as err:
            popen = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, "start_new_session": True, **popen}
            return subprocess.Popen([*prefix, *map(str, command)], cwd=self.folder, env=self.env | (env or {}), **popen)

    def run(self, command, *options, **more):
        return self.wait(self.start(command, *options, **more))

    def wait(self, process):
        try:
            return process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            said = (f"{path.name}:\n{self.read(path.name)[-8000:]}" for path in sorted(self.folder.glob("*.err")))
            pytest.fail("\n".join([f"It still ran after {PATIENCE:g} s.", *said]))

    def read(self, name):
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else ""

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, self.read("doctor.err")
            time.sleep(0.05)
        return found

    def until_written(self, name, text, times=1):
        self.until(lambda: " ".join(self.read(name).split()).count(text) >= times)

    def report(self):
        return report("parse", "run", cwd=self.folder)

    def headline(self):
        found = self.report()["findings"][0]
        return found["id"], found["role"], found["ranks"]

    def watches(self):
        files = Path(self.folder, "run").glob("facts.*.json")
        return [json.loads(file.read_text())["facts"]["watches"][0] for file in files]

    def watch(self):
        (watch,) = self.watches()
        return watch

    def processes(self):
        return [task.pid for task in procfs.tasks() if procfs.environment(task.pid).get("TEST_BENCH") == self.mark]

    def assert_nothing_is_left(self):
        deadline = time.monotonic() + 10
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert [procfs.arguments(pid) for pid in self.processes()] == []


@pytest.fixture
def bench(tmp_path):
    if not sys.platform.startswith("linux"):
        pytest.skip("run needs Linux")
    made = Bench(tmp_path)
    yield made
    for pid in made.processes():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _pythons():
    """This one, and the oldest supported and the newest that are at hand."""
    candidates = [*Path.home().glob(".pyenv/versions/3.*/bin/python"), *Path("/usr/bin").glob("python3.*[0-9]")]
    found = {}
    for path in candidates:
        name = path.parts[-3] if path.name == "python" else path.name.removeprefix("python")
        if (minor := name.split(".")[1]).isdecimal():
            found[int(minor)] = str(path)
    found[sys.version_info.minor] = sys.executable
    return {"3.8": found.get(8), "newest": found[max(found)]}


@pytest.fixture(params=["3.8", "newest"])
def python(request):
    return _pythons()[request.param] or pytest.skip("no Python 3.8 is installed")


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """The variables that give a job two stand-in GPUs and a stand-in torch."""
    if not shutil.which("cc"):
        pytest.skip("the stand-in driver needs a C compiler")
    folder, source = tmp_path_factory.mktemp("driver"), FIXTURES / "watch" / "stand_in"
    build = ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", folder / "libcuda.so.1", source / "libcuda.c"]
    subprocess.run(build, check=True)
    return {"LD_LIBRARY_PATH": str(folder), "PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": "1"}
