"""Where `--output` goes: a whole file or none, and never over an input."""

import contextlib
import errno
import os
import socket
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts

SCRIPT_SUFFIXES = (".py", ".ipynb", ".sh", ".bash", ".sbatch", ".slurm")
RULE_SUFFIXES = (".yaml", ".yml")
DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def expand(template: str) -> str:
    """Fills in `%h`, the host name, and `%%`, a percent sign."""
    if not template:
        raise DoctorError("--output needs a file name.")
    host = socket.gethostname().replace(os.sep, "_")
    return os.path.expanduser("%".join(part.replace("%h", host) for part in template.split("%%")))


def protect_inputs(path: str, inputs: Sequence[str], rule_folders: Iterable[str], facts: Facts) -> None:
    if not os.path.isfile(path):
        return
    read = [*inputs, *(name for job in facts.jobs for name in job.files), *(script.file for script in facts.scripts)]
    # A search for scripts opens nothing else, so its report may be written again into the folder that it checks.
    only_scripts = facts.scripts and not (facts.jobs or facts.machines or facts.watches or facts.probe)
    if (
        any(_is_same(path, name) for name in read)
        or (_is_inside(path, inputs) and (not only_scripts or path.endswith(SCRIPT_SUFFIXES)))
        or (_is_inside(path, rule_folders) and path.endswith(RULE_SUFFIXES))
    ):
        raise DoctorError(f"--output would overwrite {path}, which is one of the inputs. Choose another file.")


def _is_same(path: str, other: str) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(0) if other == "-" else os.stat(other))
    except (OSError, ValueError):
        return False


def _is_inside(path: str, folders: Iterable[str]) -> bool:
    parents = {*Path(os.path.realpath(path)).parents, *Path(os.path.abspath(path)).parents}
    return any(_is_same(str(parent), folder) for folder in folders if os.path.isdir(folder) for parent in parents)


def write(path: str, text: str) -> bool:
    """Writes the text, atomically if `path` is a plain file and not a device or a pipe. Returns whether it is."""
    data = text.encode("utf-8", "backslashreplace")
    if os.path.isdir(path) or path.endswith(("/", os.sep)):
        raise DoctorError(f"--output names a folder, {path}. Give it a file name.")
    try:
        if path.startswith(DESCRIPTORS) or (os.path.exists(path) and not os.path.isfile(path)):
            _append(path, data)
            return False
        try:
            _replace(os.path.realpath(path), data)
        except OSError as error:
            # A file that is mounted by itself, such as Kubernetes' /dev/termination-log, can only be written in place.
            if error.errno not in (errno.EBUSY, errno.EACCES, errno.EROFS) or not os.path.isfile(path):
                raise
            with open(path, "wb") as file:
                file.write(data)
    except BrokenPipeError:
        raise
    except (FileExistsError, NotADirectoryError):
        raise DoctorError(f"The report could not be written to {path}: a part of that path is not a folder.") from None
    except OSError as error:
        raise DoctorError(f"The report could not be written to {path}: {error.strerror}.") from None
    return True


def _append(path: str, data: bytes) -> None:
    # Opening these two by name fails when they are sockets, or belong to another user as after `su`.
    descriptor = {"/dev/stdout": 1, "/dev/stderr": 2}.get(path)
    with open(os.dup(descriptor), "wb") if descriptor else open(path, "ab") as device:
        device.write(data)


def _replace(path: str, data: bytes) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".nccl-doctor-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with contextlib.suppress(OSError):  # No earlier file, or a file system without modes.
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
