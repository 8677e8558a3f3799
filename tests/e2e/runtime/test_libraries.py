"""Images that live in shared libraries."""

import pytest

from harness.case import WAIT_MODES
from harness.programs import build, source_of


@pytest.fixture
def library(clang):
    return clang.build_library(source_of("stateful_library.c"))


@pytest.fixture(params=WAIT_MODES)
def env(request):
    return {"LIBOMPTARGET_REMOTE_WAIT": request.param}


@pytest.mark.abi
def test_program_and_linked_library_each_have_an_image(server, clang, library, env):
    server.run(build(clang, "links_library.c", library), env=env).succeeded()


@pytest.mark.abi
def test_library_opened_again_starts_afresh(server, clang, library, env):
    server.run(build(clang, "reopens_library.c"), library, env=env).succeeded()


def test_python_loads_a_library_with_ctypes(server, library, env):
    result = server.run("python3", source_of("loads_library.py"), library, env=env)
    assert result.succeeded().stdout == "123\n"


@pytest.mark.unsanitized  # The sanitizers would judge stock libomptarget.
def test_kernel_never_gets_the_host_code_of_a_library_that_offloads(start_server, clang19):
    library = clang19.build_library(source_of("scaling.c"))
    server = start_server(env={"LD_LIBRARY_PATH": clang19.stock_libraries})
    server.run(build(clang19, "calls_scaling.c", library)).failed("scale", "cannot call another")


def test_default_device_is_libomps_even_beside_libgomp(server, clang19):
    script = (
        "import ctypes, sys; ctypes.CDLL('libgomp.so.1', ctypes.RTLD_GLOBAL);"
        "print(ctypes.CDLL(sys.argv[1]).runs_on_host_when_told())"
    )
    library = clang19.build_library(source_of("scaling.c"))
    env = {"OMP_TARGET_OFFLOAD": None}
    assert server.run("python3", "-c", script, library, env=env).succeeded().stdout == "1\n"


def test_library_without_an_image_for_the_device_cannot_launch(server, clang19):
    target = ("--offload-arch=gfx90a", "-nogpulib", "-lomptarget.devicertl")
    library = clang19.build(source_of("stateful_library.c"), "-shared", "-fPIC", target=target)
    result = server.run(build(clang19, "links_library.c", library))
    result.failed("no image for device 0", "gfx90a", "-fopenmp-targets=x86_64-pc-linux-gnu")
