"""A session outlives its connections: each request runs once, and the results are the same."""

import os
import random
import signal

import pytest

from harness.net.faulty_proxy import DOWN, MANNERS, UP, Cut
from harness.process import wait_until
from harness.scripted_program import NO_HINT, ScriptedProgram, program
from harness.system.network import SERVER_IP, Network

# Fewer bytes than each kind of step is sure to move, in each direction.
REACH = {
    "u": {UP: 190_000, DOWN: 100},
    "l": {UP: 400, DOWN: 100},
    "d": {UP: 100, DOWN: 260_000},
}
HANDSHAKE = 500
PAST_THE_HANDSHAKE = {UP: 600, DOWN: 350}


@pytest.mark.parametrize("cache", ["off", "on"])
def test_cuts_at_random_bytes_change_nothing(server, user, proxy_to, full, cache):
    chance = random.Random(cache)
    proxy, address = proxy_to(server)
    steps = ScriptedProgram(user, address, env={"LIBOMPTARGET_REMOTE_CACHE": cache})
    count = 200 if full else 36
    for number in range(count):
        letter, direction = "uld"[number % 3], (UP, DOWN)[number // 3 % 2]
        offset = chance.randrange(REACH[letter][direction])
        proxy.plan(Cut(direction, offset, chance.choice(MANNERS)))
        if chance.random() < 0.3:
            proxy.plan(Cut(chance.choice([UP, DOWN]), chance.randrange(HANDSHAKE)))
        steps.take(letter)
        assert proxy.pending == 0, f"step {number} was not cut"
    steps.finish().said("reconnecting", "reconnected")
    assert proxy.cuts_made > count
    wait_until(lambda: server.process.stderr.count("of tester resumed") >= count, "the log")
    assert server.process.stderr.count("of tester started") == 1


@pytest.mark.parametrize("direction", [UP, DOWN])
def test_cut_in_the_first_greeting_starts_one_session(server, user, proxy_to, direction):
    proxy, address = proxy_to(server)
    proxy.plan(Cut(direction, PAST_THE_HANDSHAKE[direction]))
    ScriptedProgram(user, address).finish()
    server.process.wait_for_stderr("of tester started")
    assert proxy.cuts_made == server.process.stderr.count("of tester started") == 1


@pytest.fixture
def network():
    with Network() as made:
        yield made


@pytest.fixture
def roaming(network, start_server, user):
    server = start_server(listen=f"{SERVER_IP}:0", enter=network.server.enter)
    steps = ScriptedProgram(user, server.address, enter=network.client.enter)
    steps.take("uld")
    return steps


@pytest.mark.root
def test_black_hole(network, roaming):
    network.swallow_packets()
    roaming.begin("uld")
    roaming.process.wait_for_stderr("has stalled; reconnecting")
    network.restore_packets()
    roaming.finish().said("reconnected")


@pytest.mark.root
def test_client_changes_its_address(network, roaming):
    roaming.begin("uld" * 10)
    network.move_client()
    roaming.begin("uld")
    roaming.finish().said("reconnecting", "reconnected")


def test_neither_a_long_kernel_nor_a_stopped_program_is_a_dead_connection(start_server, user, full):
    server = start_server(options=["--resume-for", "0"])
    stopped = ScriptedProgram(user, server.address)
    os.killpg(stopped.process.pid, signal.SIGSTOP)

    seconds = 70 if full else 12
    result = server.run(program(), "kernel_sleeps", seconds, timeout=seconds + 60, env=NO_HINT)
    assert result.succeeded().stderr == ""

    os.killpg(stopped.process.pid, signal.SIGCONT)
    stopped.take("uld")
    assert stopped.finish().stderr == ""


@pytest.mark.parametrize("period", ["0", "1s"])
def test_both_ends_give_up_after_the_period(start_server, user, proxy_to, period):
    server = start_server(options=["--resume-for", period])
    proxy, address = proxy_to(server)
    steps = ScriptedProgram(user, address)
    proxy.go_down()
    steps.fails("connection was lost", "--resume-for")
    wait_until(lambda: not server.workers, "the worker to end")
    server.process.wait_for_stderr("not resumed within")


def test_client_that_was_away_learns_why_its_session_ended(server, user, proxy_to):
    proxy, address = proxy_to(server)
    steps = ScriptedProgram(user, address)
    proxy.go_down()
    server.manage("sessions", "--end", 1).succeeded()
    proxy.is_down = False
    steps.fails("the server's admin ended it")


def test_restart_of_the_server_is_named(doomed_server, user, proxy_to):
    first = doomed_server()
    proxy, address = proxy_to(first)
    steps = ScriptedProgram(user, address)
    first.process.send_signal(signal.SIGKILL)
    first.process.finish()
    second = doomed_server(listen=first.endpoint)
    steps.fails("the server has restarted")
    second.stop().succeeded()


def test_mistake_in_the_authorised_keys_does_not_stop_a_resumption(server, user, proxy_to):
    proxy, address = proxy_to(server)
    steps = ScriptedProgram(user, address)
    with open(server.state / "authorized_keys", "a") as keys:
        keys.write("not a key\n")
    proxy.plan(Cut(UP, 0))
    steps.take("uld")
    steps.finish().said("reconnected")


def test_only_the_same_key_can_resume(server, raw_client):
    owner = raw_client(server, "owner")
    welcome = owner.greet(session=7).welcome
    again = {"session": 7, "attempt": 1, "server_instance": welcome.server_instance}
    assert "no longer exists" in raw_client(server, "other").greet(**again).goodbye.reason
    assert raw_client(server, "other2").greet(session=7, leaving=True).HasField("goodbye")
    assert raw_client(server, "owner", owner.keys).greet(**again).HasField("welcome")


def test_attempt_that_arrives_late_does_not_take_the_session_back(server, raw_client):
    first = raw_client(server)
    again = {"session": 7, "server_instance": first.greet(session=7).welcome.server_instance}
    current, late = raw_client(server, keys=first.keys), raw_client(server, keys=first.keys)
    assert current.greet(attempt=2, **again).HasField("welcome")
    assert "later connection" in late.greet(attempt=1, **again).goodbye.reason
    current.request(open={"device_count": 1})
