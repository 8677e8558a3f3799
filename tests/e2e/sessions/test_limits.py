"""Limits on sessions, and clients that take more than their share."""

import os
import re
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import zmq

from harness.net.raw_client import PROTOCOL, RECORD, frame, message
from harness.process import proc_status, wait_until
from harness.programs import SMOKE_OUTPUT
from harness.scripted_program import ScriptedProgram, program

MIB = 1 << 20


def memory(server, kind="RssAnon"):
    return int(proc_status(server.process.pid)[kind].split()[0]) * 1024


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


@pytest.fixture
def colleague(new_user):
    return new_user("colleague")


@pytest.mark.parametrize(
    "option, shared", [("max-sessions", True), ("max-sessions-per-key", False)]
)
def test_limit_refuses_by_name(start_server, user, colleague, smoke, option, shared):
    server = start_server(options=[f"--{option}", 2])
    server.manage("authorize", colleague.key, "colleague").succeeded()
    running = [ScriptedProgram(user, server.address) for _ in range(2)]
    server.run(smoke).failed("refused the session", f"--{option} is 2")
    server.process.wait_for_stderr(f"--{option} is 2")
    assert (colleague.offload(server.address, smoke).status != 0) == shared

    running.pop().finish()
    wait_until(lambda: len(server.sessions()) == 1, "the session to end")
    server.run(smoke).succeeded()
    running.pop().finish()


@pytest.mark.parametrize(
    "option, shared", [("max-sessions", True), ("max-sessions-per-key", False)]
)
def test_disconnected_session_gives_way_to_its_own_key_alone(
    start_server, user, colleague, proxy_to, smoke, option, shared
):
    server = start_server(options=[f"--{option}", 1, "--resume-for", "16s"])
    server.manage("authorize", colleague.key, "colleague").succeeded()
    proxy, address = proxy_to(server)
    away = ScriptedProgram(user, address)
    proxy.go_down()
    wait_until(lambda: server.sessions()[0]["state"] == "disconnected", "the server to notice")
    time.sleep(4)  # The grace period is a quarter of --resume-for, and nothing shows its end.
    attempt = colleague.offload(server.address, smoke)
    attempt.failed("--max-sessions is 1") if shared else attempt.succeeded()
    assert server.sessions()[0]["name"] == "tester"

    # The grace period began only at the server's next periodic check.
    wait_until(lambda: server.run(smoke).status == 0, "the session to give way")
    proxy.is_down = False
    away.fails("gave way to a new session", f"--{option} is 1")


def test_session_keeps_its_place_through_a_short_break(start_server, user, proxy_to, smoke):
    server = start_server(options=["--max-sessions", 1])
    proxy, address = proxy_to(server)
    away = ScriptedProgram(user, address)
    proxy.go_down()
    wait_until(lambda: server.sessions()[0]["state"] == "disconnected", "the server to notice")
    server.run(smoke).failed("--max-sessions is 1", "One of yours is disconnected")
    proxy.is_down = False
    away.take("uld")
    away.finish()


def ask_for_endless_download(client):
    """Asks for 1 GiB that does not compress, and reads none of it."""
    client.request(open={"device_count": 1})
    (address,) = client.request(allocate={"size": MIB})[0].addresses
    spans = [{"address": address, "size": MIB}]
    client.request(os.urandom(MIB), write={"spans": spans})
    request = message("Request")(id=4, wait=True, read={"spans": spans * 1024})
    client.write(frame(RECORD, request.SerializeToString()))


@pytest.fixture
def deaf_client(server, raw_client):
    """One whose own libzmq does not read ahead for it."""

    def make(name="deaf"):
        client = raw_client(server, name)
        client.socket.rcvhwm = 1
        assert client.greet().HasField("welcome")
        return client

    return make


@pytest.mark.large
def test_crowd_runs_correctly_beside_bad_neighbours(server, user, deaf_client, full):
    spinners = [server.start(program(), "kernel_spins") for _ in range(2)]
    for spinner in spinners:
        spinner.wait_for_output("spinning")
    for number in range(2):
        ask_for_endless_download(deaf_client(f"deaf{number}"))
    crowd = [ScriptedProgram(user, server.address) for _ in range(64 if full else 8)]
    assert len(server.sessions()) == len(crowd) + 4
    for number, steps in enumerate(crowd):
        steps.begin("uld" * (1 + number % 3))
    for _ in range(8 if full else 2):
        server.run(program(), "kernel_crashes").failed("Illegal instruction")
    for steps in crowd:
        steps.finish()
    for spinner in spinners:
        assert spinner.running
        spinner.send_signal(9)
        spinner.finish()


