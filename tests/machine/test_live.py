"""The installed command on this machine, with faults planted for real."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from support import DOCTOR, doctor, report

pytestmark = pytest.mark.slow
BARE = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CACHE_HOME") if name in os.environ}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def scan(*words, **environ):
    return report("scan", *words, env={**BARE, **environ})


def messages(found):
    return {finding["id"]: finding["message"] for finding in found["findings"]}


def scan_in_namespaces(setup, *words):
    unshare = ["unshare", "--map-root-user", "--net", "--mount", "--uts"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs unshare, ip and the right to make namespaces")
    command = [*unshare, "sh", "-ec", f'{setup}; exec "$@"', "sh", DOCTOR, "scan", "--format", "json", *words]
    done = subprocess.run(command, env=BARE, capture_output=True, text=True, timeout=300)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_a_machine_without_a_gpu_is_a_warning():
    found = scan()
    if found["facts"]["machines"][0]["gpus"]:
        pytest.skip("this machine has a GPU")
    assert (found["verdict"], found["findings"][0]["id"]) == ("warning", "no-gpu-visible")
    assert [doctor("scan", *words, env=BARE).returncode for words in ((), ("--strict",))] == [0, 1]


def test_the_stack_is_what_torch_itself_says():
    torch = pytest.importorskip("torch")
    stack = scan()["facts"]["machines"][0]["stack"]
    assert (stack["torch_version"], stack["torch_cuda"]) == (torch.__version__, torch.version.cuda)
    assert stack["has_nccl"] == torch.distributed.is_nccl_available()
    assert stack["has_libuv"] or sys.platform != "linux"


@linux_only
@pytest.mark.parametrize(
    ("environ", "rule", "says"),
    [
        ({"CUDA_AVAILABLE_DEVICES": "0"}, "misspelled-env-var", "Did you mean CUDA_VISIBLE_DEVICES?"),
        ({"CUDA_VISIBLE_DEVICES": "0,0"}, "invalid-visible-devices", "GPU 0 twice"),
        ({"NCCL_SOCKET_IFNAME": "eth9"}, "socket-ifname-no-match", "eth9 matches no interface"),
        ({"NCCL_P2P_DISABLED": "1"}, "misspelled-env-var", "Did you mean NCCL_P2P_DISABLE?"),
        ({"NCCL_IB_DISABLE": "true"}, "invalid-nccl-setting", "as 0"),
        ({"RANK": "2", "WORLD_SIZE": "2"}, "rank-config-mismatch", "RANK=2 does not exist"),
    ],
)
def test_a_planted_setting_is_the_headline(environ, rule, says):
    headline = scan(**environ)["findings"][0]
    assert headline["id"] == rule
    assert says in headline["message"]


@linux_only
def test_a_taken_port_is_named_with_its_holder():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        assert f"by process {os.getpid()}" in messages(scan(MASTER_PORT=port))["port-in-use"]
        assert "port-in-use" not in messages(scan(MASTER_PORT=port, RANK="1", WORLD_SIZE="2"))
    assert "port-in-use" not in messages(scan(MASTER_PORT=port))


def test_secrets_are_never_collected():
    names = ("HF_TOKEN", "AWS_SECRET_ACCESS_KEY", "NCCL_SITE_PASSWORD", "TORCH_HUB_LOGIN", "FI_EFA_AUTH", "SLURM_JWT")
    found = scan(**dict.fromkeys(names, "opensesame"), NCCL_DEBUG="INFO")
    assert "opensesame" not in json.dumps(found)
    assert "NCCL_DEBUG" in json.dumps(found)


@linux_only
@pytest.mark.parametrize("format_name", ["text", "markdown", "json"])
def test_values_that_are_not_text_break_nothing(format_name):
    names = ("NCCL_SOCKET_IFNAME", "CUDA_VISIBLE_DEVICES", "NCCL_ALGO", "LOCAL_SIZE", "MASTER_ADDR", "NCCL_DEBU\udcff")
    environ = {**BARE, **dict.fromkeys(names, "\udcff\x1b[2J..$(x)"), "RANK": "9" * 5000, "NCCL_CONF_FILE": "/dev/zero"}
    done = doctor("scan", "--format", format_name, env=environ)
    assert (done.returncode, done.stderr) == (1, "")
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--nproc", "0"], "not a whole number above 0"),
        (["--timeout", "nan"], "not a number of seconds"),
        (["--python", "/no/such/python"], "--python /no/such/python is not a program"),
        (["--pid", "1", "--nproc", "2"], "leave out --nproc"),
    ],
)
def test_wrong_usage_is_explained(words, says):
    done = doctor("scan", *words)
    assert done.returncode == 2
    assert says in done.stderr


@linux_only
def test_a_python_that_fails_costs_only_the_stack():
    found = scan("--python", shutil.which("false"), NCCL_DEGUB="INFO")
    assert "misspelled-env-var" in messages(found)
    assert any("exited with status 1" in gap["why"] for gap in found["not_checked"])


def test_a_bridge_a_small_shm_and_few_files():
    setup = (
        "ip link set lo up; ip link add br-1f2e type veth peer name ens5; ip addr add 172.18.0.1/16 dev br-1f2e;"
        "ip link set br-1f2e up; ip link set ens5 up; mount -t tmpfs -o size=64m tmpfs /dev/shm; ulimit -n 200"
    )
    found = messages(scan_in_namespaces(setup, "--nproc", "2", "--nnodes", "2"))
    assert "br-1f2e (172.18.0.1)" in found["wrong-network-interface"]
    assert "64 MiB free" in found["shm-too-small"]
    assert "only 200 files" in found["open-files-limit"]


def test_a_master_that_does_not_resolve():
    found = messages(scan_in_namespaces("ip link set lo up; export MASTER_ADDR=head.invalid"))
    assert "head.invalid" in found["hostname-unresolved"]


def test_rdma_ports_are_read_from_sysfs():
    setup = (
        "ip link set lo up; mount -t tmpfs tmpfs /sys/class; cd /sys/class;"
        "mkdir -p infiniband/mlx5_0/ports/1 infiniband_verbs/uverbs99; echo mlx5_0 > infiniband_verbs/uverbs99/ibdev;"
        "cd infiniband/mlx5_0/ports/1; echo '4: ACTIVE' > state; echo InfiniBand > link_layer"
    )
    assert "mlx5_0 cannot be opened" in messages(scan_in_namespaces(setup, "--nnodes", "2"))["ib-device-open-failed"]


@linux_only
def test_inside_a_torchrun_worker_the_jobs_own_port_is_no_finding(tmp_path):
    pytest.importorskip("torch")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--master-port={port}", "--no-python"]
    saved = tmp_path / "scan.json"
    subprocess.run([*launcher, DOCTOR, "scan", "--format", "json", "--output", saved], env=BARE, timeout=300)
    found = json.loads(saved.read_text())
    launch = found["facts"]["machines"][0]["launch"]
    assert (launch["launcher"], launch["rank"], launch["nproc"], launch["port"]) == ("torchrun", 0, 1, port)
    assert found["verdict"] != "failure"
