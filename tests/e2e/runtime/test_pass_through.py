"""Without LIBOMPTARGET_PLUGIN=remote the preload changes nothing."""

import re
import time

import pytest

from harness.case import CASES
from harness.programs import SMOKE_OUTPUT, build, source_of
from harness.toolchain import Clang, clang_versions, compile_cached


@pytest.fixture(params=clang_versions(19, 22), ids="clang{}".format)
def clang(request):
    """Leaves out 23, whose libomptarget is not packaged."""
    return Clang(request.param)


def stock_on_path(clang):
    return {"LD_LIBRARY_PATH": clang.stock_libraries}


def run_both_ways(user, *command, env=None):
    """Runs a command without the preload and with it, and returns the result that they share."""

    def outcome(result):
        return result.status, result.stdout, re.sub(r"0x[0-9a-f]+", "ADDRESS", result.stderr)

    plain, preloaded = user.run(*command, env=env), user.run_preloaded(*command, env=env)
    assert outcome(preloaded) == outcome(plain)
    return preloaded


@pytest.mark.unsanitized  # The sanitizers would judge stock libomptarget.
@pytest.mark.parametrize("case", [case for case in CASES if not case.stock_fails], ids=repr)
def test_case_under_stock(user, clang, case):
    program = clang.build(case.source, *case.flags)
    case.check(user.run_preloaded(program, env={**case.env, **stock_on_path(clang)}))


@pytest.mark.parametrize("version", clang_versions(15, 16, 18, 19, 22))
def test_stock_of_each_version_is_found_on_the_library_path(user, version):
    clang = Clang(version)
    result = run_both_ways(user, build(clang, "devices.c"), env=stock_on_path(clang))
    assert result.succeeded().stdout.endswith("ran on the device\n")


@pytest.mark.abi
@pytest.mark.parametrize("tag", ["--enable-new-dtags", "--disable-new-dtags"])
def test_stock_is_found_through_the_programs_own_path(user, clang, tag):
    program = build(clang, "smoke.c", f"-Wl,{tag},-rpath,{clang.stock_libraries}")
    assert run_both_ways(user, program).succeeded().stdout == SMOKE_OUTPUT


def test_stock_serves_a_library_that_python_loads(user, clang):
    library = clang.build_library(source_of("stateful_library.c"))
    command = ("python3", source_of("loads_library.py"), library)
    assert run_both_ways(user, *command, env=stock_on_path(clang)).succeeded().stdout == "123\n"


def test_stock_fails_in_its_own_words(user, clang):
    program = build(clang, "failures.c")
    run_both_ways(user, program, "absent_variable", env=stock_on_path(clang)).failed("omptarget")


def test_other_plugin_name_and_a_server_list_change_nothing(user, clang19):
    env = {"LIBOMPTARGET_PLUGIN": "cuda", "LIBOMPTARGET_REMOTE_SERVERS": "nonsense"}
    program = build(clang19, "smoke.c")
    run_both_ways(user, program, env={**env, **stock_on_path(clang19)}).succeeded()


@pytest.mark.parametrize("typed", ["remote ", " remote", "remote\r", "REMOTE"], ids=repr)
def test_the_plugins_name_may_be_typed_untidily(server, clang19, typed):
    command = ("env", f"LIBOMPTARGET_PLUGIN={typed}", build(clang19, "smoke.c"))
    assert server.run(*command).succeeded().stdout == SMOKE_OUTPUT


def test_missing_stock_is_explained(user, smoke):
    program = user.home / "for_another_version"
    program.write_bytes(smoke.read_bytes().replace(b"libomptarget.so.19", b"libomptarget.so.18"))
    program.chmod(0o755)
    result = user.run_preloaded(program)
    result.failed("libomptarget", "LIBOMPTARGET_PLUGIN=remote")


def test_gcc_program_keeps_its_libgomp(user):
    program = compile_cached("gcc", source_of("devices.c"), "-fopenmp")
    env = {"OMP_TARGET_OFFLOAD": None}
    assert run_both_ways(user, program, env=env).stdout == "0 devices, ran on the host\n"


@pytest.mark.parametrize("plugin", [None, "remote"])
def test_plain_programs_are_undisturbed(user, plugin):
    env = {"LIBOMPTARGET_PLUGIN": plugin}
    script = "echo one | tr a-z A-Z; env python3 -c 'print(2)'; exec sh -c 'exit 5'"
    result = run_both_ways(user, "sh", "-c", script, env=env)
    assert (result.status, result.stdout) == (5, "ONE\n2\n")

    before = int(time.time())
    result = user.run_preloaded(compile_cached("gcc", source_of("clock_reader.c")), env=env)
    assert result.status == 3 and before <= int(result.stdout) <= time.time()


@pytest.mark.unsanitized
def test_program_with_gccs_address_sanitizer_starts(user):
    program = compile_cached("gcc", source_of("clock_reader.c"), "-fsanitize=address")
    assert user.run_preloaded(program).status == 3
