"""Reads the stacks that py-spy and faulthandler print."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nccl_doctor.facts.evidence import Evidence, Frame
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.outputs import StackDump

_PROCESS = re.compile(r"Process (\d{1,9}): ")
_SPY_THREAD = re.compile(r'Thread (?:(\d{1,9}) |\w+ )?\((?:active|idle)[^)]*\)(?:: "(.*)")?')
_SPY_FRAME = re.compile(r"(\S.{0,300}?) \(([^()]+?)(?::(\d{1,9}))?\)$")
_FAULT_THREAD = re.compile(r"(?:Current thread|Thread) 0x\w+ .{0,80}\(most recent call first\)")
_FAULT_FRAME = re.compile(r'File "(.*)", line (\d{1,9}) in (.*)')
_RANK = re.compile(
    r"(?i)(?<![a-z_-])(?:global.)?rank[ _:=#-]{0,2}(\d{1,6})\b|(?<!PP\d)(?<!DP\d)_TP(\d{1,4})(?:_EP\d+)?$"
)
_THREAD_STARTS = ("_bootstrap", "_bootstrap_inner")
_MAX_LABEL = 80


@dataclass
class _Thread:
    rank: int | None
    pid: int | None
    is_main: bool | None
    frames: list[tuple[Frame, Evidence]] = field(default_factory=list)
    """Innermost first."""


def read(lines: Sequence[Message]) -> list[StackDump]:
    """The last dump of each process. Those that a crash printed are left to the log's reader."""
    streams: dict[tuple[object, ...], list[Message]] = defaultdict(list)
    for line in lines:
        streams[line.host, line.task, line.rank, line.local_rank, line.pid].append(line)
    dumps: dict[object, StackDump] = {}
    for key, stream in streams.items():
        for thread in _main_threads(_threads(stream)):
            frames, evidence = zip(*reversed(thread.frames), strict=True)
            is_labelled = any(part is not None for part in key[1:])
            who = (key, thread.rank, thread.pid) if is_labelled or thread.pid or thread.rank is not None else len(dumps)
            dumps[who] = StackDump(frames, evidence, thread.rank, thread.pid)
    return list(dumps.values())


def _main_threads(threads: Sequence[_Thread]) -> Iterator[_Thread]:
    """During `backward` the work is on a thread of autograd's, so its frames go on top of the main thread's."""
    mains = [index for index, thread in enumerate(threads) if thread.frames and _is_main(thread)]
    for index, end in zip(mains, [*mains[1:], len(threads)], strict=False):
        main = threads[index]
        if main.is_main and "torch/autograd/" in main.frames[0][0].file:
            others = (t.frames for t in threads[index + 1 : end] if t.frames and t.is_main is None)
            main.frames[:0] = next(others, [])
        yield main


def _is_main(thread: _Thread) -> bool:
    if thread.is_main is not None:
        return thread.is_main
    python = [frame for frame, _ in thread.frames if frame.file.endswith(".py")]
    if not python or (python[-1].function in _THREAD_STARTS and python[-1].file.endswith("threading.py")):
        return False
    # Threads that C++ started, such as autograd's, have no frame at the top level of a program.
    return any(frame.function in ("<module>", "_bootstrap", "_run_module_as_main") for frame in python)


def _threads(lines: Sequence[Message]) -> list[_Thread]:
    threads: list[_Thread] = []
    sharing: list[_Thread] = []  # People merge like stacks by putting their Thread lines above one of them.
    rank = _rank_in(os.path.splitext(os.path.basename(lines[0].file))[0])
    in_name, pid, crashed, under_heading = rank, None, False, False
    for line in lines:
        text = line.text
        spied, frame = _SPY_THREAD.match(text), _frame(text)
        if spied or (_FAULT_THREAD.match(text) and not crashed):
            is_main = spied[2] == "MainThread" if spied and spied[2] else None
            own_pid = pid or (int(spied[1]) if spied and spied[1] else None)
            if is_main and spied and spied[1]:
                own_pid = int(spied[1])  # On Linux, the main thread has the number of its process.
            threads.append(_Thread(rank if line.rank is None else line.rank, own_pid, is_main))
            under_heading = False
            sharing = [*(thread for thread in sharing if not thread.frames and is_main), threads[-1]]
        elif frame and not _PROCESS.match(text):
            if under_heading and not text.startswith('File "'):  # People leave out the Thread line.
                threads.append(_Thread(rank, pid, is_main=True))
                sharing = threads[-1:]
            under_heading = False
            for thread in sharing:
                thread.frames.append((frame, line.evidence))
        elif text.startswith("Fatal Python error"):
            crashed, sharing = True, []
        elif text and not text.startswith(("Python v", "Arguments:", "Locals:")) and not re.match(r"\w+: ", text):
            process = _PROCESS.match(text)
            labelled = _rank_in(text) if process or len(text) < _MAX_LABEL else None
            if labelled is not None or (threads and threads[-1].frames and sharing):
                rank = in_name if labelled is None else labelled
            under_heading = labelled is not None or (under_heading and not text.strip("`"))
            pid, sharing = int(process[1]) if process else None, []
    return threads


def _frame(text: str) -> Frame | None:
    if found := _FAULT_FRAME.match(text):
        return Frame(found[1], int(found[2]), found[3])
    found = _SPY_FRAME.match(text)
    if found and (found[3] or "." in found[2] or found[2] == "?") and not text.startswith("Python v"):
        return Frame(found[2], int(found[3]) if found[3] else None, found[1])
    return None


def _rank_in(text: str) -> int | None:
    """The rank that a heading, a file's name or a process's title gives. A local rank is not one."""
    found = _RANK.findall(re.sub(r"(?i)(?:local|node).rank", "", text))
    return int(found[0][0] or found[0][1]) if len(found) == 1 and not re.search(r"\d ?[-,] ?\d", text) else None