@pytest.mark.unsanitized  # whose quarantine hides what is freed
def test_broker_stays_flat_over_many_sessions(server, smoke, full):
    def run_and_settle(count):
        for _ in range(count):
            server.run(smoke).succeeded()
        wait_until(lambda: not server.sessions() and not server.workers, "the sessions to end")

    # Enough to fill the record of why sessions ended, which is of a fixed size.
    run_and_settle(300 if full else 10)
    before, mappings = memory(server), Path(f"/proc/{server.process.pid}/maps")
    descriptors_before, mappings_before = descriptors(server), mappings.read_text().count("\n")
    run_and_settle(1000 if full else 30)
    assert memory(server) - before < 256 << 10
    wait_until(lambda: descriptors(server) <= descriptors_before, "descriptors to be closed")
    wait_until(
        lambda: mappings.read_text().count("\n") <= mappings_before, "shared memory to be unmapped"
    )


def check_that_others_are_served(server, smoke, most):
    assert server.run(smoke).succeeded().stdout == SMOKE_OUTPUT
    assert memory(server, "VmHWM") < most


@pytest.mark.unsanitized
def test_acknowledging_without_reading_does_not_grow_the_broker(server, deaf_client, smoke):
    client = deaf_client()
    ask_for_endless_download(client)
    wait_until(lambda: server.sessions()[0]["bytes_sent"] > 3 * MIB, "the window to fill")
    for claimed in range(0, 400 * MIB, MIB):
        time.sleep(0.05)  # for the server to send that much, if it is willing to
        client.send(chunk={"channel": 0, "acknowledged": claimed})
        if "acknowledged bytes that were not sent" in server.process.stderr:
            break
    assert server.sessions() == []
    check_that_others_are_served(server, smoke, 128 * MIB)


@pytest.mark.unsanitized
def test_tiny_chunks_do_not_grow_the_broker(server, deaf_client, smoke, full):
    client = deaf_client()
    ask_for_endless_download(client)  # which keeps the worker from reading
    for _ in range(5):
        client.write(bytes(MIB))
    count = 1_000_000 if full else 100_000
    wait_until(lambda: server.sessions()[0]["bytes_received"] > 5 * MIB, "the large chunks")
    wait_until(lambda: server.sessions()[0]["bytes_sent"] > 3 * MIB, "the window to fill")
    before = server.sessions()[0]["bytes_received"]
    held = memory(server)
    for _ in range(count):
        client.write(b"x")
    wait_until(lambda: server.sessions()[0]["bytes_received"] > before + 7 * count, "the chunks")
    assert memory(server) - held < 4 * MIB + 2 * count
    check_that_others_are_served(server, smoke, 128 * MIB)


@pytest.mark.unsanitized
def test_flood_of_unread_probes_ends_the_session(server, deaf_client, smoke):
    client = deaf_client()
    probe = message("Packet")(probe={}).SerializeToString()

    def flood():
        for _ in range(10_000):
            client.socket.send(probe)
        return "does not read them" in server.process.stderr

    wait_until(flood, "the session to end")
    check_that_others_are_served(server, smoke, 128 * MIB)


@pytest.mark.unsanitized
def test_message_without_an_end_does_not_grow_the_broker(server, raw_client, smoke):
    client = raw_client(server)
    client.socket.reconnect_ivl = 60_000
    part = zmq.Frame(bytes(MIB))
    with suppress(zmq.Again):
        client.socket.send_multipart([part] * 1024, copy=False)
    server.process.wait_for_stderr("message had no end")
    check_that_others_are_served(server, smoke, 512 * MIB)


@pytest.mark.parametrize("flood", ["garbage", "sessions"])
def test_connection_is_answered_once(server, raw_client, smoke, flood):
    client = raw_client(server)
    for _ in range(10):  # few enough to be in the broker's queue before another program starts
        if flood == "garbage":
            client.socket.send(b"\xff")
        else:
            client.send(hello={"protocol": PROTOCOL, "architecture": "x86_64"})
            client.send(goodbye={})
    client.receive()
    server.run(smoke).succeeded()
    server.process.wait_for_stderr("of tester started")
    assert len(re.findall("refused a session|of raw started", server.process.stderr)) == 1


def test_idle_connections_cannot_displace_a_session(start_server, user):
    server = start_server(options=["--max-sessions", 1])
    steps = ScriptedProgram(user, server.address)
    before = descriptors(server)
    host, port = server.endpoint.split(":")
    with ExitStack() as stack:
        idlers = [stack.enter_context(socket.create_connection((host, port))) for _ in range(600)]
        idlers[0].settimeout(20)  # sooner than libzmq's own limit on a handshake
        with suppress(ConnectionResetError):
            while idlers[0].recv(100):
                pass
        wait_until(lambda: descriptors(server) < before + 300, "the server to hang up", timeout=20)
        steps.take("uld")
    assert steps.finish().stderr == ""
