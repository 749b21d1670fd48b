"""Reads a Python stack: the job's own line in it, and the call of torch.distributed that it is in."""

import linecache
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from nccl_doctor.domain.frameworks import RAY_BARRIER, collective_of
from nccl_doctor.domain.inner_calls import hides_its_caller, inner_call
from nccl_doctor.domain.operations import DDP_SYNC, DDP_SYNC_CALLS
from nccl_doctor.facts.evidence import Evidence, Frame, SourceLine
from nccl_doctor.facts.hang import Activity
from nccl_doctor.words import encodable

RawStack = Sequence[tuple[str, int | None, str, str | None]]
"""Outermost first: the file, the line, the function, and the module whose top level runs."""

KEPT_FRAMES = 30
MAX_LINE = 200
_RENDEZVOUS_CALLS = ("init_process_group", "new_group", "split_group", "new_subgroups", "new_subgroups_by_enumeration")
_COLLECTIVE = re.compile(
    r"_?(all_?reduce|all_?gather|all_to_all|reduce|broadcast|gather|scatter|(monitored_)?barrier|i?send|i?recv|batch_i)"
)
_LAUNCHER_RENDEZVOUS_CALLS = ("next_rendezvous", "_rendezvous", "_create_tcp_store")
_RAY_BARRIERS = ("_sync_checkpoint_dir_name_across_ranks", "broadcast_from_rank_zero", "barrier")
_WAITS_IN_NATIVE_CODE = re.compile(
    r"/torch/(distributed/(?!checkpoint|elastic|launcher)|nn/parallel/distributed\.py|autograd/(graph|__init__)\.py)"
)
_DISPATCHER = re.compile(r"/torch/(_ops\.py|_compile\.py|_dynamo/|_library/|utils/_)")
_BACKWARD = ("backward", "_engine_run_backward")
_INSTALLED = re.compile(r".*-packages/(.+?)(?:/__init__)?\.py")


def frames(stack: RawStack | None) -> tuple[Frame, ...]:
    return tuple(Frame(encodable(file), line, encodable(function)) for file, line, function, _ in stack or ())


def source_line(stack: RawStack | None, folder: str | None = None, exact: bool = True) -> SourceLine | None:
    """Finds the innermost line of the job's own code. Relative file names count from `folder`."""
    if not stack:
        return None
    listed = frames(stack)
    own = [index for index, frame in enumerate(listed) if not frame.is_library]
    # A job that is installed as a package has no line outside site-packages.
    own = own or [i for i, f in enumerate(listed) if "-packages/" in f.file and "/torch/" not in f.file]
    own = own or [i for i, f in enumerate(listed) if f.file in ("<string>", "<stdin>")]  # `python -c`
    frame = listed[own[-1] if own else -1]
    module = imported_at = None
    for index, (outer, inner) in enumerate(pairwise(listed)):
        if index in own and inner.file.startswith("<frozen importlib"):
            module = next((name for *_, name in stack[index + 1 :] if name), None)
            imported_at = Evidence(_path(outer, folder), outer.line, _text(outer, folder) or f"import {module}")
    text = _text(frame, folder)
    callee = _callee(listed[own[-1] + 1 :] if own else ())
    return SourceLine(_path(frame, folder), frame.line, frame.function, text, module, imported_at, exact, callee)


def _callee(inner: Sequence[Frame]) -> str | None:
    """Names the framework's call that a line makes: the first that is a collective, past any decorators."""
    calls = [(m[1].replace("/", "."), f.function) for f in inner if (m := _INSTALLED.fullmatch(f.file))]
    known = [call for call in calls if collective_of(*call) or inner_call(*call)]
    return next((".".join(call) for call in (*(call for call in calls if hides_its_caller(*call)), *known)), None)


def _path(frame: Frame, folder: str | None) -> str:
    """Returns the frame's file, relative to the folder where the job started if it lies there."""
    return frame.file.removeprefix(folder + os.sep) if folder else frame.file


def _text(frame: Frame, folder: str | None) -> str | None:
    path = os.path.join(folder or "", frame.file)
    if frame.line is None or not _is_file(path):
        return None
    return encodable(linecache.getline(path, frame.line).strip()[:MAX_LINE]) or None


_is_file = lru_cache(maxsize=1024)(os.path.isfile)
"""Asked once, early in the job: the file system may be the very thing that hangs later."""


def activity(stack: RawStack | None) -> tuple[Activity, str | None]:
    """Returns what the outermost call into torch.distributed waits for, and that call's name."""
    for file, _, function, _ in stack or ():
        if file.endswith("distributed_c10d.py"):
            if function == "destroy_process_group":
                return "leaving", None
            if function in _RENDEZVOUS_CALLS:
                return "rendezvous", function
            if _COLLECTIVE.match(function):
                return "collective", function
        elif "torch/distributed/" in file and function in _LAUNCHER_RENDEZVOUS_CALLS:
            return "rendezvous", "the launcher's rendezvous"
        elif "torch/" in file and function in DDP_SYNC_CALLS:
            return "collective", DDP_SYNC
        elif "/ray/train/" in file and function in _RAY_BARRIERS:
            return "collective", RAY_BARRIER
    return "busy", None


def waits_for_work(at: SourceLine | None, stack: Sequence[Frame]) -> bool:
    """Whether a thread is in the `wait()` of an asynchronous call. Any `wait` written in Python would have a frame."""
    if at is None or not stack:
        return False
    return (stack[-1].line, stack[-1].function) == (at.line, at.function) and ".wait()" in (at.text or "")


def blocked_activity(stack: RawStack | None) -> tuple[Activity, str | None]:
    """Like `activity`, for a blocked thread without a recorder. DDP and FSDP wait in C++, where no frame shows it."""
    found = activity(stack)
    innermost = next((frame for frame in reversed(stack or ()) if not _DISPATCHER.search(frame[0])), None)
    if found[0] != "busy" or innermost is None or not _WAITS_IN_NATIVE_CODE.search(innermost[0]):
        return found
    return "collective", "backward" if innermost[2] in _BACKWARD else None
