"""`nccl-doctor run`."""

import argparse
import os

from nccl_doctor.cli.options import add_report_options, report_options, seconds
from nccl_doctor.errors import DoctorError

EXAMPLES = """\
nccl-doctor run -- torchrun --nproc-per-node 8 train.py
nccl-doctor run --hang-timeout 60 --kill-after 300 -- ./launch.sh
nccl-doctor run --on-hang ./tell-the-team.sh -- ./launch.sh
srun nccl-doctor run --dir /shared/run1 -- torchrun ... train.py
nccl-doctor parse /shared/run1               the same report, later
"""
DEFAULT_HANG_TIMEOUT, DEFAULT_ON_HANG_TIMEOUT = 120.0, 60.0


def _seconds_or_zero(word: str) -> float:
    return 0.0 if word == "0" else seconds(word)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="the job, as you would start it")
    parser.add_argument("--dir", metavar="DIR", help="the run folder (default: a new one under nccl-doctor-runs/)")
    parser.add_argument(
        "--share", action="store_true", help="let others read the run folder, as far as your umask does"
    )
    parser.add_argument(
        "--hang-timeout",
        type=seconds,
        default=DEFAULT_HANG_TIMEOUT,
        metavar="SECONDS",
        help="report a hang when a rank waits and none has issued a collective for this long (default: %(default)g)",
    )
    parser.add_argument(
        "--kill-after",
        type=_seconds_or_zero,
        metavar="SECONDS",
        help="end a job that still hangs this long after the report, and exit with 124 (default: never)",
    )
    parser.add_argument(
        "--kill-stalled",
        action="store_true",
        help="let --kill-after also end a job whose ranks are all stuck outside any collective",
    )
    parser.add_argument(
        "--on-hang",
        metavar="COMMAND",
        help="run this shell command at a hang, with NCCL_DOCTOR_REPORT, _ID, _RANKS, _HOSTS and _ACTION set",
    )
    parser.add_argument(
        "--on-hang-timeout",
        type=seconds,
        default=DEFAULT_ON_HANG_TIMEOUT,
        metavar="SECONDS",
        help="kill that command after this long (default: %(default)g)",
    )
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise DoctorError("Name the job after --, as in: nccl-doctor run -- torchrun --nproc-per-node 8 train.py")
    if args.hang_timeout < 1:
        raise DoctorError("--hang-timeout must be at least 1 second.")
    if args.kill_stalled and args.kill_after is None:
        raise DoctorError("--kill-stalled needs --kill-after, which says how long to wait.")
    if os.name != "posix":
        raise DoctorError("run needs Linux. Here, save the job's output and give it to nccl-doctor parse.")
    if args.rules or args.ignore:  # A mistake in these should show now, not when the job is over.
        from nccl_doctor.engine.load import load_rules

        load_rules(args.rules, ignore=args.ignore)
    from nccl_doctor.commands.run import watch_command  # It imports modules that Windows lacks.
    from nccl_doctor.commands.run.session import RunOptions

    options = RunOptions(
        args.dir, args.share, args.hang_timeout, args.kill_after, args.kill_stalled, args.on_hang, args.on_hang_timeout
    )
    return watch_command(command, options, report_options(args))
