"""What the driver has compiled is kept for each key, and no state of the cache changes a result."""

import random
import shutil

import pytest

from harness.process import wait_until
from harness.programs import start_paused

pytestmark = pytest.mark.unsanitized
LONG_TIMEOUT = 300


@pytest.fixture
def program(compiler):
    return compiler.build("two_kernels.c")


def scratch_dirs(server):
    return list(server.admin.home.glob("omp-remote-workspace-*"))


def archives(server):
    return list(server.state.glob("cache/backends/spirv/*/snapshot"))


def run(server, program, meanwhile=lambda: None, **options):
    """Gives whether the second kernel was there, compiled, before its launch."""
    process = start_paused(server, program, **options)
    wait_until(lambda: len(scratch_dirs(server)) == 1, "any earlier worker's directory to go")
    kernels = [
        each for directory in scratch_dirs(server) for each in directory.rglob("__omp_offl*.so")
    ]
    meanwhile()
    assert process.finish(timeout=LONG_TIMEOUT).succeeded().stdout == "paused\ncorrect\n"
    wait_until(lambda: not scratch_dirs(server), "the worker's directory to go")
    assert len(kernels) in (1, 2)
    return len(kernels) == 2


def test_each_key_compiles_once_unless_it_declines(server, new_user, program):
    assert not run(server, program, env={"LIBOMPTARGET_REMOTE_CACHE": "off"})
    assert not archives(server)
    assert not run(server, program)
    (archive,) = archives(server)
    size = archive.stat().st_size
    assert run(server, program)
    assert archive.stat().st_size == size, "the driver did not use what it was given"

    server.user = new_user("other")
    server.manage("authorize", server.user.key, "other").succeeded()
    assert not run(server, program)
    assert len(archives(server)) == 2


def test_a_run_that_follows_at_once_waits_for_the_archive(server, program):
    server.run(program, timeout=LONG_TIMEOUT).succeeded()
    assert run(server, program)


def test_a_corrupted_cache_only_costs_compiling(server, program):
    run(server, program)
    (archive,) = archives(server)
    content = bytearray(archive.read_bytes())
    content[random.randrange(len(content))] ^= 1
    archive.write_bytes(content)
    assert not run(server, program)
    assert run(server, program), "the cache did not recover"


def test_the_cache_may_be_deleted_in_mid_run(server, program):
    run(server, program, lambda: shutil.rmtree(server.state / "cache", ignore_errors=True))
    assert run(server, program), "the cache did not recover"


def test_a_cache_that_cannot_be_written_is_logged(server, program):
    (server.state / "cache").mkdir(exist_ok=True)
    (server.state / "cache/backends").touch()
    assert not run(server, program)
    wait_until(lambda: "will have to compile again" in server.process.stderr, "the log's line")
