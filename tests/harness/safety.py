"""The pytest plugin that applies harness/memory.py to a run, and logs each test as it starts."""

import os
import time

import pytest

from harness import memory

GUARD = pytest.StashKey[memory.MemoryGuard]()


def start_log(config):
    """Its last lines name the tests that were running, should the machine ever go down."""
    return config.getoption("build_dir") / "tests.log"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return memory.parallel_tests()


def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):
        start_log(session.config).write_text("")
        session.config.stash[GUARD] = memory.MemoryGuard(os.getpid())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    alone = item.config.getoption("full") and item.get_closest_marker("large")
    with memory.turn(item.config.getoption("build_dir"), alone):
        with open(start_log(item.config), "a") as log:
            print(time.strftime("%T"), memory.available() >> 20, "MiB", item.nodeid, file=log)
            log.flush()
            os.fdatasync(log.fileno())
        yield


def pytest_sessionfinish(session):
    if guard := session.config.stash.get(GUARD, None):
        guard.stop()
        if guard.killed:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if guard := config.stash.get(GUARD, None):
        terminalreporter.write_line(f"the tests held at most {guard.peak >> 20} MiB at once")
        for process in guard.killed:
            terminalreporter.write_line(f"FAILED: killed {process} for lack of memory", red=True)
