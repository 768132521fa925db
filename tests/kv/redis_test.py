"""The key-value server answers as Redis does, however the bytes are cut. Run it by tests/kv/ci."""

import contextlib
import itertools
import math
import os
import random
import time
import unittest
from collections.abc import Callable
from typing import NamedTuple

from tests.kv import conversations
from tests.kv.client import NULL, OK, Client, bulk, command
from tests.kv.conversations import Conversation, alone
from tests.kv.far_end import FarEnd, far_end
from tests.kv.servers import Server, deliver, feed, start_kv, start_redis, wait_until

SEEDS = int(os.environ.get("KV_SEEDS", "10"))
END_OF_STEP = "end of step"
UNITS = {bulk(conversations.IN_SECONDS): 1.0, bulk(conversations.IN_MILLISECONDS): 0.001}

# Gives the places at which so many bytes are cut.
Cuts = Callable[[int], list[int] | range]


def whole(_size: int) -> list[int]:
    return []


def at_every_byte(size: int) -> range:
    return range(1, size)


def at_random(size: int) -> list[int]:
    return sorted(random.Random(size).sample(range(1, size), min(size - 1, 1 + size // 40, 200)))


class Transcript(NamedTuple):
    replies: dict[str, list[bytes]]  # By client. An error is cut to its first word.
    seconds: float


def play(server: Server, witness: Client, conversation: Conversation, cuts: Cuts) -> Transcript:
    began = time.monotonic()
    with contextlib.ExitStack() as stack:
        replies: dict[str, list[bytes]] = {name: [] for name, _ in conversation}
        clients = {n: stack.enter_context(contextlib.closing(Client(server.port))) for n in replies}
        for step, (name, data) in enumerate(conversation, 1):
            for start, end in itertools.pairwise([0, *cuts(len(data)), len(data)]):
                feed(clients[name], data[start:end], witness)
            if step == len(conversation):
                break  # It may have stopped in the middle of a command.
            clients[name].send(command("PING", END_OF_STEP))
            while (reply := clients[name].reply()) and not reply.endswith(bulk(END_OF_STEP)):
                replies[name].append(reply)
        # The last to speak goes first, so that the others get what it published.
        for name in sorted(clients, key=lambda name: name != conversation[-1][0]):
            clients[name].send(command("PING"))  # Shows whether the connection went on.
            clients[name].end_sending()
            replies[name] += clients[name].rest()
    for said in replies.values():
        said[:] = [reply.split()[0] if reply.startswith(b"-") else reply for reply in said]
    return Transcript(replies, time.monotonic() - began)


def agree(ours: bytes, theirs: bytes, before: bytes, seconds: float) -> bool:
    """A time left may differ by the time that the conversation took, and nothing else at all."""
    if before in UNITS and ours[1:-2].isdigit() and theirs[1:-2].isdigit():
        slack = math.ceil((seconds + 0.002) / UNITS[before])
        return ours[0] == theirs[0] and abs(int(ours[1:]) - int(theirs[1:])) <= slack
    return ours == theirs


class BesideRedis(unittest.TestCase):
    def setUp(self) -> None:
        stack = self.enterContext(contextlib.ExitStack())
        self.kv, self.redis = start_kv(stack), start_redis(stack)
        self.to_kv, self.to_redis = self.kv.connect(), self.redis.connect()

    def compare(self, conversation: Conversation, *ways: Cuts) -> None:
        """Plays it whole to Redis, and in each of the `ways` to ours. Leaves both empty."""
        theirs = play(self.redis, self.to_redis, conversation, whole)
        # The keys come as an array of strings, which is a command once it has a name in front.
        count, _, keys = self.to_redis.ask("KEYS", "*").partition(b"\r\n")
        delete = b"*%d\r\n" % (int(count[1:]) + 3) + b"".join(map(bulk, ["DEL", "k", "n"])) + keys
        self.to_redis.send(delete)
        deleted = self.to_redis.reply()
        for cuts in ways:
            ours = play(self.kv, self.to_kv, conversation, cuts)
            self.to_kv.send(delete)
            deleted_here = self.to_kv.reply()
            for name in theirs.replies:
                self.assert_agree(ours, theirs, name, cuts.__name__)
            self.assertEqual(deleted_here, deleted, "other keys were left")

    def assert_agree(self, ours: Transcript, theirs: Transcript, name: str, how: str) -> None:
        pairs = itertools.zip_longest(ours.replies[name], theirs.replies[name], fillvalue=b"")
        before = b""
        for index, (our, their) in enumerate(pairs):
            if not agree(our, their, before, max(ours.seconds, theirs.seconds)):
                self.fail(
                    f"sent {how}, reply {index} to client {name} is {our[:80]!r}, but Redis's is "
                    f"{their[:80]!r}. The reply before it was {before[:80]!r}."
                )
            before = their

    def test_a_cut_is_known_to_have_been_read(self) -> None:
        client = self.kv.connect()
        feed(client, b"PI", self.to_kv)
        with self.kv.frozen():
            deliver(client, b"N")
            self.assertEqual(far_end(client), FarEnd(arrived=3, read=2))
        feed(client, b"G", self.to_kv)
        self.assertEqual(far_end(client), FarEnd(arrived=4, read=4))

    def test_written_conversations(self) -> None:
        for name, conversation in conversations.WRITTEN.items():
            with self.subTest(name):
                self.compare(conversation, whole, at_random, at_every_byte)

    def test_each_single_cut(self) -> None:
        data = (
            command("SET", "k", "0123\r\n6789") + b'ECHO "a\\x41"\r\n*0\r\n' + command("GET", "k")
        )
        for at in range(1, len(data)):

            def in_two(_size: int, at: int = at) -> list[int]:
                return [at]

            with self.subTest(at=at):
                self.compare(alone(data), in_two)

    def test_random_commands(self) -> None:
        for seed in range(SEEDS * 4):
            with self.subTest(seed=seed):
                slow = [at_every_byte] if seed < SEEDS else []
                self.compare(conversations.random_commands(seed), whole, at_random, *slow)

    def test_random_damage(self) -> None:
        for seed in range(SEEDS * 20):
            conversation = conversations.random_damage(seed)
            with self.subTest(seed=seed, sent=conversation[0][1]):
                self.compare(conversation, whole, at_every_byte)

    def test_sizes_around_a_buffers(self) -> None:
        for size in (2**bits + more for bits in (12, 14, 15, 16) for more in (-30, -1, 0, 1)):
            value = random.Random(size).randbytes(size)
            data = command("SET", value, value) + command("GET", value) + command("ECHO", "after")
            with self.subTest(size=size):  # Two steps: Redis drops what it can't send at the end.
                self.compare([("a", data), ("a", b"PING\n")], whole, at_random)

    def test_long_pipelines_and_long_commands(self) -> None:
        counting = b"INCR n\n" * 3000 + command("EXISTS", *["n", "none"] * 3000)
        long_line = b"ECHO %b\n" % (b"x" * 60000)
        self.compare([("a", long_line), ("a", counting), ("a", b"PING\n")], whole, at_random)
        publishing = b"".join(command("PUBLISH", "x", n) for n in range(1000))
        self.compare([("a", b"SUBSCRIBE x\n"), ("p", publishing), ("a", b"UNSUBSCRIBE\n")], whole)

    def test_leaving_every_channel_differs_only_in_order(self) -> None:
        def leave(client: Client) -> tuple[list[bytes], list[bytes]]:
            client.send(b"SUBSCRIBE b c a\nUNSUBSCRIBE\n")
            halves = [client.reply().split(b":") for _ in range(6)][3:]
            return [channel for channel, _ in halves], [count for _, count in halves]

        channels, counts = leave(self.to_redis)
        self.assertEqual(leave(self.to_kv), (sorted(channels), counts))

    def test_ttl_rounds_to_the_nearest_second(self) -> None:
        for client, ms in itertools.product([self.to_redis, self.to_kv], [1000_499, 1000_700]):
            self.assertEqual(client.ask("SET", "k", "v", "PX", ms), OK)
            most, seconds, least = (client.number(name, "k") for name in ("PTTL", "TTL", "PTTL"))
            self.assertLessEqual(most, ms)
            self.assertIn(seconds, range((least + 500) // 1000, (most + 500) // 1000 + 1))

    def test_an_expired_key_is_gone_for_every_command(self) -> None:
        asks = ["GET 0", "EXISTS 1", "DEL 2", "TTL 3", "PTTL 4", "EXPIRE 5 1000", "SET 6 v XX"]
        asks += ["SET 7 v NX", "INCR 8", "TTL 8"]
        replies = []
        for client in (self.to_kv, self.to_redis):
            for key in range(10):
                self.assertEqual(client.ask("SET", key, 5, "PX", 1), OK)
            wait_until(lambda client=client: client.ask("GET", 9) == NULL, "the last key expires")
            replies.append([client.ask(*ask.split()) for ask in asks])
        self.assertEqual(*replies)
