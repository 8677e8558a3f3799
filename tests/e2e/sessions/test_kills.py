"""Whichever process dies, and whenever, the program is told, and nothing is left behind."""

import os
import random
import signal
import time

import pytest

from harness.net.relay import Relay
from harness.process import descendants, is_alive, wait_until
from harness.scripted_program import ScriptedProgram, program

# The promised limit on how long devices stay taken.
PROMPTLY = 5


def links():
    return descendants(os.getpid(), "omp-remote-link")


def files(*users):
    return {path for user in users for path in user.home.rglob("*")}


@pytest.mark.parametrize(
    "victim, words",
    [
        ("worker", ["was killed with signal 9"]),
        ("broker", ["reconnecting", "the server is no longer running"]),
        ("link", ["omp-remote-link", "was killed"]),
    ],
)
def test_kill_at_any_point(doomed_server, user, full, victim, words):
    chance = random.Random(victim)
    for _ in range(20 if full else 2):
        server = doomed_server("--cache-size", "0")
        before = files(user, server.admin)
        process = server.start(program(), "works_for_ever")
        # From the worker's first moments, while it still loads, to the thick of the work.
        (worker,) = wait_until(lambda: server.workers, "the worker")
        (link,) = links()
        time.sleep(chance.random() ** 3 / 3)
        os.kill({"worker": worker, "broker": server.process.pid, "link": link}[victim], 9)

        process.finish().failed(*words)
        wait_until(lambda: not is_alive(worker) and not links(), "the helpers to end")
        if victim != "broker":
            wait_until(lambda: server.sessions() == [], "the session to end")
        server.stop()
        assert files(user, server.admin) == before


def await_freedom(server):
    wait_until(lambda: not server.workers, "the device to be free", timeout=PROMPTLY)
    assert server.sessions() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "sigkill"])
def test_program_that_dies_in_mid_kernel_frees_its_device(server, number):
    process = server.start(program(), "kernel_spins")
    process.wait_for_output("spinning")
    os.killpg(process.pid, number)
    await_freedom(server)
    assert "lost a worker" not in server.process.stderr
    assert process.finish().status == -number


def test_goodbye_overtakes_a_queue_of_data(server, user):
    relay = Relay(user, server.endpoint.split(":")[1], mbit_per_s=4)
    address = f"{server.key}@127.0.0.1:{relay.port}"
    run = (user.product.client, "run", "--server", address, "--")
    process = user.start(*run, program(), "uploads_a_lot")
    wait_until(
        lambda: any(session["bytes_received"] > 500_000 for session in server.sessions()),
        "the upload to be under way",
    )
    process.send_signal(signal.SIGKILL)
    await_freedom(server)
    process.finish()
    relay.finish()


def test_program_that_dies_while_disconnected_still_says_goodbye(server, user, proxy_to):
    proxy, address = proxy_to(server)
    steps = ScriptedProgram(user, address)
    proxy.go_down()
    steps.begin("d")
    steps.process.wait_for_stderr("reconnecting")
    steps.process.send_signal(signal.SIGKILL)
    steps.process.finish()
    proxy.is_down = False
    await_freedom(server)


@pytest.mark.root
def test_full_cache_disk_only_costs_misses(start_server, user, tmp_path):
    mount = 'mount -t tmpfs -o size=512k disk "$0" && exec "$@"'
    enter = ("unshare", "--mount", "sh", "-c", mount, tmp_path)
    server = start_server(options=["--cache-dir", tmp_path], enter=enter)
    steps = ScriptedProgram(user, server.address, env={"LIBOMPTARGET_REMOTE_CACHE": "on"})
    steps.take("uld" * 4)
    server.process.wait_for_stderr("No space left on device")
    steps.take("uld" * 4)
    assert steps.finish().stderr == ""
