"""The limits of docs/kv.md, and what one client can do to the others. Run it by tests/kv/ci."""

import random
import select
import time

from tests.kv.client import NULL, OK, PONG, Client, bulk, command
from tests.kv.servers import MIB, ONE_WORKER, KvTest, Server, deliver, feed, wait_until

TOO_LONG_A_VALUE = b"-ERR Protocol error: a value is too long\r\n"
TOO_LONG_A_COMMAND = b"-ERR Protocol error: a command is too long\r\n"
TOO_LONG_A_LINE = b"-ERR Protocol error: a line is too long\r\n"
TOO_MANY_ARGUMENTS = b"-ERR Protocol error: too many arguments\r\n"
TOO_MANY_CLIENTS = b"-ERR max number of clients reached\r\n"
TOO_MANY_MESSAGES = b"-ERR too many messages are waiting for this subscriber\r\n"
# Or glibc gives each thread a heap, which reserves addresses and keeps what was freed.
ONE_HEAP = ["env", "MALLOC_ARENA_MAX=1"]


class Sizes(KvTest):
    def assert_refused(self, server: Server, data: bytes, error: bytes) -> None:
        """The error follows the earlier replies, and ends that connection alone."""
        other, client = server.connect(), server.connect()
        client.send(b"PING\r\n" + data)
        self.assertEqual(client.rest(), [PONG, error])
        self.assertEqual(other.ask("PING"), PONG)

    def test_a_value_of_64_mib_is_kept_and_published(self) -> None:
        server = self.start()
        client, subscriber = server.connect(), server.connect()
        value = (random.Random(1).randbytes(MIB - 1) * 65)[: 64 * MIB]
        self.assertEqual(client.ask("SET", "k", value), OK)
        self.assert_same(client.ask("GET", "k"), bulk(value))
        subscriber.ask("SUBSCRIBE", "x")
        self.assertEqual(client.number("PUBLISH", "x", value), 1)
        self.assert_same(subscriber.reply(), command("message", "x", value))

    def test_a_claim_past_a_default_limit_is_refused_before_its_bytes(self) -> None:
        server = self.start()
        self.assert_refused(server, b"*1\r\n$%d\r\n" % (64 * MIB + 1), TOO_LONG_A_VALUE)
        self.assert_refused(server, b"*%d\r\n" % (MIB + 1), TOO_MANY_ARGUMENTS)
        two_values = b"*2\r\n" + bulk(bytes(64 * MIB)) + b"$%d\r\n" % (64 * MIB)
        self.assert_refused(server, two_values, TOO_LONG_A_COMMAND)

    def test_a_claim_within_the_limits_allocates_nothing(self) -> None:
        server = self.start(under=ONE_HEAP)
        witness = server.connect()
        before = server.memory("VmSize")
        clients = [server.connect() for _ in range(20)]
        for client in clients:
            feed(client, b"*%d\r\n$%d\r\n" % (MIB, 64 * MIB), witness)
            feed(client, b"a few bytes", witness)
        self.assertEqual(witness.ask("PING"), PONG)
        self.assertLess(server.memory("VmSize") - before, 16 * MIB)
        self.assertEqual(select.select([c.socket for c in clients], [], [], 0)[0], [], "refused")

    def test_max_value_bytes(self) -> None:
        server = self.start("--max-value-bytes", 100)
        self.assertEqual(server.connect().ask("SET", "k" * 100, "v" * 100), OK)
        self.assert_refused(server, command("GET", "k" * 101), TOO_LONG_A_VALUE)
        self.assert_refused(server, b"ECHO %b\r\n" % (b"v" * 101), TOO_LONG_A_VALUE)

    def test_max_command_bytes(self) -> None:
        exact = command("ECHO", "v" * 2000)
        server = self.start("--max-command-bytes", len(exact))
        client = server.connect()
        client.send(exact * 3)
        self.assertEqual([client.reply() for _ in range(3)], [bulk("v" * 2000)] * 3)
        self.assert_refused(server, command("ECHO", "v" * 2001), TOO_LONG_A_COMMAND)
        self.assert_refused(server, command("DEL", *[""] * 400), TOO_LONG_A_COMMAND)
        self.assert_refused(server, b"ECHO %b\r\n" % (b"v" * len(exact)), TOO_LONG_A_COMMAND)

    def test_max_arguments(self) -> None:
        server = self.start("--max-arguments", 4)
        self.assertEqual(server.connect().number("DEL", "a", "b", "c"), 0)
        self.assert_refused(server, command("DEL", "a", "b", "c", "d"), TOO_MANY_ARGUMENTS)
        self.assert_refused(server, b"DEL a b c d\r\n", TOO_MANY_ARGUMENTS)

    def test_a_line_of_64_kib(self) -> None:
        server = self.start()
        client = server.connect()
        client.send(b"PING".ljust(64 * 1024 - 2) + b"\r\n")
        self.assertEqual(client.reply(), PONG)
        for start in (b"PING ", b"*", b"*1\r\n$"):
            self.assert_refused(server, start + b"1" * (64 * 1024 + 2), TOO_LONG_A_LINE)
        self.assert_refused(server, b"PING".ljust(64 * 1024 + 1) + b"\r\n", TOO_LONG_A_LINE)

    def test_the_error_reaches_a_client_that_goes_on_sending(self) -> None:
        client = self.start("--max-value-bytes", 100).connect()
        client.socket.sendall(command("SET", "k", bytes(16 * MIB)))
        self.assertEqual(client.rest(), [TOO_LONG_A_VALUE])


