"""Every program in tests/cases, against a real server."""

import pytest

from harness.case import CASES

RUNS = [
    pytest.param(case, mode, marks=[pytest.mark.unsanitized] if case.unsanitized else [])
    for case in CASES
    for mode in case.wait_modes
]


@pytest.mark.parametrize("case, mode", RUNS, ids=str)
def test_case(start_server, clang, case, mode):
    program = clang.build(case.source, *case.flags)
    server = start_server(f"host:{case.devices}")
    case.check(server.run(program, env={**case.env, "LIBOMPTARGET_REMOTE_WAIT": mode}))
