"""`run --on-node` through real ssh and Slurm."""

import os
import random
import signal

import pytest

from harness.process import wait_until
from harness.programs import build

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def program(clang19):
    return build(clang19, "on_node.c")


def test_dropped_logins_lose_nothing(newcomer, user, program):
    (user.home / "in").write_bytes(data := random.randbytes(30 << 20))
    script = "echo paused; read line; seq 2000000; cp in out; echo $line"
    process = newcomer.start("run", "--on-node", "--send", "in", "--", program, "shell", script)

    def drop():
        (ssh,) = wait_until(lambda: newcomer.ssh, "ssh")
        os.kill(ssh, signal.SIGKILL)
        wait_until(lambda: ssh not in newcomer.ssh, "ssh to end")

    process.wait_for_stderr("sending the program's files")
    drop()
    process.wait_for_output("paused\n")
    drop()
    process.tell("typed\n")
    process.wait_for_output("\n1000\n")
    drop()
    lines = process.finish().succeeded().stdout.splitlines()
    assert lines == ["paused", *map(str, range(1, 2000001)), "typed"]
    assert (user.home / "out").read_bytes() == data


def test_program_runs_on_the_jobs_first_node(newcomer, user, program, accumulate):
    on_node = ("run", "--on-node", "--slurm", "-N2", "--")
    assert "1000 on gpu1\n1000 on gpu2\n" in newcomer.run(*on_node, accumulate).succeeded().stdout
    result = newcomer.run(*on_node, program, "shell", "uname -n | tee name; exit 3")
    assert (result.status, result.stdout) == (3, "gpu1\n")
    assert (user.home / "name").read_text() == "gpu1\n"


def test_files_come_back_from_a_cancelled_job(newcomer, account, user, program):
    script = "echo kept >made; echo paused; sleep 100"
    process = newcomer.start("run", "--on-node", "--slurm", "-N1", "--", program, "shell", script)
    process.wait_for_output("paused\n")
    account.rig.run("scancel", "--user", account.name)
    process.finish().failed("Slurm")
    assert (user.home / "made").read_text() == "kept\n"
