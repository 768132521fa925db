"""What the two servers are told. No reply is written here: Redis's is the right one.

A key lives for 1000 s or more, or not at all, so none expires during a conversation.
"""

import itertools
import random
from collections.abc import Iterable

from tests.kv.client import Word, command

# Each step is a client's name and what it sends. The next step starts when this one is answered.
Conversation = list[tuple[str, bytes]]

MAX, MIN = 2**63 - 1, -(2**63)
EVERY_BYTE = bytes(range(256))
NOT_INTEGERS = ["", " ", "x", "1x", " 1", "1 ", "+1", "01", "00", "-0", "-01", "-", "--1", "1.0"]
NOT_INTEGERS += ["1e3", "0x10", "1\0", "1\n", "١", MAX + 1, MIN - 1, 2**64, 2**64 + 1, "9" * 40]
# The reply after one of these depends on the clock.
IN_SECONDS, IN_MILLISECONDS = "in s", "in ms"


def ttl(key: Word = "k") -> bytes:
    seconds = command("ECHO", IN_SECONDS) + command("TTL", key)
    return seconds + command("ECHO", IN_MILLISECONDS) + command("PTTL", key)


def script(text: str) -> bytes:
    """Commands with `;` between them, as arrays. `ttl?` asks for the time that `k` has left."""
    parts = [part.split() for part in text.split(";")]
    return b"".join(ttl() if words == ["ttl?"] else command(*words) for words in parts)


def alone(*parts: bytes | Iterable[bytes]) -> Conversation:
    return [("a", b"".join(p if isinstance(p, bytes) else b"".join(p) for p in parts))]


def together(*steps: str) -> Conversation:
    """Each step is a client's name, a colon and a script."""
    return [(step[0], script(step[2:])) for step in steps]


def set_with_each_pair_of_options() -> Iterable[bytes]:
    for first, second in itertools.product(["NX", "xx", "EX 1000", "px 2000000", ""], repeat=2):
        for before in ("DEL k", "SET k old EX 9000"):
            yield script(f"{before}; SET k new {first} {second}; GET k; ttl?")


def expire_with_each_option() -> Iterable[bytes]:
    for before, option, seconds in itertools.product(
        ["DEL k", "SET k v", "SET k v EX 2000"], ["", "NX", "xx", "GT", "lt"], [-1, 1000, 3000]
    ):
        yield script(f"{before}; EXPIRE k {seconds} {option}; ttl?")


