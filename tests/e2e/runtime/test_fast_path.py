"""The program waits only when it could tell the difference."""

import os

import pytest

from harness.programs import build, location, logged_waits


@pytest.fixture
def program(clang):
    return build(clang, "fast_path.c")


def reasons(waits):
    # Whether a kernel is still unfinished at its second launch, or at exit, is a matter of luck.
    assert [reason for reason, _ in waits].count("queue") <= 4
    return [reason for reason, _ in waits if reason not in ("exit", "queue")]


@pytest.mark.parametrize("mode", [None, "clock", "data"])
@pytest.mark.parametrize("scenario", ["resident_kernels", "kernels_that_use_libc"])
def test_2000_kernels_wait_no_more_often_than_20(server, program, scenario, mode):
    few, many = (logged_waits(server, program, scenario, n, mode=mode) for n in (20, 2000))
    assert reasons(many) == reasons(few)
    assert reasons(many).count("data") == 1


def test_always_mode_waits_for_every_kernel(server, program):
    few, many = (
        logged_waits(server, program, "resident_kernels", n, mode="always") for n in (20, 50)
    )
    assert reasons(many).count("always") - reasons(few).count("always") == 30
    server.run(
        program, "finish_each_construct", env={"LIBOMPTARGET_REMOTE_WAIT": "always"}
    ).succeeded()


def test_wait_log_says_why_and_where(server, program):
    waits = logged_waits(server, program, "wait_for_address_then_data")
    assert [r for r in reasons(waits) if r != "image"] == ["connection", "address", "data"]
    assert location("fast_path.c", "download") in dict(waits)["data"]


def test_unknown_wait_mode_is_refused(server, program):
    result = server.run(program, "resident_kernels", 1, env={"LIBOMPTARGET_REMOTE_WAIT": "never"})
    result.failed("LIBOMPTARGET_REMOTE_WAIT", "never", "always", "clock", "data")


def test_constructs_that_bring_nothing_back_start_and_return_at_once(server, program):
    server.run(program, "run_ahead_of_the_device").succeeded()


@pytest.mark.threaded
def test_waiting_thread_holds_no_lock(server, program):
    server.run(program, "queue_while_another_thread_waits").succeeded()


@pytest.mark.threaded
def test_nowait_regions_on_different_devices_overlap(start_server, program):
    start_server("host:2").run(program, "two_devices_meet").succeeded()


@pytest.mark.threaded
def test_regions_on_one_device_never_overlap(server, program):
    server.run(program, "one_device_takes_turns").succeeded()


def test_host_kernels_use_all_of_the_nodes_cores(server, program):
    result = server.run(program, "count_threads", env={"OMP_NUM_THREADS": 1}).succeeded()
    cores = len(os.sched_getaffinity(0))
    assert list(map(int, result.stdout.split())) == [cores] * 4
