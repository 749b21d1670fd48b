"""Xid errors, from a scan or from a log, as one record. Rules read each function as a field."""

from nccl_doctor.domain import xids
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.xid import Xid


def reported_xid(message: Message) -> Xid | None:
    """The Xid that this line of a log reports."""
    code, line = xids.code_in(message.text), xids.KERNEL_LINE.search(message.text)
    return None if code is None else Xid(code, line["bus"] if line else "", text=message.text)


def area(xid: Xid) -> xids.Area | None:
    """The part that failed. Unknown for a code that does not point to the hardware."""
    entry = xids.look_up(xid.code, xid.text)
    return entry.area if entry else None


def meaning(xid: Xid) -> str:
    """Such as `Xid 79: it fell off the bus`."""
    entry = xids.look_up(xid.code, xid.text)
    return f"Xid {xid.code}: {entry.meaning}" if entry else f"Xid {xid.code}"


def fatal(xid: Xid) -> bool:
    entry = xids.look_up(xid.code, xid.text)
    return entry is not None and entry.fatal


FIELDS = {Message: (reported_xid,), Xid: (area, meaning, fatal)}
