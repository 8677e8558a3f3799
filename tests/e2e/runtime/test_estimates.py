"""The wait mode `estimate`. The kernels measure themselves, so speed does not matter."""

import pytest

from harness.programs import build, count_waits

ESTIMATE = {"LIBOMPTARGET_REMOTE_WAIT": "estimate"}


@pytest.fixture
def server(real_time_server):
    return real_time_server


@pytest.fixture
def program(clang19):
    return build(clang19, "estimates.c")


def figures(server, *command):
    return list(map(float, server.run(*command, env=ESTIMATE).succeeded().stdout.split()))


def test_steady_kernels_are_charged_without_waiting(server, program):
    assert count_waits("clock", server, program, "steady", mode="estimate") < 15
    assert count_waits("clock", server, program, "steady") >= 50


def test_timers_add_up_and_host_work_is_timed_as_it_is(server, program):
    timed, true, shortest, host, real_host = figures(server, program, "steady")
    assert timed == pytest.approx(true, rel=0.2) and shortest >= 0.01
    assert host == pytest.approx(real_host, rel=0.2)


def test_a_wrong_prediction_is_made_good(server, program):
    timed, true = figures(server, program, "speeds_up")
    assert true <= timed < 1.1 * true


def test_an_argument_that_sets_the_time_is_noticed_and_a_counter_is_not(server, program):
    assert count_waits("clock", server, program, "follows_arguments", mode="estimate") < 30


def test_kernels_that_ran_together_are_told_apart(server, program):
    slow, brief = figures(server, program, "after_warm_up")
    assert slow > 3 * brief


@pytest.mark.parametrize("scenario", ["erratic", "new_shapes"])
def test_what_cannot_be_predicted_is_waited_for(server, program, scenario):
    server.run(program, scenario, env=ESTIMATE).succeeded()


@pytest.mark.threaded
def test_clocks_never_go_back_or_behind(server, program):
    server.run(program, "clocks_only_advance", env=ESTIMATE).succeeded()


def test_deadlines_and_children_follow_the_clocks(server, program):
    assert max(figures(server, program, "deadlines")) < 0.9


def test_overlapping_kernels_are_waited_for_and_the_user_is_told(server, program):
    server.run(program, "with_nowait", env=ESTIMATE).succeeded().said("cannot be estimated")
