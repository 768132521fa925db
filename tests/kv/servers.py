"""Starts the key-value server and Redis on free loopback ports, and never leaves one behind."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tests.kv.client import LOOPBACK, PATIENCE, PONG, Client, Word
from tests.kv.far_end import far_end

KV = os.environ["KV"]
THREADED = b"--workers" in subprocess.check_output([KV, "--help"])
ONE_WORKER = ["--workers", "1"] if THREADED else []
MIB = 1024 * 1024
FOREVER_MS = 10 * PATIENCE * 1000


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.002)


class Server:
    """A process in an empty folder. It is killed when `stack` ends, and its clients are closed."""

    port: int

    def __init__(self, stack: contextlib.ExitStack, command: Sequence[Word], ready: bytes) -> None:
        self.stack = stack
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.log, self.folder = scratch / "log", scratch / "folder"
        self.folder.mkdir()
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)
        wait_until(
            lambda: re.search(ready, self.output()) or self.process.poll() is not None,
            f"{command[0]} is ready",
        )
        if not re.search(ready, self.output()):
            raise ChildProcessError(f"{command[0]} ended with {self.output()!r}")

    def output(self) -> bytes:
        return self.log.read_bytes()

    def connect(self) -> Client:
        return self.stack.enter_context(contextlib.closing(Client(self.port)))

    def memory(self, figure: str) -> int:
        """Such as VmRSS, in bytes."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{figure}:")[1].split()[0]) * 1024

    def descriptors(self) -> int:
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """The server finds everything that happens in here at once, afterwards."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


def start_kv(stack: contextlib.ExitStack, *flags: Word, under: Sequence[str] = ()) -> Server:
    """Unless `flags` say otherwise, it never loses patience with a client before the test does."""
    ready = rb"listening on port (\d+).*\n"
    grace = [] if "--grace-ms" in flags else ["--grace-ms", FOREVER_MS]
    port = [] if "--port" in flags else ["--port", 0]
    server = Server(stack, [*under, KV, *port, *grace, *flags], ready)
    server.port = int(re.findall(ready, server.output())[0])
    return server


def start_redis(stack: contextlib.ExitStack, tries: int = 3) -> Server:
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--bind", LOOPBACK, "--port", port, "--save", "", "--appendonly", "no"]
    try:
        server = Server(stack, ["redis-server", *flags], b"Ready to accept connections")
    except ChildProcessError:
        if tries == 1:
            raise
        return start_redis(stack, tries - 1)  # Another program may have taken the port.
    assert b"Redis version=7.0." in server.output(), "these tests need redis-server 7.0"
    server.port = port
    return server


def deliver(client: Client, data: bytes) -> None:
    """Sends `data`, and returns once all of it lies in the server's socket or has been read."""
    client.send(data)
    wait_until(lambda: far_end(client).arrived == client.sent, "the bytes have arrived")


def feed(client: Client, data: bytes, witness: Client) -> None:
    """Sends `data`, and returns once the server has read it all or has closed.

    Between two looks, the `witness` waits for a reply from the same server.
    """
    client.send(data)
    deadline = time.monotonic() + PATIENCE
    while (end := far_end(client)) and end.read < client.sent:
        assert witness.ask("PING") == PONG
        assert time.monotonic() < deadline, "the server doesn't read"


class KvTest(unittest.TestCase):
    """Each test starts servers of its own."""

    def start(self, *flags: Word, under: Sequence[str] = ()) -> Server:
        return start_kv(self.enterContext(contextlib.ExitStack()), *flags, under=under)

    def assert_same(self, got: bytes | list[bytes], wanted: bytes | list[bytes]) -> None:
        """Like assertEqual, for what is too large to print."""
        self.assertTrue(got == wanted, f"got a length of {len(got)}, wanted {len(wanted)}")
