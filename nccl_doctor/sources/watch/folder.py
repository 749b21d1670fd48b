"""The run folder. Each host has `facts.<host>.json`, and `<host>/` for its logs and dumps."""

import contextlib
import itertools
import json
import os
import re
import shutil
import socket
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nccl_doctor.sources.machine import procfs

RUNS, LOG = "nccl-doctor-runs", "output.log"
HIDDEN = ".nccl-doctor-"
"""`parse` passes over names that start so."""
PREVIOUS, _OWNER = f"{HIDDEN}previous", f"{HIDDEN}owner"
_STAGGER_SECONDS = 600
"""A host whose doctor was last heard of longer ago than this is no part of a job that starts now."""


def default_path(environment: Mapping[str, str]) -> Path:
    """Names a new run folder. All tasks of one srun get the same."""
    if environment.get("SLURM_STEP_NUM_TASKS", "1") != "1" and (job := _scheduled_job(environment)):
        return Path(RUNS, f"slurm-{job}")
    return Path(RUNS, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")


def _scheduled_job(environment: Mapping[str, str]) -> str:
    names = ("SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT")
    return ".".join(environment[name] for name in names if environment.get(name, "").isdecimal())


class RunFolder:
    def __init__(self, path: Path, environment: Mapping[str, str], shared: bool = False) -> None:
        """Raises OSError if the folder cannot be made. Unless it is `shared`, only this user can read what is in it."""
        self.path, self.root = path, path.absolute()
        self.host = socket.gethostname()
        self._mode = 0o777 if shared else 0o700
        self.root.mkdir(self._mode, parents=True, exist_ok=True)
        if self.root.parent.name == RUNS:
            with contextlib.suppress(OSError):
                (self.root.parent / ".gitignore").write_text("*\n")
        me = procfs.task(os.getpid())
        self._owner = {"host": self.host, "pid": os.getpid(), "birth": me and me.birth, "started": time.time()}
        self._owner["job"] = _scheduled_job(environment)
        self._clear_earlier_run()
        self._hang_files: list[str] = []
        self.own = self._claim()
        self.facts_file = self._facts_file(self.own)

    def _facts_file(self, own: Path) -> Path:
        return self.root / f"facts.{own.name}.json"

    def _claim(self) -> Path:
        name = re.sub(r"[^\w.-]|^\.", "_", self.host) or "host"
        for number in itertools.count(1):
            own = self.root / (name if number == 1 else f"{name}+{number}")  # Several doctors on one host.
            with contextlib.suppress(FileExistsError):
                own.mkdir(self._mode)
                break
        with contextlib.suppress(OSError):
            (own / _OWNER).write_text(json.dumps(self._owner))
        return own

    def _owners(self) -> dict[Path, dict[str, Any]]:
        """Describes the doctor behind each host's folder, with the time of its last write as `heard`."""
        owners = {}
        for file in self.root.glob(f"*/{_OWNER}"):
            with contextlib.suppress(OSError, ValueError, TypeError):
                facts = self._facts_file(file.parent)
                heard = (facts if facts.exists() else file).stat().st_mtime
                owner = {**json.loads(file.read_text()), "heard": heard}
                if self._owner.keys() <= owner.keys():
                    owners[file.parent] = owner
        return owners

    def _clear_earlier_run(self) -> None:
        """Moves an earlier run's files to a hidden folder, or they would be taken for this run's."""
        owners = self._owners()
        here = {own: owner for own, owner in owners.items() if owner["host"] == self.host}
        ended_here = {own: o["heard"] for own, o in here.items() if not procfs.task(o["pid"], o["birth"])}
        # A host that began before this one's last run had ended belongs to that run.
        boundary = max(ended_here.values(), default=0)
        for own, owner in owners.items():
            is_stale = owner["job"] != self._owner["job"] or owner["heard"] < time.time() - _STAGGER_SECONDS
            if own in ended_here or (own not in here and (is_stale or owner["started"] < boundary)):
                with contextlib.suppress(OSError):
                    self._set_aside(own)

    def _set_aside(self, own: Path) -> None:
        previous = self.root / PREVIOUS
        previous.mkdir(self._mode, exist_ok=True)
        shutil.rmtree(previous / own.name, ignore_errors=True)
        own.rename(previous / own.name)
        self._facts_file(own).replace(previous / self._facts_file(own).name)

    def peer_files(self) -> list[Path]:
        return sorted(file for file in self.root.glob("facts.*.json") if file != self.facts_file)

    def evidence(self, with_peers_logs: bool) -> list[Path]:
        """Lists what the doctors have written, and not whatever else the user keeps in this folder."""
        hosts = sorted(self._owners()) if with_peers_logs else [self.own]
        found = [*self.peer_files(), self.facts_file, *hosts]
        return [self.path / path.name for path in found if path.exists()]

    def keep_hang_files(self, files: Mapping[str, bytes]) -> None:
        self._hang_files = list(files)
        for name, data in files.items():
            self.write(self.own / name, data)

    def hide_hang_files(self) -> None:
        """Hides the dumps of a hang that is over, which `parse` would take for a job that still hangs."""
        hidden = self.own / f"{HIDDEN}recovered"
        for name in self._hang_files:
            with contextlib.suppress(OSError):
                hidden.mkdir(exist_ok=True)
                (self.own / name).replace(hidden / name)

    def close_log(self) -> None:
        """Ends the copy of the job's output: what the job says while the doctor kills it is no evidence."""
        with contextlib.suppress(OSError):
            self.write(self.own / LOG, (self.own / LOG).read_bytes())  # Its writers keep the old file.

    def write(self, path: Path, data: bytes) -> None:
        """Writes a file atomically. Raises OSError."""
        draft = self.own / f"{HIDDEN}{path.name}"
        try:
            draft.touch(self._mode & 0o666)
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
