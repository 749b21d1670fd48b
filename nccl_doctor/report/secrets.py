"""Masks tokens and passwords. Every format gets this, redacted or not."""

import re

STARS = "***"

# The ending of a name that holds a secret. `tokens`, `tokenizer` and `pad_token_id` do not end so.
_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|signature|[_-]pass|[_-]pwd|[_-]auth|(?<=[?&])sig"
    r"|(?:api|access|secret|private|account|auth|license|wandb|encryption)[_-]?key(?:[_-]?id)?)"
)
_VALUE = r"""(?P<secret>(?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"'`]*[^\s"'`.,;)\]}])"""
_ISSUED = (
    r"(?:hf_|api_org_|gh[pousr]_|npm_|[sr]k_live_|gsk_)[A-Za-z0-9]{16,}"
    r"|(?:github_pat_|glpat-|sk-|nvapi-|xox[a-z]-|pypi-|AIza|ya29\.|dckr_pat_|wandb_v1_)(?=[\w-]{0,80}[A-Z\d])[\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|dapi[0-9a-f]{32}|eyJ[\w-]{8,}(?:\.[\w-]+){0,2}"
)
# Each pattern is compiled and tried only where its cheap hint is found in the lower-cased text.
_PATTERNS = (
    ("private key", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s*(?P<secret>(?:[^-]|-(?!----))+)"),
    (
        r"hf_|api_org_|gh[pousr]_|npm_|k_live_|gsk_|_pat_|glpat-|sk-|nvapi-|xox|pypi-|aiza|ya29|_v1_|akia|asia|dapi|eyj",
        rf"(?<![A-Za-z0-9])(?P<secret>{_ISSUED})",
    ),
    ("://", r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,500})@|://(?P<bare>[\w-]{20,500})@"),
    ("hooks.slack", r"hooks\.slack\.com/services/(?P<secret>[\w/]+)"),
    (
        "bearer|authorization",
        r"(?i)(?:\bbearer|authorization['\"]?[:=] ?['\"]?(?:basic|token)) (?P<secret>[\w.~+/=-]{8,})",
    ),
    ("wandb", r"(?i)wandb[ .]login[ (](?:--relogin |key=)?['\"]?(?P<secret>[\w-]{30,})"),
    (
        r"token|secret|pass|credential|sig(?:nature|=)|pwd|auth|key",
        rf"""(?i)(?P<name>{_NAME})(?:\\?["']\]?)?(?P<sign> ?[=:] ?| )(?:\\?["'])?{_VALUE}""",
    ),
)
_HINT = re.compile("|".join(hint for hint, _ in _PATTERNS))
_NOT_SECRET = (
    r"(?i)(?:true|false|none|null|[01]|\*+|\$\{?\w+\}?|<[\w|/ -]+>?|(?:os|args|self|config|cfg)\.[\w.]+[\[(]?)$"
)


def mask_secrets(text: str, label: str = "") -> str:
    """Replaces the secrets in a text with stars. `label` names the field or variable that holds the text."""
    if label.isupper() and re.search(f"(?i){_NAME}$", label) and text and not re.match(_NOT_SECRET, text):
        return STARS
    lowered = text.lower()
    if _HINT.search(lowered):
        for hint, pattern in _PATTERNS:
            if re.search(hint, lowered):
                text = re.sub(pattern, _mask, text)
    return text


def _mask(found: re.Match[str]) -> str:
    group = "secret" if found["secret"] else "bare"
    if "sign" in found.re.groupindex and not _is_assignment(found):
        return found[0]
    return found.string[found.start() : found.start(group)] + STARS + found.string[found.end(group) : found.end()]


def _is_assignment(found: re.Match[str]) -> bool:
    """Tells `--token abc` and `password: hunter2` from `invalid token here` and `eos_token='</s>'`."""
    before = found.string[max(found.start() - 40, 0) : found.end("name")]
    name = re.split(r"[^\w-]", before)[-1].lower()
    if re.match(_NOT_SECRET, found["secret"]) or re.search(r"(?:pad|[be]os|unk|sep|cls|mask|per)[_-]token$", name):
        return False
    if found["sign"] == " ":
        return name.startswith("--") and not found["secret"].startswith("-")
    is_prose = found["sign"].startswith(":") and name in ("token", "signature")
    return not is_prose or len(found["secret"]) >= 12
