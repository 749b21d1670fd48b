"""DataLoaders: how many batches each gives this rank, and where its workers are while the job stands still."""

from __future__ import annotations

import os
import sys
from _thread import start_new_thread
from time import sleep

from . import record, threads
from .record import quietly, state
from .wrap import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_LOADERS = 16
_PLAIN_SAMPLERS = ("SequentialSampler", "RandomSampler", "DistributedSampler")
_NOTES = "_nccl_doctor_pass"


def watch_loaders(data: Any) -> None:
    wrap(data.dataloader._BaseDataLoaderIter, "__next__", after=_batch_taken)
    watch_workers(data._utils.worker)


def watch_workers(module: Any) -> None:
    wrap(module, "_worker_loop", before=lambda *_: start_new_thread(quietly, (_report_from_worker,)))


def _batch_taken(arguments: Any, error: BaseException | None) -> None:
    iterator = arguments[0]
    if iterator._num_yielded == 1 and error is None and "joined" in state:
        _pass_begins(iterator)
    notes = iterator.__dict__.get(_NOTES)
    if notes is None:
        return
    state["loader_in_use"] = notes["number"]
    notes["asked"] += 1
    if isinstance(error, StopIteration):
        notes.update(batches=iterator._num_yielded, complete=True)
    elif not notes["complete"]:
        notes["batches"] = iterator._num_yielded


def _pass_begins(iterator: Any) -> None:
    """Tells loaders apart by the stack that reads them, since each epoch may make a new one."""
    known, stack = state.setdefault("loaders", []), record.stack()
    notes = next((loader for loader in known if loader["stack"] == stack), None)
    if notes is None and len(known) < MAX_LOADERS:
        notes = {"number": len(known), "stack": stack, "asked": 0, "batches": 1, "complete": False}
        known.append(notes)
    if notes is not None:
        setattr(iterator, _NOTES, notes)
        length = _length(iterator._index_sampler)
        if length is not None and (length, True) != (notes["batches"], notes["complete"]):
            notes.update(batches=length, complete=True)
            state["loader_in_use"] = notes["number"]
            record.publish()  # A rank that crashes has no time for that.


def _length(batches: Any) -> int | None:
    """Asks only torch's own samplers: another's `__len__` may be slow, or draw random numbers."""
    is_plain = type(batches).__name__ == "BatchSampler" and type(batches.sampler).__name__ in _PLAIN_SAMPLERS
    return len(batches) if is_plain and type(batches.sampler).__module__.startswith("torch.") else None


def _report_from_worker() -> None:
    """Writes nothing in a healthy job, whose loaders start workers all the time."""
    threads.take_only_requests()
    rank = sys.modules["multiprocessing"].parent_process().pid  # Under a fork server, that is not the parent.
    while True:
        sleep(record.HEARTBEAT_SECONDS)
        quietly(threads.show_life)
        if os.path.exists(os.path.join(record.FOLDER, "standstill")):
            quietly(threads.answer_requests)
            state.update(loads_for=rank, threads=threads.stacks(threads.frames()))
            quietly(record.publish)
