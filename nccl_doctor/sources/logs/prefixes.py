"""The prefixes that launchers, log collectors and loggers put before a line."""

from typing import NamedTuple


class Prefix(NamedTuple):
    """One kind of prefix. The first in `PREFIXES` that matches is removed, and then the rest is tried again.

    The pattern's named groups fill in the line: `rank`, `local_rank`, `task`, `host`, `pid`, `device`, `level`,
    `origin` and `time`. A collector's time stamp has no group, because its clock is not the job's.
    """

    name: str
    pattern: str
    example: str
    """The pattern is tried only on lines that start like this: with the same sign, or with any letter or digit."""
    is_header: bool = False
    """It is printed once for each message, and no other prefix follows it."""


CLOCK = r"\d\d:\d\d:\d\d(?:[.,:]\d{1,9})?"
STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T _]|\d\d/\d\d/\d{{4}} |\d\d-\d\d ){CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
SOURCE = r"[\w./<>+-]{1,200}:\d{1,6}"
HOST = r"[\w<.*][\w.<>*-]{0,99}"
NCCL_IDS = r":\d{1,9}:\d{1,10} \[-?\d{1,10}\] "
_SYSLOG_STAMP = rf"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [ \d]?\d {CLOCK}"
_TIME = rf"(?P<time>{STAMP})"
_GLOG_TIME = r"(?P<time>\d{3,4} \d\d:\d\d:\d\d)[.\d]{0,10}"
_LEVEL = r"(?P<level>DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL)"
_LETTER = r"(?P<level>[IWEF])"
_ORIGIN = rf"(?P<origin>{SOURCE})"
_NAME = r"[\w.]{1,200}"
_MACHINE = r"[\w.-]{1,100}"
_PROGRAM = r"[\w.@/-]{1,100}"
_END = r"(?: |$)"

NCCL = Prefix(
    "NCCL",
    rf"(?!\d\d:\d\d:\d\d )(?P<host>{HOST}):(?P<pid>\d{{1,9}}):\d{{1,10}} \[(?:(?P<device>\d{{1,3}})|-?\d{{1,10}})\] ",
    "gpu-7:41:99 [3] ",
    is_header=True,
)
"""Tried first on every line, since a redacted host name may start with any sign."""

PREFIXES = (
    # The exception hook puts a space after the colon, and torch's loggers do not.
    Prefix("torch", r"\[rank(?P<rank>\d{1,7})\]:(?P<hook> ?)", "[rank3]: "),
    Prefix("c10", rf"\[{_LETTER}(?:{_GLOG_TIME})? {_ORIGIN}\] ?", "[E102 00:00:05.1 Foo.cpp:9] ", is_header=True),
    # Python's loggers print the pid or a huge thread id here, and glog prints a thread id.
    Prefix("glog",
           rf"{_LETTER}(?:\d{{4}})?{_GLOG_TIME} +(?:(?P<pid>\d{{1,7}})(?= [^ :]+\.py:)|\d{{1,20}}) {_ORIGIN}\] ?",
           "W0102 00:00:05.000000 77 torch/run.py:8] ", is_header=True),
    Prefix("NCCL's time stamp", rf"\[(?P<time>[\d-]{{10}} {CLOCK})\] (?={HOST}{NCCL_IDS}.*NCCL (?:WARN|ATTN))",
           "[2026-01-02 00:00:05] gpu-7:41:99 [3] "),
    Prefix("torchrun --tee", r"\[(?:[A-Za-z_]{1,30}(?:\d{1,5}\|)?)?(?P<local_rank>\d{1,3})\]:", "[default3]:"),
    Prefix("Lightning", r"\[rank: (?P<rank>\d{1,7})\] ", "[rank: 3] "),
    Prefix("Determined", rf"[0-9a-f]{{8}} \[rank=(?P<rank>\d{{1,7}})\] \|\|{_END}", "0a1b2c3d [rank=3] || "),
    Prefix("Open MPI", r"\[[\w.@-]{1,100},(?P<task>\d{1,7})\] ?<std(?:out|err)>:(?: (?=\S|  \S))?", "[1,3]<stderr>:"),
    Prefix("Horovod", r"\[(?P<task>\d{1,7})\]<std(?:out|err)>:", "[3]<stdout>:"),
    Prefix("NCCL, cut off", r"\[(?P<device>\d\d?)\] (?=(?:\S{1,200} )?NCCL (?:INFO|WARN|ATTN))",
           "[3] ", is_header=True),
    Prefix("MPICH", rf"\[(?P<task>\d{{1,7}})\]{_END}(?!joined |finished |started )", "[300] "),
    Prefix("kubectl", rf"\[pod/(?P<task>[\w.-]{{1,253}})/[\w.-]{{1,100}}\]{_END}", "[pod/train-0/pytorch] "),
    Prefix("Ray", rf"\((?P<task>(?:[\w.:\[\]= -]{{1,100}} )?pid=(?P<pid>\d{{1,9}})(?:, ip=[\w.:]{{1,45}})?)\){_END}",
           "(Worker pid=41, ip=10.0.0.5) "),
    Prefix("vLLM", rf"{_LEVEL} {_TIME} \[?{_ORIGIN}\]{_END}", "ERROR 01-02 00:00:05 [core.py:3] "),
    Prefix("logging", rf"{_LEVEL}:(?:root|__main__|\w{{1,40}}\.{_NAME}):", "ERROR:root:"),
    Prefix("DeepSpeed, Hydra, torch 2.1",
           rf"\[{_TIME}\] ?(?:{_NAME}: |\[{_NAME}\])?\[{_LEVEL}\](?: \[{_ORIGIN}(?::[\w<>]{{1,80}})?\])?"
           rf"(?:\({_NAME}\))?(?: -)? ?",
           "[2026-01-02 00:00:05,879] [INFO] [launch.py:428:main] "),
    Prefix("transformers", rf"\[{_LEVEL}\|{_ORIGIN}\] {_TIME} >> ", "[INFO|trainer.py:9] 2026-01-02 00:00:05,879 >> "),
    Prefix("level", rf"\[{_LEVEL}\]{_END}", "[ERROR] "),
    Prefix("loguru", rf"{_TIME} \| {_LEVEL} {{0,8}}\| (?:[\w.:<>]{{1,200}} [|-] )?",
           "2026-01-02 00:00:05.100 | WARNING  | train:main:4 - "),
    Prefix("logging, with dashes", rf"{_TIME} - (?:{_NAME} - )?{_LEVEL} - (?:{_NAME} - )?",
           "2026-01-02 00:00:05,879 - train - INFO - "),
    Prefix("TensorFlow", rf"{_TIME}: {_LETTER} {_ORIGIN}\] ", "2026-01-02 00:00:05.100000: E cuda_dnn.cc:9] "),
    Prefix("kernel log", rf"(?:{_SYSLOG_STAMP}|{STAMP}) (?P<host>{_MACHINE}) kernel:{_END}",
           "Jan  2 00:00:05 gpu-7 kernel: "),
    # A job in a container knows its host by another name, so here the name is only a label.
    Prefix("syslog", rf"{_SYSLOG_STAMP} (?P<task>{_MACHINE}) {_PROGRAM}(?:\[\d{{1,9}}\])?:{_END}",
           "Jan  2 00:00:05 gpu-7 python[41]: "),
    Prefix("journald", rf"{STAMP} (?P<task>{_MACHINE}) {_PROGRAM}\[\d{{1,9}}\]:{_END}",
           "2026-01-02T00:00:05+0100 gpu-7 python[41]: "),
    Prefix("CI, Kubernetes", rf"{STAMP}(?: std(?:out|err) [FP]| \d\d[OE]\+?| \|)?(?:[ \t]|$)",
           "2026-01-02T00:00:05.1234567Z stderr F "),
    Prefix("time of day", rf"{CLOCK}{_END}", "00:00:05 "),
    Prefix("Jenkins, dmesg -T",
           rf"\[(?:task )?(?:{STAMP}|{CLOCK}|\w{{3}} {_SYSLOG_STAMP} \d{{4}})(?: [A-Z]{{2}}\d{{1,4}}){{0,4}}\]{_END}",
           "[Fri Jan  2 00:00:05 2026] "),
    Prefix("dmesg", r"\[ {0,8}\+?\d{1,9}\.\d{6}\] ", "[ 1843.308145] "),
    Prefix("srun -l, pdsh", rf"(?P<task>\d{{1,6}}|\d{{1,3}}(?:\.\d{{1,3}}){{3}}):{_END}", "12: "),
    Prefix("quotation", r">(?: |$|(?=[>\[]))", "> "),
    Prefix("table cell", rf"\| (?={STAMP})", "| 2026-01-02T00:00:05Z "),
    Prefix("pytest", r"E(?: {3}|$)", "E   "),
    Prefix("docker compose", rf"(?P<task>[a-z][\w.-]{{0,99}}(?:[_-]\d{{1,4}}|(?=  ))) {{1,40}}\|{_END}", "web-1  | "),
    Prefix("gh run view", rf"[^\t]{{1,200}}\t[^\t]{{1,200}}\t(?={STAMP})", "tests\tRun\t2026-01-02T00:00:05Z "),
)  # fmt: skip
