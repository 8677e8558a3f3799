"""What a launch asks of NVIDIA's driver besides the launch itself."""

import json

import pytest

from harness.gpu import SM_90
from harness.programs import build

pytestmark = pytest.mark.toolchains

LAUNCHES = ["loop,0,0,100"] * 2000


def totals(server, env=None):
    server.run(SM_90.build_launches(), *LAUNCHES, env=env).succeeded()
    return server.log.closed()


def test_brief_kernels_share_their_events_and_need_no_synchronisation(gpu_server):
    # The driver is slow, so that requests are always waiting for the worker.
    closed = totals(gpu_server(SM_90, timed_microseconds=5, ignore_queries=1))
    assert closed["events"] < len(LAUNCHES) and closed["synchronisations"] < 10


def test_longer_kernels_are_timed_one_by_one(gpu_server):
    assert totals(gpu_server(SM_90, timed_microseconds=200))["events"] >= 2 * len(LAUNCHES)


def test_a_report_times_even_brief_kernels_one_by_one(gpu_server, user):
    server = gpu_server(SM_90, timed_microseconds=5)
    assert totals(server, {"LIBOMPTARGET_REMOTE_REPORT_JSON": "r"})["events"] >= 2 * len(LAUNCHES)
    assert json.loads((user.home / "r").read_text())["kernel_seconds"] == pytest.approx(0.01, 0.01)


def test_a_fault_among_brief_kernels_names_its_own(gpu_server):
    server = gpu_server(SM_90, timed_microseconds=5, fault_at=1006)
    warm = ["spmd,0,0,9", "loop,0,0,9"] * 502
    result = server.run(SM_90.build_launches(), *warm, "spmd,0,0,9", "loop,0,0,9", *warm[::2])
    assert "_spmd_" not in result.failed("_loop_", "the GPU faulted").stderr


@pytest.mark.parametrize("scenario", ["allocates_the_rest", "maps_the_rest"])
def test_spares_give_way_on_a_device_that_others_have_filled(gpu_server, clang19, scenario):
    server = gpu_server(SM_90, memory_taken=(80 << 30) - (32 << 20))
    program = build(clang19, "allocations.c", "-O2", "-g0", target=SM_90.target)
    server.run(program, scenario, 32).succeeded()
