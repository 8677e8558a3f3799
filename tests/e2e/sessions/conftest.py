"""Fixtures for the tests of sessions: their connections, their limits and their ends."""

import pytest

from harness.net.faulty_proxy import FaultyProxy
from harness.net.raw_client import RawClient
from harness.product import Server


@pytest.fixture
def proxy_to():
    """Gives a proxy to a server, and the address that leads through it."""
    proxies = []

    def make(server):
        proxies.append(FaultyProxy(server.endpoint))
        return proxies[-1], f"{server.key}@{proxies[-1].endpoint}"

    yield make
    for proxy in proxies:
        proxy.close()


@pytest.fixture
def raw_client():
    clients = []

    def make(server, name="raw", keys=None):
        clients.append(RawClient(server, name, keys))
        return clients[-1]

    yield make
    for client in clients:
        client.socket.close()


@pytest.fixture
def doomed_server(new_user, user):
    """Starts servers that the test itself stops, in whatever way."""
    admin = new_user("doomed")
    return lambda *options, **placement: Server(admin, user, "host", None, options, **placement)