# The first fits 64 bits as a date in milliseconds. The second would, but for the time since 1970.
HUGE_SECONDS = [9223360000000000, 9223372000000000, MAX // 1000, MAX // 1000 + 1, 2**61, MAX]

COMMANDS = {
    "ping and echo": alone(
        script("PING; ping hello; PiNg a b; ECHO; echo a; ECHO a b"),
        command("PING", ""),
        command("ECHO", ""),
    ),
    "too few or too many arguments": alone(
        script("GET; GET a b; SET; SET k; DEL; EXISTS; INCR; INCR a b; EXPIRE; EXPIRE k; TTL"),
        script("TTL a b; PTTL; PTTL a b; PUBLISH; PUBLISH c; PUBLISH c m m; SUBSCRIBE; GET k"),
    ),
    "unknown commands": alone(
        command(name, "k")
        for name in [
            "NOPE",
            "",
            "GE",
            "GETT",
            "GET ",
            "GET\0",
            "\0GET",
            b"\xc7ET",
            b"'%4",
            "G" * 99,
        ]
    ),
    "keys": alone(
        script("GET k; SET k 1; GET k; GET K; SET k longer-than-a-short-string; GET k; SET k 2"),
        script("GET k; SET j 3; EXISTS k k j none; DEL k k none j; EXISTS k j; DEL k; SET NX XX"),
    ),
    "binary keys and values": alone(
        command("SET", key, key[::-1]) + command("GET", key) + command("EXISTS", key + b"\0")
        for key in [b"", b"\0", b"a\0b", b"a\0c", b"\r\n", b"\n\r", b"$-1\r\n", EVERY_BYTE]
    ),
    "set's options": alone(set_with_each_pair_of_options()),
    "set's bad options": alone(
        script("SET k old; SET k v EX; SET k v PX; SET k v NX EX; SET k v EX NX; SET k v 1000"),
        script("SET k v N; SET k v NXX; SET k v EX 1000 1000; SET k v XX EX 0; SET k v NX EX 0"),
        script("SET k v GT; SET j v XX EX x"),
        command("SET", "k", "v", ""),
        script("GET k; ttl?"),
    ),
    "only the last of set's times counts": alone(
        script(
            "SET k 1 EX 1000 EX 2000; ttl?; SET k 2 EX x EX 3000; ttl?; SET k 3 PX 0 PX 4000000"
        ),
        script("ttl?; SET k 4 EX 1000 EX x; SET k 5 EX 1000 XX EX 0; GET k"),
    ),
    "an option ends at a zero byte": alone(
        script("SET k 1 NX\0x; SET k 2 EX\0 1000; ttl?; EXPIRE k 2000 GT\0x; ttl?; SET k 3 \0NX")
    ),
    "set's times": alone(
        (command("SET", "k", "v", "EX", time) for time in [0, -1, MIN, *NOT_INTEGERS]),
        (command("SET", "k", "v", "PX", time) for time in [0, -1, MIN, MAX, MAX - 10**9, "1.5"]),
        script(f"EXISTS k; SET k v PX {HUGE_SECONDS[0] * 1000}; ttl?"),
        (script(f"DEL k; SET k v EX {time}; ttl?") for time in [2**31, 2**34, *HUGE_SECONDS]),
    ),
    "incr": alone(
        script("INCR k; INCR k; GET k; SET k 9 EX 1000; INCR k; ttl?; SET k 9; ttl?"),
        (script(f"SET k {n}; INCR k; INCR k; GET k") for n in [-2, 0, 2**31 - 1, MAX - 1, MIN]),
        (command("SET", "k", text) + script("INCR k; GET k") for text in NOT_INTEGERS),
    ),
    "expire's options": alone(expire_with_each_option()),
    "expire's pairs of options": alone(
        script(f"SET k v EX 2000; EXPIRE k 1000 {first} {second}; ttl?")
        for first, second in itertools.product(["NX", "XX", "GT", "LT"], repeat=2)
    ),
    "expire's bad options": alone(
        script("EXPIRE k 1000 ZZ; EXPIRE k x; EXPIRE k 1000 NX XX; SET k v; EXPIRE k 0 EX; ttl?"),
        script(f"EXPIRE none {MAX}; EXPIRE k {MAX} XX; EXPIRE k 1000 XX LT; ttl?"),
    ),
    "expire's times": alone(
        script("SET k v"),
        (command("EXPIRE", "k", time) for time in NOT_INTEGERS),
        (
            script(f"SET k v; EXPIRE k {time}; ttl?")
            for time in [0, -(2**31), 2**34, -(MAX // 1000), MIN // 1000, MIN, *HUGE_SECONDS]
        ),
    ),
    "a key's expiry goes with it": alone(
        script("SET k v EX 1000; DEL k; INCR k; ttl?; EXPIRE k 1000; EXPIRE k 0; INCR k; ttl?")
    ),
    "quit": alone(script("SET k 1; QUIT; SET k 2")),
    "quit with arguments": alone(script("quit now please")),
}

PUBLISH_AND_SUBSCRIBE = {
    "counts of channels": alone(
        script("UNSUBSCRIBE; UNSUBSCRIBE x y; SUBSCRIBE x; SUBSCRIBE x y y X; UNSUBSCRIBE z x x X"),
        script("UNSUBSCRIBE; UNSUBSCRIBE; GET k"),
    ),
    "what a subscriber may send": alone(
        script("SUBSCRIBE x; PING; PING text; PING a b; ECHO a; GET k; SET k v; DEL k; EXISTS k"),
        script("INCR k; EXPIRE k 1000; ttl?; PUBLISH x m; NOPE; SUBSCRIBE"),
        command("PING", ""),
        b"ping\r\n",
        script("UNSUBSCRIBE x; PING; PUBLISH x m; SUBSCRIBE x; QUIT"),
    ),
    "several subscribers": together(
        "p: PUBLISH x early",
        "a: SUBSCRIBE x y",
        "b: SUBSCRIBE x x",
        "p: PUBLISH x 1; PUBLISH y 2; PUBLISH z 3; PUBLISH X 4; PUBLISH x 5",
        "a: UNSUBSCRIBE x",
        "q: PUBLISH x 6; PUBLISH y 7",
        "b: UNSUBSCRIBE; PUBLISH y 8; SUBSCRIBE y",
        "p: PUBLISH x 9; PUBLISH y 10",
    ),
    "a subscriber that has gone isn't counted": [
        *together(
            "a: SUBSCRIBE x", "b: SUBSCRIBE x", "p: PUBLISH x 1", "a: QUIT", "p: PUBLISH x 2"
        ),
        ("b", b"*1\r\n?\r\n"),
        *together("p: PUBLISH x 3"),
    ],
    "a channel is no key and no pattern": together(
        "a: SUBSCRIBE k *", "p: EXISTS k; SET k v; DEL k; PUBLISH k 1; PUBLISH j 2; PUBLISH * 3"
    ),
    "binary channels and messages": [
        ("a", command("SUBSCRIBE", "", "a\0b", "\r\n")),
        ("p", command("PUBLISH", "", "") + command("PUBLISH", "a\0c", "lost")),
        ("p", command("PUBLISH", "a\0b", EVERY_BYTE) + command("PUBLISH", "\r\n", "\r\n+OK\r\n")),
        ("a", command("UNSUBSCRIBE", "", "a")),
    ],
}

INLINE = [
    b"PING\nPING\r\nPING\r\r\n\r\n\n \t \r\n\rPING\n",
    b"  set \t k   v  \r\nget k\nECHO a\rb\nECHO a\vb\nECHO \v\fa\nECHO a\f\n\v\n",
    b"ECHO \xff\x80\nECHO \xa0a\nECHO \x85\nECHO a\\n\nECHO *1\n *1\n$4\n+OK\n:1\n-ERR\n",
    b'ECHO "a b"\nECHO ""\nECHO "it\'s"\nECHO a"b c"\n"ECHO" "a"\t\nECHO "a"\v\n""\nECHO "a\rb"\n',
    b"ECHO 'a b'\nECHO ''\nECHO 'a\"b'\nECHO a'b c'\nECHO 'a'\f\nSET '' \"\"\nGET \"\"\n",
    rb'ECHO "\n\r\t\b\a\\\"\q\0\v\f\e"' + b"\n",
    rb'ECHO "\x00\x41\xfF\x4\xg1\x1g\X41\x"' + b"\n",
    rb"ECHO 'a\'b\n\x41\\c\"'" + b"\n",
    *(b"ECHO " + rest + b"\r\n" for rest in [b'"a', b"'a", b'"a"b', b"'a'b", b'"a""b"', b"a'"]),
    *(b"ECHO " + rest + b"\n" for rest in [b'"a\\', b'"a\\"', b"'a\\'", b"'a\\\\'", b'"\\x4']),
    b'ECHO "a\nb"\n',
    b"ECHO a\0b\r\n",
    b"\0\r\n",
    b"ECHO unfinished",
]

FRAMES = [
    *(b"*%b\r\n" % count for count in [b"0", b"-1", b"-2", b"%d" % MIN]),
    *(b"*%b\r\n$4\r\nPING\r\n" % str(count).encode() for count in [2**31, *NOT_INTEGERS]),
    *(b"*1\r\n$%b\r\nPING\r\n" % str(size).encode() for size in [-1, 2**32 + 4, *NOT_INTEGERS]),
    *(b"*1\r\n%b\r\n" % item for item in [b"PING", b"+PING", b":1", b"*1", b"", b"\0"]),
    b"*1\n$4\nPING\n",
    b"*1\r\n$4\nPING\r\n",
    b"*1\r?$4\r?PING??",  # Redis skips these bytes unseen.
    b"*2\r\n$4\r\nECHO\r\n$1\r\nabc\r\n",
    b"*2\r\n$4\r\nECHO\r\n$5\r\nabc\r\n",
    b"*2\r\n$4\r\nECHO\r\n",
    b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$999\r\nunfinished",
]

WRITTEN = {
    **COMMANDS,
    **PUBLISH_AND_SUBSCRIBE,
    **{repr(data): alone(b"INCR n\n", data) for data in INLINE + FRAMES},
}


def inline(rng: random.Random, words: list[Word]) -> bytes:
    def quoted(word: Word) -> bytes:
        data = word if isinstance(word, bytes) else str(word).encode()
        if data.replace(b"-", b"").isalnum():
            return rng.choice([b"%b", b"%b", b"'%b'", b'"%b"']) % data
        return b'"%b"' % b"".join(b"\\x%02x" % byte for byte in data)

    return rng.choice([b" ", b"\t", b"  "]).join(map(quoted, words)) + rng.choice([b"\n", b"\r\n"])


def random_commands(seed: int, steps: int = 25) -> Conversation:
    """Three clients on a few keys and channels. Some commands have a word too few or too many."""
    rng = random.Random(seed)
    # All far apart, so that GT and LT don't depend on the clock.
    lifetimes = iter(rng.sample(range(1000, 10**7, 1000), 20 * steps))

    def some(choices: list[Word], least: int = 1, most: int = 1) -> list[Word]:
        return rng.choices(choices, k=rng.randint(least, most))

    def seconds() -> Word:
        return next(lifetimes) if rng.random() < 0.8 else rng.choice([0, -5, "x", MAX])

    def set_option() -> list[Word]:
        return rng.choice([["NX"], ["xx"], ["EX", seconds()], ["px", next(lifetimes) * 1000]])

    def one_command() -> bytes:
        keys, channels = ["k", "K", "", b"\0\r\n"], ["x", "y", b"\n"]
        key, value = rng.choice(keys), rng.choice([7, -1, MAX - 1, "", rng.randbytes(5), "v" * 20])
        if rng.random() < 0.12:
            return ttl(key)
        if rng.random() < 0.12:  # With two channels left, the order would be Redis's own.
            return command("UNSUBSCRIBE", *rng.sample(channels, 2)) + command("UNSUBSCRIBE")
        name, *words = rng.choice(
            [
                ["SET", key, value],
                ["SET", key, value, *set_option()],
                ["SET", key, value, *set_option(), *set_option()],
                ["GET", key],
                ["INCR", key],
                [rng.choice(["DEL", "EXISTS"]), *some(keys, 1, 3)],
                ["EXPIRE", key, seconds(), *some(["NX", "XX", "gt", "LT"], 0, 2)],
                ["PUBLISH", *some(channels), value],
                [rng.choice(["SUBSCRIBE", "UNSUBSCRIBE"]), *some(channels, 2, 3)],
                [rng.choice(["PING", "ECHO", "NOPE"]), value],
            ]
        )
        if rng.random() < 1 / 12:
            words = rng.choice([words[:-1], [*words, "x"]])
        words = [rng.choice([name, name.lower(), name.title()]), *words]
        return inline(rng, words) if rng.random() < 0.3 else command(*words)

    return [(rng.choice("abc"), one_command() + one_command()) for _ in range(steps)]


def random_damage(seed: int) -> Conversation:
    """A few commands, in which a few bytes are lost, changed or added."""
    rng = random.Random(seed)
    parts = [script("SET k 10"), script("INCR k"), script("ECHO ab"), b"GET k\r\n"]
    parts += [b'ECHO "a\\x41\\n b"\r\n', b"SET 'k' 'a\\'b'\n"]
    data = bytearray(b"".join(rng.choices(parts, k=3)))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data[at : at + rng.randint(0, 1)] = rng.choices(
            b"*$\r\n\"'\\ \t-012\0", k=rng.randint(0, 1)
        )
    return alone(bytes(data))
