"""Runs beside the job: gathers the facts, keeps them in the run folder, and reports a hang."""

import contextlib
import json
import os
import shlex
import threading
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nccl_doctor.commands.run.hook import Hook, describe
from nccl_doctor.commands.run.reporter import Reporter
from nccl_doctor.commands.run.session import KILLED, Session, say
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import to_data
from nccl_doctor.facts.diagnosis import SCHEMA_VERSION
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.watch import Watch, WatchedProcess
from nccl_doctor.report.delivery import ReportOptions
from nccl_doctor.report.secrets import mask_secrets
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.scripts.read import read_scripts
from nccl_doctor.sources.watch import ras
from nccl_doctor.sources.watch.environment import DUMP_PREFIX
from nccl_doctor.sources.watch.nccl_logs import NcclLogs
from nccl_doctor.sources.watch.peers import Peers
from nccl_doctor.sources.watch.progress import ProgressTracker
from nccl_doctor.sources.watch.ras_only import AgentsOrRas
from nccl_doctor.sources.watch.step_times import STEPS_FILE, StepTimes
from nccl_doctor.words import encodable

_MIN_SAVE_SECONDS, _TRIM_SECONDS, _MAX_SAVE_SECONDS = 1.0, 2.0, 30.0
_SCAN_DELAY, _SCAN_TIMEOUT = 30.0, 10.0
"""The scan waits this long, or for a standstill or the end, so that it does not slow the job's start."""
_PEER_SECONDS, _CHECK_TIMEOUT = 5.0, 10.0


def _without_secrets(command: Sequence[str]) -> str:
    """The command for the report. The code after `python -c` may hold anything, and is left out."""
    is_python = any(os.path.basename(word).startswith("python") for word in command)
    # Quoting can tear a secret from its name, so each word is masked before it, and the whole after.
    words = [
        "..." if is_python and before == "-c" and not word.isdecimal() else mask_secrets(word)
        for before, word in pairwise(["", *command])
    ]
    return mask_secrets(encodable(shlex.join(words)))


