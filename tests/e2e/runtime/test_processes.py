"""The library is a quiet guest, the link inherits nothing, and sessions end with their programs."""

import os
import signal
from pathlib import Path

import pytest

from harness.process import descendants, is_alive, proc_status, wait_until
from harness.programs import SMOKE_OUTPUT, build, start_paused

AS_PID_1 = ("unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc")


@pytest.fixture
def program(clang19):
    return build(clang19, "processes.c")


def links():
    return descendants(os.getpid(), "omp-remote-link")


def mapped_files(pid):
    return Path(f"/proc/{pid}/maps").read_text()


def open_files(pid):
    return {str(descriptor.readlink()) for descriptor in Path(f"/proc/{pid}/fd").iterdir()}


def signals(pid, field):
    mask = int(proc_status(pid)[field], 16)
    return {number for number in signal.valid_signals() if mask >> (number - 1) & 1}


def test_nothing_starts_before_the_first_offload(server, program):
    process = start_paused(server, program, "before_offloading")
    assert (links(), server.workers) == ([], [])
    process.finish().succeeded()


@pytest.mark.unsanitized
def test_library_brings_no_thread_handler_or_heavy_dependency(server, program):
    process = start_paused(server, program, "between_kernels")
    assert proc_status(process.pid)["Threads"] == "1"
    assert signals(process.pid, "SigCgt") == signals(process.pid, "SigBlk") == set()
    mapped = mapped_files(process.pid)
    assert "libomptarget-remote" in mapped
    assert [name for name in ("libzmq", "libstdc++", "libLLVM") if name in mapped] == []
    process.finish().succeeded()


def test_link_inherits_nothing(server, program):
    process = start_paused(server, program, "with_much_to_inherit")
    (link,) = links()
    assert str(server.user.home / "private-file") in open_files(process.pid)
    assert open_files(link) & open_files(process.pid) == set()
    assert signal.SIGUSR1 not in signals(link, "SigBlk")
    assert signal.SIGQUIT not in signals(link, "SigIgn")
    assert os.sched_getaffinity(link) == os.sched_getaffinity(0)
    assert os.getsid(link) != os.getsid(process.pid)
    assert "libomptarget" not in mapped_files(link)
    process.finish().succeeded()


def test_wait_never_sees_the_link(server, program):
    server.run(program, "wait_for_children").succeeded()


def test_wait_never_sees_the_link_even_as_pid_1(server, user, program):
    if user.run(*AS_PID_1, "true").status != 0:
        pytest.skip("this system does not let a user make a PID namespace")
    command = (user.product.client, "run", "--server", server.address, "--", program)
    assert user.run(*AS_PID_1, *command, "wait_for_children").succeeded().stdout == "pid 1\n"
    # The link died with PID 1, so its goodbye must have left before.
    wait_until(lambda: not server.workers, "the worker to end", timeout=5)


def test_session_ends_when_the_program_is_killed(server, program):
    process = start_paused(server, program, "in_endless_kernel")
    (link,), (worker,) = links(), server.workers
    process.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(link) and not is_alive(worker), "the session to end", timeout=5)
    assert process.finish().status == -signal.SIGKILL


def test_worker_starts_only_for_the_device_in_use_counted_in_server_order(
    start_server, user, program
):
    first, second = start_server("host:2"), start_server("host:2")
    command = ("run", "--server", f"{first.address},{second.address}", program, "between_kernels")
    process = start_paused(user, user.product.client, *command, env={"OMP_DEFAULT_DEVICE": 2})
    assert (len(first.workers), len(second.workers)) == (0, 1)
    process.finish().succeeded()


def test_stuck_session_does_not_hold_up_another(server, program, clang19):
    stuck = start_paused(server, program, "in_endless_kernel")
    assert server.run(build(clang19, "smoke.c")).succeeded().stdout == SMOKE_OUTPUT
    stuck.send_signal(signal.SIGKILL)
    stuck.finish()


def test_program_learns_that_its_worker_was_killed(server, program):
    process = start_paused(server, program, "between_kernels")
    (worker,) = server.workers
    os.kill(worker, signal.SIGKILL)
    process.finish().failed("worker", "Killed")


def test_program_learns_that_its_link_was_killed(server, program):
    process = start_paused(server, program, "between_kernels")
    (link,) = links()
    os.kill(link, signal.SIGKILL)
    process.finish().failed("omp-remote-link", "killed")


def test_program_learns_that_the_server_has_stopped(server, program):
    process = start_paused(server, program, "between_kernels")
    (worker,) = server.workers
    server.stop().succeeded()
    process.finish().failed(server.endpoint, "shutting down")
    wait_until(lambda: not is_alive(worker), "the worker to end")


def test_wait_never_sees_the_private_server_even_as_pid_1(user, program):
    if user.run(*AS_PID_1, "true").status != 0:
        pytest.skip("this system does not let a user make a PID namespace")
    command = (user.product.client, "run", "--", program, "wait_for_children")
    assert user.run(*AS_PID_1, *command).succeeded().stdout == "pid 1\n"


def test_link_outlives_a_signal_to_the_whole_job(server, program):
    process = start_paused(server, program, "with_much_to_inherit")
    (link,) = links()
    for number in (signal.SIGTERM, signal.SIGUSR1):
        os.kill(link, number)
    process.finish().succeeded()
