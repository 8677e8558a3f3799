"""What ssh asks, at a real terminal with a shell's job control."""

import os
import signal

import pytest

from harness.cluster import PASSWORD
from harness.process import descendants, proc_status, wait_until

ASKS = "password: "


@pytest.fixture(autouse=True)
def without_key(laptop):
    laptop.configure("PubkeyAuthentication no\n")


def answer(terminal):
    terminal.expect(ASKS)
    terminal.type(f"{PASSWORD}\n")


def press_at_the_prompt(laptop, terminal, key):
    terminal.expect(ASKS)
    # OpenSSH overlooks a signal that comes between its prompt and its read.
    wait_until(lambda: all(proc_status(pid)["State"][0] == "S" for pid in laptop.ssh), "the read")
    terminal.type(key)


def test_each_question_comes_once_and_spares_the_programs_input(laptop, terminal, tally):
    laptop.known_hosts.unlink()
    command = laptop.command("run", "--slurm", "-N2", "--", tally)
    terminal.enter(command, before="printf '\\n\\n' | ")
    terminal.expect("continue connecting")
    terminal.type("yes\n")
    answer(terminal)
    terminal.expect("3000 on gpu2")
    terminal.expect_status(0)
    assert (terminal.screen.count(ASKS), terminal.screen.count("continue connecting")) == (1, 1)
    assert PASSWORD not in terminal.screen and "4000" not in terminal.screen


def test_program_gets_the_terminal_back(laptop, terminal, tally):
    terminal.enter(laptop.command("run", "--", tally))
    answer(terminal)
    terminal.expect("1000 on login")
    terminal.type("\n")
    terminal.expect("2000 on login")
    terminal.type("\x03")
    terminal.expect_status(130)
    laptop.account.await_nothing_left()
    assert terminal.screen.count(ASKS) == 1


def test_ctrl_c_at_the_prompt(laptop, terminal):
    terminal.enter(laptop.command("devices"))
    press_at_the_prompt(laptop, terminal, "\x03")
    terminal.expect_status(130)
    assert terminal.echoes and laptop.account.logins == 0


def test_ctrl_z_at_the_prompt(laptop, terminal):
    terminal.enter(laptop.command("devices"))
    press_at_the_prompt(laptop, terminal, "\x1a")
    terminal.expect("Stopped")
    terminal.type("fg\n")
    answer(terminal)
    terminal.expect_status(0)


def test_kill_at_the_prompt(laptop, terminal):
    terminal.enter(laptop.command("devices"))
    terminal.expect(ASKS)
    os.kill(*descendants(os.getpid(), "omp-remote"), signal.SIGKILL)
    wait_until(lambda: not laptop.ssh, "ssh to end")
    terminal.expect_status(137)
    assert terminal.echoes


def test_new_login_waits_until_the_program_cannot_overhear_it(laptop, terminal, tally):
    terminal.enter(laptop.command("run", "--", tally))
    answer(terminal)
    terminal.expect("1000 on login")
    os.kill(*laptop.ssh, signal.SIGKILL)
    terminal.expect("ssh has a question")
    terminal.type("\n")
    answer(terminal)
    terminal.expect("2000 on login")
    terminal.type("\x04")
    terminal.expect_status(0)
    assert terminal.screen.count(ASKS) == 2 and "3000" not in terminal.screen
