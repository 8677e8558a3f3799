"""A backend that compiles may run its tools, and write one directory for each client key."""

import os
import signal

import pytest

from harness.process import is_alive, wait_until


def test_only_the_declared_tools_run(confined, attempt):
    outcomes = attempt(confined("compiler"), ("spawn", "/bin/true"), ("spawn", "/bin/false"))
    assert list(outcomes.values()) == ["ok", "EACCES"]


def archives(server):
    return list(server.state.glob("cache/backends/*/*/snapshot"))


def test_the_directory_lasts_and_is_one_keys_alone(confined, attempt, new_user):
    server = confined("compiler")
    assert list(attempt(server, ("create", "./kernel")).values()) == ["ok"]
    assert list(attempt(server, ("read", "./kernel.other")).values()) == ["ok"]
    (file,) = archives(server)
    assert set(attempt(server, ("read", file), ("remove", file)).values()) == {"EACCES"}

    server.user = new_user("stranger", server.user.product)
    server.manage("authorize", server.user.key, "stranger").succeeded()
    outcomes = attempt(server, ("read", "./kernel.other"), ("read", file), ("remove", file))
    assert list(outcomes.values()) == ["ENOENT", "EACCES", "EACCES"]


def scratch_dirs(server):
    return list(server.admin.home.glob("omp-remote-workspace-*"))


def test_without_a_cache_nothing_is_left(confined, attempt):
    server = confined("compiler", "--cache-size", "0")
    assert list(attempt(server, ("create", "./kernel")).values()) == ["ok"]
    wait_until(lambda: not scratch_dirs(server), "the directory to be removed")
    assert not list(server.admin.home.rglob("kernel.other")) and not archives(server)


def test_the_directory_of_a_killed_broker_is_removed_by_the_next(confined, attempt, resource_abuse):
    server = confined("compiler", "--cache-size", "0")
    running = server.start(resource_abuse, "hangs")
    running.wait_for_output("hanging")
    wait_until(lambda: len(scratch_dirs(server)) == 1, "the probe's directory to go")
    (held,) = scratch_dirs(server)
    orphan = server.admin.home / "omp-remote-workspace-orphan"
    (orphan / "deep").mkdir(parents=True)
    for directory in (held, orphan):
        os.utime(directory, (0, 0))

    attempt(server, ("read", "/dev/null"))
    assert held.exists() and not orphan.exists()
    running.send_signal(signal.SIGKILL)
    running.finish()


def test_a_directory_that_grows_too_large_ends_the_session_and_is_not_kept(
    confined, resource_abuse
):
    server = confined("compiler")
    server.run(resource_abuse, "fills_its_directory").failed("filled its directory", "1 GiB")
    wait_until(lambda: not scratch_dirs(server), "the directory to be removed")
    assert not archives(server)


def test_tools_end_with_their_worker(confined, resource_abuse):
    server = confined("compiler")
    program = server.start(resource_abuse, "hangs", "with a child")
    program.wait_for_output("hanging")
    family = server.workers
    assert len(family) == 2
    program.send_signal(signal.SIGKILL)
    program.finish()
    wait_until(lambda: not any(map(is_alive, family)), "the worker and its child to end", 5)


@pytest.mark.unsanitized  # It takes 1.3 GiB.
def test_the_memory_of_tools_counts(confined, resource_abuse):
    server = confined("compiler", "--memory-limit", "1M")
    server.run(resource_abuse, "hoards", "child").failed("--memory-limit is 1 MiB")
