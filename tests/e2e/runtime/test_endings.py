"""However a program ends, its work is finished and a late error is not lost."""

import pytest

from harness.case import WAIT_MODES
from harness.programs import build, location

ENDINGS = ["return", "exit", "_exit", "_Exit", "execve", "execvp", "execl"]
DOOMED = location("endings.c", "doomed")


@pytest.fixture
def program(clang):
    return build(clang, "endings.c")


@pytest.mark.parametrize("ending", ENDINGS)
def test_last_kernel_finishes_first(server, user, program, ending):
    server.run(program, "slow_kernel", ending).succeeded()
    assert (user.home / "flags/done").exists()


@pytest.mark.parametrize("ending", ENDINGS)
def test_failure_of_last_kernel_fails_the_program(server, program, ending):
    server.run(program, "failing_kernel", ending).failed(DOOMED)


@pytest.mark.parametrize("mode", WAIT_MODES)
def test_late_error_names_its_own_construct(server, program, mode):
    result = server.run(program, "failure_then_more_work", env={"LIBOMPTARGET_REMOTE_WAIT": mode})
    assert result.failed(DOOMED).stdout == "before\n"


def test_session_survives_a_failed_exec(server, program):
    server.run(program, "failed_exec").succeeded()


@pytest.mark.parametrize(
    "scenario",
    [
        pytest.param("watchdog_exit", marks=pytest.mark.threaded),
        pytest.param("watchdog_hasty_exit", marks=pytest.mark.threaded),
        "handler_exits",
        pytest.param("other_thread_is_busy", marks=pytest.mark.threaded),
        "child_runs_parents_clean_up",
    ],
)
def test_untidy_ending_keeps_its_status(server, clang19, scenario):
    result = server.run(build(clang19, "untidy_endings.c"), scenario)
    assert (result.status, result.stderr) == (3, "")
