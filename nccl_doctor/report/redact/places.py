"""The places where logs print the names of hosts, users and accounts, and the names that identify nobody."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from nccl_doctor.report.redact import public

Kind = Literal["host", "user", "name"]
"""A `name` is that of an account, a project, a partition or the like."""


class Place(NamedTuple):
    kind: Kind
    hint: str
    """Lower-case text without which the pattern cannot match."""
    pattern: str
    """`{}` stands for the name."""
    is_sure: bool = True
    """Otherwise prose can stand here too, and only a word with a digit is taken for a name."""
    may_be_number: bool = False


NAME = r"(?<![^\W_])(?P<name>[^\W_](?:[\w.-]{0,251}[^\W_])?)(?![^\W_])"
START = r"(?<![\w.-])"
SET_TO = r"""["']?\]? {0,12}[=:] ?["']?"""
PORT = r"(?:(?!16384|32768|65536)\d{5}|[26]379|8265|8\d\d0|1234|[569]00\d)"
"""Not the size of a layer, as in `fc1:4096`."""
OWNED = (
    r"account(?:.?(?:id|name))?|partition|qos|reservation|(?:job|run|cluster|project|experiment|exp|pod).?name"
    r"|project(?:.id)?|entity|namespace|bucket|organi[sz]ation|tenant(?:.id)?"
)
"""What people name after themselves, their group or their work."""
PLACES = (
    Place("host", ":", START + r"{}:\d+:\d+ (?:\[-?\d+\]|NCCL )", may_be_number=True),
    Place("host", "[", r"\[{}:\d+ *(?::\d+:\d+\]|\] (?:\*\*\*|\[ ?\d))"),
    Place("host", "[", r"\[{}:\d{4,7}\]", False),
    Place("host", "pid", r"\[{}:pid=\d+\]"),
    Place("host", "<", START + r"{}<\d{4,5}>"),
    Place("host", "]:", r"\[{}\]:\d{2,5}\b"),
    Place("host", "://", r"://(?:[^\s/@]{1,200}@)?{}"),
    Place("host", ", ", r"""(?:connect to|addresses of|address|store at|server on) \(["']?{}["']?, \d+\)"""),
    Place("host", "host", r"(?im:(?:^|[(,'\"]) {0,8}(?:local |remote |peer )?host)" + SET_TO + r"{}(?! [a-z]+ )"),
    Place("host", "host", r"(?i:host(?:name|id)?)=[\"']?{}"),
    Place("host", "name", r"(?i:host_?name|node_?name)" + SET_TO + r"{}(?! [a-z]+ )"),
    Place("host", "master", r"(?i:master[_-]?(?:addr|ip)(?:ess)?)" + SET_TO + "{}"),
    Place("host", "endpoint", r"rdzv[_-]endpoint" + SET_TO + "{}"),
    Place("host", "--", r"--(?:master[_-]addr|rdzv[_-]endpoint|main_process_ip|nodelist|exclude|host)[ =]{}"),
    Place("host", "nodelist", r"(?i:nodelist)" + SET_TO + "{}"),
    Place("host", "node '", r"[Nn]ode '{}_\d+_\d+'"),
    Place("host", "srun: ", r"srun: (?:error: )?{}: tasks? \d"),
    Place("host", "slurmstepd-", r"slurmstepd-{}:"),
    Place("host", " on ", r" (?:ON|on node) {} (?:CANCELLED|FAILED|exited)"),
    Place("host", "resolve host", r"resolve host(?:name)?:? '?{}(?::|'|$)"),
    Place("host", ":", r"\d\d:\d\d:\d\d(?:[.+Z][\d:+]{0,14})? {} (?:kernel|[\w.-]{1,40}\[\d+\]): "),
    Place("host", "pod/", r"\bpod/{}"),
    Place("host", "ip-", r"(?<![^\W_])(?=ip(?:-\d{1,3}){4})(?P<name>ip[\d-]{8,16})(?<!-)"),
    Place(
        "host",
        "",
        r"(?i:\b(?:host(?:name)?|node|machine|peer|reach|ssh|connect(?:ing|ion)? (?:to|from)):?) '?{}",
        False,
    ),
    Place("host", ":", START + r"(?<!/){}:" + PORT + r"(?![\w:])", False),
    Place("host", "@", r"\w{3}@(?=[A-Za-z][\w-]+(?:[\d:-]| \S+\][$#])){}"),
    Place("user", "@", START + r"(?=[\w.-]{3}){}@(?:[A-Za-z](?!LIBC|XXABI)[\w-]+(?:[\d:-]| \S+\][$#])|\d+\.\d+\.)"),
    Place(
        "host",
        ".",
        r"(?i:\b(?:reach|resolve|ssh|connect\w* to|host|server|peer)):? '?(?=[a-z\d-]+(?:\.[a-z][a-z\d-]+){2}){}",
    ),
    Place("host", "i-0", r"\b(?=i-0[a-f\d]{16}\b){}"),
    Place("name", "serial", r"(?i:serial(?:[ _]?n\w+)?) {0,40}[=:] ?{}", may_be_number=True),
    Place("host", "@", r"\b(?:ssh|scp|rsync)\b[^@\n]{1,200}@{}"),
    Place("user", "@", r"\b(?:ssh|scp|rsync)\b[^@\n]{0,200} {}@"),
    Place("user", "://", r"://{}(?::[^\s@]{0,500})?@"),
    Place("user", "home", r"/\w{0,8}home(?:s|dirs?|\d{1,2})?/(?:(?:[a-z]|\d+|users)/(?=\w))?{}"),
    Place("user", "home", r"/home\d?/(?P<name>\d{4,12})\b", may_be_number=True),
    Place("user", "/u", r"(?<!/home)(?<!/scratch)/(?:[Uu]sers?|u)/(?:[a-z]/(?=\w))?{}"),
    Place(
        "user", "users", r"(?i:[a-z]:(?:\\{1,2}|/)users)(?:\\{1,2}|/)(?P<name>\w[\w. -]{0,40}(?=[\\/])|\w[\w.-]{0,40})"
    ),
    Place("user", "/scratch", r"/scratch\d?/{}/"),
    Place("user", "~", r"(?<![\w~])~{}/"),
    Place("user", "pytest-of-", "pytest-of-{}"),
    Place("user", "torchinductor_", "torchinductor_{}"),
    Place("user", "=", r"\b(?:(?:[A-Z_]+_)?USER(?:NAME)?|LOGNAME|UserId|GroupId|user(?:name)?)=[\"']?{}"),
    Place("user", "user", r"(?:(?i:\buser_?name)|[\"']user|\bUser(?=:))" + SET_TO + "{}"),
    Place("user", "user", r"(?:--user(?:name)?[ =]|\b[Uu]ser ['\"]|\b(?:for|as|by) user (?!\w+ing\b)){}"),
    Place("user", "-u", r"\b(?:login|curl|squeue|sacct|scancel|sudo|mysql)\b.{0,200}? -u ?{}"),
    Place("user", "(", r"(?:\b(?:[ug]id|groups)=|(?<=\)),)\d+\({}\)"),
    Place("user", "logged in as", r"[Ll]ogged in as:? {}"),
    Place("name", "logged in as", r"[Ll]ogged in as:? \S+ \({}\)"),
    Place(
        "name",
        "=",
        rf"(?:\b[A-Z_]*(?:{OWNED.upper()})|(?i:(?<![\w-])(?:--)?(?:wandb.)?(?:{OWNED})))[\"']? ?= ?[\"']?{{}}",
    ),
    Place(
        "name", "", rf"(?:--(?:wandb.)?(?:name=|(?:name|{OWNED}) +)|[\"'](?:wandb.)?(?:{OWNED})[\"'][:,] ?[\"']){{}}"
    ),
    Place("name", "", r"(?:(?:SBATCH|PBS|BSUB)|\b(?:sbatch|srun|salloc)(?: -[\w=:-]+(?: \d+)?){0,12}) -[AJPpq] {}"),
    Place("name", "arn:", r"\barn:aws[\w-]*:[\w-]*:[\w-]*:{}", may_be_number=True),
    Place("name", "arn:", r"\barn:aws[\w-]*:[\w-]*:[\w-]*:\d*:(?:[\w-]+[/:])?(?P<name>[\w./@+=-]*\w)"),
)
FILE_NAME = re.compile(
    r"(?i).*\.(?:c|cc|cpp|cu|cuh|h|hpp|py|pyx|go|rs|sh|so|log|out|err|txt|json|ya?ml|conf|pt|gz|xz|zst|tar|zip)"
)
NOT_A_NAME = re.compile(
    r"(?i)\d{1,3}|\d*[.:_-][\d.:_-]*|localhost\d?(?:\.localdomain\d?)?|ip6-l\w+|none|null|unknown|n/a|true|false"
    r"|(?:glibc|cxxabi|glibcxx)_.*|.*\.so\b.*"
)
TECHNICAL = re.compile(r"(?i)[a-z]{1,2}|\d{1,6}|(?:rank|cuda|default|eth|ib|en[ops]|bond|docker|mlx)\d[\d_]*|c10d?")


def is_ordinary(name: str) -> bool:
    return name.lower() in public.ORDINARY or bool(TECHNICAL.fullmatch(name))


def can_be_name(name: str) -> bool:
    is_public = public.is_documentation(name) or public.is_shared_site(name)
    return bool(name) and not is_public and not NOT_A_NAME.fullmatch(name) and not FILE_NAME.fullmatch(name)


def find_places(text: str) -> Iterator[tuple[Place, re.Match[str]]]:
    lowered = text.lower()
    for place in PLACES:
        if place.hint in lowered:
            for found in re.finditer(place.pattern.replace("{}", NAME), text):
                if can_be_name(found["name"]) and (place.may_be_number or not found["name"].isdigit()):
                    yield place, found
