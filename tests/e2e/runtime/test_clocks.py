"""A clock never shows a kernel as free, and never waits where that could do harm."""

import pytest

from harness.programs import build, count_waits

CLOCKS = ["omp_get_wtime", "clock_gettime", "gettimeofday", "steady_clock", "system_clock"]
OTHER_CLOCKS = ["time", "clock", "timespec_get", "times", "ftime", "getrusage"]


@pytest.fixture
def program(clang):
    return build(clang, "clocks.cpp", "-std=c++17")


@pytest.mark.parametrize("clock", CLOCKS + OTHER_CLOCKS)
@pytest.mark.parametrize("scenario", ["after_kernel", "after_taskwait"])
def test_every_clock_waits_for_earlier_kernels(server, program, scenario, clock):
    assert count_waits("clock", server, program, scenario, clock) == 1


@pytest.mark.parametrize(
    "scenario",
    [
        "after_taskgroup",
        "after_barrier",
        "after_parallel_region",
        pytest.param("on_openmp_thread", marks=pytest.mark.threaded),
        pytest.param("after_work_of_other_openmp_thread", marks=pytest.mark.threaded),
        "in_dependent_task",
        pytest.param("after_joining_a_thread", marks=pytest.mark.threaded),
        pytest.param("on_other_thread_only", marks=pytest.mark.threaded),
        "in_signal_handler",
    ],
)
def test_clock_waits(server, program, scenario):
    server.run(program, scenario, "clock_gettime").succeeded()


@pytest.mark.parametrize("clock", ["omp_get_wtime", "clock_gettime"])
@pytest.mark.parametrize("scenario", ["before_taskwait", "in_handler_inside_the_library"])
def test_clock_does_not_wait(server, program, scenario, clock):
    assert count_waits("clock", server, program, scenario, clock) == 0


@pytest.mark.threaded
@pytest.mark.parametrize("clock", ["omp_get_wtime", "clock_gettime"])
@pytest.mark.parametrize("scenario", ["on_foreign_thread", "on_watching_main_thread"])
def test_clock_does_not_wait_on_a_thread_that_never_offloads(server, program, scenario, clock):
    assert count_waits("clock", server, program, scenario, clock) == 0


@pytest.mark.parametrize("clock", CLOCKS)
def test_no_clock_waits_in_data_mode(server, program, clock):
    assert count_waits("clock", server, program, "while_kernel_is_stuck", clock, mode="data") == 0


def test_clock_is_safe_wherever_a_signal_lands(server, program):
    server.run(program, "in_storm_of_signals", "clock_gettime").succeeded()


@pytest.mark.parametrize("clock", CLOCKS)
def test_idle_clock_makes_no_system_call(server, program, clock):
    server.run(program, "when_idle", clock).succeeded()
