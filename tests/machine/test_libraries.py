"""The real children, pynvml and dynamic loader, on small libraries that stand in for the driver, NCCL and torch."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from subprocess import PIPE

import pytest
from support import FIXTURES, report

from nccl_doctor.sources.machine.interpreter import choose_python
from nccl_doctor.sources.machine.scan import scan_machine

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a compiler")
TORCH_CUDA = "int ncclCommRegister(void); int c10d_ProcessGroupNCCL(void) { return ncclCommRegister(); }"
IMPORT_TORCH = "import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + '/lib/libtorch_cuda.so', os.RTLD_NOW)\n"


def build(target, source, *options):
    target.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{target.name}", "-o", target, "-x", "c", "-", *options]
    subprocess.run(command, input=source, text=True, check=True)
    return target


def build_nccl(folder, code, more=""):
    return build(folder / "libnccl.so.2", f"int ncclGetVersion(int *out) {{ *out = {code}; return 0; }} {more}")


@pytest.fixture
def job(tmp_path):
    """A virtual environment that is laid out like one with a CUDA build of torch."""
    home = tmp_path / "my env"
    venv.create(home, symlinks=True)
    (site,) = home.glob("lib/python*/site-packages")
    more = 'int ncclCommRegister(void) { return 0; } const char *a = "x", *name = "NCCL_DEBUGS";'
    nccl = build_nccl(site / "nvidia/nccl/lib", 22809, more)
    run_path = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../../nvidia/nccl/lib"
    build(site / "torch/lib/libtorch_cuda.so", TORCH_CUDA, f"-L{nccl.parent}", "-l:libnccl.so.2", run_path)
    build(site / "torch/lib/libtorch_python.so", 'const char *a = "x", *flags = "sm_75 sm_80 sm_90a compute_120";')
    (site / "torch/version.py").write_text("__version__ = '2.11.0+cu130'\ncuda = '13.0'\n")
    (site / "torch/__init__.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w').close()\n{IMPORT_TORCH}")
    (site / "torch-2.11.0.dist-info").mkdir()
    (site / "torch-2.11.0.dist-info/METADATA").write_text("Requires-Dist: nvidia-nccl-cu13==2.28.9; os_name\n")
    return home / "bin/python"


@pytest.fixture
def scan(job, tmp_path):
    for name in ("libnvidia-ml.so.1", "libcuda.so.1"):
        build(tmp_path / "driver" / name, (FIXTURES / "machine/driver.c").read_text())
    base = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CACHE_HOME") if name in os.environ}
    base |= {"LD_LIBRARY_PATH": str(tmp_path / "driver"), "VIRTUAL_ENV": str(job.parents[1]), "MASTER_PORT": "0"}
    return lambda *words, **environ: report("scan", "--ignore", "shm-too-small", *words, env=base | environ)


def ids(found):
    return [finding["id"] for finding in found["findings"] if finding["role"] in ("cause", "risk")]


def test_a_healthy_machine_is_clean_and_torch_is_not_imported(scan, tmp_path):
    found = scan(CUDA_VISIBLE_DEVICES="1", NCCL_DEBUGS="a name that this libnccl reads")
    machine = found["facts"]["machines"][0]
    assert (found["verdict"], ids(found)) == ("clean", [])
    assert not (tmp_path / "imported").exists()
    assert machine["stack"]["architectures"] == ["sm_75", "sm_80", "sm_90a", "compute_120"]
    assert (machine["stack"]["nccl_version"], machine["stack"]["nccl_expected"]) == ("2.28.9", "2.28.9")
    assert [gpu["cuda_index"] for gpu in machine["gpus"]] == [None, 0]
    expected = {
        "bus_id": "0000:b2:00.0",
        "has_kernels": True,
        "memory_total": 48 << 30,
        "compute_mode": "default",
        "mig": None,
        "ecc_uncorrected": 0,
        "remap_pending": False,
        "pcie_width": 16,
        "fabric_state": "completed",
        "links": ["NV4", "X"],
        "p2p": [True, None],
    }
    assert {name: machine["gpus"][1][name] for name in expected} == expected
    assert [(holder["pid"], holder["memory"]) for holder in machine["gpus"][1]["holders"]] == [(4242, 1 << 28)]


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"CUDA_VISIBLE_DEVICES": "0", "LOCAL_WORLD_SIZE": "2"}, "duplicate-gpu"),
        ({"FAKE_DRIVER": "mismatch"}, "driver-library-mismatch"),
        ({"FAKE_DRIVER": "reboot"}, "gpu-lost"),
        ({"FAKE_DRIVER": "crash"}, "no-gpu-visible"),
    ],
)
def test_a_fault_is_named(scan, environ, expected):
    assert ids(scan(**environ)) == [expected]


def test_a_newer_gpu_gives_its_fabric_and_links_through_the_newer_calls(scan):
    gpu = scan(FAKE_DRIVER="rack")["facts"]["machines"][0]["gpus"][0]
    assert (gpu["fabric_cluster"], gpu["fabric_clique"]) == ("5a" + "00" * 15, 7)
    assert (gpu["fabric_faults"], gpu["nvlinks_active"], gpu["nvlinks_inactive"]) == (["degraded bandwidth"], 2, 1)


def test_a_hung_driver_costs_a_deadline_and_leaves_no_process(scan, tmp_path):
    pids = tmp_path / "pids"
    found = scan("--timeout", "8", FAKE_DRIVER="hang", FAKE_DRIVER_PIDS=str(pids), NCCL_DEGUB="INFO")
    assert ids(found) == ["gpu-lost", "misspelled-env-var"]
    assert found["facts"]["machines"][0]["driver"]["cuda_version"] == "13.0"
    assert [Path(f"/proc/{pid}").exists() for pid in pids.read_text().split()] == [False, False]


def test_another_process_is_scanned_with_its_own_mask_and_limits(scan, job, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    environ = {"CUDA_VISIBLE_DEVICES": "1", "LD_LIBRARY_PATH": str(tmp_path / "driver")}
    with subprocess.Popen(["sh", "-c", "ulimit -n 300; echo; read x"], stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        (machine,) = scan_machine(str(job), environ=environ, pid=other.pid).machines
    assert ([gpu.cuda_index for gpu in machine.gpus], machine.limits.open_files) == ([None, 0], 300)


def test_an_older_nccl_on_the_library_path_is_confirmed_by_importing_torch(scan, tmp_path):
    old = build_nccl(tmp_path / "old", 21803)
    found = scan(LD_LIBRARY_PATH=f"{old.parent}:{tmp_path / 'driver'}")
    assert ids(found) == ["nccl-library-mismatch"]
    assert f"{old} is NCCL 2.18.3, which lacks ncclCommRegister" in found["findings"][0]["message"]
    assert "undefined symbol" in found["facts"]["machines"][0]["stack"]["import_error"]


def test_a_torch_that_loads_its_own_nccl_first_is_not_fooled(job, tmp_path):
    (start,) = job.parents[1].glob("lib/python*/site-packages/torch/__init__.py")
    own = start.parents[1] / "nvidia/nccl/lib/libnccl.so.2"
    start.write_text(f"import ctypes\nctypes.CDLL({str(own)!r})\n{IMPORT_TORCH}")
    stack = (
        scan_machine(str(job), environ={"LD_LIBRARY_PATH": str(build_nccl(tmp_path / "old", 21803).parent)})
        .machines[0]
        .stack
    )
    assert (stack.nccl_path, stack.nccl_version, stack.nccl_missing_symbols) == (str(own), "2.28.9", ())


def test_a_preloaded_nccl_wins(job, tmp_path):
    newer = build_nccl(tmp_path / "new", 23007, "int ncclCommRegister(void) { return 0; }")
    stack = scan_machine(str(job), environ={"LD_PRELOAD": str(newer)}).machines[0].stack
    assert (stack.nccl_path, stack.nccl_version) == (str(newer), "2.30.7")


def test_a_missing_nccl_is_named(scan, job):
    next(job.parents[1].rglob("libnccl.so.2")).unlink()
    found = scan()
    assert ids(found) == ["nccl-library-mismatch"]
    assert "libnccl.so.2: cannot open shared object file" in found["findings"][0]["message"]


@pytest.mark.slow
def test_the_jobs_python_is_the_first_that_has_torch(job, tmp_path):
    pytest.importorskip("torch")
    venv.create(tmp_path / "empty", symlinks=True)
    assert choose_python(None, {"CONDA_PREFIX": str(job.parents[1])}) == str(job)
    assert choose_python(None, {"VIRTUAL_ENV": str(tmp_path / "empty"), "PATH": str(job.parent)}) == sys.executable
    assert choose_python(str(tmp_path / "empty"), {}) == str(tmp_path / "empty/bin/python")
