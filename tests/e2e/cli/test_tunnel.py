"""The tunnel, with a script in the place of ssh. These need no cluster."""

import os
import signal
import sys
import time

import pytest

from harness.process import descendants, proc_status, wait_until
from harness.programs import source_of

# Runs as the first process of a PID namespace, on a terminal, with a `sleep` in its own group and
# a `tail` outside it. They block every signal, so that any that is sent to them shows.
FIRST_PROCESS = """
import fcntl, os, signal, subprocess, sys, termios
assert os.getpid() == 1
os.setsid()
fcntl.ioctl(os.open(sys.argv[1], os.O_RDWR), termios.TIOCSCTTY, 0)
signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals())
subprocess.Popen(["sleep", "100"])
subprocess.Popen(["tail", "-f", "/dev/null"], start_new_session=True)
signal.pthread_sigmask(signal.SIG_SETMASK, [])
os.execv(sys.argv[2], sys.argv[2:])
"""


def ssh_running(script):
    return {"LIBOMPTARGET_REMOTE_SSH": f"sh -c '{script}'"}


def was_sent_ctrl_z(pid):
    return bool(int(proc_status(pid)["ShdPnd"], 16) >> (signal.SIGTSTP - 1) & 1)


def test_key_at_the_prompt_reaches_only_the_job_of_a_containers_first_process(user):
    enter = ("unshare", "--user", "--map-root-user", "--pid", "--kill-child", "--mount-proc")
    if user.run(*enter, "true").status != 0:
        pytest.skip("this system does not let a user make a PID namespace")
    master, slave = os.openpty()
    command = (os.ttyname(slave), user.product.client, "devices", "--ssh", "node")
    env = ssh_running("read answer </dev/tty")
    process = user.start(*enter, sys.executable, "-c", FIRST_PROCESS, *command, env=env)
    try:
        wait_until(
            lambda: os.tcgetpgrp(master) in descendants(process.pid, "dash"), "the prompt", 15
        )
        (member,), (bystander,) = (descendants(process.pid, name) for name in ("sleep", "tail"))
        os.write(master, b"\x1a")
        wait_until(lambda: was_sent_ctrl_z(member), "the job to get the signal")
        assert not was_sent_ctrl_z(bystander)
    finally:
        process.send_signal(signal.SIGKILL)
        process.finish()
        os.close(master)
        os.close(slave)


@pytest.fixture
def run_there(user):
    command = (user.product.client, "run", "--ssh", "node", "--backend", "host", "--")
    return lambda *program: user.start(*command, *program, env=ssh_running("exec /bin/sh"))


def test_other_server_inside_a_run_fails_as_it_would_outside(run_there, server, user, smoke):
    inner = (user.product.client, "run", "--server", f"{user.key}@{server.endpoint}", "--", smoke)
    run_there(*inner).finish(timeout=30).failed("wrong server key")


def test_servers_last_as_long_as_a_program_that_daemonises(run_there, user, lifetimes):
    process = run_there(lifetimes)
    process.finish().succeeded()
    time.sleep(0.5)  # for the servers to stop, if they are going to
    (user.home / "go").touch()
    wait_until(lambda: "daemon got 42" in process.stdout, "the daemon", timeout=10)


def test_other_daemons_keep_no_server_and_their_programs_are_told(run_there, user, smoke):
    process = run_there("sh", "-c", '(until [ -e go ]; do sleep 0.05; done; "$0") &', smoke)
    process.finish().succeeded()
    wait_until(lambda: not descendants(os.getpid(), "omp-remote-tunnel"), "the tunnel to end")
    (user.home / "go").touch()
    wait_until(lambda: "was stopped when the program" in process.stderr, "the message", timeout=10)


def kill(name):
    for pid in descendants(os.getpid(), name):
        os.kill(pid, signal.SIGKILL)


def test_stop_reason_speaks_only_for_the_tunnels_own_servers(run_there, server, user, smoke):
    other = f"LIBOMPTARGET_REMOTE_SERVERS={user.key}@{server.endpoint}"
    script = 'echo started; read -r line; "$0" 2>own; env "$1" "$0"'
    process = run_there("sh", "-c", script, smoke, other)
    process.wait_for_output("started\n")
    kill("omp-remote-login-agent")
    process.tell("\n")
    result = process.finish(timeout=30).failed("wrong server key")
    assert "the server has gone" in (user.home / "own").read_text()
    assert "the server has gone" not in result.stderr


def test_program_does_not_wait_for_a_tunnel_that_was_killed(run_there, clang19):
    process = run_there(clang19.build(source_of("accumulate.c")))
    process.wait_for_output("1000 on ")
    kill("omp-remote-tunnel")
    try:
        process.tell("\n")
        process.finish(timeout=30).failed("omp-remote-tunnel has ended")
    finally:
        kill("omp-remote-login-agent")
