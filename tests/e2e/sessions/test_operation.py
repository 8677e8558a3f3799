"""What an admin does to a running server: listing, ending, revoking, stopping and watching."""

import ctypes
import os
import re
import signal
import socket

import pytest

from harness.health import fetch
from harness.net.faulty_proxy import UP, Cut
from harness.process import TIMEOUT, wait_until
from harness.scripted_program import ScriptedProgram

NOBODY = 65534
PTRACE_SEIZE = 0x4206


def test_sessions_are_listed(server, user):
    assert server.sessions() == []
    first, second = ScriptedProgram(user, server.address), ScriptedProgram(user, server.address)
    second.take("l")
    listed = server.sessions()
    assert [(s["session"], s["launches"]) for s in listed] == [(1, 1), (2, 42)]
    expected = {"name": "tester", "key": user.key, "state": "connected", "devices": [0]}
    assert expected.items() <= listed[0].items()
    assert listed[0]["memory"] == 512 << 10
    table = server.manage("sessions").succeeded().stdout
    assert re.search(r"^2 +tester +connected .* 512 KiB +42 +0$", table, re.M), table
    first.finish(), second.finish()


@pytest.mark.parametrize("name, listed", [('"a\\b"', '"a\\b"'), ("caf\udce9", r"caf\xe9")])
def test_names_stay_text_in_json(server, raw_client, name, listed):
    raw_client(server, name).greet()
    assert server.sessions()[0]["name"] == listed


def test_admin_ends_one_session(server, user):
    first, second = ScriptedProgram(user, server.address), ScriptedProgram(user, server.address)
    server.manage("sessions", "--end", 1).succeeded()
    first.fails("the server's admin ended it")
    server.manage("sessions", "--end", 1).failed("there is no session 1")
    second.take("uld")
    second.finish()


def test_commands_say_when_no_server_is_running(user):
    for command in "sessions", "health":
        user.omp_remoted(command).failed("no server is running", "--state-dir")


def test_second_server_on_one_state_directory_says_what_it_lacks(doomed_server):
    first, second = doomed_server(), doomed_server()
    second.stop().succeeded().said("`sessions` and `health` will not reach this server")
    assert first.manage("health").succeeded().stdout == "ok\n"
    first.stop().succeeded()


@pytest.mark.parametrize("means", ["command", "editor"])
def test_revoking_ends_that_keys_sessions_alone(server, user, new_user, means):
    leaver = new_user("leaver")
    keys = server.state / "authorized_keys"
    before = keys.read_text()
    server.manage("authorize", leaver.key, "leaver").succeeded()
    staying, leaving = ScriptedProgram(user, server.address), ScriptedProgram(
        leaver, server.address
    )
    if means == "command":
        server.manage("revoke", "leaver").succeeded()
    else:
        keys.write_text(before)
        wait_until(lambda: len(server.sessions()) == 1, "the server to notice")
    leaving.fails("revoked the key")
    staying.take("uld")
    staying.finish()


def test_revoking_says_so_if_a_wrong_line_delays_it(server, user):
    steps, keys = ScriptedProgram(user, server.address), server.state / "authorized_keys"
    keys.write_text(keys.read_text() + "not a key\n")
    server.manage("revoke", "tester").failed(f"{keys}:1: ", "sessions go on")
    assert keys.read_text() == "not a key\n"
    keys.write_text("# nobody\n")
    wait_until(lambda: not server.sessions(), "the server to notice")
    steps.fails("revoked the key")


def test_revoking_says_so_if_the_key_has_another_name(server, user):
    with open(server.state / "authorized_keys", "a") as keys:
        keys.write(f"{user.key} alias\n")
    server.manage("revoke", "tester").failed("still authorised as 'alias'")
    server.manage("revoke", "alias").succeeded()


def test_each_start_end_and_refusal_is_one_line(doomed_server, new_user, smoke):
    server, stranger = doomed_server(), new_user("stranger")
    at_the_start = server.process.stderr
    server.run(smoke).succeeded()
    wait_until(lambda: not server.sessions(), "the session to end")
    stranger.offload(server.address, smoke).failed("not authorised")
    lines = server.stop().stderr.removeprefix(at_the_start).splitlines()
    assert [re.sub(r" \(cache: .*", "", line) for line in lines] == [
        "omp-remoted: session 1 of tester started",
        "omp-remoted: session 1 of tester ended: the client said goodbye",
        f"omp-remoted: refused key {stranger.key}: it is not authorised",
    ]


def start_draining(server, user, address=None):
    steps = ScriptedProgram(user, address or server.address)
    server.process.send_signal(signal.SIGTERM)
    server.process.wait_for_stderr("refusing new sessions")
    return steps


def test_sigterm_lets_running_sessions_finish(doomed_server, user, smoke):
    server = doomed_server("--drain-for", "1h")
    steps = start_draining(server, user)
    server.run(smoke).failed("refused the session", "shutting down")
    assert server.manage("health").succeeded().stdout == "stopping\n"
    steps.take("uld")
    steps.finish()
    server.process.finish().succeeded()


