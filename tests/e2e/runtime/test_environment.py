"""Which devices a program sees, and what OMP_TARGET_OFFLOAD makes of them."""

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