class Clients(KvTest):
    def test_max_clients(self) -> None:
        server = self.start("--max-clients", 3)
        clients = [server.connect() for _ in range(3)]
        self.assertEqual([client.ask("PING") for client in clients], [PONG] * 3)
        for _ in range(5):
            refused = server.connect()
            self.assertEqual(refused.rest(), [TOO_MANY_CLIENTS])
        self.assertEqual(server.connect().ask("PING"), TOO_MANY_CLIENTS)
        clients.pop().close()
        wait_until(lambda: server.connect().ask("PING") == PONG, "a place is free")
        self.assertEqual([client.ask("PING") for client in clients], [PONG] * 2)

    def test_it_raises_its_descriptor_limit(self) -> None:
        server = self.start(under=["prlimit", "--nofile=32:512"])
        self.assertEqual([server.connect().ask("PING") for _ in range(100)], [PONG] * 100)

    def test_with_few_descriptors_it_allows_fewer_clients_and_says_so(self) -> None:
        server = self.start(under=["prlimit", "--nofile=100:100"])
        served = 0
        while (client := server.connect()).ask("PING") == PONG:
            served += 1
        self.assertRegex(server.output(), rb"\b%d clients" % served)
        for _ in range(30):
            client.close()
            client = server.connect()
            self.assertEqual(client.ask("PING"), TOO_MANY_CLIENTS)

    def test_clients_that_vanish_leave_nothing_behind(self) -> None:
        server = self.start()
        witness = server.connect()
        self.assertEqual(witness.ask("SET", "big", bytes(MIB)), OK)
        before = server.descriptors()
        for leave in (Client.close, Client.reset):
            for data in (
                b"",
                b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$2\r\nv",
                b"SUBSCRIBE x\n",
                b"GET big\n" * 30,
            ):
                client = server.connect()
                feed(client, data, witness)
                leave(client)
        wait_until(lambda: server.descriptors() == before, "their sockets are closed")
        self.assertEqual(witness.number("PUBLISH", "x", "anyone?"), 0)
        self.assertEqual(witness.ask("GET", "k"), NULL)


