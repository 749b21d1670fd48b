"""The NVIDIA driver's Xid codes that point to the hardware, after its nverror.h and NVIDIA's Xid catalogue.

Codes that a program's own kernel causes, such as 13 and 31, are not here.
"""

from typing import Literal, NamedTuple

from nccl_doctor.lazy import lazy

Area = Literal["gpu", "memory", "nvlink"]


class Code(NamedTuple):
    area: Area
    meaning: str
    fatal: bool = True
    """It stops the work on that GPU."""


CODES = {
    46: Code("gpu", "it stopped processing"),
    48: Code("memory", "a double-bit error"),
    61: Code("gpu", "its microcontroller hit a breakpoint"),
    62: Code("gpu", "its microcontroller halted"),
    63: Code("memory", "a bad row is marked for replacement at the next reset", fatal=False),
    64: Code("memory", "a bad row could not be replaced"),
    74: Code("nvlink", "a link error"),
    79: Code("gpu", "it fell off the bus"),
    92: Code("memory", "many single-bit errors", fatal=False),
    94: Code("memory", "an error that was contained to one process"),
    95: Code("memory", "an error that could not be contained"),
    109: Code("gpu", "it could not switch away from a running kernel"),
    119: Code("gpu", "its firmware did not answer in time"),
    120: Code("gpu", "its firmware failed"),
    121: Code("nvlink", "corrected errors on the C2C link to the CPU", fatal=False),
    136: Code("nvlink", "a link failed to train"),
    137: Code("nvlink", "a peer made an access that is not allowed", fatal=False),
    140: Code("memory", "an ECC error that the driver could not recover from"),
    143: Code("gpu", "it failed to initialise"),
    **dict.fromkeys(range(144, 151), Code("nvlink", "an NVLink 5 error")),
    154: Code("gpu", "the driver asks for a recovery action"),
    155: Code("nvlink", "the driver took a link down"),
    156: Code("memory", "a faulty unit of the chip is to be retired at the next reset", fatal=False),
    157: Code("memory", "a faulty unit of the chip could not be retired", fatal=False),
    158: Code("gpu", "a fatal timeout"),
    160: Code("memory", "a memory channel is to be retired at the next reset", fatal=False),
    161: Code("memory", "a memory channel could not be retired", fatal=False),
    166: Code("nvlink", "an error in a link's encryption", fatal=False),
    167: Code("gpu", "a fatal timeout on its PCIe link"),
    169: Code("gpu", "its security processor halted"),
    170: Code("nvlink", "an error on an encrypted link", fatal=False),
    171: Code("memory", "an uncorrectable error in DRAM"),
    172: Code("memory", "an uncorrectable error in SRAM"),
    173: Code("nvlink", "the C2C link to the CPU failed"),
    175: Code("memory", "an error in the memory subsystem"),
}

KERNEL_LINE = lazy(r"Xid \((?:PCI:)?(?P<bus>[0-9a-fA-F:.]{4,20})[^)]{0,40}\): (?P<code>[0-9]{1,9})")
"""Under MIG the brackets also hold the instance: `Xid (PCI:0000:01:00 GPU-I:05): 95`."""
_REPORTED = lazy(r"caused by previous Xid ([0-9]{1,9})|\bXid=([0-9]{1,9})|\bXid ([0-9]{1,9}) detected")
_RECOVERED = lazy(r"Non-?fatal")
_NO_ACTION = lazy(r" to \S+ \(None\)")


def code_in(text: str) -> int | None:
    """The Xid that a line is about. A clean-up (45) names the error that led to it, and that one counts."""
    if reported := _REPORTED.search(text):
        return int(next(filter(None, reported.groups())))
    line = KERNEL_LINE.search(text)
    return int(line["code"]) if line else None


def look_up(code: int, text: str) -> Code | None:
    """The table's entry, adjusted by what the line itself says about how grave it is."""
    entry = CODES.get(code)
    if entry is None or _NO_ACTION.search(text):
        return None
    return entry._replace(fatal=False) if _RECOVERED.search(text) else entry
