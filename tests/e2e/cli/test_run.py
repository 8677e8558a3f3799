"""`omp-remote run` with closed streams, with daemons, and with nothing to offload."""

import os
import sys
import time

import pytest

from harness.process import descendants, wait_until
from harness.programs import SMOKE_OUTPUT, source_of
from harness.toolchain import HOST_TARGET, compile_cached

UNUSED = "no process of this run had code to offload"
NOT_MANDATORY = {"OMP_TARGET_OFFLOAD": None}


@pytest.mark.parametrize("closed", ["<&- >&- 2>&-", "<&- >&-", ">&- 2>&-", "<&- 2>&-", ">&-"])
def test_closed_streams_stay_closed_and_hang_nothing(user, smoke, closed):
    check = f'[ ! -e /proc/$$/fd/{2 if "2>" in closed else 1} ] && exec "$0" >output'
    run = (user.product.client, "run", "--", "sh", "-c", check, smoke)
    user.run("sh", "-c", f'exec "$@" {closed}', "sh", *run, timeout=10).succeeded()
    assert (user.home / "output").read_text() == SMOKE_OUTPUT


def test_output_to_a_closed_stream_is_a_failure(user):
    user.run("sh", "-c", 'exec "$0" key >&-', user.product.client).failed("cannot write")


@pytest.mark.parametrize("launcher", [(), ("sh", "-c", '"$0" &')], ids=["direct", "background"])
def test_private_server_lasts_as_long_as_a_daemon(user, lifetimes, launcher):
    process = user.start(user.product.client, "run", "--", *launcher, lifetimes)
    process.finish().succeeded()
    time.sleep(0.5)  # for the server to stop, if it is going to
    (user.home / "go").touch()
    wait_until(lambda: "daemon got 42" in process.stdout, "the daemon", timeout=10)
    wait_until(lambda: not descendants(os.getpid(), "omp-remoted"), "the server to stop")
    assert UNUSED not in process.stderr


def leftovers(user):
    return list(user.home.rglob("omp-remote-run-*"))


PYTHON = (sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])")
LAUNCHERS = {
    "none": (),
    "env": ("env",),
    "timeout": ("timeout", "60"),
    "bash": ("bash", "-c", '/bin/true; "$0"; /bin/true; :'),
    "sh": ("sh", "-c", '"$0"; :'),
    "python": PYTHON,
}


@pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)
def test_run_with_nothing_to_offload_says_so_once(server, clang19, smoke, launcher):
    program = clang19.build(source_of("kernel_only.c"), target=())
    assert server.run(*launcher, program, env=NOT_MANDATORY).stderr.count("omp-remote cflags") == 1
    assert server.run(*launcher, smoke).succeeded().stderr == ""
    assert leftovers(server.user) == []


@pytest.mark.abi
def test_offload_flags_given_only_to_the_linker_are_noticed(server, clang):
    code = clang.build(source_of("kernel_only.c"), "-c", target=())
    program = compile_cached(clang.directory / "cc", code, "-fopenmp", *HOST_TARGET)
    assert server.run(program, env=NOT_MANDATORY).stderr.count("omp-remote cflags") == 1


def test_run_inside_a_run_speaks_for_both(server, smoke):
    inner = (server.user.product.client, "run", "--")
    assert server.run(*PYTHON, *inner, smoke).succeeded().stderr == ""
    assert server.run(*PYTHON, *inner, "true").stderr.count(UNUSED) == 1
    assert leftovers(server.user) == []