class Monitor:
    def __init__(self, session: Session, options: ReportOptions) -> None:
        self._session, self._reporter, self._folder = session, Reporter(session, options), session.folder
        self._agents = AgentsOrRas(session.work, session.environment, self._find_ras, session.hang_timeout / 4)
        self._tracker = ProgressTracker(self._agents, session.hang_timeout)
        self._peers = Peers(session.folder)
        self._logs = NcclLogs(session.folder.own) if session.folder else None
        self._step_times = StepTimes(session.work)
        self._scan = Facts()
        self._scanner = threading.Thread(target=self._scan_machine, daemon=True)
        self._gaps: dict[str, str] = {}
        self._status: int | None = None
        self._hung_at = self._saved_at = self._trimmed_at = 0.0
        self._saved: object = None
        self._announced = 0
        self._command = _without_secrets(session.command)
        self._checked = Facts()
        self._before_kill: tuple[WatchedProcess, ...] = ()
        """How they end after that is the doctor's doing."""
        command, timeout = session.options.on_hang, session.options.on_hang_timeout
        self._hook = Hook(command, timeout, session.users_environment) if command else None

    def follow(self) -> None:
        """Watches until the job ends. An error of ours ends the watching, not the job."""
        try:
            while not self._session.job.ended.is_set():
                self._step()
                self._tracker.mark_awake()
                self._session.job.ended.wait(self._session.heartbeat / 2)
        except Exception as error:
            self._gaps["The rest of the run"] = f"The doctor stopped watching after an internal error: {error!r}."
            say(f"stopped watching after an internal error ({error!r}). The job goes on.")

    def _step(self) -> None:
        session, tracker, now = self._session, self._tracker, time.monotonic()
        self._hung_at += tracker.skip_suspension()
        hang = tracker.standstill if tracker.hung else None
        # A stalled job that is told to stop may still save or tidy up, which is no recovery.
        if (moved := self._agents.poll()) and not (tracker.stalled and session.job.stop_signal):
            tracker.progress(moved)
            self._peers.moved_on()
        if tracker.idle >= session.hang_timeout / 4:
            ago = self._peers.refresh()
            if ago is not None and ago < tracker.idle - session.hang_timeout / 4:
                tracker.progress(ago=ago)
        tracker.update(self._peers.any_rank_waits, self._peers.are_still, session.job.stop_signal is not None)
        if hang and not tracker.hung:
            self._recovered()
        if tracker.is_due:
            self._confirm_hang()
        overdue = self._kill_after is not None and time.monotonic() - self._hung_at >= self._kill_after
        if tracker.hung and overdue and not (tracker.may_recover or (self._hook and self._hook.running)):
            self._kill()
        if tracker.idle >= session.hang_timeout / 2 or time.time() - session.started > _SCAN_DELAY:
            self._start_scan()
        if self._logs and now - self._trimmed_at > _TRIM_SECONDS:
            self._trimmed_at = now
            self._logs.trim()
        session.streams.catch_up()
        self._save_changes()

    @property
    def _kill_after(self) -> float | None:
        """How long the present hang may last after its report."""
        options = self._session.options
        return None if self._tracker.stalled and not options.kill_stalled else options.kill_after

    def _save_changes(self) -> None:
        """Saves the facts when they change, and often enough for other hosts to see progress before their timeout."""
        quarter, since = self._session.hang_timeout / 4, time.monotonic() - self._saved_at
        standstill = self._tracker.standstill if self._tracker.idle >= quarter else None
        where = standstill and [(p.pid, p.activity, p.op, p.still) for p in standstill.positions]
        state = (self._agents.revision, self._scan, where, self._session.job.stop_signal)
        has_news = state != self._saved or self._step_times.has_news()
        if since >= min(quarter, _MAX_SAVE_SECONDS) or (has_news and since >= _MIN_SAVE_SECONDS):
            self._saved = state
            facts = self._save()
            if self._announced != self._agents.revision:
                self._announced = self._agents.revision
                self._reporter.announce(facts.watches[0])

    def _confirm_hang(self) -> None:
        """Asks the agents and RAS once more, and reports a hang if still nothing has moved."""
        agents, tracker = self._agents, self._tracker
        agents.request_details()
        answers = self._ask_ras()
        moved, deadline = agents.poll(), time.monotonic() + 2 + 2 * self._session.heartbeat
        while not (moved or agents.have_answered() or time.monotonic() > deadline):
            time.sleep(0.05)
            moved = agents.poll()
        if moved or (answers and ras.counts_moved(*answers)):
            agents.withdraw_request()
            tracker.progress(moved)
            return
        if not tracker.declare_hang():
            agents.withdraw_request()
            return
        self._hung_at = time.monotonic()
        self._keep_hang_files(answers)
        if not tracker.stalled:
            self._check_script()
        self._peers.refresh()
        diagnosis = self._reporter.hang(self._save(), round(tracker.idle), self._kill_after)
        if self._hook:
            folder = str(self._folder.root) if self._folder else ""
            self._hook.start(describe(diagnosis, self._reporter.file_of_hang(diagnosis), folder))

    def _find_ras(self) -> tuple[str, int] | None:
        setting = self._agents.setting("NCCL_RAS_ADDR") or self._session.environment.get("NCCL_RAS_ADDR")
        return ras.find(setting, lambda: [member.pid for member in self._session.job.members()])

    def _ask_ras(self) -> tuple[str, ...]:
        try:
            address = self._find_ras()
            return ras.ask_twice(address) if address else ()
        except DoctorError as error:
            self._gaps["NCCL's RAS status"] = str(error)
            return ()

    def _keep_hang_files(self, answers: tuple[str, ...]) -> None:
        if self._folder:
            with contextlib.suppress(OSError):
                files = {ras.file_name(number, answer): answer.encode() for number, answer in enumerate(answers, 1)}
                if answers:
                    files |= ras.diagnostics(self._find_ras)
                for rank, trace in self._agents.traces().items():
                    files[f"{DUMP_PREFIX}{rank}"] = trace.read_bytes()  # A dump that torch writes later replaces it.
                    trace.unlink()
                self._folder.keep_hang_files(files)

    def _recovered(self) -> None:
        self._agents.withdraw_request()
        if self._folder:
            self._folder.hide_hang_files()
        self._reporter.recovered(self._save(), self._tracker.overcome[-1])

    def _kill(self) -> None:
        say(f"the job still hangs {self._kill_after:g} s after the report, so --kill-after ends it.")
        self._status = KILLED
        self._tracker.mark_killed()
        self._before_kill = self._agents.processes()
        self._save()
        if self._folder:
            self._folder.close_log()
        self._session.job.kill()

    def _check_script(self) -> None:
        """Puts the ranks' entry script through `check`, once. Its file system may hang, so there is a deadline."""

        def check(path: str) -> None:
            with contextlib.suppress(DoctorError):
                self._checked = Facts(scripts=read_scripts([path]).scripts)

        if not self._checked.scripts and (path := self._agents.entry_script()):
            checker = threading.Thread(target=check, args=(path,), daemon=True)
            checker.start()
            checker.join(_CHECK_TIMEOUT)

    def _start_scan(self) -> None:
        if self._scanner.ident is None:
            self._scanner.start()

    def _scan_machine(self) -> None:
        try:
            python, environment = self._agents.python(), self._session.users_environment
            self._scan = scan_machine(python, environ=environment, job_is_running=True, timeout=_SCAN_TIMEOUT)
        except Exception as error:
            self._gaps["This machine"] = f"The scan failed: {error}"

    def finish(self, status: int) -> None:
        """Records how the job ended, waits briefly for the other hosts, and gives the final report."""
        self._status = self._status or status
        moved, hung = self._agents.poll(), self._tracker.hung
        if self._status == 0:
            standstill = self._tracker.standstill
            # A host whose ranks were waited for, and left without a word, has not recovered.
            if hung and standstill and not (moved or any(position.waits for position in standstill.positions)):
                self._tracker.standstill = None
            self._tracker.end("recovered")
        elif moved and self._status != KILLED and not self._tracker.stalled:
            self._tracker.progress(moved)
        if hung and not self._tracker.hung and self._tracker.overcome:
            self._recovered()
        if self._logs:
            self._logs.close()
        self._save()
        self._start_scan()
        if self._status and not self._session.job.stop_signal:
            self._check_script()
        self._scanner.join()
        facts = self._save()
        deadline = time.monotonic() + _PEER_SECONDS
        self._peers.refresh()
        while time.monotonic() < deadline and any(watch.exit_status is None for watch in self._peers.watches):
            time.sleep(0.25)
            self._peers.refresh()
        if self._hook:
            self._hook.wait()  # It may still be reading the file that the final report replaces.
        self._reporter.final(facts)

    def _save(self) -> Facts:
        self._saved_at = time.monotonic()
        watch = self._watch()
        facts = self._scan + self._checked + Facts(watches=(watch,), not_checked=tuple(self._not_checked()))
        step_times = self._step_times.poll(watch)
        if self._folder:
            try:
                if step_times:
                    self._folder.write(self._folder.own / STEPS_FILE, step_times)
                document = {"schema": SCHEMA_VERSION, "facts": to_data(facts)}
                self._folder.write(self._folder.facts_file, json.dumps(document).encode())
            except OSError as error:
                why = f"It could not be written ({error.strerror}), so logs may be missing."
                return facts + Facts(not_checked=(NotChecked("The run folder", why, is_partial_log=True),))
        return facts

    def _watch(self) -> Watch:
        session = self._session
        return Watch(
            host=session.host,
            exit_status=self._status,
            program=encodable(os.path.basename(session.command[0])),
            command=self._command,
            started=session.started,
            updated=time.time(),
            hang_timeout=session.hang_timeout,
            signal=session.job.stop_signal.name if session.job.stop_signal else None,
            progress=self._agents.progress,
            idle_seconds=round(self._tracker.idle, 1),
            processes=self._before_kill or self._agents.processes(),
            standstill=self._tracker.standstill,
            overcome=tuple(self._tracker.overcome),
            wants_gpu=self._agents.want_gpu() or bool(self._logs and self._logs.exist()),
            checked_script=self._checked.scripts[0].file if self._checked.scripts else None,
        )

    def _not_checked(self) -> Iterator[NotChecked]:
        yield from (NotChecked(what, why) for what, why in list(self._gaps.items()))
        for why in sorted({why for process in self._agents.processes() for why in process.blind}):
            yield NotChecked("Single collectives", f"They cannot be seen: {why}.")
        if self._agents.python() is None and self._status is not None:
            yield NotChecked(
                "CUDA state and Python stacks",
                "No watched Python imported torch. If the job did, it replaced PYTHONPATH (add to it instead), "
                "ran Python with -I, -E or -S, or ran in a container or on another host (start the doctor there).",
            )
