"""What ssh asks, at a real terminal with a shell's job control."""

import os
import signal

import pytest

from harness.process import descendants, proc_status, wait_until
from harness.system.cluster import PASSWORD

ASKS = "password: "


@pytest.fixture(autouse=True)
def without_key(client):
    client.configure("PubkeyAuthentication no\n")


def answer(terminal):
    terminal.expect(ASKS)
    terminal.type(f"{PASSWORD}\n")


def press_at_the_prompt(client, terminal, key):
    terminal.expect(ASKS)
    # OpenSSH overlooks a signal that comes between its prompt and its read.
    wait_until(lambda: all(proc_status(pid)["State"][0] == "S" for pid in client.ssh), "the read")
    terminal.type(key)


def test_each_question_comes_once_and_spares_the_programs_input(client, terminal, accumulate):
    client.known_hosts.unlink()
    command = client.command("run", "--slurm", "-N2", "--", accumulate)
    terminal.enter(command, before="printf '\\n\\n' | ")
    terminal.expect("continue connecting")
    terminal.type("yes\n")
    answer(terminal)
    terminal.expect("3000 on gpu2")
    terminal.expect_status(0)
    assert (terminal.screen.count(ASKS), terminal.screen.count("continue connecting")) == (1, 1)
    assert PASSWORD not in terminal.screen and "4000" not in terminal.screen


def test_program_gets_the_terminal_back(client, terminal, accumulate):
    terminal.enter(client.command("run", "--", accumulate))
    answer(terminal)
    terminal.expect("1000 on login")
    terminal.type("\n")
    terminal.expect("2000 on login")
    terminal.type("\x03")
    terminal.expect_status(130)
    client.account.await_nothing_left()
    assert terminal.screen.count(ASKS) == 1


def test_ctrl_c_at_the_prompt(client, terminal):
    terminal.enter(client.command("devices"))
    press_at_the_prompt(client, terminal, "\x03")
    terminal.expect_status(130)
    assert terminal.echoes and client.account.logins == 0


def test_ctrl_z_at_the_prompt(client, terminal):
    terminal.enter(client.command("devices"))
    press_at_the_prompt(client, terminal, "\x1a")
    terminal.expect("Stopped")
    terminal.type("fg\n")
    answer(terminal)
    terminal.expect_status(0)


def test_kill_at_the_prompt(client, terminal):
    terminal.enter(client.command("devices"))
    terminal.expect(ASKS)
    os.kill(*descendants(os.getpid(), "omp-remote"), signal.SIGKILL)
    wait_until(lambda: not client.ssh, "ssh to end")
    terminal.expect_status(137)
    assert terminal.echoes


def test_new_login_waits_until_the_program_cannot_overhear_it(client, terminal, accumulate):
    terminal.enter(client.command("run", "--", accumulate))
    answer(terminal)
    terminal.expect("1000 on login")
    os.kill(*client.ssh, signal.SIGKILL)
    terminal.expect("ssh has a question")
    terminal.type("\n")
    answer(terminal)
    terminal.expect("2000 on login")
    terminal.type("\x04")
    terminal.expect_status(0)
    assert terminal.screen.count(ASKS) == 2 and "3000" not in terminal.screen
