"""The job's Python, which need not be the doctor's."""

import glob
import importlib.util
import os
import shutil
import sys
from collections.abc import Mapping

from nccl_doctor.errors import DoctorError
from nccl_doctor.sources.machine.children import Child

_HAS_TORCH = "import importlib.util as u, sys; sys.exit(not getattr(u.find_spec('torch'), 'origin', None))"
_INSIDE_PREFIX = ("bin/python", "Scripts/python.exe", "python.exe")
_TIMEOUT = 10.0


def choose_python(python: str | None = None, environ: Mapping[str, str] | None = None) -> str:
    """`python` if given; else the first with torch of the active environment's, the doctor's and PATH's python3.

    If none has torch, the first of them. Links are not resolved, because that would leave a virtual environment.
    """
    environ = os.environ if environ is None else environ
    if python:
        found = _inside(python) if os.path.isdir(python) else shutil.which(python, path=environ.get("PATH"))
        if found is None:
            raise DoctorError(f"--python {python} is not a program that can be run.")
        return os.path.abspath(found)
    active = [_inside(environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if environ.get(name)]
    on_path = shutil.which("python3", path=environ.get("PATH"))
    candidates = list(dict.fromkeys(filter(None, [*active, sys.executable, on_path])))
    if len(candidates) == 1:
        return candidates[0]
    return next((candidate for candidate in candidates if _has_torch(candidate, environ)), candidates[0])


def _inside(prefix: str) -> str | None:
    return next(filter(None, (shutil.which(os.path.join(prefix, name)) for name in _INSIDE_PREFIX)), None)


def _has_torch(python: str, environ: Mapping[str, str]) -> bool:
    if python == sys.executable and environ.get("PYTHONPATH") == os.environ.get("PYTHONPATH"):
        return bool(getattr(importlib.util.find_spec("torch"), "origin", None))
    prefix = glob.escape(os.path.dirname(os.path.dirname(python)))
    if not prefix.startswith("/usr") and glob.glob(f"{prefix}/lib/python3*/site-packages/torch/version.py"):
        return True
    return Child([python, "-c", _HAS_TORCH], _TIMEOUT, environ).answer().outcome == "ok"
