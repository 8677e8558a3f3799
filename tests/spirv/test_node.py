"""The back end as an admin meets it: which devices are offered, and what stays on the node."""

import os

import pytest

from harness.process import wait_until


def serve(user, *options, env):
    return user.omp_remoted("serve", "--listen", "127.0.0.1:0", *options, env=env)


def test_a_cpu_must_be_asked_for(user, pocl):
    serve(user, env=pocl).failed("for a CPU, add --backend spirv")


def test_more_devices_than_there_are(user, pocl):
    result = serve(user, "--backend", "spirv:2", env=pocl)
    result.failed("2 devices were asked for, but OpenCL shows 1")


def test_a_node_without_a_driver(user):
    (user.home / "vendors").mkdir()
    result = serve(user, "--backend", "spirv", env={"OCL_ICD_VENDORS": user.home / "vendors"})
    result.failed("no OpenCL device takes SPIR-V", "OCL_ICD_VENDORS")


def compiled_kernels(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("**/__omp_offloading*.so")}


def holds_kernels(folder):
    """Unlike glob, os.walk bears with folders that vanish."""
    return any("__omp_offloading" in path for path, _, _ in os.walk(folder))


@pytest.mark.unsanitized
def test_compiled_programs_are_kept_for_each_key_unless_it_declines(server, new_user, compiler):
    program, folders = compiler.build("saxpy.c"), server.state / "cache/backends/spirv"
    other = new_user("other")
    server.manage("authorize", other.key, "other").succeeded()

    def run_as(user):
        user.offload(server.address, program, timeout=300).succeeded()
        return compiled_kernels(folders)

    server.run(program, env={"LIBOMPTARGET_REMOTE_CACHE": "off"}, timeout=300).succeeded()
    wait_until(lambda: not holds_kernels(server.admin.home), "the throw-away folder to go")
    assert not list(folders.glob("*/*"))

    first = run_as(server.user)
    assert len(first) == 1
    assert run_as(server.user) == first

    both = run_as(other)
    assert first.items() < both.items()
    assert len({path.relative_to(folders).parts[0] for path in both}) == 2
