"""omp_target_alloc seldom waits, and yet fails exactly when it must."""

import pytest

from harness.programs import build, count_waits


@pytest.fixture
def program(clang19):
    return build(clang19, "allocations.c")


@pytest.mark.parametrize("spread", [0, 30000])
def test_a_temporary_waits_once(server, program, spread):
    assert count_waits("address", server, program, "temporaries", spread) == 1


def test_a_temporary_waits_once_under_a_limit(start_server, program):
    server = start_server(options=["--memory-limit", "64MiB"])
    assert count_waits("address", server, program, "temporaries", 0) == 1


def test_new_allocations_draw_on_what_came_with_earlier_ones(server, program):
    assert count_waits("address", server, program, "many_small_ones") == 5


def test_spares_take_nothing_from_the_limit(start_server, program):
    server = start_server(options=["--memory-limit", "64MiB"])
    server.run(program, "takes_all", 64).succeeded().said("--memory-limit")


@pytest.mark.parametrize(
    "scenario, message",
    [
        ("uses_freed_memory", "unknown device address"),
        ("frees_twice", "or it has been freed"),
        ("overruns_reused_memory", "which has 99 left"),
    ],
)
def test_mistakes_are_still_caught(server, program, scenario, message):
    server.run(program, scenario).failed(message)


@pytest.mark.threaded
@pytest.mark.parametrize("options", [(), ("--memory-limit", "2MiB")], ids=["free", "limited"])
def test_threads_never_share_memory(start_server, program, options):
    start_server(options=options).run(program, "threads").succeeded()
