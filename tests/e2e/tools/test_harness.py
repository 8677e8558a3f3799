"""The guards that keep the tests from harming the machine, or from depending on it."""

import os
import signal
import sys
import threading
import time

import pytest

from harness import memory, process
from harness.memory import GIB, MIB, MemoryGuard
from harness.process import Process
from harness.system.namespaces import Namespaces
from harness.toolchain import Clang

HOLD = "held = b'x' * ({} << 20); print('holding', flush=True); input()"


def test_the_guard_kills_the_largest_process_of_a_run_that_is_over_budget():
    script = 'exec 3<&0; "$0" -c "$1" <&3 & "$0" -c "$2" <&3 & wait $!; echo "large: $?"; wait'
    run = Process("sh", "-c", script, sys.executable, HOLD.format(1), HOLD.format(128))
    guard = MemoryGuard(run.pid, budget=100 * MIB)
    run.wait_for_output(f"large: {128 + signal.SIGKILL}")
    guard.stop()
    run.finish()
    assert len(guard.killed) == 1 and guard.peak > 100 * MIB


def test_a_large_test_waits_for_the_others(tmp_path):
    order = []

    def large():
        with memory.turn(tmp_path, alone=True):
            order.append("large")

    with memory.turn(tmp_path, alone=False), memory.turn(tmp_path, alone=False):
        thread = threading.Thread(target=large)
        thread.start()
        thread.join(0.2)
        order.append("ordinary")
    thread.join()
    assert order == ["ordinary", "large"]


@pytest.mark.parametrize("available, size", [(64, 5), (8, 3)])
def test_a_large_test_shrinks_to_the_budget_or_to_what_is_available(monkeypatch, available, size):
    monkeypatch.setattr(memory, "available", lambda: available * GIB)
    assert memory.size_that_fits(8 * GIB, copies=2, least=GIB) == size * GIB
    with pytest.raises(pytest.skip.Exception, match="available memory"):
        memory.size_that_fits(8 * GIB, copies=2, least=6 * GIB)


def test_a_short_deadline_passes_only_once_cores_have_been_idle(monkeypatch):
    monkeypatch.setattr(process, "idle_seconds", lambda: 100)
    deadline = process.Deadline(0.01)
    time.sleep(0.02)
    assert not deadline.passed
    monkeypatch.setattr(process, "idle_seconds", lambda: 101)
    assert deadline.passed


def test_a_test_of_the_default_set_cannot_use_another_toolchain():
    with pytest.raises(pytest.fail.Exception, match="pytest.mark.toolchains"):
        Clang(22)


def test_the_machines_own_namespaces_cannot_be_entered():
    with pytest.raises(AssertionError, match="machine's own"):
        Namespaces.of(os.getpid(), "net")
