"""LIBOMPTARGET_PLUGIN=remote with no preload: the library is linked in, or found as a drop-in."""

import re

import pytest

from harness import ROOT
from harness.case import CASES
from harness.process import run
from harness.programs import SMOKE_OUTPUT, build, source_of
from harness.toolchain import Clang, clang_versions

# A sanitizer's runtime would have to be preloaded.
pytestmark = pytest.mark.unsanitized

LOGGED = {"LIBOMPTARGET_REMOTE_LOG": "waits"}


class Way:
    def __init__(self, product, name):
        self.flags = product.link_flags if name == "linked" else ()
        self.env = {} if name == "linked" else {"LD_LIBRARY_PATH": product.drop_in}


@pytest.fixture(params=["linked", "drop-in"])
def way(request, product):
    return Way(product, request.param)


def reasons(result):
    return re.findall(r"waited \d+ us for (\w+)", result.succeeded().stderr)


@pytest.mark.parametrize("case", CASES, ids=repr)
def test_case(start_server, clang19, way, case):
    program = clang19.build(case.source, *way.flags, *case.flags)
    server = start_server(f"host:{case.devices}")
    case.check(server.run_with_variable(program, env={**way.env, **case.env}))


@pytest.mark.parametrize("clock", ["omp_get_wtime", "clock_gettime", "steady_clock"])
@pytest.mark.parametrize(
    "scenario",
    [
        "after_kernel",
        "after_taskwait",
        "after_taskgroup",
        "after_barrier",
        "after_parallel_region",
        "on_openmp_thread",
        "after_work_of_other_openmp_thread",
        "in_dependent_task",
        "after_joining_a_thread",
    ],
)
def test_clock_waits_for_a_deferred_kernel(server, clang19, way, scenario, clock):
    program = build(clang19, "clocks.cpp", "-std=c++17", *way.flags)
    waits = reasons(server.run_with_variable(program, scenario, clock, env={**way.env, **LOGGED}))
    assert {"clock", "exit"} & set(waits) and "uncaught_clocks" not in waits


def test_watchdogs_clock_does_not_wait(server, clang19, way):
    program = build(clang19, "clocks.cpp", "-std=c++17", *way.flags)
    command = (program, "on_foreign_thread", "clock_gettime")
    assert "clock" not in reasons(server.run_with_variable(*command, env={**way.env, **LOGGED}))


@pytest.mark.parametrize("start", ["system", "fork"])
def test_no_process_starts_after_a_failed_kernel(server, user, clang19, way, start):
    command = (build(clang19, "deferral.c", *way.flags), "fails_then_starts_next_stage", start)
    server.run_with_variable(*command, env=way.env).failed("deferral.c")
    assert not (user.home / "flags/next").exists()


@pytest.mark.parametrize("mode", ["clock", "data"])
def test_library_that_python_loads_waits_at_every_construct(server, clang19, way, mode):
    library = clang19.build_library(source_of("stateful_library.c"), *way.flags)
    env = {**way.env, **LOGGED, "LIBOMPTARGET_REMOTE_WAIT": mode}
    result = server.run_with_variable("python3", source_of("loads_library.py"), library, env=env)
    assert "uncaught_clocks" in reasons(result) and result.stdout == "123\n"


@pytest.mark.parametrize("version", clang_versions(15, 16, 19, 22))
def test_variable_chooses_between_stock_and_the_server(server, user, way, version):
    clang = Clang(version)
    program = build(clang, "devices.c", *way.flags)
    path = ":".join(map(str, (*way.env.values(), clang.stock_libraries)))
    stock = user.run(program, env={"LD_LIBRARY_PATH": path})
    assert stock.succeeded().stdout == "4 devices, ran on the device\n"
    remote = server.run_with_variable(program, env={"LD_LIBRARY_PATH": path})
    assert remote.succeeded().stdout == "1 devices, ran on the device\n"


def test_pass_through_skips_every_installations_drop_in(product, user, smoke, tmp_path):
    other = product.copy(tmp_path / "other")
    env = {"LD_LIBRARY_PATH": f"{product.drop_in}:{other.drop_in}"}
    assert user.run(smoke, env=env).succeeded().stdout == SMOKE_OUTPUT

    program = user.home / "for_another_version"
    program.write_bytes(smoke.read_bytes().replace(b"libomptarget.so.19", b"libomptarget.so.18"))
    program.chmod(0o755)
    user.run(program, env=env).failed("libomptarget.so.18.1, which is not installed")


def test_linked_program_runs_under_another_installations_preload(
    product, new_user, clang19, tmp_path
):
    other = product.copy(tmp_path / "other")
    program = build(clang19, "smoke.c", *product.link_flags)
    assert new_user("other", other).omp_remote("run", "--", program).stdout == SMOKE_OUTPUT


def test_drop_in_satisfies_a_linker(product, clang19, tmp_path):
    library = clang19.build_library(source_of("stateful_library.c"))
    command = ("gcc", source_of("links_library.c"), library, "-o", tmp_path / "program")
    run(*command, env={"PATH": "/usr/bin", "LD_LIBRARY_PATH": str(product.drop_in)}).succeeded()


@pytest.fixture
def cflags(server):
    return server.user.omp_remote("cflags", "--server", server.address).succeeded().stdout


def assert_is_heat(server, program):
    assert server.run_with_variable(program, 32, 20).succeeded().stdout.endswith(": correct\n")
    server.process.wait_for_stderr("session 2 of tester ended")  # The first was that of cflags.
    assert server.user.run(program, 32, 20).succeeded().stdout.endswith(": correct\n")
    assert "session 3" not in server.process.stderr


@pytest.mark.parametrize("linker", [(), ("-Wl,--as-needed",), ("-fuse-ld=lld-19",)], ids=str)
def test_cflags_in_separate_steps(server, user, cflags, linker):
    compiler = ("clang-19", "-Wall", "-Werror", *cflags.split())
    assert not user.run(*compiler, "-c", ROOT / "examples/heat.c").succeeded().stderr
    assert not user.run(*compiler, *linker, "heat.o", "-lm", "-o", "heat").succeeded().stderr
    assert_is_heat(server, user.home / "heat")


def test_cflags_with_cmake(server, user, cflags):
    (user.home / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(heat C)\n"
        f'add_executable(heat "{ROOT}/examples/heat.c")\ntarget_link_libraries(heat m)\n'
    )
    env = {"CC": "clang-19", "CFLAGS": cflags.strip()}
    for arguments in (("-B", "build"), ("--build", "build")):
        assert not user.run("cmake", *arguments, env=env).succeeded().stderr
    assert_is_heat(server, user.home / "build/heat")


def test_cflags_links_nothing_from_a_path_that_a_shell_would_split(product, server, tmp_path):
    tree = product.copy(tmp_path / "my tools")
    result = server.user.run(tree.client, "cflags", "--server", server.address)
    assert "-Wl" not in result.succeeded().said("do not link omp-remote in").stdout


def test_library_and_launcher_need_only_glibc_2_28(product):
    files = (product.private / name for name in ("libomptarget-remote.so", "launcher"))
    needs = run("readelf", "--version-info", *files).succeeded().stdout
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 28
