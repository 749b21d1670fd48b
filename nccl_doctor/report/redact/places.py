"""The places where logs print the names of hosts and users, and the names that identify nobody."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["host", "user"]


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
    Place("host", "", r"(?i:\b(?:host(?:name)?|node|machine|peer|connect(?:ing|ion)? (?:to|from)):?) '?{}", False),
    Place("host", ":", START + r"(?<!/){}:\d{4,5}(?![\w:])", False),
    Place(
        "host",
        ".",
        START + r"(?=[a-z\d.-]{1,200}\.(?:internal|lan|localdomain|local|svc|edu|gov|com|org|(?:ac|edu|co)\.[a-z]{2})"
        r"(?![\w(]|\.\w))(?!torch\.|self\.|threading\.){}",
    ),
    Place("host", "@", r"(?<=\w)@(?=[A-Za-z]){}"),
    Place("user", "@", START + r"{}@(?:[A-Za-z](?!LIBC|XXABI|lt\b)|(?:\d+\.){3}\d)"),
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
    Place("user", "=", r"\b(?:(?:SLURM_JOB_|SUDO_)?USER(?:NAME)?|LOGNAME|UserId|user(?:name)?)=[\"']?{}"),
)
FILE_NAME = re.compile(
    r"(?i).*\.(?:c|cc|cpp|cu|cuh|h|hpp|py|pyx|go|rs|sh|so|log|out|err|txt|json|ya?ml|conf|pt|gz|xz|zst|tar|zip)"
)
NOT_A_NAME = re.compile(
    r"(?i)\d{1,3}|\d*[.:_-][\d.:_-]*|localhost\d?(?:\.localdomain\d?)?|ip6-l\w+|none|null|unknown|n/a"
    r"|(?:glibc|cxxabi|glibcxx)_.*|.*\.so\b.*"
    r"|(?:.*\.)?(?:pytorch\.org|nvidia\.com|github\.com|github\.io|readthedocs\.io|python\.org|kernel\.org|pypi\.org"
    r"|docker\.com|kubernetes\.io|schedmd\.com|huggingface\.co|lightning\.ai|deepspeed\.ai|vllm\.ai|ray\.io"
    r"|open-mpi\.org|amd\.com|docs\.aws\.amazon\.com|microsoft\.com|example\.com|wandb\.ai)"
)
# A host or user with such a name is hidden only where a name is expected: elsewhere it is just the word.
ORDINARY_WORDS = """
    add address admin all anaconda3 and any app are backend base batch bin box build cache check client cloud cluster
    code compute computer conda config container control core cpu cuda data debian debug default demo desktop dev
    device distributed docker doctor driver env error exit fail file first fix for from git gloo gpu gpus group guest
    has head home host hostname info init its job jobs kernel lab last launcher leader lib line linux local log login
    logs machine main manager master memory model models mpi miniconda3 name nccl net network new nobody node nodes
    not notebook nvidia one other out output path peer pod port primary probe process project public python pytorch
    rank ranks ray remote root run runner runs scan scratch script server service set share shared site slurm socket
    src store system task temp test that the this time timeout tmp torch train trainer training two ubuntu use user
    username users usr venv watch with work worker workers workspace world you your
"""
ORDINARY = frozenset(ORDINARY_WORDS.split())
TECHNICAL = re.compile(r"(?i)[a-z]{1,2}|\d{1,6}|(?:rank|cuda|default|eth|ib|en[ops]|bond|docker|mlx)\d[\d_]*|c10d?")


def is_ordinary(name: str) -> bool:
    return name.lower() in ORDINARY or bool(TECHNICAL.fullmatch(name))


def can_be_name(name: str) -> bool:
    return bool(name) and not NOT_A_NAME.fullmatch(name) and not FILE_NAME.fullmatch(name)


def find_places(text: str) -> Iterator[tuple[Place, re.Match[str]]]:
    lowered = text.lower()
    for place in PLACES:
        if place.hint in lowered:
            for found in re.finditer(place.pattern.replace("{}", NAME), text):
                if can_be_name(found["name"]) and (place.may_be_number or not found["name"].isdigit()):
                    yield place, found
