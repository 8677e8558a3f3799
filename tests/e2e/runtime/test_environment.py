"""Which devices a program sees, and what OpenMP's variables make of them."""

import re

import pytest

from harness.case import CASES
from harness.programs import build


@pytest.fixture
def devices(clang):
    return build(clang, "devices.c")


@pytest.mark.parametrize("policy", [None, "DEFAULT", "MANDATORY"])
def test_program_sees_the_servers_devices(start_server, devices, policy):
    result = start_server("host:4").run(devices, env={"OMP_TARGET_OFFLOAD": policy})
    assert (result.succeeded().stdout, result.stderr) == ("4 devices, ran on the device\n", "")


def test_disabled_offloading_runs_on_the_host_and_needs_no_server(server, devices):
    server.stop()
    result = server.run(devices, env={"OMP_TARGET_OFFLOAD": "DISABLED"})
    assert result.succeeded().stdout == "0 devices, ran on the host\n"


def test_devices_of_several_servers_add_up(start_server, user, devices):
    first, second = start_server("host:2"), start_server("host")
    addresses = f"{first.address},{second.address}"
    assert user.offload(addresses, devices).succeeded().stdout == "3 devices, ran on the device\n"


def test_copy_between_devices_of_two_servers(start_server, user, clang):
    (case,) = [case for case in CASES if case.name == "copy_between_devices_keeps_order"]
    addresses = f"{start_server().address},{start_server().address}"
    case.check(user.offload(addresses, clang.build(case.source)))


@pytest.mark.parametrize(
    "env, name, values",
    [
        ({"OMP_NUM_THREADS_DEV_1": 3, "OMP_NUM_THREADS_DEV": 5}, "threads", [5, 3]),
        ({"OMP_NUM_THREADS_DEV_0": 3, "OMP_NUM_THREADS_ALL": 7}, "threads", [3, 7]),
        ({"OMP_NUM_THREADS_DEV": "3,2", "OMP_NUM_THREADS_ALL": 7}, "threads", [3, 3]),
        ({"OMP_NUM_THREADS": 9}, "threads", [4, 4]),
        ({"OMP_THREAD_LIMIT_DEV_0": 3, "OMP_THREAD_LIMIT_ALL": 6}, "limit", [3, 6]),
        ({"OMP_NUM_TEAMS": 3, "OMP_NUM_TEAMS_DEV_1": 6}, "teams", [3, 6]),
        ({"OMP_SCHEDULE_DEV_1": "dynamic,7", "OMP_SCHEDULE": "static,5"}, "chunk", [0, 7]),
        ({"OMP_MAX_TASK_PRIORITY": 8}, "priority", [8, 8]),
        ({"OMP_STACKSIZE_DEV_0": "40M", "OMP_STACKSIZE_DEV": 20 << 10}, "stack", [40, 20]),
    ],
    ids=str,
)
def test_each_device_has_its_own_variables(start_server, clang19, env, name, values):
    server = start_server("host:2", {"OMP_NUM_THREADS": 4})
    shown = server.run(build(clang19, "variables.c"), env=env).succeeded().stdout
    assert list(map(int, re.findall(rf"{name}=(\d+)", shown))) == values


def test_a_devices_variable_that_cannot_be_read_is_named(server, smoke):
    server.run(smoke, env={"OMP_NUM_TEAMS_DEV_0": "many"}).failed("OMP_NUM_TEAMS_DEV_0", "many")
