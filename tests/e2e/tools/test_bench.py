"""The benchmark and its relay. The only claims about time are that the relay is never too fast."""

import json
import random
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from harness import ROOT
from harness.net.relay import Relay
from harness.process import TIMEOUT, run
from harness.toolchain import CACHE


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT)
        yield listener


def send_and_close(end, data):
    end.sendall(data)
    end.shutdown(socket.SHUT_WR)


def receive_all(end):
    return b"".join(iter(lambda: end.recv(1 << 20), b""))


def converse(relay, listener, question, answer):
    """Sends one up and then the other down, over a new connection. Gives the seconds taken."""
    started = time.monotonic()
    client = socket.create_connection(("127.0.0.1", relay.port), TIMEOUT)
    with client, listener.accept()[0] as server, ThreadPoolExecutor() as background:
        server.settimeout(TIMEOUT)
        for sender, receiver, data in (client, server, question), (server, client, answer):
            background.submit(send_and_close, sender, data)
            assert receive_all(receiver) == data
    return time.monotonic() - started


@pytest.mark.parametrize("network", [(0, 0), (20, 0), (2, 1000)], ids=str)
def test_relay_carries_and_counts_every_byte(user, listener, network):
    relay = Relay(user, listener.getsockname()[1], *network)
    converse(relay, listener, random.randbytes(5_000_001), random.randbytes(7))
    converse(relay, listener, b"", random.randbytes(300_000))
    assert relay.finish() == (5_000_001, 300_007)


def test_relay_charges_for_the_handshake_and_the_round_trip(user, listener):
    relay = Relay(user, listener.getsockname()[1], round_trip_ms=200)
    assert converse(relay, listener, b"?", b"!") >= 0.4
    relay.finish()


def test_relay_caps_the_rate_in_each_direction(user, listener):
    relay = Relay(user, listener.getsockname()[1], mbit_per_s=8)
    assert converse(relay, listener, bytes(200_000), bytes(200_000)) >= 0.4
    relay.finish()


def test_relay_outlives_a_receiver_that_goes_away(user, listener):
    relay = Relay(user, listener.getsockname()[1], mbit_per_s=8)
    with socket.create_connection(("127.0.0.1", relay.port), TIMEOUT) as client:
        listener.accept()[0].close()
        with pytest.raises(ConnectionError):
            client.sendall(bytes(64 << 20))
    converse(relay, listener, b"still", b"there")
    relay.finish()


def bench(user, *arguments):
    env = {"PYTHONPATH": ROOT / "bench", "XDG_CACHE_HOME": CACHE.parent}
    return user.run(sys.executable, "-B", "-m", "driver", *arguments, env=env, timeout=300)


NEED_TOOLCHAINS = ("peer-launch", "stream", "cuda-launch")


def build_programs(product, *more):
    """Gives the options for a quick run."""
    programs = product.prefix / "bench"
    make = "make", "-j2", "-C", ROOT / "bench/programs", f"OUT={programs}", "QUICK=1"
    run(*make, *more, timeout=600).succeeded()
    return "--tree", product.prefix, "--programs", programs, "--quick"


@pytest.mark.xdist_group("bench")
@pytest.mark.root
@pytest.mark.toolchains
@pytest.mark.unsanitized
def test_quick_benchmark_meets_its_peer_and_the_real_libcuda(user, product):
    options = build_programs(product, f"CUDA={CACHE / 'toolchains/cuda-12.6'}")
    assert bench(user, *options, *NEED_TOOLCHAINS).succeeded().stdout.count("| not judged |") == 5


@pytest.mark.xdist_group("bench")
@pytest.mark.slow
@pytest.mark.unsanitized
def test_quick_benchmark_measures_every_other_row(user, product):
    skips = [f"--skip={name}" for name in NEED_TOOLCHAINS]
    table = bench(user, *build_programs(product), *skips, "--json", "saved.json").succeeded().stdout
    saved = json.loads((user.home / "saved.json").read_text())

    assert table.count("| not judged |") == 31 and len(saved["shapes"]) == 5
    assert bench(user, "--load", "saved.json", "--chart", "chart.svg").succeeded().stdout == table
    labels = "".join(ElementTree.parse(user.home / "chart.svg").getroot().itertext())
    for timing in saved["shapes"].values():
        assert timing["work"].partition(":")[0] in labels


@pytest.mark.parametrize(
    "is_floor, value, met",
    [(False, 2, True), (False, 2.1, False), (True, 2, True), (True, 1, False)],
)
def test_benchmark_fails_if_a_target_is_missed(user, is_floor, value, met):
    target = {"limit": 2, "unit": "", "of_what": "", "is_floor": is_floor}
    row = {"work": "", "target": target, "value": value, "detail": "", "baseline": ""}
    saved = {"setting": "", "quick": False, "targets": {"row": [row]}, "shapes": {}}
    (user.home / "saved.json").write_text(json.dumps(saved))
    result = bench(user, "--load", "saved.json")
    assert result.status == (0 if met else 1)
    assert ("| yes |" if met else "| NO  |") in result.stdout


def test_benchmark_fails_if_a_row_cannot_be_measured(user, product):
    result = bench(user, "--tree", product.prefix, "--programs", user.home, "--quick", "weather")
    assert result.status == 1 and "weather FAILED" in result.stdout
