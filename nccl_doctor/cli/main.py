"""The entry point. A command is a module here with EXAMPLES, `add_arguments` and `run`."""

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Collection, Sequence

from nccl_doctor.errors import DoctorError
from nccl_doctor.version import __version__
from nccl_doctor.words import visible

COMMANDS = {
    "parse": "name the root cause and the guilty rank from logs and dumps",
    "scan": "check whether a multi-GPU job will work from this shell",
    "check": "find mistakes in scripts without running them",
    "probe": "run a live all_reduce, and find out why it fails",
    "run": "watch a job, and explain a hang while it hangs",
    "explain": "describe one cause and its fixes",
    "rules": "list the rules, or test them against their examples",
    "completion": "print a shell completion script",
}
EXAMPLES = """\
nccl-doctor parse job.log                    the job died: why?
nccl-doctor parse job.log --format markdown  a redacted report for a forum
nccl-doctor scan --nproc 8                   is this machine ready?
nccl-doctor check train.py job.sbatch        is the script right?
nccl-doctor probe                            does NCCL work here?
nccl-doctor run -- torchrun --nproc-per-node 8 train.py
"""
USAGE_ERROR, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def _epilog(examples: str) -> str:
    return "examples:\n" + "".join(f"  {line}" for line in examples.splitlines(keepends=True))


def build_parser(detailed: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    """Builds the parser for the `detailed` commands only, as all would slow start-up. If none, it lists them."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="nccl-doctor",
        description="Find out why a multi-GPU PyTorch job died or hung. Works offline.",
        epilog=_epilog(EXAMPLES),
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"nccl-doctor {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in [name for name in COMMANDS if name in detailed] or COMMANDS:
        summary = COMMANDS[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, formatter_class=layout)
        if name in detailed:
            module = importlib.import_module(f"nccl_doctor.cli.{name}")
            command.epilog = _epilog(module.EXAMPLES)
            module.add_arguments(command)
            command.set_defaults(handler=module.run)
    return parser


def _configure(args: argparse.Namespace, must_start: bool) -> None:
    from nccl_doctor.cli.options import apply_config

    try:
        apply_config(args)
    except DoctorError as error:
        if not must_start:
            raise
        # A mistake in a site's file must not keep everybody's jobs from starting.
        print(f"nccl-doctor: {visible(str(error))} The job starts without these settings.", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    atexit.register(gc.freeze)  # Or Python would search all objects for cycles, several times, just to exit.
    gc.set_threshold(200_000, 5, 5)  # Or the collector would walk every syntax tree over and over.
    given = argparse.Namespace()
    if words[:1] == ["parse"]:
        from nccl_doctor.sources.logs.head_start import head_start

        gc.disable()  # What is read lives until the report is written.
        sys.setswitchinterval(0.0002)  # Or each block of a large log would wait 5 ms for the interpreter's lock.
        bytes(16 * 1024 * 1024)  # After freeing this, glibc reuses the memory of blocks, which doubles the speed.
        given.head_start = head_start(words[1:])
    parser = build_parser(words[:1])
    args = parser.parse_args(words, given)
    if "handler" not in args:
        parser.print_help(sys.stderr)
        return USAGE_ERROR
    try:
        if "no_config" in args:
            _configure(args, must_start=words[0] == "run")
        status: int = args.handler(args)
        sys.stdout.flush()
    except DoctorError as error:
        print(f"nccl-doctor: {visible(str(error))}", file=sys.stderr)
        return USAGE_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return status
