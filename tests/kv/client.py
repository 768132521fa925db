"""A client that shows each reply as the bytes that were sent."""

import contextlib
import socket
import struct

LOOPBACK = "127.0.0.1"
PATIENCE = 60  # Seconds. Only a test that fails waits this long.
OK, PONG, NULL = b"+OK\r\n", b"+PONG\r\n", b"$-1\r\n"

Word = bytes | str | int


def bulk(word: Word) -> bytes:
    data = word if isinstance(word, bytes) else str(word).encode()
    return b"$%d\r\n%b\r\n" % (len(data), data)


def command(*words: Word) -> bytes:
    return b"*%d\r\n" % len(words) + b"".join(map(bulk, words))


class Client:
    def __init__(self, port: int) -> None:
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A fixed size, so that the kernel holds little for a client that doesn't read.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 * 1024)
        self.socket.connect((LOOPBACK, port))
        self.ports = (port, self.socket.getsockname()[1])
        self.input = self.socket.makefile("rb")
        self.sent = 0

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def reset(self) -> None:
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def send(self, data: bytes) -> None:
        """If the server has closed, the replies will show it."""
        self.sent += len(data)
        with contextlib.suppress(ConnectionError):
            self.socket.sendall(data)

    def end_sending(self) -> None:
        with contextlib.suppress(OSError):  # The server may have closed first.
            self.socket.shutdown(socket.SHUT_WR)

    def reply(self) -> bytes:
        """One whole reply, or nothing once the server has closed."""
        try:
            line = self.input.readline()
        except ConnectionResetError:
            return b""
        if not line:
            return b""
        assert line[0] in b"+-:$*" and line.find(b"\r") == len(line) - 2, f"not RESP: {line[:80]!r}"
        if line.startswith(b"*"):
            parts = [self.reply() for _ in range(int(line[1:]))]
            assert all(parts), "an array was cut short"
            return line + b"".join(parts)
        if line.startswith(b"$") and line != NULL:
            data = self.input.read(int(line[1:]) + 2)
            assert data[int(line[1:]) :] == b"\r\n", "a string was cut short"
            return line + data
        return line

    def rest(self) -> list[bytes]:
        """Every reply until the server closes."""
        return list(iter(self.reply, b""))

    def ask(self, *words: Word) -> bytes:
        self.send(command(*words))
        return self.reply()

    def number(self, *words: Word) -> int:
        return int(self.ask(*words).removeprefix(b":"))
