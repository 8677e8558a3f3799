"""Networks that are very slow, that lead nowhere, or that break as a program ends."""

import os
import socket
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest

from harness.net.faulty_proxy import UP, Cut, FaultyProxy
from harness.process import descendants, wait_until
from harness.programs import fast_clock, start_paused


class Trickle(FaultyProxy):
    """Passes about 250 KB a second to the server."""

    def _carry(self, client, server):
        def send_slowly(data):
            for start in range(0, len(data), 2500):
                server.sendall(data[start : start + 2500])
                time.sleep(0.01)

        slow = SimpleNamespace(fileno=server.fileno, recv=server.recv, sendall=send_slowly)
        return super()._carry(client, slow)


@pytest.mark.unsanitized  # A sanitizer must be preloaded first.
def test_message_may_take_longer_than_any_limit_on_silence(start_server, raw_client):
    server = start_server(env=fast_clock(), options=["--resume-for", "40s"])
    trickle = Trickle(server.endpoint)
    route = SimpleNamespace(manage=server.manage, key=server.key, endpoint=trickle.endpoint)
    client = raw_client(route)
    client.greet(session=1)
    client.write(bytes(1 << 20))  # which takes over 80 seconds by the server's clock

    def has_arrived():
        (session,) = server.sessions()
        return session["bytes_received"] > 1 << 20

    wait_until(has_arrived, "the message")
    trickle.close()


@pytest.mark.parametrize("outage", [0.2, 4.5], ids=["cut", "outage"])
def test_lost_goodbye_is_repeated_after_the_program_has_gone(
    server, user, proxy_to, lifetimes, outage
):
    proxy, address = proxy_to(server)
    run = (user.product.client, "run", "--server", address, "--")
    process = start_paused(user, *run, lifetimes, "pauses")
    proxy.is_down = True
    proxy.plan(Cut(UP, 0))
    process.finish().succeeded()
    time.sleep(outage)
    assert proxy.pending == 0 and len(server.sessions()) == 1
    proxy.is_down = False
    wait_until(lambda: not server.sessions(), "the goodbye", timeout=10)
    wait_until(lambda: not descendants(os.getpid(), "omp-remote-link"), "the link to end")


def test_tunnel_with_nothing_behind_it_is_no_wrong_key(server, user, proxy_to, smoke):
    proxy, address = proxy_to(server)
    proxy.go_down()
    user.offload(address, smoke).failed("no server at", "a tunnel with nothing behind it")


def test_other_program_on_the_port_is_no_wrong_key(user, smoke):
    def greet_twice():
        for _ in range(2):
            with listener.accept()[0] as connection, suppress(ConnectionError):
                connection.sendall(b"SSH-2.0-OpenSSH\r\n")
                connection.recv(100)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet_twice, daemon=True).start()
        address = "%s@%s:%d" % (user.key, *listener.getsockname())
        user.offload(address, smoke).failed("another kind of program has the port")
