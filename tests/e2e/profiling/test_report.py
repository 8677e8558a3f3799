"""The report's figures, each against something that knows better."""

import re
import time
from collections import Counter

import pytest

from harness.programs import build, location, source_of

MIB = 1 << 20


def test_bytes_agree_with_the_relay(server, slow_network, observe, program):
    relay = slow_network(server, round_trip_ms=10, mbit_per_s=100)
    report = observe(relay.address, program, "both_ways").report
    up, down = relay.finish()

    assert (report["bytes_mapped_to"], report["bytes_mapped_from"]) == (6 * MIB, 2 * MIB)
    assert 0 < report["image_bytes"] < program.stat().st_size
    # The relay also sees the handshake, and each packet's framing and authenticator.
    assert 0.99 * up < report["bytes_sent"] <= up
    assert 0.99 * down < report["bytes_received"] <= down
    assert report["round_trip_seconds"] >= 0.010
    wire = report["upload_seconds"], report["download_seconds"]
    # Either may be out by the doubt about the node's clock.
    assert wire[0] + report["round_trip_seconds"] >= 6 * MIB * 8 / 100e6
    assert wire[1] + report["round_trip_seconds"] >= 2 * MIB * 8 / 100e6
    assert sum(wire) + report["kernel_seconds"] <= report["run_seconds"]


def test_bytes_that_the_server_has_are_mapped_but_not_sent(server, slow_network, observe, program):
    relay = slow_network(server)
    report = observe(relay.address, program, "zeros").report
    up, _ = relay.finish()
    assert report["bytes_mapped_to"] == 64 * MIB
    assert 0 < report["bytes_sent"] <= up < MIB


def test_a_full_window_is_a_wait(server, slow_network, observe, program):
    run = observe(slow_network(server, mbit_per_s=200).address, program, "upload", 32)
    (wait,) = run.waits("window")
    assert wait["count"] == 1 and wait["place"].startswith("reported.c:")


def test_kernel_time_is_the_devices_and_leaves_out_the_network(
    server, slow_network, observe, program
):
    run = observe(slow_network(server, round_trip_ms=100).address, program, "steps")
    report = run.report
    assert report["launches"] == 8
    assert float(run.result.stdout) + 3 * 0.01 <= report["kernel_seconds"]
    assert report["kernel_seconds"] + 8 * 0.1 <= report["wait_seconds"] <= report["run_seconds"]


def test_waits_are_those_of_the_log_by_line_and_reason(server, slow_network, observe, clang):
    address = slow_network(server, round_trip_ms=100).address
    log = {"LIBOMPTARGET_REMOTE_LOG": "waits"}
    run = observe(address, build(clang, "reported.c"), "steps", env=log)
    counts, times = Counter(), Counter()
    for length, reason in re.findall(r"waited (\d+) us for (\w+)", run.result.stderr):
        counts[reason] += 1
        times[reason] += int(length) / 1e6

    waits = run.report["waits"]
    assert {wait["reason"]: wait["count"] for wait in waits} == counts
    assert {wait["reason"]: wait["seconds"] for wait in waits} == pytest.approx(times, abs=1e-4)
    assert run.report["wait_seconds"] == pytest.approx(sum(times.values()), abs=1e-4)
    assert waits == sorted(waits, key=lambda wait: -wait["seconds"])
    (data,), (clock,) = run.waits("data"), run.waits("clock")
    assert data["count"] == 5 and data["place"].startswith(location("reported.c", "fetches"))
    assert clock["count"] == 3 and clock["place"].startswith(location("reported.c", "timed"))
    run.result.said(
        f"{data['place']} waited 5 times for data to come back\n",
        data["remedy"],
        f"after {clock['place']} waited 3 times at clock reads\n",
        clock["remedy"],
    )


def test_the_screen_shows_the_same_figures(server, slow_network, observe, program):
    run = observe(slow_network(server, mbit_per_s=200).address, program, "both_ways")
    screen, report = run.result.stderr, run.report
    assert len(screen.splitlines()) <= 32 and max(map(len, screen.splitlines())) <= 100, screen
    for label, seconds in {
        "which ran for": report["run_seconds"],
        "in kernels": report["kernel_seconds"],
        "on the wire": report["upload_seconds"] + report["download_seconds"],
        "waiting": report["wait_seconds"],
    }.items():
        number, unit = re.search(label + r" +([\d.]+) (m?s)", screen).groups()
        assert float(number) == pytest.approx(seconds * (1000 if unit == "ms" else 1), abs=0.006)
    assert re.search(r"mapped to +6 MiB .*; 6(\.\d)? MiB sent", screen), screen
    assert re.search(r"mapped from +2 MiB +2(\.\d)? MiB received", screen), screen
    assert "build with -g" not in screen


@pytest.mark.parametrize("scenario", [("waits_at_a_clock", 1), ("zeros",)], ids=lambda s: s[0])
def test_the_screen_says_when_kernels_take_most_of_the_run(server, observe, program, scenario):
    run = observe(server.address, program, *scenario)
    share = int(100 * run.report["kernel_seconds"] / run.report["run_seconds"])
    said = re.findall(r"busy for (\d+)% of the run", run.result.stderr)
    assert said == ([str(share)] if share >= 50 else [])


@pytest.mark.threaded
def test_threads_that_wait_together_count_once(start_server, slow_network, observe, program):
    relay = slow_network(start_server("host:2"), round_trip_ms=100)
    report = observe(relay.address, program, "two_threads").report
    assert [device["launches"] for device in report["devices"]] == [4, 4]
    assert 4 * 0.1 <= report["wait_seconds"] <= report["run_seconds"]
    assert report["wait_seconds"] < sum(wait["seconds"] for wait in report["waits"]) - 0.1


def test_a_copy_between_servers_counts_both_ways(start_server, observe, program):
    servers = ",".join(start_server().address for _ in range(2))
    source, sink = observe(servers, program, "copy_between_devices").report["devices"]
    assert (source["bytes_mapped_from"], source["bytes_mapped_to"]) == (MIB, 0)
    assert (sink["bytes_mapped_from"], sink["bytes_mapped_to"]) == (0, MIB)


def test_without_debug_information_it_says_how_to_get_lines(server, observe, clang19):
    run = observe(server.address, build(clang19, "reported.c", "-g0"), "steps")
    run.result.said("build with -g")
    assert [wait["place"] for wait in run.waits("data")] == ["steps"]


@pytest.mark.unsanitized
def test_a_flood_of_timings_does_not_let_a_clock_run_ahead(server, program):
    result = server.run(program, "flood", env={"LIBOMPTARGET_REMOTE_REPORT": 1})
    result.succeeded().said("250002 launches")


def test_a_run_may_begin_in_a_librarys_constructor(server, observe, clang19):
    library = clang19.build_library(source_of("early.c"))
    program = build(clang19, "reported.c", "-Wl,--no-as-needed", library)
    began = time.monotonic()
    report = observe(server.address, program, "end_by__exit").report
    assert report["launches"] == 2
    assert report["wait_seconds"] < report["run_seconds"] < time.monotonic() - began


def test_a_wrong_value_is_refused(server, program):
    result = server.run(program, "steps", env={"LIBOMPTARGET_REMOTE_REPORT": "json"})
    result.failed("LIBOMPTARGET_REMOTE_REPORT is 'json'", "hint, 0 or 1")
