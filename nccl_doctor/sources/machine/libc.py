"""Two Linux calls that the standard library lacks."""

import ctypes
import socket
from typing import Any

_RUNNING = 0x40
_ADDRESS_AT = {socket.AF_INET: (4, 4), socket.AF_INET6: (8, 16)}  # Offset and length within a sockaddr.
_LOG_READ_ALL, _LOG_SIZE = 3, 10


class _Ifaddrs(ctypes.Structure):
    _fields_ = (
        ("next", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("flags", ctypes.c_uint),
        ("address", ctypes.c_void_p),
        ("netmask", ctypes.c_void_p),
    )


def interface_addresses() -> list[dict[str, Any]] | None:
    """What getifaddrs lists, in the kernel's order of interfaces, which is the order in which NCCL tries them."""
    libc, head = ctypes.CDLL(None), ctypes.c_void_p()
    if libc.getifaddrs(ctypes.byref(head)) != 0:
        return None
    found: list[dict[str, Any]] = []
    positions: dict[str, int] = {}  # Each interface is listed once before any address is.
    pointer = head.value
    while pointer:
        entry = _Ifaddrs.from_address(pointer)
        pointer = entry.next
        name = entry.name.decode(errors="replace")
        positions.setdefault(name, len(positions))
        family: Any = ctypes.c_ushort.from_address(entry.address).value if entry.address else None
        if family in _ADDRESS_AT and entry.netmask:
            offset, length = _ADDRESS_AT[family]
            address = socket.inet_ntop(family, ctypes.string_at(entry.address + offset, length))
            prefix = int.from_bytes(ctypes.string_at(entry.netmask + offset, length), "big").bit_count()
            found.append({"name": name, "address": f"{address}/{prefix}", "running": bool(entry.flags & _RUNNING)})
    libc.freeifaddrs(head)
    return sorted(found, key=lambda entry: positions.get(entry["name"].partition(":")[0], len(positions)))


def kernel_log() -> str | None:
    libc = ctypes.CDLL(None)
    size = libc.klogctl(_LOG_SIZE, None, 0)
    if size <= 0:
        return None
    buffer = ctypes.create_string_buffer(size)
    length = libc.klogctl(_LOG_READ_ALL, buffer, size)
    return None if length < 0 else buffer.raw[:length].decode(errors="replace")
