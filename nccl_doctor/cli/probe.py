"""`nccl-doctor probe`."""

from __future__ import annotations

import argparse
import functools
import importlib
import os
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from nccl_doctor.cli import output
from nccl_doctor.cli.arguments import count, seconds
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.probe.inquiry import DEFAULT_TIMEOUT, Options
from nccl_doctor.sources.probe.invitation import MOST_MEMBERS, Invitation, by_hand, from_launcher
from nccl_doctor.sources.probe.run import Probed, probe_here

EXAMPLES = """\
nccl-doctor probe
nccl-doctor probe --gpus all --engine nccl   every GPU, without torch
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
    add(
        "--gpus",
        type=_gpus,
        metavar="LIST",
        help="CUDA's indices, such as 0,3, or all (default: the first two with room)",
    )
    add("--pairs", action="store_true", help="also test every pair of GPUs, or of hosts, and draw the matrix")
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
    output.add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    invitation = _invitation(args)
    rules = _load_rules_meanwhile(args)
    options = Options(args.gpus, args.engine, args.timeout or DEFAULT_TIMEOUT, args.pairs, args.experiments)
    log_path = _log_path(args)

    def report(probed: Probed) -> int:
        saved = log_path if log_path and _save(probed, log_path) else None
        return output.emit(diagnose(probed.with_log(rules(), saved), rules()), args)

    if invitation:
        from nccl_doctor.sources.probe.join import probe_together

        wait = args.timeout or (TYPING_SECONDS if invitation.launcher == "manual" else DEFAULT_TIMEOUT)
        return probe_together(invitation, options, args.python, wait, report)
    return report(probe_here(options, args.python, lambda python: _scan(python, options)))


def _load_rules_meanwhile(args: argparse.Namespace) -> Callable[[], RuleSet]:
    """The doctor mostly waits for its ranks. But a mistake in --rules or --ignore must show before they start."""
    load = functools.cache(lambda: load_rules(args.rules, ignore=args.ignore))
    if args.rules or args.ignore:
        load()

    def prepare() -> None:
        load()
        importlib.import_module("nccl_doctor.sources.probe.logs")

    thread = threading.Thread(target=prepare, daemon=True)
    thread.start()

    def result() -> RuleSet:
        thread.join()
        return load()

    return result


def _scan(python: str, options: Options) -> Facts:
    """A probe of one machine needs no port, so whoever holds the usual one is no finding."""
    facts = scan_machine(python, timeout=options.scan_timeout)
    machines = tuple(replace(m, launch=replace(m.launch, port_taken=None, port_holder=None)) for m in facts.machines)
    return replace(facts, machines=machines)


def _invitation(args: argparse.Namespace) -> Invitation | None:
    numbers = (args.nnodes, args.node_rank)
    if numbers == (None, None) and (args.join or args.master is None):
        return from_launcher(os.environ, args.master) if args.join else None
    if args.master is None or None in numbers:
        raise DoctorError("Without a launcher, give all of --master HOST:PORT, --nnodes N and --node-rank R.")
    if args.nnodes > MOST_MEMBERS:
        raise DoctorError(f"--nnodes is {MOST_MEMBERS} at most.")
    return by_hand(args.master, args.nnodes, args.node_rank)


def _log_path(args: argparse.Namespace) -> str | None:
    if args.save_log is None:
        return None
    from nccl_doctor.report import destination

    path = destination.expand(args.save_log)
    if args.output and os.path.realpath(path) == os.path.realpath(destination.expand(args.output)):
        raise DoctorError("--save-log and --output name the same file.")
    if os.path.isdir(path):
        raise DoctorError(f"--save-log {path} is a folder; name a file.")
    return path


def _save(probed: Probed, path: str) -> bool:
    """A log that cannot be written must not cost the report."""
    from nccl_doctor.report import destination
    from nccl_doctor.sources.probe.logs import merge
    from nccl_doctor.sources.probe.progress import Narrator

    try:
        destination.write(path, merge(probed.logs))
    except DoctorError as error:
        Narrator().say(f"nccl-doctor: {error}")
        return False
    return True
