"""OpenMP programs on PoCL, through a real server."""

import json
import re

import pytest

from harness import ROOT

# The driver compiles each kernel at its first launch.
LONG_TIMEOUT = 300


def check(server, program, **options):
    assert server.run(program, timeout=LONG_TIMEOUT, **options).succeeded().stdout == "correct\n"


@pytest.mark.parametrize("source", ["pointers.c", "globals.c"])
def test_memory(server, compiler, source):
    check(server, compiler.build(source))
    assert "sandbox refused" not in server.process.stderr


# These try the device runtime, which no sanitizer sees.
@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "source",
    [
        "barrier.c",
        "constructs.c",
        "generic.c",
        "libm.c",
        "loops.c",
        "reductions.c",
        "templates.cpp",
        "widths.c",
    ],
)
def test_runtime(server, compiler, source):
    check(server, compiler.build(source))


@pytest.mark.unsanitized
@pytest.mark.parametrize("count", [200, 256])
def test_captured_scalars(server, compiler, count):
    check(server, compiler.build("arguments.c", f"-DCOUNT={count}"))


def test_two_source_files(server, compiler):
    second = compiler.build("second_file.c", "-c")
    check(server, compiler.build("first_file.c", second))


def test_printf_prints_what_the_host_would_and_in_order(server, compiler):
    program = compiler.build("printing.c")
    on_host = server.run(program, "host").succeeded().stdout
    assert "-1099511627776 34359738368 ffffff0000000000\n" in on_host
    on_device = server.run(program, env={"LIBOMPTARGET_INFO": 16}, timeout=LONG_TIMEOUT).succeeded()
    assert on_device.stdout == on_host
    assert on_device.stderr.count("Launching kernel") == 2


@pytest.mark.unsanitized
def test_heat_example_with_debug_information_and_its_device_time(server, compiler):
    program = compiler.build(ROOT / "examples/heat.c", "-O2", "-g")
    env = {"LIBOMPTARGET_REMOTE_REPORT_JSON": "report"}
    result = server.run(program, 64, 100, env=env, timeout=LONG_TIMEOUT).succeeded()
    assert result.stdout.endswith(": correct\n")
    report = json.loads((server.user.home / "report").read_text())
    assert report["launches"] == 101
    assert 0 < report["kernel_seconds"] < report["run_seconds"]


def test_saxpy_keeps_to_the_work_group_limit(start_server, compiler, pocl):
    server = start_server("spirv", {**pocl, "POCL_MAX_WORK_GROUP_SIZE": 24})
    result = server.run(
        compiler.build("saxpy.c"), env={"LIBOMPTARGET_INFO": 16}, timeout=LONG_TIMEOUT
    )
    assert result.succeeded().said("24 threads in SPMD mode").stdout == "correct\n"


def test_a_stack_that_overflows_is_an_error_with_a_remedy_that_works(server, compiler):
    program = compiler.build("stack.c")
    result = server.run(program, timeout=LONG_TIMEOUT).failed("ran out of stack")
    size = re.search(r"set LIBOMPTARGET_STACK_SIZE to at least (\d+)", result.stderr)[1]
    check(server, program, env={"LIBOMPTARGET_STACK_SIZE": size})
