"""What `run` says: notices while the job runs, the report on a hang, and the final report."""

from __future__ import annotations

import argparse
import contextlib
import shlex
import sys
from dataclasses import replace
from functools import cached_property

from nccl_doctor.cli import output
from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.facts.watch import Standstill, Watch
from nccl_doctor.report.secrets import mask_secrets
from nccl_doctor.sources.watch.session import Session, say

MOST_PEERS = 16
"""With more, a doctor reads only its own host's logs, or all would read everything at once."""


class Reporter:
    def __init__(self, session: Session, args: argparse.Namespace) -> None:
        self._session, self._args = session, args
        self._announced: set[str] = set()

    @cached_property
    def _rules(self) -> RuleSet:
        return load_rules(self._args.rules, ignore=self._args.ignore)

    def announce(self, watch: Watch) -> None:
        """Each mistake once, as it happens."""
        if not any(process.changes or process.settings or process.driver_started for process in watch.processes):
            return
        # The launcher and a dying rank's traceback tell of failures themselves, so those wait for the final report.
        running = tuple(replace(process, left=None) for process in watch.processes)
        mistakes = Facts(watches=(replace(watch, processes=running, standstill=None, overcome=(), exit_status=None),))
        for finding in diagnose(mistakes, self._rules).findings:
            if finding.role in ("cause", "risk") and finding.id not in self._announced:
                self._announced.add(finding.id)
                say(f"{mask_secrets(finding.message)} [{finding.id}]")

    def hang(self, own: Facts, seconds: int) -> None:
        diagnosis, limit = self._diagnose(own), self._session.kill_after
        fate = "is left running" if limit is None else f"has {limit:g} s to go on"
        say(f"hang: no collective for {seconds} s. The job {fate}.", apart=True)
        # The screen gets text at once; a file gets the chosen format, and the final report replaces it.
        self._emit(diagnosis, argparse.Namespace(**{**vars(self._args), "format": "text", "output": None}))
        self._update_file(diagnosis)

    def recovered(self, own: Facts, hang: Standstill) -> None:
        if hang.outcome == "restarted":
            say("the launcher has restarted the job after the hang.")
        else:
            say(f"the job has recovered: it went on after {hang.seconds:.0f} s, so that was a long pause, not a hang.")
        if self._args.output not in (None, "-"):
            self._update_file(self._diagnose(own))

    def final(self, own: Facts) -> None:
        diagnosis, folder = self._diagnose(own), self._session.folder
        if folder:
            say(f"to see this report again: nccl-doctor parse {shlex.quote(str(folder.path))}", apart=True)
        self._emit(diagnosis, self._args)

    def _update_file(self, diagnosis: Diagnosis) -> None:
        if self._args.output not in (None, "-") and not self._args.output.startswith(("/dev/", "/proc/")):
            self._emit(diagnosis, self._args)

    def _diagnose(self, own: Facts) -> Diagnosis:
        """From the folder, just as `parse` will; our own facts come from memory if the disk would not take them."""
        facts, folder = Facts(), self._session.folder
        if folder:
            with contextlib.suppress(DoctorError, OSError):
                facts = read_facts(folder.evidence(len(folder.peer_files()) <= MOST_PEERS), self._rules)
        (watch,) = own.watches
        if not any((other.host, other.updated) == (watch.host, watch.updated) for other in facts.watches):
            watches = tuple(other for other in facts.watches if other.started != watch.started)
            machines = tuple(machine for machine in facts.machines if machine.host != watch.host)
            facts = replace(facts, watches=watches, machines=machines) + own
        return diagnose(facts, self._rules)

    @staticmethod
    def _emit(diagnosis: Diagnosis, args: argparse.Namespace) -> None:
        try:
            output.emit(diagnosis, args, stream=sys.stderr)
        except DoctorError as error:
            say(str(error))
        except BrokenPipeError:
            pass
