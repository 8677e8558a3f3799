"""Every program in tests/cases, against a real server."""

import pytest

from harness.case import CASES, WAIT_MODES
from harness.toolchain import Clang, clang_versions


def marks(case):
    return [
        getattr(pytest.mark, name) for name in ("unsanitized", "threaded") if getattr(case, name)
    ]


def check(start_server, clang, case, mode):
    program = clang.build(case.source, *case.flags)
    server = start_server(f"host:{case.devices}")
    case.check(server.run(program, env={**case.env, "LIBOMPTARGET_REMOTE_WAIT": mode}))


# Neighbours in this list are different programs, so no test waits while another compiles its own.
RUNS = [
    pytest.param(case, mode, marks=marks(case))
    for mode in WAIT_MODES
    for case in CASES
    if mode in case.wait_modes
]


@pytest.mark.parametrize("case, mode", RUNS, ids=str)
def test_case(start_server, clang19, case, mode):
    check(start_server, clang19, case, mode)


@pytest.mark.parametrize("case", [pytest.param(case, marks=marks(case)) for case in CASES], ids=str)
@pytest.mark.parametrize("version", clang_versions(22, 23))
def test_case_from_later_clang(start_server, version, case):
    """The code that decodes a compiler's arguments is the same in every wait mode."""
    check(start_server, Clang(version), case, case.wait_modes[-1])