def test_session_may_resume_while_the_server_drains(doomed_server, user, proxy_to):
    server = doomed_server("--drain-for", "1h")
    proxy, address = proxy_to(server)
    steps = start_draining(server, user, address)
    proxy.plan(Cut(UP, 0))
    steps.take("uld")
    steps.finish().said("reconnected")
    server.process.finish().succeeded()


@pytest.mark.unsanitized  # The broker leaves with the worker still on its books.
def test_worker_that_will_not_die_does_not_keep_the_server(doomed_server, user):
    server = doomed_server()
    steps = ScriptedProgram(user, server.address)
    (worker,) = server.workers
    # Until its tracer waits for it, its parent cannot: as if it were stuck in a driver.
    assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, worker, None, None) == 0
    server.stop().succeeded().said(f"worker {worker} does not die")
    steps.fails("the server is shutting down")


@pytest.mark.parametrize("period, again", [("0.5", False), ("1h", True)], ids=["deadline", "twice"])
def test_draining_has_an_end(doomed_server, user, period, again):
    server = doomed_server("--drain-for", period)
    steps = start_draining(server, user)
    if again:
        server.process.send_signal(signal.SIGTERM)
    server.process.finish().succeeded()
    steps.fails("the server is shutting down")


def test_systemd_is_told_each_state(new_user, start_server):
    path = new_user("systemd").home / "notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(path))
        systemd.settimeout(TIMEOUT)

        def next_state():
            while (state := systemd.recv(100).decode()) == "WATCHDOG=1":
                pass
            return state.split("\n")[0]

        server = start_server(env={"NOTIFY_SOCKET": path, "WATCHDOG_USEC": 400_000})
        assert next_state() == "READY=1"
        assert [systemd.recv(100) for _ in range(3)] == [b"WATCHDOG=1"] * 3
        server.process.send_signal(signal.SIGHUP)
        assert [next_state(), next_state()] == ["RELOADING=1", "READY=1"]
        server.process.send_signal(signal.SIGTERM)
        assert next_state() == "STOPPING=1"
        server.process.finish()


@pytest.mark.root
def test_root_edits_a_state_directory_as_its_owner(user):
    state = user.home / "state-of-nobody"
    state.mkdir()
    os.chown(state, NOBODY, NOBODY)
    user.home.parent.chmod(0o711)
    no_log = {"ASAN_OPTIONS": "detect_leaks=0"}  # its tracer cannot follow a change of user
    user.omp_remoted("key", "--state-dir", state, env=no_log).succeeded()
    user.omp_remoted("authorize", user.key, "me", "--state-dir", state, env=no_log).succeeded()
    owners = {path.name: path.stat().st_uid for path in state.iterdir()}
    assert owners == {"key": NOBODY, "authorized_keys": NOBODY, ".lock": NOBODY}


def metrics(server):
    _, page = fetch(server, "/metrics")
    samples = re.findall(r"^omp_remote_(\S+) (\S+)$", page, re.M)
    return {name: float(value) for name, value in samples}


def test_metrics_match_a_known_run(start_server, user, new_user, smoke):
    server = start_server(options=["--metrics", "127.0.0.1:0", "--max-sessions", 1])
    device = '{device="0",backend="host"}'
    steps = ScriptedProgram(user, server.address, env={"LIBOMPTARGET_REMOTE_CACHE": "on"})
    steps.take("u")
    first = metrics(server)
    steps.take("uld")
    server.run(smoke).failed("--max-sessions")
    new_user("stranger").offload(server.address, smoke).failed("not authorised")

    now = metrics(server)
    growth = {name: now[name] - first[name] for name in now}
    assert now['sessions{state="connected"}'] == now["sessions_started_total"] == 1
    assert now[f"device_memory_bytes{device}"] == 512 << 10
    assert now[f"launches_total{device}"] == 40 + 5
    assert 0 < growth[f"kernel_seconds_total{device}"] < TIMEOUT
    assert (growth["cache_hits_total"], growth["cache_misses_total"]) == (1, 3)
    assert 0 < growth['network_bytes_total{direction="received"}'] - (192 << 10) < 16 << 10
    assert 0 < growth['network_bytes_total{direction="sent"}'] - (256 << 10) < 16 << 10
    refusals = {name: count for name, count in now.items() if "refusals" in name and count}
    assert refusals == {
        'refusals_total{reason="max_sessions"}': 1,
        'refusals_total{reason="unauthorised"}': 1,
    }

    steps.finish()
    wait_until(lambda: not server.sessions(), "the session to end")
    after = metrics(server)
    assert after['sessions{state="connected"}'] == after[f"device_memory_bytes{device}"] == 0
    assert all(after[name] >= now[name] for name in now if "_total" in name)


def test_healthz_follows_the_servers_state(doomed_server, user):
    server = doomed_server("--metrics", "127.0.0.1:0")
    assert fetch(server, "/healthz") == (200, "ok\n")
    assert fetch(server, "/other")[0] == 404
    steps = start_draining(server, user)
    assert fetch(server, "/healthz") == (503, "stopping\n")
    steps.finish()
    server.process.finish().succeeded()


def test_metrics_port_that_is_taken_is_named(server):
    options = ("--backend", "host", "--listen", "127.0.0.1:0", "--metrics", server.endpoint)
    server.manage("serve", *options).failed(server.endpoint, "in use", "--metrics")
