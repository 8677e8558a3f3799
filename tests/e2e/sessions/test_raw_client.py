"""The server trusts nothing that a client says, and a bad request costs only that request."""

import os

import pytest
import zmq

from harness.net.raw_client import (
    PROTOCOL,
    RECORD,
    RawClient,
    Refused,
    block_frame,
    frame,
    key_to_word,
    message,
    open_socket,
)
from harness.programs import SMOKE_OUTPUT, build

TO, FROM, PRESENT = 0x1, 0x2, 0x1000
HOST_ADDRESS = 0x10000
CONTENT = b"resident"

SAME_RELEASE = "install the same release at both ends"
# These packets are spelt out, so that they stay as they are when proto/ changes.
HELLO_OF_PROTOCOL_1 = b'\n\x1e\x08\x01\x10\x01\x18\x07"\x06x86_64*\x050.1.09\x01\0\0\0\0\0\0\0'
WELCOME_OF_PROTOCOL_1 = b'\x12\x0d\x08\x01\x10\x01\x1a\x050.1.0"\0'


def construct(kind, flags, begin, size):
    item = {"flags": flags, "base_address": begin, "begin": begin, "size": size}
    return {"kind": kind, "items": [item]}


def spans(address, size):
    return {"spans": [{"address": address, "size": size}]}


@pytest.fixture
def connect(server):
    clients = []

    def make():
        clients.append(RawClient(server, f"raw{len(clients)}"))
        return clients[-1]

    yield make
    for client in clients:
        client.socket.close()


def open_device(client):
    assert client.greet().HasField("welcome")
    client.request(open={"device_count": 1})
    return client


@pytest.fixture
def client(connect):
    """Has CONTENT mapped at HOST_ADDRESS."""
    client = open_device(connect())
    client.request(CONTENT, construct=construct("ENTER", TO, HOST_ADDRESS, len(CONTENT)))
    return client


def expect_refusal(client, cause, words, *upload, **body):
    with pytest.raises(Refused, match=words) as refusal:
        client.request(*upload, **body)
    assert refusal.value.cause == cause
    fetch = construct("UPDATE", FROM | PRESENT, HOST_ADDRESS, len(CONTENT))
    assert client.request(construct=fetch)[1] == CONTENT


@pytest.mark.parametrize("begin", [0x20000, HOST_ADDRESS + 4], ids=["absent", "partly-mapped"])
@pytest.mark.parametrize("kind", ["ENTER", "EXIT", "UPDATE"])
def test_server_enforces_present(client, kind, begin):
    request = construct(kind, FROM | PRESENT, begin, 8)
    expect_refusal(client, "MAPPING", "'present' .* modifier", construct=request)


@pytest.mark.parametrize("sent", [0, 15, 17, 200_000])
def test_wrong_byte_count_is_refused_and_maps_nothing(client, sent):
    request = construct("ENTER", TO, 0x20000, 16)
    expect_refusal(client, "INVALID", "bytes", b"x" * sent, construct=request)
    expect_refusal(client, "MAPPING", "present", construct=construct("ENTER", PRESENT, 0x20000, 16))


def test_bytes_for_data_already_present_are_refused(client):
    request = construct("ENTER", TO, HOST_ADDRESS, len(CONTENT))
    expect_refusal(client, "INVALID", "bytes", b"replaced", construct=request)


def test_unknown_device_address_is_refused(client):
    address = 0xDEAD0000
    span = spans(address, 4)["spans"]
    association = {"host_address": 0x20000, "device_address": address, "size": 4}
    expect_refusal(client, "INVALID", "dead0000", read=spans(address, 4))
    expect_refusal(client, "INVALID", "dead0000", b"data", write=spans(address, 4))
    expect_refusal(client, "INVALID", "dead0000", copy={"to": span, "from": span})
    expect_refusal(client, "INVALID", "dead0000", release={"address": address})
    expect_refusal(client, "INVALID", "dead0000", associate=association)


def test_access_is_confined_to_a_live_allocation(client):
    (address,) = client.request(allocate={"size": 4})[0].addresses
    client.request(b"data", write=spans(address, 4))
    assert client.request(read=spans(address + 1, 3))[1] == b"ata"
    expect_refusal(client, "INVALID", f"{address:x}", read=spans(address, 5))
    expect_refusal(client, "INVALID", f"{address:x}", read=spans(address, 2**64 - 1))
    client.request(release={"address": address})
    expect_refusal(client, "INVALID", f"{address:x}", read=spans(address, 4))


