"""A key-value store through which the doctors of one job talk. Values are JSON of bounded size; none is executed.

torchrun already runs a store on the master port, so the client speaks three requests of torch's own protocol
(2.2 and later). Without torchrun, the first doctor serves those three itself.
"""

import contextlib
import json
import socket
import struct
import threading
from collections.abc import Callable
from typing import Any

MAX_MESSAGE_BYTES = 6 << 20
GREETING = b"nccl-doctor store 1\n"
MAX_KEY_BYTES = 512
MAX_STORED_BYTES = 512 << 20
_SET, _GET, _CHECK = b"\x01", b"\x03", b"\x05"
_TORCH_HANDSHAKE = b"\x00" + struct.pack("=I", 0x3C85F7CE)
_PRESENT, _ABSENT = b"\x00", b"\x01"
_LENGTH = struct.Struct("=Q")
_ANSWER_SECONDS = 30.0
_GREETING_SECONDS = 5.0


class StoreError(OSError):
    """The other end left, or does not speak the protocol."""


class WrongServer(StoreError):
    """Some other program listens on the port."""


def receive(connection: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (part := connection.recv(min(size - len(data), 1 << 16))):
            raise StoreError("the connection was closed")
        data += part
    return bytes(data)


def _framed(data: bytes) -> bytes:
    return _LENGTH.pack(len(data)) + data


def _receive_frame(connection: socket.socket, most: int) -> bytes:
    (size,) = _LENGTH.unpack(receive(connection, _LENGTH.size))
    if size > most:
        raise StoreError(f"a message of {size:,} bytes is too large")
    return receive(connection, size)


class Listener:
    """Handles each connection in a thread. Like torch and NCCL it uses all addresses, unless `only` names one."""

    def __init__(
        self, handle: Callable[[socket.socket], None], most: int, port: int = 0, only: str | None = None
    ) -> None:
        both = only is None and socket.has_dualstack_ipv6()
        family = socket.AF_INET6 if both or ":" in (only or "") else socket.AF_INET
        self._socket = socket.create_server((only or "", port), family=family, dualstack_ipv6=both, backlog=1024)
        self.port: int = self._socket.getsockname()[1]
        self._handle, self._places = handle, threading.Semaphore(most)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # Wakes the thread that waits in accept.
        self._socket.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while self._places.acquire():
                threading.Thread(target=self._serve, args=(self._socket.accept()[0],), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError, KeyError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._handle(connection)
        self._places.release()


class Store:
    def __init__(self, address: str, port: int, prefix: str, *, torch: bool, timeout: float) -> None:
        self._prefix = prefix[-200:]
        self._connection = socket.create_connection((address, port), timeout)
        try:
            self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if torch:
                self._connection.sendall(_TORCH_HANDSHAKE)
            else:
                self._await_greeting()
        except OSError:
            self.close()
            raise
        self._connection.settimeout(_ANSWER_SECONDS)
        self.remote_address, self.local_address = address, str(self._connection.getsockname()[0])

    def _await_greeting(self) -> None:
        """Wait for the server to speak first, because the port may belong to somebody's running job."""
        self._connection.settimeout(_GREETING_SECONDS)
        with contextlib.suppress(OSError):
            if receive(self._connection, len(GREETING)) == GREETING:
                return
        raise WrongServer("what listens there is not nccl-doctor")

    def close(self) -> None:
        self._connection.close()

    def put(self, key: str, value: Any) -> None:
        data = json.dumps(value).encode()
        if len(data) > MAX_MESSAGE_BYTES:
            raise StoreError(f"a message of {len(data):,} bytes is too large")
        self._connection.sendall(_SET + self._key(key) + _framed(data))

    def get(self, key: str) -> Any:
        """Return the value, or None if it is not there yet."""
        self._connection.sendall(_CHECK + _LENGTH.pack(1) + self._key(key))
        if receive(self._connection, 1) != _PRESENT:
            return None
        self._connection.sendall(_GET + self._key(key))
        try:
            return json.loads(_receive_frame(self._connection, MAX_MESSAGE_BYTES))
        except (ValueError, RecursionError):
            raise StoreError("a message is not JSON") from None

    def _key(self, key: str) -> bytes:
        return _framed(f"/nccl-doctor/{self._prefix}/{key}".encode("ascii", "replace"))


class StoreServer(Listener):
    """A key keeps its first value, so that of two doctors with one number the second finds out."""

    def __init__(self, port: int, members: int, only: str | None = None) -> None:
        self._values: dict[bytes, bytes] = {}
        self._stored, self._lock = 0, threading.Lock()
        super().__init__(self._converse, 2 * members + 16, port, only)

    def _converse(self, connection: socket.socket) -> None:
        connection.sendall(GREETING)
        while True:
            self._answer(connection, receive(connection, 1))

    def _answer(self, connection: socket.socket, request: bytes) -> None:
        if request not in (_SET, _GET, _CHECK) or (request == _CHECK and receive(connection, 8) != _LENGTH.pack(1)):
            raise StoreError("unknown request")
        key = _receive_frame(connection, MAX_KEY_BYTES)
        if request == _CHECK:
            connection.sendall(_PRESENT if key in self._values else _ABSENT)
        elif request == _GET:
            connection.sendall(_framed(self._values[key]))
        else:
            value = _receive_frame(connection, MAX_MESSAGE_BYTES)
            with self._lock:
                self._stored += MAX_KEY_BYTES + len(value)
                if self._stored > MAX_STORED_BYTES:
                    raise StoreError("the store is full")
                self._values.setdefault(key, value)
