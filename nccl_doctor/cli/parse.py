"""`nccl-doctor parse`."""

import argparse
import importlib
from dataclasses import replace

from nccl_doctor.cli.options import add_report_options, emit
from nccl_doctor.cli.pipes import Pipes
from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.load import load_rules
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.sources.cores import Workers, usable_cores

MAX_WORKERS = 8
"""Each holds one unpacked dump, and a login node is shared."""
_LATER_STEPS = (
    *("model.build", "model.collectives", "model.hang_words", "domain.frameworks"),
    *("engine.diagnose", "report.render", "report.as_text"),
)
EXAMPLES = """\
nccl-doctor parse job.log
nccl-doctor parse logs/ dumps/               all hosts and dumps of one job
nccl-doctor parse slurm-*.out                many jobs, one line each
nccl-doctor parse job.log train.py           a log with its script
nccl-doctor parse scans/                     compare saved scans
kubectl logs my-pod | nccl-doctor parse - --format markdown
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="logs, dumps, saved scans, archives or folders; - is standard input"
    )
    add_report_options(parser)


def _import_later_steps() -> None:
    """Child processes begin to read a large input without waiting for these."""
    for name in _LATER_STEPS:
        importlib.import_module(f"nccl_doctor.{name}")


def run(args: argparse.Namespace) -> int:
    rules = load_rules(args.rules, ignore=args.ignore)
    pipes = Pipes(args.paths)
    with pipes.ended_by_interrupt():
        workers = Workers(min(usable_cores(), MAX_WORKERS), _import_later_steps, args.head_start)
        facts = read_facts(pipes.inputs, rules, show_progress=True, workers=workers)
    from nccl_doctor.engine.diagnose import diagnose

    if not pipes.was_interrupted:
        return emit(diagnose(facts, rules), args, inputs=args.paths)
    rest = NotChecked("The rest of the pipe", "Reading was interrupted.")
    emit(diagnose(replace(facts, not_checked=(rest, *facts.not_checked)), rules), args, inputs=args.paths)
    raise KeyboardInterrupt
