"""Fixtures for the tests of sessions: their connections, their limits and their ends."""

import pytest

from harness.cutter import Cutter
from harness.product import Server
from harness.programs import build
from harness.wire import RawClient


@pytest.fixture
def smoke(clang19):
    return build(clang19, "smoke.c")


@pytest.fixture
def lifetimes(clang19):
    return clang19.build("tests/sessions/lifetimes.c")


@pytest.fixture
def cutter_to():
    """Gives a proxy to a server, and the address that leads through it."""
    cutters = []

    def make(server):
        cutters.append(Cutter(server.endpoint))
        return cutters[-1], f"{server.key}@{cutters[-1].endpoint}"

    yield make
    for cutter in cutters:
        cutter.close()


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
