"""A back end that compiles may run its tools, and write one folder for each client key."""

import os
import signal

import pytest

from harness.process import is_alive, wait_until


def test_only_the_declared_tools_run(confined, attempt):
    outcomes = attempt(confined("compiler"), ("spawn", "/bin/true"), ("spawn", "/bin/false"))
    assert list(outcomes.values()) == ["ok", "EACCES"]


def snapshots(server):
    return list(server.state.glob("cache/backends/*/*/snapshot"))


def test_the_folder_lasts_and_is_one_keys_alone(confined, attempt, new_user):
    server = confined("compiler")
    assert list(attempt(server, ("create", "./kernel")).values()) == ["ok"]
    assert list(attempt(server, ("read", "./kernel.other")).values()) == ["ok"]
    (file,) = snapshots(server)
    assert set(attempt(server, ("read", file), ("remove", file)).values()) == {"EACCES"}

    server.user = new_user("stranger", server.user.product)
    server.manage("authorize", server.user.key, "stranger").succeeded()
    outcomes = attempt(server, ("read", "./kernel.other"), ("read", file), ("remove", file))
    assert list(outcomes.values()) == ["ENOENT", "EACCES", "EACCES"]


def workspaces(server):
    return list(server.admin.home.glob("omp-remote-workspace-*"))


def test_without_a_cache_nothing_is_left(confined, attempt):
    server = confined("compiler", "--cache-size", "0")
    assert list(attempt(server, ("create", "./kernel")).values()) == ["ok"]
    wait_until(lambda: not workspaces(server), "the folder to be removed")
    assert not list(server.admin.home.rglob("kernel.other")) and not snapshots(server)


def test_the_folder_of_a_killed_broker_is_removed_by_the_next(confined, attempt, vandal):
    server = confined("compiler", "--cache-size", "0")
    running = server.start(vandal, "hangs")
    running.wait_for_output("hanging")
    wait_until(lambda: len(workspaces(server)) == 1, "the probe's folder to go")
    (held,) = workspaces(server)
    orphan = server.admin.home / "omp-remote-workspace-orphan"
    (orphan / "deep").mkdir(parents=True)
    for folder in (held, orphan):
        os.utime(folder, (0, 0))

    attempt(server, ("read", "/dev/null"))
    assert held.exists() and not orphan.exists()
    running.send_signal(signal.SIGKILL)
    running.finish()


def test_a_folder_that_grows_too_large_ends_the_session_and_is_not_kept(confined, vandal):
    server = confined("compiler")
    server.run(vandal, "fills_its_folder").failed("filled its folder", "1 GiB")
    wait_until(lambda: not workspaces(server), "the folder to be removed")
    assert not snapshots(server)


def test_tools_end_with_their_worker(confined, vandal):
    server = confined("compiler")
    program = server.start(vandal, "hangs", "with a child")
    program.wait_for_output("hanging")
    family = server.workers
    assert len(family) == 2
    program.send_signal(signal.SIGKILL)
    program.finish()
    wait_until(lambda: not any(map(is_alive, family)), "the worker and its child to end", 5)


@pytest.mark.unsanitized  # It takes 1.3 GiB.
def test_the_memory_of_tools_counts(confined, vandal):
    server = confined("compiler", "--memory-limit", "1M")
    server.run(vandal, "hoards", "child").failed("--memory-limit is 1 MiB")
