"""One doctor among those of a job. Member 0 posts numbered orders, and every member posts its reply."""

from __future__ import annotations

import ipaddress
import os
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from nccl_doctor.facts.codec import from_data, to_data
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Probe
from nccl_doctor.sources.probe.bench import Bench
from nccl_doctor.sources.probe.invitation import Invitation
from nccl_doctor.sources.probe.reach import Beacon, Target, try_targets
from nccl_doctor.sources.probe.settings import is_permitted
from nccl_doctor.sources.probe.store import Store, StoreError
from nccl_doctor.sources.probe.trial import RankReport, Trial

Record = TypeVar("Record")
SLACK_SECONDS = 30.0
"""What a doctor may need beyond a trial's own deadline."""


@dataclass(frozen=True)
class Hello:
    expected: int = 0
    host: str = ""
    place: str = ""
    """The same for the members of one host, even where two hosts have one name."""
    address: str = ""
    gpus: tuple[int, ...] = ()
    uuids: tuple[str, ...] = ()
    timeout: float = 0.0
    nonce: str = ""


@dataclass(frozen=True)
class Ending:
    status: int = 1
    probe: Probe | None = None
    """Only for members that write a report of their own; likewise what follows."""
    machines: tuple[Machine, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    logs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Order:
    kind: Literal["describe", "reach", "trials", "end"] = "end"
    members: tuple[int, ...] = ()
    """Those that shall reply."""
    listen: bool = False
    targets: tuple[Target, ...] = ()
    trials: tuple[Trial, ...] = ()
    ending: Ending | None = None


@dataclass(frozen=True)
class Reply:
    machine: Machine | None = None
    not_checked: tuple[NotChecked, ...] = ()
    port: int = 0
    token: str = ""
    errors: tuple[str, ...] = ()
    reports: tuple[RankReport, ...] = ()


class Member:
    def __init__(self, invitation: Invitation, store: Store, bench: Bench, hello: Hello, description: Reply) -> None:
        self.invitation, self.store, self.bench, self.hello = invitation, store, bench, hello
        self._description = description
        self._beacon: Beacon | None = None
        self.orders = 0
        # All members poll one store, so many must each ask less often.
        self.pause = max(0.05, invitation.expected / 1000)

    def read(self, record: type[Record], key: str) -> Record | None:
        data = self.store.get(key)
        return None if data is None else from_data(record, data)

    def introduce(self) -> Hello | None:
        """Returns the member that has this one's number already, if there is one."""
        key = f"hello/{self.invitation.member}"
        self.store.put(key, to_data(self.hello))
        first = self.read(Hello, key)
        return first if first and first.nonce != self.hello.nonce else None

    def follow(self, patience: float) -> Ending:
        while True:
            deadline = time.monotonic() + patience
            while (order := self.read(Order, f"order/{self.orders}")) is None:
                if time.monotonic() > deadline:
                    raise StoreError(f"member 0 said nothing for {patience:.0f} s")
                time.sleep(self.pause)
            self.obey(order)
            if order.kind == "end":
                return order.ending or Ending()

    def obey(self, order: Order) -> None:
        self.bench.clear()
        if self.invitation.member in order.members:
            self.store.put(f"reply/{self.orders}/{self.invitation.member}", to_data(self._reply(order)))
        self.orders += 1

    def close(self) -> None:
        if self._beacon:
            self._beacon.close()

    def _reply(self, order: Order) -> Reply:
        me = self.invitation.member
        if order.kind == "describe" and order.listen:
            self._beacon = self._beacon or Beacon()
            return replace(self._description, port=self._beacon.port, token=self._beacon.token)
        if order.kind == "describe":
            return self._description
        if order.kind == "reach":
            return Reply(errors=try_targets([target for target in order.targets if me in target.testers]))
        for number, trial in enumerate(order.trials):
            if me in trial.members:
                trial = self._vetted(trial)
                relay = _StoreRelay(self, trial, f"{self.orders}/{number}") if len(trial.members) > 1 else None
                reports = self.bench.perform(trial, relay)
                return Reply(reports=tuple(r if trial.purpose == "baseline" else replace(r, log="") for r in reports))
        return Reply()

    def _vetted(self, trial: Trial) -> Trial:
        """An order may use only the GPUs that this doctor offered, and only the known switches."""
        own = [seat for seat in trial.seats if seat.member == self.invitation.member]
        if len(own) > max(1, len(self.hello.gpus)) or any(seat.gpu not in (None, *self.hello.gpus) for seat in own):
            raise StoreError("an order asks for GPUs that were not offered")
        if not all(map(is_permitted, trial.changes)):
            raise StoreError("an order asks for a setting that the probe never changes")
        return replace(trial, timeout=min(self.hello.timeout, trial.timeout))


class _StoreRelay:
    def __init__(self, member: Member, trial: Trial, name: str) -> None:
        self._member, self._name = member, name
        first = trial.seats[0]
        self._gives = first.member == member.invitation.member
        address = member.store.remote_address if first.member == 0 else str(ipaddress.ip_address(first.address or ""))
        self.master: str | None = address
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
