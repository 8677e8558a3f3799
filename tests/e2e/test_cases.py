"""Every program in tests/cases, against a real server."""

import pytest

from harness.case import CASES


@pytest.mark.parametrize("case, mode", [(c, mode) for c in CASES for mode in c.wait_modes], ids=str)
def test_case(start_server, clang, case, mode):
    program = clang.build(case.source, *case.flags)
    server = start_server(f"host:{case.devices}")
    case.check(server.run(program, env={**case.env, "LIBOMPTARGET_REMOTE_WAIT": mode}))
