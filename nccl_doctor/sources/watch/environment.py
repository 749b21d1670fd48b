"""The job's environment: the user's, plus the agent and the debug settings that they have not chosen themselves."""

import contextlib
import os
import socket
from collections.abc import Mapping
from pathlib import Path

from nccl_doctor.sources.machine import procfs

MARKER = "_NCCL_DOCTOR_WATCH"
AGENT = Path(__file__).resolve().parents[2] / "payloads" / "watched"
DUMP_PREFIX = "nccl_trace_rank_"
_DUMP_FILE = ("TORCH_NCCL_DEBUG_INFO_TEMP_FILE", "TORCH_FR_DUMP_TEMP_FILE")
_DUMP_ON_TIMEOUT = ("TORCH_NCCL_DUMP_ON_TIMEOUT", "TORCH_FR_DUMP_ON_TIMEOUT")
_BUFFER_SIZE = ("TORCH_NCCL_TRACE_BUFFER_SIZE", "TORCH_FR_BUFFER_SIZE")


def users_environment() -> dict[str, str]:
    """Returns our environment without the LC_CTYPE that Python adds in the C locale."""
    environment, original = dict(os.environ), procfs.environment(os.getpid())
    if original and "LC_CTYPE" not in original:
        environment.pop("LC_CTYPE", None)
    return environment


def job_environment(user: Mapping[str, str], folder: Path | None, work: Path | None, beat: float) -> dict[str, str]:
    added: dict[str, str] = {}
    defaults = {}
    chosen = {*user, *_conf_names(user)}
    if work:
        added |= {MARKER: str(work), "_NCCL_DOCTOR_HEARTBEAT": str(beat)}
        added["PYTHONPATH"] = os.pathsep.join(filter(None, [str(AGENT), user.get("PYTHONPATH")]))
        if "CUDA_VISIBLE_DEVICES" in user:
            added["_NCCL_DOCTOR_FIRST_MASK"] = user["CUDA_VISIBLE_DEVICES"]
    if folder and "NCCL_DEBUG" not in chosen:
        defaults["NCCL_DEBUG"] = "INFO"
        if "NCCL_DEBUG_FILE" not in chosen:
            defaults["NCCL_DEBUG_FILE"] = str(folder).replace("%", "%%") + "/nccl.%h.%p.log"
    if folder and chosen.isdisjoint(_DUMP_FILE):
        defaults["TORCH_FR_DUMP_TEMP_FILE"] = str(folder / DUMP_PREFIX)
    if chosen.isdisjoint(_BUFFER_SIZE):
        defaults["TORCH_FR_BUFFER_SIZE"] = "2000"
    if chosen.isdisjoint(_DUMP_ON_TIMEOUT):
        defaults["TORCH_FR_DUMP_ON_TIMEOUT"] = "1"
    # The copies let the agent tell our values from those that the job sets later.
    added |= defaults | {f"_NCCL_DOCTOR_{name}": value for name, value in defaults.items()}
    if "NCCL_RAS_ADDR" not in chosen:  # On the usual port, all jobs of one user answer in turn.
        with contextlib.suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            added["NCCL_RAS_ADDR"] = f"127.0.0.1:{probe.getsockname()[1]}"
    return {**user, **added}


def _conf_names(user: Mapping[str, str]) -> list[str]:
    """Lists the variables in NCCL's conf files, which a value of ours in the environment would override."""
    names = []
    for path in (user.get("NCCL_CONF_FILE") or f"{user.get('HOME', '')}/.nccl.conf", "/etc/nccl.conf"):
        with contextlib.suppress(OSError):
            names += [line.partition("=")[0] for line in Path(path).read_text(errors="replace").splitlines()]
    return names
