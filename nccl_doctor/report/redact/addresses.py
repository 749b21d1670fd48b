"""Finds addresses and hardware ids. A pseudonym keeps the kind of an address, and which ones share a subnet."""

import re
from collections.abc import Iterator
from functools import partial
from ipaddress import IPv4Address, IPv4Network, IPv6Address

from nccl_doctor.report.redact.pseudonyms import Pseudonyms, Span

IPV4 = re.compile(r"(?<!\d)(?<!\d\.)(?:\d{1,3}\.){3}\d{1,3}(?!\d)")
IPV6 = re.compile(r"(?i)(?<![a-z\d])(?:[a-f\d]{1,4}|(?=::))(?::[a-f\d]{0,4}){2,8}(?:(?:\.\d{1,3}){3})?(?![a-z\d])")
HARDWARE = re.compile(
    r"(?i)(?<![a-z\d])(?:[a-f\d]{2}(?:(?::[a-f\d]{2}){5,19}|(?:-[a-f\d]{2}){5})"
    r"|[a-f\d]{4}(?::[a-f\d]{4}){3}|(?<!\.)(?=[\d.]{0,13}[a-f])[a-f\d]{4}(?:\.[a-f\d]{4}){2})(?![a-z\d])"
    r"|(?:(?<=guid )|(?<=guid[:=])|(?<=guid: ))(?:0x)?[a-f\d]{16}\b|(?<=mac )\d{4}\.\d{4}\.\d{4}\b"
    r"|(?<=\benx)[a-f\d]{12}\b"
)
DATE_AND_TIME = re.compile(r"\d\d-[01]\d-[0-3]\d-[0-2]\d-[0-5]\d-[0-5]\d")
UUID = re.compile(
    r"(?i)(?<=(?-i:GPU-|MIG-))(?=[a-f]{0,7}\d|[a-f]{8})[a-f\d]{4}[a-f\d-]{0,32}(?<!-)(?![a-z\d])"
    r"|(?<![a-f\d])[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}"
)
BEFORE_A_VERSION = re.compile(
    r"(?i)(?:(?:version|\bver|release|firmware|\bfw|vbios|ofed|nvidia[_-][\w-]+|-cu\d\d|\b(?:lib)?cu(?:dnn|rand|blas|fft"
    r"|solver|sparse|file|tensor|pti)\w*|tensorrt\w*)[\"']?(?: is)?(?: *[:=(]? *|[/_-])[\"']?v?|[=<>~]=|\.so\.|\bv)$"
)
AFTER_A_VERSION = re.compile(
    r"\+\w|\.(?:dev|post|dist-info|el\d|\d)|(?:a|b|rc)\d|-(?:\d|py\d|cp\d|microsoft|cuda|linux)"
)
AFTER_A_NAME = re.compile(r"[A-Za-z][\w+-]*(?: *[:(]? *|[/_-])$")
BEFORE_AN_ADDRESS = re.compile(
    r"(?i)(?:addr\w*|\bip|inet|host\w*|node|peer|server|master|gateway|client|endpoint|dns|connect\w*|reach"
    r"|\b(?:to|from|on|at|via|ssh|ping|eth\d|ib\d)|\d:|//|@|[\[(])[ =:'\"]{0,3}$"
)
AFTER_AN_ADDRESS = re.compile(r"<\d|\]?:\d|/\d|['\"]?, \d{4}| port")
KINDS = {
    IPv4Network("172.17.0.0/16"): "docker",
    IPv4Network("169.254.0.0/16"): "link-local",
    IPv4Network("100.64.0.0/10"): "private",
}
# The names of standard ranges, which advice quotes.
WELL_KNOWN = {"10.0.0.0", "100.64.0.0", "169.254.0.0", "172.16.0.0", "172.17.0.0", "192.168.0.0"}


