"""Several servers as one list of devices, and copies between any two of those."""

import json
import signal
import socket

import pytest

from harness.memory import size_that_fits
from harness.net.raw_client import RawClient, Refused
from harness.net.relay import Relay
from harness.process import proc_status, wait_until
from harness.programs import build, location, logged_waits, start_paused

MIB = 1 << 20


@pytest.fixture
def copies(clang19):
    return build(clang19, "copies.c")


@pytest.fixture
def pair(start_server):
    return start_server("host:2")


@pytest.fixture
def three(start_server):
    return [start_server(backend) for backend in ("host:2", "host", "host:2")]


def addresses(servers):
    return ",".join(server.address for server in servers)


def count_bytes(user, servers, *command):
    """Runs a program, and gives the bytes that went up and down the network to each server."""
    relays = [Relay(user, server.endpoint.rpartition(":")[2]) for server in servers]
    relayed = [f"{server.key}@127.0.0.1:{relay.port}" for server, relay in zip(servers, relays)]
    user.offload(",".join(relayed), *command).succeeded()
    return [relay.finish() for relay in relays]


def test_three_servers_make_one_list(user, three, copies):
    listed = user.omp_remote("devices", "--json", "--server", addresses(three)).succeeded()
    found = [device["server"] for device in json.loads(listed.stdout)]
    assert found == [three[i].endpoint for i in (0, 0, 1, 2, 2)]
    assert user.offload(addresses(three), copies, "list").succeeded().stdout == "5\n"


def test_servers_are_contacted_at_once_and_a_dead_one_is_named(user, server, copies):
    """Only a client that does not wait for the mute server gets as far as the dead one."""
    with socket.create_server(("127.0.0.1", 0)) as mute, socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        endpoints = ["%s:%d" % end.getsockname() for end in (mute, dead)]
        named = [server.address, *(f"{server.key}@{endpoint}" for endpoint in endpoints)]
        user.offload(",".join(named), copies, "list").failed(f"no server at {endpoints[1]}")


@pytest.mark.parametrize("wait", [pytest.param("clock", marks=pytest.mark.threaded), "always"])
def test_opposite_copies_at_once_on_three_servers(user, three, copies, full, wait):
    size, env = (32 if full else 3) * MIB, {"LIBOMPTARGET_REMOTE_WAIT": wait}
    user.offload(addresses(three), copies, "all_pairs", size, env=env, timeout=300).succeeded()


def test_copies_keep_their_order_across_three_servers(user, three, copies):
    user.offload(addresses(three), copies, "round_robin", 3 * MIB).succeeded()


def test_one_server_named_twice_is_two_sessions(user, pair, copies):
    user.offload(addresses([pair, pair]), copies, "round_robin", MIB).succeeded()


@pytest.mark.parametrize("form", ["line", "line_async", "box", "box_async"])
def test_copy_inside_a_server_stays_off_the_network(user, start_server, pair, copies, form):
    for up, down in count_bytes(
        user, [pair, start_server(), start_server()], copies, form, 16 * MIB
    ):
        assert up + down < MIB / 8


def test_copy_between_servers_crosses_each_connection_once(user, start_server, copies):
    servers = [start_server(), start_server()]
    (_, down), (up, _) = count_bytes(user, servers, copies, "line", 16 * MIB)
    assert 16 * MIB < down < 17 * MIB and 16 * MIB < up < 17 * MIB


def test_copy_inside_a_server_takes_any_size(pair, copies):
    pair.run(copies, "awkward_sizes").succeeded()


def test_copy_inside_a_server_does_not_wait(pair, copies):
    waits = logged_waits(pair, copies, "round_robin", MIB)
    assert [reason for reason, _ in waits].count("data") == 1


@pytest.mark.large
@pytest.mark.unsanitized
def test_copy_inside_a_server_needs_little_memory(pair, copies, full):
    size = size_that_fits((4100 if full else 128) * MIB, copies=2, least=128 * MIB)
    program = pair.start(copies, "line", size)
    program.wait_for_output("paused\n", timeout=500)
    peaks = [int(proc_status(pid)["VmHWM"].split()[0]) << 10 for pid in pair.workers]
    assert sum(peak > size for peak in peaks) == 2 and max(peaks) < size + 32 * MIB
    program.finish().succeeded()


@pytest.mark.parametrize("roles", ["0 1 0", "0 1 1", "1 0 0", "1 0 1"])
@pytest.mark.parametrize(
    "mishap, words",
    [
        ("refused", ["unknown device address", "omp_target_memcpy"]),
        ("failed_earlier", ["or it has been freed", "omp_target_free"]),
        ("crashed", ["SIGSEGV", location("copies.c", "crash")]),
    ],
    ids=["refused", "failed_earlier", "crashed"],
)
def test_failure_on_either_side_is_the_one_reported(pair, copies, mishap, words, roles):
    result = pair.run(copies, mishap, roles).failed(*words)
    assert result.stdout == "" and "abandoned" not in result.stderr


def test_killed_program_ends_a_waiting_copy(pair, copies):
    program = start_paused(pair, copies, "stalled")
    program.send_signal(signal.SIGKILL)
    program.finish()
    wait_until(lambda: not pair.workers, "the workers to end")


@pytest.mark.parametrize("side", ["send", "receive"])
@pytest.mark.parametrize(
    "change",
    [
        {"to_channel": 0},
        {"to_channel": 2},
        {"from_channel": 2**32 - 1},
        {"copy_id": 0},
        {"spans": []},
    ],
    ids=str,
)
def test_malformed_side_of_a_peer_copy_is_refused(pair, side, change):
    client = RawClient(pair, "raw")
    client.greet()
    client.request(open={"device_count": 2})
    (address,) = client.request(allocate={"size": 8})[0].addresses
    sound = {"spans": [{"address": address, "size": 8}], "to_channel": 1, "copy_id": 1}
    with pytest.raises(Refused, match="two of this server's channels"):
        client.request(**{side: {**sound, **change}})
    client.send(goodbye={})
