"""`nccl-doctor scan`."""

import argparse

from nccl_doctor.cli.options import add_report_options, count, emit, seconds
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.errors import DoctorError
from nccl_doctor.sources.machine.scan import DEFAULT_TIMEOUT, scan_machine

EXAMPLES = """\
nccl-doctor scan
nccl-doctor scan --nproc 8 --nnodes 2        judge it for this job
nccl-doctor scan --python .venv/bin/python   the job's Python is another
nccl-doctor scan --probe                     also run a live all_reduce
nccl-doctor scan --pid 4242                  look at a job that hangs now
nccl-doctor scan --format markdown           a redacted report for a forum
srun nccl-doctor scan --format json --output 'scans/%h.json'
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nproc", type=count, metavar="N", help="processes that the job will run on this machine")
    parser.add_argument("--nnodes", type=count, metavar="M", help="machines that the job will run on")
    parser.add_argument("--python", metavar="PATH", help="the job's Python (default: the first that has torch)")
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="how long the driver and torch may take to answer (default: %(default)g)",
    )
    live = parser.add_mutually_exclusive_group()
    live.add_argument("--probe", action="store_true", help="also run a live all_reduce")
    live.add_argument("--pid", type=count, help="inspect the running job that this process belongs to")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.pid and (args.nproc or args.nnodes):
        raise DoctorError("--pid takes the job's shape from the job itself, so leave out --nproc and --nnodes.")
    rules = load_rules(args.rules, ignore=args.ignore)
    if args.pid:
        from nccl_doctor.sources.watch.attach import inspect_process

        facts = inspect_process(args.pid, python=args.python)
    else:
        facts = scan_machine(args.python, args.nproc, args.nnodes, timeout=args.timeout)
    if args.probe:
        from nccl_doctor.commands.probe.run import add_probe

        facts = add_probe(facts, rules)
    return emit(diagnose(facts, rules), args)
