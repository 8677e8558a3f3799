"""The server under gVisor, which lays out memory in its own way and has no Landlock."""

import shutil

import pytest

from harness import ROOT
from harness.system.debian import APART

# A sanitizer's shadow memory does not fit there.
pytestmark = [pytest.mark.root, pytest.mark.unsanitized]


@pytest.fixture
def in_gvisor(user, tmp_path):
    if not shutil.which("runsc"):
        pytest.skip("needs runsc, from `scripts/install-packages deploy`")

    def run(script, *arguments):
        # Its own mounts hide the machine's cgroups, which it would otherwise change.
        apart = (*APART, "--net", "sh", "-c")
        hide = 'mount -t tmpfs none /sys/fs/cgroup && exec "$@"'
        runsc = ("runsc", f"--root={tmp_path}", "--network=none", "--ignore-cgroups", "do")
        command = ("sh", "-ec", script, user.product.client, *arguments)
        return user.run(*apart, hide, "sh", *runsc, *command, env={"TMPDIR": None}, timeout=240)

    return run


def test_device_addresses_stay_in_their_range(in_gvisor, clang19, full):
    """Where gVisor puts the stack is random, so one run would show little."""
    program = clang19.build(ROOT / "tests/cases/device_addresses_avoid_host_memory.c")
    script = 'for i in $(seq "$2"); do "$0" run -- "$1"; done; dmesg'
    result = in_gvisor(script, program, 40 if full else 8).succeeded()
    assert "gVisor" in result.stdout and "device address" not in result.stderr


def test_what_a_kernel_takes_itself_counts_towards_the_memory_limit(
    in_gvisor, resource_abuse, product
):
    """gVisor's /proc does not tell the kinds of memory apart."""
    script = """
        "$1" authorize "$("$0" key)" tester
        "$1" serve --listen 127.0.0.1:0 --backend host --memory-limit 8M --sandbox best-effort \\
            >/tmp/listening &
        until address=$(grep -o 'omr1.*' /tmp/listening); do sleep 0.2; done
        "$0" run --server "$address" -- "$2" hoards heap
    """
    in_gvisor(script, product.daemon, resource_abuse).failed("--memory-limit is 8 MiB")
