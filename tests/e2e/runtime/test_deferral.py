"""The promises of docs/deferral.md that test_clocks.py, test_endings.py and the cases leave."""

import pytest

from harness.net.faulty_proxy import FaultyProxy
from harness.process import wait_until
from harness.product import Server
from harness.programs import build, location, logged_waits, start_paused

DOOMED = location("deferral.c", "doomed")
UNFINISHED = "ending with kernels unfinished"


@pytest.fixture
def program(clang19):
    return build(clang19, "deferral.c")


@pytest.fixture
def own_server(new_user, user):
    """One that the test stops."""
    return Server(new_user("admin"), user, "host", None)


@pytest.mark.parametrize("mode", ["clock", "data"])
@pytest.mark.parametrize(
    "way", ["system", "popen", "posix_spawn", "posix_spawnp", "daemon", "fork", "vfork"]
)
def test_no_process_starts_after_a_failed_kernel(server, user, program, way, mode):
    env = {"LIBOMPTARGET_REMOTE_WAIT": mode}
    server.run(program, "fails_then_starts_next_stage", way, env=env).failed(DOOMED)
    assert not (user.home / "flags/next").exists()


def test_a_failure_at_exit_still_flushes_files(server, user, program):
    server.run(program, "fails_after_writing_a_file").failed(DOOMED)
    assert (user.home / "results").read_text() == "so far\n"


@pytest.mark.parametrize("way", ["exit", "return"])
def test_a_failure_in_an_exit_handler_still_flushes_files(server, user, program, way):
    server.run(program, "fails_in_exit_handler", way).failed(DOOMED)
    assert (user.home / "results").read_text() == "so far\n"


@pytest.mark.threaded
def test_a_failure_at_exit_is_reported_whichever_thread_meets_it(start_server, program):
    server = start_server("host:2")
    for _ in range(5):
        server.run(program, "fails_beside_busy_thread").failed(DOOMED)


def test_a_server_that_owes_nothing_may_stop(own_server, user, program):
    process = start_paused(own_server, program, "outlives_its_server")
    own_server.stop()
    process.finish().succeeded()
    assert (user.home / "results").read_text() == "42\n"


def test_a_server_that_owes_nothing_may_be_out_of_reach(server, user, program):
    proxy = FaultyProxy(server.endpoint)
    command = ("run", "--server", f"{server.key}@{proxy.endpoint}", "--", program)
    process = start_paused(user, user.product.client, *command, "outlives_its_server")
    proxy.go_down()
    process.finish().succeeded()
    proxy.close()
    assert (user.home / "results").read_text() == "42\n"


def test_one_server_may_stop_while_another_is_in_use(own_server, server, user, program):
    command = ("run", "--server", f"{own_server.address},{server.address}", "--", program)
    process = start_paused(user, user.product.client, *command, "outlives_first_device")
    own_server.stop()
    assert process.finish().succeeded().stdout == "paused\n111\n"


def test_a_stopped_server_is_a_failure_once_it_is_needed(own_server, program):
    process = start_paused(own_server, program, "outlives_its_server", "and_offloads")
    own_server.stop()
    process.finish().failed("device 0")


def test_a_server_that_stops_in_mid_kernel_is_a_failure(own_server, program):
    process = start_paused(own_server, program, "loses_a_kernel")
    own_server.stop()
    process.finish().failed("device 0")


@pytest.mark.threaded
@pytest.mark.parametrize(
    "scenario, way",
    [
        ("hangs_and_leaves", "_exit"),
        ("hangs_and_leaves", "quick_exit"),
        ("hangs_and_watchdog_leaves", "_exit"),
        ("hangs_and_watchdog_leaves", "exit"),
        ("hangs_and_handler_leaves", "_exit"),
    ],
)
def test_a_watchdog_can_leave_a_hung_kernel(server, program, scenario, way):
    result = server.run(program, scenario, way)
    assert result.status == 3 and result.stderr.count(UNFINISHED) == 1
    wait_until(lambda: not server.workers, "the kernel to be ended")


def test_an_ordinary_exit_waits_for_as_long_as_it_takes(server, user, program):
    assert server.run(program, "ends_with_long_kernel").succeeded().stderr == ""
    assert (user.home / "flags/done").exists()


def test_a_new_kernel_is_timed_before_more_of_it_is_queued(server, program):
    waits = logged_waits(server, program, "launches_new_kernel_twice")
    assert [reason for reason, _ in waits].count("queue") == 1


def test_a_kernel_is_timed_anew_on_a_larger_problem(server, program):
    server.run(program, "warms_up_then_steps").succeeded()


@pytest.mark.parametrize("use", ["kernel", "pointer", "exit_data", "declared"])
def test_a_child_is_refused_its_parents_data(server, program, use):
    result = server.run(program, "child_uses_parents_data", use).succeeded()
    assert result.said("a forked child cannot reach", "before the fork").stdout == "refused 7\n"


def test_a_child_may_release_its_parents_data_and_map_it_anew(server, program):
    result = server.run(program, "child_uses_parents_data", "after_release").succeeded()
    assert result.stdout == "allowed 7\n"


def test_a_descriptor_that_the_program_has_reused_is_left_alone(server, program):
    result = server.run(program, "reuses_descriptors").failed("closed its socket")
    assert result.stdout == "untouched\n"
