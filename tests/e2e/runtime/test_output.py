"""What kernels print reaches the program's own streams, whole and in order."""

import pytest

from harness.case import WAIT_MODES
from harness.programs import build, count_waits


@pytest.fixture
def program(clang):
    return build(clang, "output.c")


def lines(*streams):
    sides = ("host", "device")
    return [f"{side} {stream} {i}" for i in range(2) for stream in streams for side in sides]


@pytest.mark.parametrize("mode", WAIT_MODES)
def test_output_keeps_its_stream_and_its_order(server, program, mode):
    env = {"LIBOMPTARGET_REMOTE_WAIT": mode}
    apart = server.run(program, "both_streams", env=env).succeeded()
    assert (apart.stdout.splitlines(), apart.stderr.splitlines()) == (lines("out"), lines("err"))
    merged = server.run(program, "both_streams", env=env, merge_output=True).succeeded()
    assert merged.stdout.splitlines() == lines("out", "err")


@pytest.mark.threaded
def test_more_output_than_a_window_holds(server, program):
    count = 100_000
    printed = server.run(program, "flood", count).succeeded().stdout.splitlines()
    assert printed.pop() == "end"
    assert list(map(int, printed)) == list(range(count))


def test_wide_output_and_write_keep_their_place(server, program):
    assert server.run(program, "wide_and_raw").succeeded().stdout == "wide text 1\nhost\nraw\nend\n"


def test_output_survives_a_crash_of_its_kernel(server, program):
    assert server.run(program, "prints_then_crashes").failed().stdout == "last line\n"


def test_only_the_kernel_that_prints_is_waited_for(server, program):
    assert count_waits("output", server, program, "one_printer_among_many") == 1


@pytest.mark.threaded
def test_lines_from_many_threads_each_arrive_once_and_whole(start_server, clang19):
    result = start_server("host:2").run(build(clang19, "printing_threads.c")).succeeded()
    expected = [f"{kernel} {line}" for kernel in range(24) for line in range(40)]
    assert sorted(result.stdout.splitlines()) == sorted(expected)
