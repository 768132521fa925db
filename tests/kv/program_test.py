"""The program: its flags, its output, Ctrl-C and Redis's tools. Run it by tests/kv/ci."""

import re
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from tests.kv.client import LOOPBACK, NULL, OK, PATIENCE, PONG, Client, Word, bulk, command
from tests.kv.servers import KV, MIB, THREADED, KvTest, Server, deliver, feed, wait_until


def run(*words: Word, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    arguments = list(map(str, words))
    return subprocess.run(
        arguments, input=given, capture_output=True, timeout=PATIENCE, check=False
    )


class Starting(KvTest):
    def test_it_listens_on_127_0_0_1_alone(self) -> None:
        server = self.start()
        self.assertEqual(server.connect().ask("PING"), PONG)
        with socket.socket() as beside:
            beside.bind(("127.0.0.2", server.port))  # Fails if the server took every address.

    def test_it_stores_nothing_on_disk_and_says_so(self) -> None:
        first = self.start()
        client = first.connect()
        self.assertEqual(client.ask("SET", "k", "v"), OK)
        first.process.send_signal(signal.SIGINT)
        self.assertEqual(first.process.wait(PATIENCE), 0)
        self.assertIn(b"disk", first.output())
        self.assertEqual(list(first.folder.iterdir()), [])
        second = self.start("--port", first.port)  # While the old connection still holds the port.
        self.assertEqual((second.port, second.connect().ask("GET", "k")), (first.port, NULL))

    def test_a_port_in_use_is_named(self) -> None:
        port = self.start().port
        done = run(KV, "--port", port)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertRegex(done.stderr, rb"\b%d\b.*in use" % port)

    def test_a_bad_flag_is_named(self) -> None:
        bad = ["--nope", "--port", "--port=65536", "--port=-1", "--port=x", "--max-clients=0"]
        bad += ["--max-value-bytes=1k", "--max-arguments=0", "--max-command-bytes=-1"]
        bad += ["--max-queued-bytes=" + "9" * 30, "--grace-ms=-1", "--workers=0", "stray"]
        for flag in bad:
            with self.subTest(flag):
                done = run(KV, "--port", 0, flag)
                self.assertEqual((done.returncode, done.stdout), (2, b""))
                self.assertIn(flag.split("=")[0].encode(), done.stderr)

    def test_the_help_gives_the_defaults(self) -> None:
        done = run(KV, "--help", "--port", 0)
        self.assertEqual(done.returncode, 0)
        entries = {entry.split()[0]: entry for entry in re.split(r"\n +--", done.stdout.decode())}
        for flag, default in [("port", 6380), ("max-clients", 10000), ("grace-ms", 5000)]:
            self.assertIn(str(default), entries[flag].replace(",", ""))

    @unittest.skipUnless(THREADED, "this server has no workers")
    def test_workers_sets_the_number_of_threads(self) -> None:
        def threads(*flags: Word) -> int:
            return len(list(Path(f"/proc/{self.start(*flags).process.pid}/task").iterdir()))

        one = threads("--workers", 1)
        self.assertEqual((threads(), threads("--workers", 8)), (one + 2, one + 7))


class Commands(KvTest):
    def test_what_only_redis_has_gets_an_error_and_changes_nothing(self) -> None:
        client = self.start().connect()
        for words in [
            "SET k v GET",
            "SET k v KEEPTTL",
            "SET k v EXAT 9999999999",
            "HELLO 3",
            "MULTI",
            "POST /",
            "Host: x",
        ]:
            self.assertRegex(client.ask(*words.split()), rb"^-ERR ", words)
        self.assertEqual(client.ask("GET", "k"), NULL)

    def test_a_clients_text_forges_no_reply_and_no_log_line(self) -> None:
        server = self.start()
        text = "\r\n+FORGED\r\nlistening on port 1\n\x1b[2J"
        attempts = [[text], ["NOPE", text], ["GET", text, text], ["SET", "k", "v", text]]
        attempts += [["SET", "k", "v", "EX", text], ["EXPIRE", "k", text], ["EXPIRE", "k", 1, text]]
        client = server.connect()
        client.send(b"".join(command(*words) for words in attempts) + b'"\\r\\n+FORGED"\nQUIT\n')
        *errors, last = client.rest()
        self.assertEqual((len(errors), last), (len(attempts) + 1, OK))
        for broken in (b"*FORGED\r\n", b"*1\r\n$\nFORGED\r\n", b"*1\r\n\nFORGED\r\n", b'"FORGED\n'):
            client = server.connect()
            client.send(broken)
            [error] = client.rest()
            errors.append(error)
        for error in errors:
            self.assertRegex(error, rb"\A-ERR [ -~]+\r\n\Z")
            self.assertNotIn(b"FORGED", error.upper())
        server.process.send_signal(signal.SIGINT)
        server.process.wait(PATIENCE)
        self.assertNotIn(b"FORGED", server.output().upper())
        self.assertEqual(server.output().count(b"listening on port"), 1)


class Stopping(KvTest):
    def owe_replies(self, server: Server) -> Client:
        """A client that has asked for more than the kernel will hold, and has read nothing."""
        client, witness = server.connect(), server.connect()
        self.assertEqual(client.ask("SET", "big", bytes(MIB)), OK)
        feed(client, b"GET big\n" * 30, witness)
        return client

    def interrupt(self, server: Server) -> None:
        """Returns once the server has begun to stop, which an idle client is the first to learn."""
        idle = server.connect()
        self.assertEqual(idle.ask("PING"), PONG)
        server.process.send_signal(signal.SIGINT)
        self.assertEqual(idle.rest(), [])

    def test_every_command_that_has_arrived_whole_is_answered(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(number.name):
                server = self.start()
                client = server.connect()
                self.assertEqual(client.ask("PING"), PONG)
                with server.frozen():
                    deliver(client, b"INCR n\n" * 5000 + b"*2\r\n$4\r\nINCR\r\n")
                    server.process.send_signal(number)
                self.assert_same(client.rest(), [b":%d\r\n" % n for n in range(1, 5001)])
                client.close()
                self.assertEqual(server.process.wait(PATIENCE), 0)

    def test_replies_and_messages_that_wait_are_delivered(self) -> None:
        server = self.start()
        client, subscriber, publisher = self.owe_replies(server), server.connect(), server.connect()
        subscriber.ask("SUBSCRIBE", "x")
        for _ in range(30):
            self.assertEqual(publisher.number("PUBLISH", "x", bytes(MIB)), 1)
        self.interrupt(server)
        self.assert_same(client.rest(), [bulk(bytes(MIB))] * 30)
        self.assert_same(subscriber.rest(), [command("message", "x", bytes(MIB))] * 30)
        self.assertEqual(server.process.wait(PATIENCE), 0)

    def test_a_command_sent_too_late_costs_no_earlier_reply(self) -> None:
        server = self.start()
        client = self.owe_replies(server)
        self.interrupt(server)
        for _ in range(30):
            client.send(b"PING\n")
            self.assert_same(client.reply(), bulk(bytes(MIB)))

    def test_it_stops_listening_while_it_finishes(self) -> None:
        server = self.start()
        self.owe_replies(server)
        self.interrupt(server)
        wait_until(lambda: is_free(server.port), "the port is free")
        self.assertIsNone(server.process.poll())

    def test_idle_clients_dont_hold_it_up(self) -> None:
        server = self.start()
        server.connect().ask("SUBSCRIBE", "x")
        feed(server.connect(), b"*2\r\n$3\r\nGE", server.connect())
        self.interrupt(server)
        self.assertEqual(server.process.wait(PATIENCE), 0)

    def test_a_client_that_never_reads_holds_it_up_only_for_the_grace(self) -> None:
        server = self.start("--grace-ms", 20)
        self.owe_replies(server)
        self.interrupt(server)
        self.assertEqual(server.process.wait(PATIENCE), 0)

    def test_a_second_signal_ends_it_at_once(self) -> None:
        server = self.start()
        self.owe_replies(server)
        self.interrupt(server)
        server.process.send_signal(signal.SIGINT)
        self.assertIn(server.process.wait(PATIENCE), (0, 128 + signal.SIGINT, -signal.SIGINT))


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


class RedisTools(KvTest):
    def setUp(self) -> None:
        self.server = self.start()
        self.address = ["-h", LOOPBACK, "-p", self.server.port]

    def cli(self, *words: Word, given: bytes = b"") -> bytes:
        done = run("redis-cli", *self.address, *words, given=given)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout

    def test_redis_cli(self) -> None:
        self.assertEqual(self.cli("set", "greeting", "hello there", "ex", 1000), b"OK\n")
        self.assertEqual(self.cli("get", "greeting"), b"hello there\n")
        self.assertEqual(self.cli("-x", "set", "k", given=b"\0\r\n\xff"), b"OK\n")
        typed = self.cli("--no-raw", given=b"get k\nincr n\nget none\n")
        self.assertEqual(typed, b'"\\x00\\r\\n\\xff"\n(integer) 1\n(nil)\n')
        piped = self.cli("--pipe", given=command("INCR", "n") * 1000)
        self.assertIn(b"errors: 0, replies: 1000", piped)

    def test_redis_cli_as_a_subscriber(self) -> None:
        words = ["redis-cli", *map(str, self.address), "subscribe", "news"]
        cli = self.enterContext(
            subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        self.addCleanup(cli.kill)
        publisher = self.server.connect()
        wait_until(lambda: publisher.number("PUBLISH", "news", "hello") == 1, "it has subscribed")
        self.server.process.send_signal(signal.SIGINT)
        printed, _ = cli.communicate(timeout=PATIENCE)
        self.assertEqual(printed.split(), b"subscribe news 1 message news hello".split())

    def test_redis_benchmark(self) -> None:
        for pipeline in (1, 16):
            flags = ["-t", "set,get", "-n", 1600, "-P", pipeline, "-d", pipeline, "--csv"]
            done = run("redis-benchmark", *self.address, *flags)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertEqual(re.findall(rb'^"([A-Z]+)",', done.stdout, re.M), [b"SET", b"GET"])
            stored = self.server.connect().ask("GET", "key:__rand_int__")
            self.assertRegex(stored, rb"^\$%d\r" % pipeline)
