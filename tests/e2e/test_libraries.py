"""Images that live in shared libraries."""

import pytest

from harness.case import WAIT_MODES
from harness.programs import PROGRAMS, build


@pytest.fixture
def library(clang):
    return clang.build_library(PROGRAMS / "account.c")


@pytest.fixture(params=WAIT_MODES)
def env(request):
    return {"LIBOMPTARGET_REMOTE_WAIT": request.param}


def test_program_and_linked_library_each_have_an_image(server, clang, library, env):
    server.run(build(clang, "links_account.c", library), env=env).succeeded()


def test_library_opened_again_starts_afresh(server, clang, library, env):
    server.run(build(clang, "reopens_account.c"), library, env=env).succeeded()


def test_python_loads_a_library_with_ctypes(server, library, env):
    result = server.run("python3", PROGRAMS / "uses_account.py", library, env=env)
    assert result.succeeded().stdout == "123\n"
