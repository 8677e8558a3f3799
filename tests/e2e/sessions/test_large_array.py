"""Data moves in bounded chunks, so a large array needs no second copy anywhere."""

import os

import pytest

from harness.memory import MIB, size_that_fits
from harness.process import descendants, proc_status
from harness.programs import build

ALLOWANCE = 96 * MIB


def peak_memory(pid):
    return int(proc_status(pid)["VmHWM"].removesuffix(" kB")) * 1024


@pytest.mark.large
@pytest.mark.unsanitized
def test_no_process_holds_a_second_copy(server, clang19, full):
    size = size_that_fits((4608 if full else 512) * MIB, copies=2, least=256 * MIB)
    program = server.start(build(clang19, "large_array.c"), "round_trip", size)
    program.wait_for_output("paused\n", timeout=900 if full else 120)
    (link,), (worker,) = descendants(os.getpid(), "omp-remote-link"), server.workers

    assert size < peak_memory(program.pid) < size + ALLOWANCE
    assert size < peak_memory(worker) < size + ALLOWANCE
    assert peak_memory(link) < ALLOWANCE
    assert peak_memory(server.process.pid) < ALLOWANCE
    program.finish().succeeded()
