"""`nccl-doctor probe`."""

import argparse
import os
import re
from typing import Literal

from nccl_doctor.cli.options import add_report_options, count, emit, seconds
from nccl_doctor.commands.probe.cluster import probe_together
from nccl_doctor.commands.probe.experiments import DEFAULT_TIMEOUT, ProbeOptions
from nccl_doctor.commands.probe.run import probe_here, with_log
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.report import destination
from nccl_doctor.sources.probe.progress import ProgressPrinter
from nccl_doctor.sources.probe.rendezvous import JoinPlan, by_hand, from_launcher

EXAMPLES = """\
nccl-doctor probe
nccl-doctor probe --gpus all --engine nccl   every GPU, without torch
nccl-doctor probe --gpus all --bandwidth     is this machine as fast as it should be?
nccl-doctor probe --pairs                    find one bad card or link
srun -N 4 nccl-doctor probe --join           across machines; likewise mpirun
torchrun --nnodes 2 ... --no-python nccl-doctor probe --join
nccl-doctor probe --master node0:29500 --nnodes 2 --node-rank 1
"""
TYPING_SECONDS = 180.0


def _gpus(word: str) -> tuple[int, ...] | Literal["all"]:
    if word == "all":
        return "all"
    if not re.fullmatch(r" *[0-9]{1,4} *(, *[0-9]{1,4} *)*", word):
        raise argparse.ArgumentTypeError(f"{word!r} is neither 'all' nor a list of indices such as 0,3")
    indices = tuple(map(int, word.split(",")))
    if len(set(indices)) < len(indices):
        raise argparse.ArgumentTypeError(f"{word!r} names a GPU twice; name it once, and two ranks will share it")
    return indices


def _index(word: str) -> int:
    return 0 if word == "0" else count(word)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gpus", type=_gpus, metavar="LIST", help="CUDA's indices, such as 0,3, or all (default: two with room)")
    add("--pairs", action="store_true", help="also test every pair of GPUs, or of hosts, and draw the matrix")
    add("--bandwidth", action="store_true", help="measure with 1 GiB, which fast links need to reach their peak")
    add("--engine", choices=("torch", "nccl"), help="nccl calls libnccl directly (default: torch, if it is there)")
    add("--python", metavar="PATH", help="the job's Python (default: the first that has torch)")
    add("--timeout", type=seconds, metavar="SECONDS", help=f"for each experiment (default: {DEFAULT_TIMEOUT:g})")
    add("--no-experiments", dest="experiments", action="store_false", help="after a failure, do not look for a remedy")
    add("--save-log", metavar="FILE", help="keep the output of the ranks, with NCCL's log, in FILE")
    add = parser.add_argument_group("across machines").add_argument
    add("--join", action="store_true", help="take part in the job of the launcher that started this")
    add("--master", metavar="HOST:PORT", help="where the hosts meet; HOST is the one with node rank 0")
    add("--nnodes", type=count, metavar="N", help="with --master and no launcher: how many hosts take part")
    add("--node-rank", type=_index, metavar="R", help="with --master and no launcher: this host's number, from 0")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    plan, log_path = _join_plan(args), _log_path(args)
    rules = load_rules(args.rules, ignore=args.ignore)
    timeout = args.timeout or DEFAULT_TIMEOUT
    options = ProbeOptions(args.gpus, args.engine, timeout, args.pairs, args.experiments, args.python, args.bandwidth)

    def report(facts: Facts, log: str) -> int:
        saved = log_path if log_path and _save(log, log_path) else None
        return emit(diagnose(with_log(facts, log, rules, saved), rules), args)

    if plan is None:
        return report(*probe_here(options))
    wait = timeout if args.timeout or args.node_rank is None else TYPING_SECONDS
    return probe_together(plan, options, wait, report)


def _join_plan(args: argparse.Namespace) -> JoinPlan | None:
    numbers = (args.nnodes, args.node_rank)
    if numbers == (None, None) and (args.join or args.master is None):
        return from_launcher(os.environ, args.master) if args.join else None
    if args.master is None or None in numbers:
        raise DoctorError("Without a launcher, give all of --master HOST:PORT, --nnodes N and --node-rank R.")
    return by_hand(args.master, args.nnodes, args.node_rank)


def _log_path(args: argparse.Namespace) -> str | None:
    if args.save_log is None:
        return None
    path = destination.expand(args.save_log)
    if args.output and os.path.realpath(path) == os.path.realpath(destination.expand(args.output)):
        raise DoctorError("--save-log and --output name the same file.")
    if os.path.isdir(path):
        raise DoctorError(f"--save-log {path} is a folder; name a file.")
    return path


def _save(log: str, path: str) -> bool:
    """Write the log, and say whether that worked. A failure must not cost the report."""
    try:
        destination.write(path, log)
    except DoctorError as error:
        ProgressPrinter().say(f"nccl-doctor: {error}")
        return False
    return True
