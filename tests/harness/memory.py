"""Keeps a whole run of the tests within a budget of memory, so that it cannot harm the machine."""

import fcntl
import os
import re
import signal
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness.process import children, proc_status

MIB, GIB = 1 << 20, 1 << 30
BUDGET = 12 * GIB
# The most that a test takes unless it is marked `large`, with pytest's own worker.
ORDINARY_TEST = 3 * GIB
# What a large test leaves of the budget, for pytest and for the fixtures that last.
HEADROOM = 2 * GIB
# With less than this available, the machine is in danger, whoever has the rest.
LAST_RESERVE = 512 * MIB


def available():
    return int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1]) << 10


def parallel_tests():
    """How many ordinary tests may run at once. Many only wait, so one more than the cores may."""
    cores = len(os.sched_getaffinity(0))
    return max(1, min(cores + 1, min(BUDGET, available()) // ORDINARY_TEST))


def size_that_fits(wanted, copies, least):
    """Shrinks a size until that many copies of it fit. Skips the test if `least` does not."""
    room = (min(BUDGET, available()) - HEADROOM) // copies // MIB * MIB
    if room < least:
        pytest.skip(f"needs {(copies * least + HEADROOM) // MIB} MiB of available memory")
    return min(wanted, room)


@contextmanager
def turn(directory, alone):
    """Waits until a test may start: beside other ordinary tests, or alone.

    flock() lets shared holders starve an exclusive one, so all take the entry lock first.
    """
    with open(directory / "tests.entry", "w") as entry, open(directory / "tests.lock", "w") as lock:
        fcntl.flock(entry, fcntl.LOCK_EX)
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(entry, fcntl.LOCK_UN)
        yield


def resident_by_descendant(pid):
    """The memory, with no file behind it, of each process under this one."""
    found = {}
    for child in children(pid):
        status = proc_status(child)
        sizes = (status.get(kind, "0").split()[0] for kind in ("RssAnon", "RssShmem"))
        found[child] = sum(map(int, sizes)) << 10
        found |= resident_by_descendant(child)
    return found


class MemoryGuard:
    """Watches the descendants of a process, and kills the largest while they exceed the budget."""

    def __init__(self, pid, budget=BUDGET):
        self.peak, self.killed = 0, []
        self._pid, self._budget = pid, budget
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def _watch(self):
        while not self._stopping.wait(0.25):
            resident = resident_by_descendant(self._pid)
            total = sum(resident.values())
            self.peak = max(self.peak, total)
            if resident and (total > self._budget or available() < LAST_RESERVE):
                self._kill(*max(resident.items(), key=lambda item: item[1]))

    def _kill(self, pid, size):
        self.killed.append(f"{proc_status(pid).get('Name')} ({size // MIB} MiB)")
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)

    def stop(self):
        self._stopping.set()
        self._thread.join()
