"""What `run` says: notices while the job runs, the report on a hang, and the final report."""

import contextlib
import os
import shlex
import sys
from dataclasses import replace
from functools import cached_property

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.commands.run.session import Session, say
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.facts.watch import Standstill, Watch
from nccl_doctor.report import destination
from nccl_doctor.report.delivery import ReportOptions, deliver
from nccl_doctor.report.render import render
from nccl_doctor.report.secrets import mask_secrets
from nccl_doctor.sources.watch.folder import HIDDEN

MAX_PEERS = 16
"""With more, a doctor reads only its own host's logs, or all would read everything at once."""


class Reporter:
    def __init__(self, session: Session, options: ReportOptions) -> None:
        self._session, self._options = session, options
        self._has_file = options.output not in (None, "-") and not str(options.output).startswith(("/dev/", "/proc/"))
        self._announced: set[str] = set()

    @cached_property
    def _rules(self) -> RuleSet:
        return load_rules(self._options.rules, ignore=self._options.ignore)

    def announce(self, watch: Watch) -> None:
        """Names each new mistake in the job's set-up, as it happens."""
        for why in sorted({why for process in watch.processes for why in process.blind} - self._announced):
            self._announced.add(why)
            say(f"cannot see single collectives: {why}. Hangs are found by counts, stacks and NCCL's RAS status.")
        if not any(process.changes or process.settings or process.driver_started for process in watch.processes):
            return
        # The launcher and a dying rank's traceback tell of failures themselves, so those wait for the final report.
        running = tuple(replace(process, left=None) for process in watch.processes)
        mistakes = Facts(watches=(replace(watch, processes=running, standstill=None, overcome=(), exit_status=None),))
        for finding in diagnose(mistakes, self._rules).findings:
            if finding.role in ("cause", "risk") and finding.name not in self._announced:
                self._announced.add(finding.name)
                say(f"{mask_secrets(finding.message)} [{finding.name}]")

    def hang(self, own: Facts, seconds: int, limit: float | None) -> Diagnosis:
        """Reports a hang, after which the job has `limit` seconds to go on."""
        diagnosis = self._diagnose(own)
        fate = "is left running" if limit is None else f"has {limit:g} s to go on"
        say(f"hang: no collective for {seconds} s. The job {fate}.", new_line=True)
        # The screen gets text at once; a file gets the chosen format, and the final report replaces it.
        _emit(diagnosis, self._options._replace(format="text", output=None))
        if self._has_file:
            _emit(diagnosis, self._options)
        return diagnosis

    def file_of_hang(self, diagnosis: Diagnosis) -> str:
        """Returns the path of a file that holds the report: `--output`, or else one that `parse` passes over."""
        if self._has_file:
            return os.path.abspath(destination.expand(str(self._options.output)))
        folder = self._session.folder
        path = str((folder.own if folder else self._session.work) / f"{HIDDEN}hang-report")
        options = self._options
        with contextlib.suppress(DoctorError):
            destination.write(path, render(diagnosis, options.format, options.redact, options.redact_words))
        return path

    def recovered(self, own: Facts, hang: Standstill) -> None:
        if hang.outcome == "restarted":
            say("the launcher has restarted the job after the hang.")
        else:
            say(f"the job has recovered: it went on after {hang.seconds:.0f} s, so that was a long pause, not a hang.")
        if self._has_file:
            _emit(self._diagnose(own), self._options)

    def final(self, own: Facts) -> None:
        diagnosis, folder = self._diagnose(own), self._session.folder
        if folder:
            say(f"to see this report again: nccl-doctor parse {shlex.quote(str(folder.path))}", new_line=True)
        _emit(diagnosis, self._options)

    def _diagnose(self, own: Facts) -> Diagnosis:
        """Diagnoses the run folder as `parse` will. Our own facts come from memory if they could not be saved."""
        facts, folder = Facts(), self._session.folder
        self._session.streams.catch_up()
        if folder:
            with contextlib.suppress(DoctorError, OSError):
                facts = read_facts(folder.evidence(len(folder.peer_files()) <= MAX_PEERS), self._rules)
        (watch,) = own.watches
        if not any((other.host, other.updated) == (watch.host, watch.updated) for other in facts.watches):
            watches = tuple(other for other in facts.watches if other.started != watch.started)
            machines = tuple(machine for machine in facts.machines if machine.host != watch.host)
            facts = replace(facts, watches=watches, machines=machines) + own
        return diagnose(facts, self._rules)


def _emit(diagnosis: Diagnosis, options: ReportOptions) -> None:
    try:
        with contextlib.suppress(BrokenPipeError):
            deliver(diagnosis, options, sys.stderr)
    except DoctorError as error:
        say(str(error))
