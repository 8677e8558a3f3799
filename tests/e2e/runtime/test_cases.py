"""Every program in tests/cases, against a real server."""

import pytest

from harness.case import CASES, WAIT_MODES


def marks(case, mode):
    wanted = {
        "unsanitized": case.unsanitized,
        "threaded": case.threaded,
        # The code that decodes a compiler's arguments is the same in every wait mode.
        "abi": mode == case.wait_modes[-1],
    }
    return [getattr(pytest.mark, name) for name in wanted if wanted[name]]


# Neighbours in this list are different programs, so no test waits while another compiles its own.
RUNS = [
    pytest.param(case, mode, marks=marks(case, mode))
    for mode in WAIT_MODES
    for case in CASES
    if mode in case.wait_modes
]


@pytest.mark.parametrize("case, mode", RUNS, ids=str)
def test_case(start_server, clang, case, mode):
    program = clang.build(case.source, *case.flags)
    server = start_server(f"host:{case.devices}")
    case.check(server.run(program, env={**case.env, "LIBOMPTARGET_REMOTE_WAIT": mode}))
