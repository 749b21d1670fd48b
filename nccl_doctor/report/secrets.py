"""Masks tokens and passwords, known by their form or by their place. Every format gets this, redacted or not."""

import re
from collections.abc import Iterator

from nccl_doctor.report.tokens import issued_tokens, looks_random

STARS = "***"

# Whatever such a name holds is a secret.
_SURE_NAME = (
    r"(?i:secret|passw(?:or)?d|passphrase|[_-]pwd|[_-]pw|cookie|webhook(?:_url)?|connection_?string"
    r"|(?:api|access|secret|private|account|auth|license|wandb|encryption|signing)[_-]?key(?:[_-]?id)?"
    r"|(?:--|hf|hub|auth|access|api|bearer|session|refresh|github|gitlab|slack|private)[_-]?token"
    r"|(?<!ward)(?<!first)(?<!second)(?<!single)(?<!multi)(?<!per)[_-]pass)"
    r"|(?<![BE]OS_)(?<!PAD_)(?<!PER_)TOKEN|_AUTH|CREDENTIALS?"
)
# Models and code use these names too, so the value has to look like a secret.
_LIKELY_NAME = r"(?i:token|credentials?|signature|auth|key|(?<=[?&])sig)"
_QUOTE = r"""\\?["']"""
_VALUE = r"""(?P<secret>(?<=")[^"\n]*[^"\n\\]|(?<=')[^'\n]+|[^\s"'`]*[^\s"'`.,;)\]}\\])"""
_LABELLED = (
    rf"(?:(?P<sure>{_SURE_NAME})|{_LIKELY_NAME})(?:{_QUOTE}\]?)?"
    rf"(?P<sign> {{0,60}}[=:] {{0,60}}| \.{{3,60}} |"
    rf"(?<=['\"]), ?(?={_QUOTE})| {{1,4}}(?:is:? )?)(?:b?{_QUOTE})?{_VALUE}"
)
_NEXT_WORD = rf"(?:[ =]|{_QUOTE}, ?)(?:{_QUOTE})?"
"""What stands between an option and its value, in a command line or in Python's list of arguments."""

# Each pattern is compiled and tried only where its cheap hint is found in the lower-cased text.
_PATTERNS = (
    ("private key", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----\s*(?P<secret>(?:[^-]|-(?!----))+)"),
    ("://", r"://[^\s/:@]{0,200}:(?!\d{1,5}/)(?P<secret>[^\s\"']{1,500})@"),
    ("://", r"://(?P<secret>[\w-]{20,500})@"),
    ("hooks|webhook", r"(?:hooks\.slack\.com|discord(?:app)?\.com/api|webhook\.office\.com)/\w+/(?P<secret>[\w/@-]+)"),
    (
        "bearer|authorization",
        r"(?i)(?:\bbearer|authorization['\"]?[:=] ?['\"]?(?:basic|token|apikey)) (?P<secret>[\w.~+/=-]{8,})",
    ),
    ("wandb", r"(?i)wandb\W{1,4}login\b.{0,120}?(?<![\w./-])(?P<secret>(?:local-)?[a-z\d]{30,})"),
    ("login|sshpass|mongo", rf"(?:login|sshpass|mongo\w*)\b.{{0,200}}?[ '\"]-p{_NEXT_WORD}{_VALUE}"),
    ("sshpass|mysql", rf"(?:sshpass|mysql\w*)\b.{{0,200}}?(?<= )-p(?! ){_VALUE}"),
    ("redis-cli", rf"redis-cli\b.{{0,200}}?[ '\"]-a{_NEXT_WORD}{_VALUE}"),
    (
        "curl|wget",
        rf"(?:curl|wget)\b.{{0,300}}?[ '\"](?:-u|--user|--proxy-user){_NEXT_WORD}?[^\s:'\"]{{0,99}}:{_VALUE}",
    ),
)
_LABEL_HINT = r"token|secret|pass|credential|sig(?:nature|=)|pw|auth|key|cookie|webhook|connection_?s"
_HINT = re.compile("|".join([_LABEL_HINT, *(hint for hint, _ in _PATTERNS)]))
_PLACEHOLDER = (
    r"(?i)(?:true|false|none|null|not|unset|[01]|\*+|\.+|\$[{(]?\w+[})]?|<[\w|/ -]+>?|\{\w*\}?"
    r"|(?:os|args|self|config|cfg)\.[\w.]+[\[(]?)$"
)


def mask_secrets(text: str, label: str = "") -> str:
    """Replaces the secrets in a text with stars. `label` names the field or variable that holds the text."""
    if label.isupper() and text and any(start == len(label) + 1 for start, _ in _labelled(f"{label}={text}")):
        return STARS
    spans = list(issued_tokens(text))
    lowered = text.lower()
    if _HINT.search(lowered):
        spans += _labelled(text) if re.search(_LABEL_HINT, lowered) else ()
        for pattern in (pattern for hint, pattern in _PATTERNS if re.search(hint, lowered)):
            matches = re.finditer(pattern, text)
            spans += [found.span("secret") for found in matches if not re.match(_PLACEHOLDER, found["secret"])]
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], STARS]
        done = max(done, end)
    return "".join(parts) + text[done:]


def _labelled(text: str) -> Iterator[tuple[int, int]]:
    """Finds the values of names such as `HF_TOKEN` and `--password`."""
    pattern, position = re.compile(_LABELLED), 0
    while found := pattern.search(text, position):
        if _is_secret(found):
            yield found.span("secret")
            position = found.end()
        else:
            position = found.start("secret")  # The next name may be in there.


def _is_secret(found: re.Match[str]) -> bool:
    """Tells `--token abc` and `password: hunter2` from `invalid token here` and `eos_token='</s>'`."""
    value = found["secret"][:200]
    if re.match(_PLACEHOLDER, value) or value.startswith("--"):
        return False
    name = re.findall(r"[\w-]+", found.string[max(found.start() - 40, 0) : found.start("sign")])[-1]
    is_assigned = bool(re.search("[=:.]", found["sign"])) or name.startswith("--")
    run = max(re.findall(r"[A-Za-z\d]+", value.partition(".")[0]), key=len, default="")
    is_mixed = not (run.isalpha() or run.isdigit())
    if found["sure"]:
        return is_assigned or (len(run) >= 6 and is_mixed)
    if is_assigned and name.lower() not in ("key", "signature") and len(run) >= 8:
        return is_mixed or looks_random(run)
    return len(run) >= 20 and looks_random(run)
