"""Asks the kernel about the server's end of a client's connection, as `ss` does: see sock_diag(7).

Without this, a test that sends a command in pieces can't know that the server read them apart.
"""

import errno
import socket
import struct
from typing import NamedTuple

from tests.kv.client import LOOPBACK, Client

NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, NLMSG_ERROR = 4, 20, 1, 2
INET_DIAG_INFO = 2
ESTABLISHED, SYN_RECV = 1, 3
# Offsets in the answer, and in its struct tcp_info.
BODY, STATE, RECEIVE_QUEUE, ATTRIBUTES, BYTES_RECEIVED = 16, 17, 72, 88, 128


class FarEnd(NamedTuple):
    arrived: int
    read: int


def far_end(client: Client) -> FarEnd | None:
    """How many of the client's bytes have got how far. None if the server has ended its side."""
    address = socket.inet_aton(LOOPBACK).ljust(16, b"\0")
    request = struct.pack("BBBxi", socket.AF_INET, socket.IPPROTO_TCP, 1 << INET_DIAG_INFO - 1, -1)
    request += struct.pack("!HH", *client.ports) + address * 2 + struct.pack("iii", 0, -1, -1)
    header = struct.pack("IHHII", BODY + len(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + request)
        answer = kernel.recv(4096)

    if struct.unpack_from("IH", answer)[1] == NLMSG_ERROR:
        error = -struct.unpack_from("i", answer, BODY)[0]
        assert error == errno.ENOENT, f"sock_diag: {errno.errorcode[error]}"
        return None
    if answer[STATE] != ESTABLISHED:
        return FarEnd(0, 0) if answer[STATE] == SYN_RECV else None
    at = ATTRIBUTES
    while (attribute := struct.unpack_from("HH", answer, at))[1] != INET_DIAG_INFO:
        at += (attribute[0] + 3) // 4 * 4
    arrived = struct.unpack_from("=Q", answer, at + 4 + BYTES_RECEIVED)[0]
    return FarEnd(arrived, arrived - struct.unpack_from("I", answer, RECEIVE_QUEUE)[0])