def test_request_may_span_many_frames(client):
    request = construct("UPDATE", FROM, HOST_ADDRESS, len(CONTENT))
    request["items"] *= 20_000
    assert client.request(construct=request)[1] == CONTENT * 20_000


def test_launch_from_unknown_image_is_refused(client):
    launch = {"kind": "TARGET", "launch": {"image": 9, "abi_version": 3}}
    expect_refusal(client, "INVALID", "image", construct=launch)


def test_sessions_do_not_share_a_table(client, connect):
    with pytest.raises(Refused, match="present"):
        open_device(connect()).request(construct=construct("ENTER", PRESENT, HOST_ADDRESS, 8))


@pytest.mark.parametrize(
    "send",
    [
        lambda client: client.socket.send(b"\xff not a packet"),
        lambda client: client.write(frame(RECORD, b"\xff not a request")),
        lambda client: client.write(frame(0x7F, b"")),
        lambda client: client.send(chunk={"channel": 5, "sequence": 1, "payload": b"x"}),
        lambda client: client.send(chunk={"channel": 0, "sequence": 99, "payload": b"x"}),
    ],
    ids=["packet", "request", "frame", "channel", "sequence"],
)
def test_nonsense_ends_only_that_session(client, server, clang19, send):
    send(client)
    while not ((packet := client.receive()).goodbye.reason or packet.chunk.closed):
        pass
    assert server.run(build(clang19, "smoke.c")).succeeded().stdout == SMOKE_OUTPUT


@pytest.mark.parametrize("cache", [False, True])
def test_greeting_agrees_on_protocol_and_cache(connect, cache):
    welcome = connect().greet(cache=cache).welcome
    assert (welcome.protocol, welcome.cache) == (PROTOCOL, cache)
    assert [(d.backend, d.architecture) for d in welcome.devices] == [("host", "x86_64")]


def test_other_protocol_is_refused(connect):
    reason = connect().greet(protocol=98, software_version="9.8.7").goodbye.reason
    assert "the client has omp-remote 9.8.7 (protocol 98)" in reason and SAME_RELEASE in reason


def test_client_of_protocol_1_is_refused(connect, server):
    client = connect()
    client.socket.send(HELLO_OF_PROTOCOL_1)
    answer = client.socket.recv()
    assert answer[0] == 3 << 3 | 2 and answer.endswith(SAME_RELEASE.encode() + b"\x10\x01")
    assert b"the client has omp-remote 0.1.0 (protocol 1)" in answer
    server.process.wait_for_stderr(SAME_RELEASE)


def test_server_of_protocol_1_is_left(user, clang19):
    public, secret = zmq.curve_keypair()
    with open_socket(zmq.ROUTER) as old_server:
        old_server.curve_server, old_server.curve_secretkey = True, secret
        port = old_server.bind_to_random_port("tcp://127.0.0.1")
        run = (user.product.client, "run", "--server", f"{key_to_word(public)}@127.0.0.1:{port}")
        program = user.start(*run, "--", build(clang19, "smoke.c"))
        route, hello = old_server.recv_multipart()
        # That server reads fields 1 and 2 as a range of versions, which here is 0 to PROTOCOL.
        assert hello[2:4] == bytes([2 << 3, PROTOCOL])
        old_server.send_multipart([route, WELCOME_OF_PROTOCOL_1])
        program.finish().failed("the server 0.1.0 (protocol 1)", SAME_RELEASE)
        assert message("Packet").FromString(old_server.recv_multipart()[1]).HasField("goodbye")


def test_other_architecture_is_refused(connect):
    reason = connect().greet(architecture="aarch64").goodbye.reason
    assert "aarch64" in reason and "x86_64" in reason


def test_block_with_a_false_hash_is_never_served_from_the_cache(connect):
    client, block = connect(), os.urandom(16 << 10)
    assert client.greet(cache=True).welcome.cache
    client.write(block_frame(block, b"not its own hash"))
    header = block_frame(block, b"not its own hash")[: -len(block)]
    client.send(chunk={"sequence": 2, "payload": header, "offered": len(block)})
    while not (packet := client.receive()).chunk.requests:
        assert packet.HasField("chunk"), packet
    assert packet.chunk.requests == 2
