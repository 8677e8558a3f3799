"""clang 23's launches. No stock 23 is at hand, so the expected values come from LLVM 23.1.1's
source: PluginInterface.cpp for the launch, and Environment.h for the layout."""

import struct
from collections import namedtuple

import pytest

from harness.gpu import GFX90A, Gpu

FLAGS = ("-nogpulib", "-fno-offload-lto", "-fopenmp-version=61")
GPUS = [Gpu(name, clang=23, flags=FLAGS, rocm=False) for name in ("sm_90", GFX90A.architecture)]
NO_ENVIRONMENT = -1
NULL_FALLBACK, GLOBAL_FALLBACK = 1, 2
HIDDEN_AMD_WORDS = 32
TOO_MUCH = 1 << 20

Environment = namedtuple("Environment", "reduction fallback teams_done shared kind")


@pytest.fixture(params=GPUS, ids=str)
def run(request, gpu_server):
    server, program = gpu_server(request.param), request.param.build("clang_23.c")

    def run(*arguments, env=None):
        return server.run(program, *arguments, env=env), server.log.launches

    return run


def launch_of(outcome):
    result, launches = outcome
    result.succeeded()
    (launch,) = launches
    if "header" in launch:
        del launch["parameters"][-HIDDEN_AMD_WORDS:]
    return launch


def environment_of(launch):
    reduction, fallback, *rest = launch["parameters"][-1]["words"][:4]
    return Environment(reduction, fallback, *struct.unpack("<IIB7x", struct.pack("<qq", *rest)))


def test_the_implicit_argument_is_last(run):
    launch = launch_of(run("plain"))
    cell, mark, environment = launch["parameters"]
    assert (cell["words"][:2], mark, environment) == ([11, 12], 0x1234, NO_ENVIRONMENT)
    assert launch["blocks"] == [5, 1, 1]


def test_a_reduction_has_room_for_each_team(run):
    launch = launch_of(run("reduction"))
    environment = environment_of(launch)
    assert launch["blocks"] == [3000, 1, 1] and environment.reduction["room"] >= 3000 * 8
    assert environment[1:] == (0, 0, 0, 0)


@pytest.mark.parametrize("fallback", ["abort", "null", "default_mem"])
def test_shared_memory_that_fits_is_given(run, fallback):
    launch = launch_of(run(fallback, 4096))
    assert (launch["shared"], environment_of(launch)) == (4096, (0, 0, 0, 4096, 0))


def test_too_much_shared_memory_is_refused(run):
    result, launches = run("abort", TOO_MUCH)
    result.failed("bytes of shared memory for each block", "dyn_groupprivate")
    assert not launches


def test_too_much_shared_memory_falls_back_to_none(run):
    launch = launch_of(run("null", TOO_MUCH))
    assert (launch["shared"], environment_of(launch)) == (0, (0, 0, 0, 0, NULL_FALLBACK))


def test_too_much_shared_memory_falls_back_to_global_memory(run):
    launch = launch_of(run("default_mem", TOO_MUCH))
    environment = environment_of(launch)
    assert launch["shared"] == 0 and environment.fallback["room"] >= 5 * TOO_MUCH
    assert environment[2:] == (0, TOO_MUCH, GLOBAL_FALLBACK)


def test_the_variable_for_shared_memory_no_longer_applies(run):
    launch = launch_of(run("plain", env={"LIBOMPTARGET_SHARED_MEMORY_SIZE": 256}))
    assert (launch["shared"], launch["parameters"][-1]) == (0, NO_ENVIRONMENT)
