"""One doctor among those of a job. Member 0 posts numbered requests, and every member posts its reply."""

import contextlib
import ipaddress
import os
import re
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import from_data, to_data
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Rendezvous
from nccl_doctor.records import read_only
from nccl_doctor.sources.probe.reach import Beacon, Target, try_targets
from nccl_doctor.sources.probe.rendezvous import RendezvousError
from nccl_doctor.sources.probe.runner import TrialRunner
from nccl_doctor.sources.probe.settings import is_permitted
from nccl_doctor.sources.probe.store import Store, StoreError
from nccl_doctor.sources.probe.trial import RankReport, Trial

Record = TypeVar("Record")
SLACK_SECONDS = 30.0
"""What a doctor may need beyond a trial's own deadline."""


@read_only
class Hello:
    expected: int = 0
    host: str = ""
    host_id: str = ""
    """The same for the members of one host, even where two hosts have one name."""
    address: str = ""
    gpus: tuple[int, ...] = ()
    uuids: tuple[str, ...] = ()
    nonce: str = ""


@read_only
class Ending:
    status: int = 1
    facts: Facts | None = None
    """Only for members that write a report of their own; likewise the log."""
    log: str = ""


@read_only
class Request:
    kind: Literal["describe", "reach", "trials", "end"] = "end"
    members: tuple[int, ...] = ()
    """Those that are to reply."""
    listen: bool = False
    targets: tuple[Target, ...] = ()
    trials: tuple[Trial, ...] = ()
    ending: Ending | None = None


@read_only
class Reply:
    machine: Machine | None = None
    not_checked: tuple[NotChecked, ...] = ()
    port: int = 0
    token: str = ""
    errors: tuple[str, ...] = ()
    reports: tuple[RankReport, ...] = ()


class Member:
    def __init__(
        self,
        rendezvous: Rendezvous,
        store: Store,
        runner: TrialRunner,
        scan: Facts,
        gpus: tuple[int, ...],
        timeout: float,
    ) -> None:
        self.rendezvous, self.store, self.runner, self.scan = rendezvous, store, runner, scan
        self._gpus, self._timeout = gpus, timeout
        self._beacon: Beacon | None = None
        self.requests = 0
        self.pause = max(0.05, rendezvous.expected / 1000)  # All members poll one store, so many must ask less often.

    def read(self, record: type[Record], key: str, deadline: float, pause: float = 0.02) -> Record | None:
        """Wait for a value in the store."""
        while (data := self.store.get(key)) is None and time.monotonic() < deadline:
            time.sleep(pause)
        return None if data is None else from_data(record, data)

    @contextlib.contextmanager
    def registered(self) -> Iterator[None]:
        """Take this member's number in the store, and turn the loss of the store into a RendezvousError."""
        number, own = self.rendezvous.member, self._hello()
        try:
            self.store.put(f"hello/{number}", to_data(own))
            if (first := self.read(Hello, f"hello/{number}", 0)) and first.nonce != own.nonce:
                raise RendezvousError("conflict", f"{first.host} and {own.host} are both number {number}")
            yield
        except (OSError, ValueError) as error:
            raise RendezvousError("lost", getattr(error, "strerror", None) or str(error)) from None

    def _hello(self) -> Hello:
        machine = self.scan.machines[0]
        addresses = sorted(address for interface in machine.network.interfaces or () for address in interface.addresses)
        host_id = f"{machine.host}/{zlib.crc32(' '.join(addresses).encode()):08x}"
        known = {gpu.cuda_index: gpu.uuid for gpu in machine.gpus if not gpu.mig}
        uuids = tuple(known.get(i) or f"{host_id}/{machine.mask and machine.mask.value}/{i}" for i in self._gpus)
        address, nonce = self.store.local_address, os.urandom(8).hex()
        return Hello(self.rendezvous.expected, machine.host, host_id, address, self._gpus, uuids, nonce)

    def follow(self, patience: float) -> Ending:
        """Answer member 0's requests until the last."""
        while request := self.read(Request, f"request/{self.requests}", time.monotonic() + patience, self.pause):
            self.answer(request)
            if request.kind == "end":
                return request.ending or Ending()
        raise StoreError(f"member 0 said nothing for {patience:.0f} s")

    def answer(self, request: Request) -> None:
        self.runner.end_ranks()
        if self.rendezvous.member in request.members:
            self.store.put(f"reply/{self.requests}/{self.rendezvous.member}", to_data(self._reply(request)))
        self.requests += 1

    def close(self) -> None:
        if self._beacon:
            self._beacon.close()

    def _reply(self, request: Request) -> Reply:
        me = self.rendezvous.member
        if request.kind == "describe":
            if request.listen:
                self._beacon = self._beacon or Beacon()
            port, token = (self._beacon.port, self._beacon.token) if self._beacon else (0, "")
            return Reply(self.scan.machines[0], self.scan.not_checked, port, token)
        if request.kind == "reach":
            return Reply(errors=try_targets([target for target in request.targets if me in target.testers]))
        for number, trial in enumerate(request.trials):
            if me in trial.members:
                reports = self._perform(trial, f"{self.requests}/{number}")
                return Reply(reports=tuple(r if trial.purpose == "baseline" else replace(r, log="") for r in reports))
        return Reply()

    def _perform(self, trial: Trial, name: str) -> list[RankReport]:
        """Run a trial, provided that it uses only the GPUs that this doctor offered, and only the known switches."""
        own = [rank for rank in trial.ranks if rank.member == self.rendezvous.member]
        if len(own) > max(1, len(self._gpus)) or any(rank.gpu not in (None, *self._gpus) for rank in own):
            raise StoreError("a request asks for GPUs that were not offered")
        if not all(map(is_permitted, trial.changes)):
            raise StoreError("a request asks for a setting that the probe never changes")
        trial, first = replace(trial, timeout=min(self._timeout, trial.timeout)), trial.ranks[0]
        if len(trial.members) == 1:
            return self.runner.perform(trial)
        master = self.store.remote_address if first.member == 0 else str(ipaddress.ip_address(first.address or ""))
        return self.runner.perform(trial, master, _TicketExchange(self, name, gives=first in own).exchange)


class _TicketExchange:
    """Carries one trial's ticket and failures through the store. The member that runs rank 0 gives the ticket."""

    def __init__(self, member: Member, name: str, gives: bool) -> None:
        self._member, self._name, self._gives = member, name, gives
        self._carried = self._failed = False
        self._next_look = 0.0

    def exchange(self, ticket: Path, failed: bool) -> bool:
        store = self._member.store
        if failed and not self._failed:
            store.put(f"failed/{self._name}", True)
            self._failed = True
        if self._gives and not self._carried and ticket.exists():
            store.put(f"ticket/{self._name}", ticket.read_text())
            self._carried = True
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + self._member.pause
            self._failed = self._failed or bool(store.get(f"failed/{self._name}"))
            if not (self._gives or self._carried) and (text := store.get(f"ticket/{self._name}")):
                if not (isinstance(text, str) and re.fullmatch(r"[0-9a-f]{1,256}", text)):
                    raise StoreError("rank 0's ticket is malformed")
                draft = ticket.with_suffix(".new")
                draft.write_text(text)
                os.replace(draft, ticket)
                self._carried = True
        return self._failed