class Addresses:
    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms
        self._known: set[IPv4Address] = set()

    def learn(self, text: str, label: str = "") -> None:
        """Remembers the IPv4 addresses in the text. Four numbers may be a version, until one place shows otherwise."""
        if not re.search("(?i)version|release|firmware|kernel$", label):
            is_address = re.search("(?i)addr|host", label)
            self._known.update(ip for found, ip in _ipv4(text) if is_address or not _is_version(found, ip))

    def find(self, text: str) -> Iterator[Span]:
        for found, address in _ipv4(text):
            if address in self._known:
                yield Span(*found.span(), partial(_ipv4_name, address, self._pseudonyms))
        for found in IPV6.finditer(text):
            yield from _ipv6_span(found, self._pseudonyms)
        for found in HARDWARE.finditer(text):
            digits = re.sub("[:.-]|0x", "", found[0].lower())
            if digits.strip("0") not in ("", "fe8") and not DATE_AND_TIME.fullmatch(found[0]):
                kind = "mac" if len(digits) == 12 else "guid"
                yield Span(*found.span(), partial(self._pseudonyms.name, kind, digits))
        for found in UUID.finditer(text):  # A mask may name a GPU by the start of its UUID.
            yield Span(*found.span(), partial(self._pseudonyms.name, "uuid", found[0][:8].lower()))


def _ipv4(text: str) -> Iterator[tuple[re.Match[str], IPv4Address]]:
    for found in IPV4.finditer(text):
        try:
            address = IPv4Address(found[0])
        except ValueError:
            continue
        if not _is_generic(address):
            yield found, address


def _is_generic(address: IPv4Address) -> bool:
    return address.packed[0] in (0, 127, 255) or str(address) in WELL_KNOWN


def _is_version(found: re.Match[str], address: IPv4Address) -> bool:
    before, after = found.string[max(found.start() - 70, 0) : found.start()], found.string[found.end() :][:12]
    if after.startswith("<") or re.match(r"\]?:\d\d", after):
        return False
    if BEFORE_A_VERSION.search(before):
        return True
    if address.is_private or BEFORE_AN_ADDRESS.search(before) or AFTER_AN_ADDRESS.match(after):
        return False
    # Releases begin with small numbers, and follow a name. Few public addresses do both.
    major, minor, _, _ = address.packed
    is_small = major <= 2 or (major <= 30 and minor <= 30 and AFTER_A_NAME.search(before))
    return bool(is_small or AFTER_A_VERSION.match(after))


def _ipv4_name(address: IPv4Address, pseudonyms: Pseudonyms, prefix: str = "") -> str:
    """Makes a pseudonym such as `private-A.1.2`: the letter stands for the /16, and the first number for the /24."""
    usual = "private" if address.is_private else "public"
    kind = next((name for network, name in KINDS.items() if address in network), usual)
    octets = address.packed
    subnet = pseudonyms.number(octets[:2], octets[2])
    host = pseudonyms.number(octets[:3], octets[3]) if octets[3] else 0
    return f"{prefix}{pseudonyms.name(kind, octets[:2])}.{subnet}.{host}"


def _ipv6_span(found: re.Match[str], pseudonyms: Pseudonyms) -> Iterator[Span]:
    for text in (found[0], found[0].rpartition(":")[0]):  # A port or a colon may follow.
        try:
            address = IPv6Address(text)
        except ValueError:
            continue
        groups = [group for group in text.split(":") if group]
        is_real = len(groups) > 2 or (len(groups) == 2 and re.match(r"(?i)([23]...|f[cd]..|fe[89ab].):", text))
        end = found.start() + len(text)
        if (mapped := address.ipv4_mapped) and not _is_generic(mapped):  # RoCE GIDs have this form.
            yield Span(found.start(), end, partial(_ipv4_name, mapped, pseudonyms, "::ffff:"))
        elif is_real and not mapped and int(address) > 1:
            yield Span(found.start(), end, partial(_ipv6_name, address, pseudonyms))
        return


def _ipv6_name(address: IPv6Address, pseudonyms: Pseudonyms) -> str:
    """Makes a pseudonym such as `ipv6-link-local-A.1`: the letter stands for the /64."""
    kind = "link-local" if address.is_link_local else "private" if address.is_private else "public"
    subnet = address.packed[:8]
    return f"{pseudonyms.name(f'ipv6-{kind}', subnet)}.{pseudonyms.number(subnet, address)}"