class Subscribers(KvTest):
    def overflow(self, server: Server, size: int) -> tuple[Client, int]:
        """Publishes to two subscribers until the one that doesn't read is dropped.

        Returns that one, and how many messages were counted for it.
        """
        publisher, reader, deaf = server.connect(), server.connect(), server.connect()
        for subscriber in (reader, deaf):
            subscriber.ask("SUBSCRIBE", "x")
        for number in range(256 * MIB // size):
            text = str(number).ljust(size)
            count = publisher.number("PUBLISH", "x", text)
            self.assert_same(reader.reply(), command("message", "x", text))
            if count == 1:
                self.assertEqual(publisher.number("PUBLISH", "x", "later"), 1)
                return deaf, number
        self.fail("the subscriber was never dropped")

    def test_one_that_doesnt_read_gets_whole_messages_and_then_the_error(self) -> None:
        deaf, counted = self.overflow(self.start("--max-queued-bytes", MIB), 50_000)
        *messages, last = deaf.rest()
        self.assertEqual(last, TOO_MANY_MESSAGES)
        self.assertIn(len(messages), range(1, counted + 1))
        wanted = [command("message", "x", str(n).ljust(50_000)) for n in range(len(messages))]
        self.assert_same(messages, wanted)

    def test_the_default_limit_is_128_mib(self) -> None:
        _, counted = self.overflow(self.start(), MIB)
        self.assertIn(counted, range(127, 160))  # The kernel holds a few more.

    def test_one_that_never_reads_again_is_closed_after_the_grace(self) -> None:
        server = self.start("--max-queued-bytes", MIB, "--grace-ms", 20)
        self.assertEqual(server.connect().ask("PING"), PONG)
        before = server.descriptors()
        self.overflow(server, 50_000)
        wait_until(lambda: server.descriptors() == before + 2, "only the other two have stayed")

    def test_a_message_counts_as_its_channel_its_text_and_128_bytes(self) -> None:
        server = self.start("--max-queued-bytes", 2000)
        publisher, subscriber = server.connect(), server.connect()
        subscriber.ask("SUBSCRIBE", "xy")
        text = "m" * (2000 - 2 - 128)
        for _ in range(3):
            self.assertEqual(publisher.number("PUBLISH", "xy", text), 1)
            self.assertEqual(subscriber.reply(), command("message", "xy", text))
            subscriber.ask("PING")  # By its reply, the message has left the queue.
        self.assertEqual(publisher.number("PUBLISH", "xy", text + "m"), 0)
        self.assertEqual(subscriber.rest(), [TOO_MANY_MESSAGES])

    def test_a_message_in_the_middle_of_a_command_loses_neither(self) -> None:
        server = self.start()
        publisher, subscriber = server.connect(), server.connect()
        subscriber.ask("SUBSCRIBE", "x")
        data = command("PING", "in pieces")
        for at in range(len(data) - 1):
            feed(subscriber, data[at : at + 1], publisher)
            self.assertEqual(publisher.number("PUBLISH", "x", at), 1)
            self.assertEqual(subscriber.reply(), command("message", "x", at))
        subscriber.send(data[-1:])
        self.assertEqual(subscriber.reply(), command("pong", "in pieces"))


class Fairness(KvTest):
    def test_a_flood_that_came_first_doesnt_finish_first(self) -> None:
        # Empty commands have no reply, so only their number can end a turn.
        for filler in (b"PING\n", b"\n", b"*0\r\n"):
            with self.subTest(filler):
                server = self.start(*ONE_WORKER)  # Between threads, the kernel chooses.
                flooder, other = server.connect(), server.connect()
                for client in (flooder, other, server.connect()):  # By the third, both are idle.
                    self.assertEqual(client.ask("PING"), PONG)
                with server.frozen():
                    deliver(flooder, filler * 6000 + b"SET done 1\n")
                    deliver(other, b"GET done\n")
                self.assertEqual(other.reply(), NULL)
                wait_until(lambda other=other: other.ask("GET", "done") != NULL, "the flood ends")

    def test_a_client_that_doesnt_read_costs_little_and_loses_nothing(self) -> None:
        server = self.start()
        deaf, other = server.connect(), server.connect()
        self.assertEqual(other.ask("SET", "big", bytes(MIB)), OK)
        feed(deaf, b"GET big\nINCR n\n" * 100, other)
        for _ in range(200):  # Turns enough to run them all.
            self.assertEqual(other.ask("PING"), PONG)
        self.assertLess(other.number("INCR", "n"), 32)
        self.assertLess(server.memory("VmHWM"), 64 * MIB)
        for _ in range(100):
            self.assert_same(deaf.reply(), bulk(bytes(MIB)))
            self.assertRegex(deaf.reply(), rb":\d+")

    def test_a_long_pipeline_may_be_sent_before_any_reply_is_read(self) -> None:
        client = self.start().connect()
        text = "v" * 50_000
        client.send(command("ECHO", text) * 1000)
        client.end_sending()
        self.assert_same(client.rest(), [bulk(text)] * 1000)

    def test_past_max_command_bytes_the_writes_of_such_a_client_wait(self) -> None:
        server = self.start("--max-command-bytes", 100_000)
        deaf, other = server.connect(), server.connect()
        data, sent, waited = command("ECHO", "v" * 50_000), 0, 0
        while waited < 100:
            self.assertEqual(other.ask("PING"), PONG)
            if select.select([], [deaf.socket], [], 0)[1]:
                sent, waited = sent + deaf.socket.send(data[sent % len(data) :]), 0
            waited += 1
            self.assertLess(sent, 100 * MIB, "the server never stops reading")
        deaf.end_sending()
        self.assert_same(deaf.rest(), [bulk("v" * 50_000)] * (sent // len(data)))


class Expiry(KvTest):
    def test_an_expired_key_is_freed_unasked(self) -> None:
        server = self.start(under=ONE_HEAP)
        client = server.connect()
        before = server.memory("VmRSS")
        value = bytes(40 * MIB)  # So large that the allocator hands it back to the kernel.
        self.assertEqual(client.ask("SET", "stays", value, "EX", 1000), OK)
        self.assertEqual(client.ask("SET", "goes", value, "PX", 50), OK)
        wait_until(lambda: server.memory("VmRSS") - before < 60 * MIB, "one value is freed")
        self.assertGreater(server.memory("VmRSS") - before, 30 * MIB)

    def test_a_key_lives_its_whole_time(self) -> None:
        client = self.start().connect()
        began = time.monotonic()
        self.assertEqual(client.ask("SET", "k", "v", "PX", 150), OK)
        wait_until(lambda: client.ask("GET", "k") == NULL, "it expires")
        self.assertGreater(time.monotonic() - began, 0.148)

    def test_an_expiry_that_was_replaced_removes_nothing(self) -> None:
        server = self.start(under=ONE_HEAP)
        client = server.connect()
        client.send(b"SET a 1 PX 50\nSET a 2\nSET b 1 PX 50\nSET b 2 EX 1000\n")
        client.send(b"SET c 1 PX 50\nDEL c\nINCR c\n")
        self.assertEqual([client.reply() for _ in range(7)][-1], b":1\r\n")
        before = server.memory("VmRSS")
        self.assertEqual(client.ask("SET", "last", bytes(40 * MIB), "PX", 50), OK)
        wait_until(lambda: server.memory("VmRSS") - before < 20 * MIB, "a later key is freed")
        self.assertEqual(client.number("EXISTS", "a", "b", "c"), 3)
