"""A crash says where it happened, and what memory it touched."""

import re
import signal

import pytest

from harness.manual import documented
from harness.programs import build, location

pytestmark = pytest.mark.unsanitized  # A sanitizer takes the signal.


@pytest.fixture
def program(clang19):
    return build(clang19, "faults.c")


def line(mark):
    return location("faults.c", mark)[:-1]


def test_a_kernel_names_the_variable_and_gives_a_backtrace(server, program):
    result = server.run(program, "runs_past_the_end").failed("It touched address 0x")
    assert re.search(
        r"past the end, at offset \d+ of 'field\[0:count]' \(8388608 bytes", result.stderr
    )
    trace = rf"Backtrace:\n.* fetch at \S*{line('fetches')}.*\n.* at \S*{line('calls')}"
    assert re.search(trace, result.stderr), result


def test_a_kernel_that_has_damaged_the_heap_still_gives_its_line(server, program):
    server.run(program, "stores_past_a_small_array").failed("It touched address", line("stores"))


def test_an_allocation_is_named(server, program):
    server.run(program, "runs_past_an_allocation").failed("8388608 bytes from omp_target_alloc")


@pytest.mark.parametrize("thread", [0, 1])
def test_a_stack_overflow_is_called_that(server, program, thread):
    result = server.run(program, "overflows_a_stack", thread)
    result.failed("beyond the thread's stack", line("recurses"))


def test_a_host_address_is_called_that(server, program):
    server.run(program, "follows_a_host_pointer").failed("a host address that was never mapped")


def test_without_debug_information_it_gives_functions(server, clang19):
    server.run(build(clang19, "faults.c", "-g0"), "runs_past_the_end").failed("fetch", "with -g")


def test_host_code_is_told_that_it_touched_device_memory(server, program):
    result = server.run(program, "host_reads_an_allocation")
    documented(result).said(
        "offset 24 of memory (800 bytes on device 0)", line("allocates"), "cuBLAS"
    )
    assert result.status == -signal.SIGSEGV


def test_other_faults_of_the_host_are_left_alone(server, program):
    result = server.run(program, "host_reads_null")
    assert (result.status, result.stderr) == (-signal.SIGSEGV, "")


@pytest.mark.parametrize("scenario", ["handles_it_from_the_start", "handles_it_later"])
def test_a_program_keeps_its_own_handler(server, program, scenario):
    result = server.run(program, scenario)
    assert (result.status, result.stderr) == (signal.SIGSEGV, "")
