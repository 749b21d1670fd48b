"""The thread that reports progress, and says where the process is when there is none."""

from __future__ import annotations

import os
import sys

# By name, before gevent or a test's clock can replace them.
from _thread import allocate_lock, get_ident, start_new_thread
from time import monotonic, sleep, time

from . import cuda, groups, record, threads
from .record import HEARTBEAT_SECONDS, quietly, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

SAMPLE_SECONDS, SAMPLE_FOR = 0.02, 600
"""Until the driver starts. That takes it a tenth of a second or more, so a sample falls on the guilty line."""
EAGER_SECONDS, EAGER_FOR = 0.1, 3
"""After news: a rank that is about to be killed should have told which GPU it took."""
CONTEXT_BEATS, STILL_BEATS = 30, 2


class Heartbeat:
    def __init__(self) -> None:
        self.busy = allocate_lock()
        self.subject = get_ident()
        self.started = self.stopped = self.closing = False
        self.sample_until = 0.0
        self.extra_progress = 0
        """What the groups' counts miss: replays of CUDA graphs, and calls to backends that keep no count."""
        self._beats = self._still = 0
        self._counted, self._marked, self._reported = 0, -1, -1
        self._queues: dict[str, tuple[int, int]] = {}
        self._asked = self._dumped = ""

    def start(self, sample: bool = False) -> None:
        if sample:
            self.sample_until = monotonic() + SAMPLE_FOR
        if not self.started:
            self.started = True
            start_new_thread(self._run, ())  # Unknown to `threading`, so nothing lists or joins it.

    def settle(self) -> None:
        """Returns once the thread is out of torch's code, where an ending interpreter would abort it."""
        if self.busy.acquire(timeout=5):
            self.busy.release()

    def _run(self) -> None:
        quietly(threads.take_only_requests)
        quietly(threads.answer_requests)
        last_beat = last_sample = 0.0
        while True:
            with self.busy:
                if self.stopped:
                    return
                now = monotonic()
                sampling = "driver" not in state and now < self.sample_until
                eager = time() - state.get("noted", 0) < EAGER_FOR
                if sampling:
                    quietly(self._sample, now - last_sample)
                    last_sample = monotonic()
                elif eager:
                    quietly(cuda.check_contexts)
                if now - last_beat >= HEARTBEAT_SECONDS:
                    last_beat = now
                    quietly(threads.show_life)
                    quietly(self._beat)
            sleep(SAMPLE_SECONDS if sampling else EAGER_SECONDS if eager else HEARTBEAT_SECONDS)

    def _sample(self, gap: float) -> None:
        if state.get("in_call"):
            return
        frame = record.frame_of(self.subject)
        here = record.stack(frame) if frame else None
        del frame
        # After a long gap the call kept the GIL and has only just returned. Otherwise the last sample was inside it.
        if not cuda.check_driver(here if gap > 3 * SAMPLE_SECONDS else state.get("sampled")):
            state["sampled"] = here

    def _beat(self) -> None:
        self._beats += 1
        if "joined" not in state and os.path.exists(os.path.join(record.FOLDER, f"{state['parent']}.joined")):
            self.sample_until = 0
            return  # A helper of a rank, such as a data loader.
        if not self.closing:
            quietly(groups.refresh)
        progress = self._progress()
        moved, self._reported = progress != self._reported, progress
        self._still = 0 if moved else self._still + 1
        if moved:
            state.update(threads=[], calls=[])
            self._asked = ""
        else:
            quietly(self._record_position)
        self.report()
        if self._beats % CONTEXT_BEATS == 0 or not any(active for _, active in state.get("devices", ())):
            cuda.check_contexts()
        if self._still >= STILL_BEATS and not self.closing and "joined" in state:
            self._ask_recorder()

    def _progress(self) -> int:
        self._counted = sum(group["count"] + 1 for group in state.get("groups", {}).values())
        return self._counted + self.extra_progress

    def report(self) -> None:
        state["progress"] = self._progress()
        if "joining" not in state:
            state["modules"] = len(sys.modules)
        record.publish()

    def _record_position(self) -> None:
        frames = threads.frames(self.subject)
        state["threads"] = threads.stacks(frames)
        call = next(filter(None, map(_distributed_call, frames.values())), None)
        # A mark on the frame tells a new call from the old one. Keeping the frame would keep its tensors alive.
        if call is not None and call.f_trace_lines:
            call.f_trace_lines = False
            if self._marked == self._counted:
                self.extra_progress += 1
            self._marked = self._counted
        if "joined" in state and not self.closing:
            queues = groups.queues()
            if self._still > 1 and any(queues[key][0] != self._queues.get(key, (0,))[0] for key in queues):
                self.extra_progress += 1  # NCCL counts sends and receives apart.
            self._queues = queues

    def _ask_recorder(self) -> None:
        """Reads the Flight Recorder, which is slow, if this rank has unfinished work or the doctor asks for it."""
        try:
            with open(os.path.join(record.FOLDER, "request")) as file:
                request = file.read()
        except OSError:
            request = ""
        unfinished = not self._queues or any(queued != ended for queued, ended in self._queues.values())
        question = f"{self._queues} {request}"
        waited = any(call["pending"] for call in state["calls"])
        if question != self._asked and (request or waited or (unfinished and self._worth_asking())):
            self._asked = question
            # The first stacks take torch many seconds, so say that this rank waits before that.
            state["calls"] = state["calls"] or groups.calls(stacks=False)
            state.update(calls=_slowly(lambda: groups.calls(stacks=True)), answered=request)
            record.publish()
        if request and request != self._dumped:
            self._dumped = request
            if trace := _slowly(groups.nccl_dump):
                record.write("trace", trace)

    def _worth_asking(self) -> bool:
        # Old releases have no status to go by, and a job with long steps must not pay in each of them.
        return bool(self._queues) or self._still >= 30


def _slowly(read: Callable[[], Any]) -> Any:
    """Warns the doctor that this thread falls silent, or it would suspect the job of holding the GIL."""
    state["reading"] = True
    try:
        record.publish()
        return read()
    finally:
        del state["reading"]


def _distributed_call(frame: FrameType | None) -> FrameType | None:
    """Returns the outermost frame of torch.distributed's own functions."""
    call = None
    while frame is not None:
        if frame.f_code.co_filename.endswith("distributed_c10d.py"):
            call = frame
        frame = record.caller_of(frame)
    return call
