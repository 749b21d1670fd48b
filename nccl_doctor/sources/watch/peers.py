"""What the doctors on the job's other hosts have put in the run folder."""

import contextlib
import json
from pathlib import Path

from nccl_doctor.facts.codec import from_data
from nccl_doctor.facts.watch import Watch
from nccl_doctor.sources.watch.folder import RunFolder
from nccl_doctor.sources.watch.progress import are_stalled


class Peers:
    def __init__(self, folder: RunFolder | None) -> None:
        self._folder = folder
        self._known: dict[Path, tuple[int, Watch]] = {}
        self._in_standstill: set[Path] = set()
        """The hosts that were seen running since this one last made progress."""

    def refresh(self) -> float | None:
        """Reads the peers' files. If one has made progress since the last call, returns how many seconds ago."""
        ages = []
        for file in self._folder.peer_files() if self._folder else ():
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                stamp, (old_stamp, old) = file.stat().st_mtime_ns, self._known.get(file, (None, None))
                if stamp != old_stamp:
                    watch = from_data(Watch, json.loads(file.read_bytes())["facts"]["watches"][0])
                    self._known[file] = stamp, watch
                    still_hangs = watch.standstill and watch.standstill.is_hang
                    if old and not still_hangs and (old.progress != watch.progress or old.overcome != watch.overcome):
                        ages.append(watch.idle_seconds)
        self._in_standstill |= {file for file, (_, watch) in self._known.items() if watch.exit_status is None}
        return min(ages, default=None)

    def moved_on(self) -> None:
        """Notes that this host has made progress, so a host that has ended is no longer part of the job."""
        self._in_standstill.clear()

    @property
    def watches(self) -> list[Watch]:
        return [watch for _, watch in self._known.values()]

    @property
    def are_still(self) -> bool:
        running = [watch.standstill for watch in self.watches if watch.exit_status is None]
        return not self.any_rank_waits and all(part and are_stalled(part.positions) for part in running)

    @property
    def any_rank_waits(self) -> bool:
        """Whether a rank elsewhere waits, or was waiting when a timeout or its own doctor ended it."""
        parts = (self._known[file][1].standstill for file in self._in_standstill)
        return any(position.waits for part in parts if part for position in part.positions)
