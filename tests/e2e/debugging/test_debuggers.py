"""`run --debug`, with the real gdb and valgrind."""

import re
from pathlib import Path

import pytest

from harness import ROOT
from harness.programs import build, location, source_of
from harness.toolchain import HOST_TARGET

pytestmark = pytest.mark.unsanitized  # Neither tool can run a sanitizer's runtime.


@pytest.fixture
def program(clang19):
    return build(clang19, "faults.c", "-O0", "-gdwarf-4")


def in_gdb(user, program, scenario, *commands):
    options = [word for command in commands for word in ("-ex", command)]
    gdb = ("gdb", "-nx", "-batch", *options, "--args", program, scenario)
    return user.omp_remote("run", "--debug", "--", *gdb).succeeded().stdout


def test_a_breakpoint_in_a_kernel_fires_and_shows_its_variables(user, program):
    place = location("faults.c", "adds")[:-1]
    commands = (f"break {place}", "run", "continue", "print local", "next", "print +total")
    shown = in_gdb(user, program, "computes", *commands, "delete", "continue", "print $_exitcode")
    assert re.findall(r"^\$\d = (.*)", shown, re.M) == ["41", "81", "0"], shown
    assert "total 123\n" in shown


def test_a_target_region_can_be_stepped_over(user, program):
    shown = in_gdb(user, program, "computes", "break computes", "run", "next", "next", "p +total")
    assert "$1 = 123" in shown


def test_run_in_a_kernel_starts_the_program_again(user, program):
    commands = (f"break {location('faults.c', 'adds')[:-1]}", "run", "continue", "run", "p local")
    assert "$1 = 40" in in_gdb(user, program, "computes", *commands)


def test_gdb_stops_at_a_kernels_crash(user, program):
    shown = in_gdb(user, program, "follows_a_host_pointer", "run", "print index")
    assert (
        "SIGSEGV" in shown and location("faults.c", "fetches")[:-1] in shown and "$1 = 0" in shown
    )


def test_valgrind_checks_the_kernels_too(user, program):
    result = user.omp_remote("run", "--debug", "--", "valgrind", "-q", program, "overruns_by_one")
    result.succeeded().said(
        "Invalid read of size 8", f"fetch ({location('faults.c', 'fetches')[:-1]}"
    )
    assert result.stderr.count("Invalid read") == 1


def test_the_manuals_recipe_for_the_address_sanitizer(user, clang19):
    runtime = user.run("clang-19", "-print-file-name=libclang_rt.asan-x86_64.so").stdout.strip()
    flags = ("clang-19", "-g", "-fopenmp", *HOST_TARGET, f"-I{ROOT}")
    user.run(*flags, "-Xarch_host", "-fsanitize=address", "-c", source_of("faults.c")).succeeded()
    libraries = runtime, f"-Wl,-rpath,{Path(runtime).parent}", f"-L{clang19.stock_libraries}"
    user.run(*flags, "-rdynamic", "faults.o", *libraries).succeeded()
    result = user.omp_remote(
        "run",
        "--",
        "./a.out",
        "overruns_on_the_host",
        env={"ASAN_OPTIONS": None, "UBSAN_OPTIONS": None},
    )
    result.failed("AddressSanitizer: heap-buffer-overflow")


def test_the_manuals_recipe_for_undefined_behaviour(user, clang19):
    program = build(clang19, "faults.c", "-g", "-fsanitize=undefined", "-fsanitize-trap=undefined")
    result = user.omp_remote("run", "--", program, "overflows")
    result.failed("SIGILL", location("faults.c", "overflows"))


def test_without_a_debugger_it_names_the_process(user, program):
    result = user.omp_remote("run", "--debug", "--", program, "computes").succeeded()
    assert result.said("the kernels of device 0 run in process").stdout == "total 123\n"


def test_no_shared_server_allows_it(server, user, program):
    refusal = "--debug is only for a --private server that listens on 127.0.0.1"
    user.omp_remoted("serve", "--debug", "--listen", "127.0.0.1:0").failed(refusal)
    user.omp_remoted("serve", "--debug", "--private", user.key).failed(refusal)
    (user.home / "server.conf").write_text("debug = 1\n")
    user.omp_remoted("serve", "--config", "server.conf").failed("debug")
    user.omp_remote("run", "--debug", "--server", server.address, "--", program).failed(
        "no --server"
    )
