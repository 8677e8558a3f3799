"""The upload of --ssh, on nodes that are older than the system that built it."""

import json
import shutil

import pytest

from harness.gpu import SM_90
from harness.process import run
from harness.programs import source_of
from harness.system.debian import NOBODY, output_of
from harness.system.nvidia import MockNode
from harness.system.old_node import GLIBC_VERSIONS, HOME, OldNode, sysroot
from harness.toolchain import Clang

pytestmark = pytest.mark.unsanitized


@pytest.fixture(params=GLIBC_VERSIONS)
def node(request, tmp_path):
    node = OldNode(tmp_path / "tree", request.param)
    node.version = request.param
    yield node
    shutil.rmtree(node.tree)


def test_upload_is_under_10_mb(product):
    script = 'sh "$0" archive | wc -c'
    assert 1e6 < int(output_of("sh", "-c", script, product.private / "cluster/pack.sh")) < 10e6


def test_whole_program_runs_there_with_its_report(user, node, programs):
    options = ("--ssh", "node", "--backend", "host", "--on-node", "--report")
    result = user.omp_remote("run", *options, "--", programs[0], 64, 100, env=node.as_ssh)
    assert result.succeeded().said("report on heat").stdout.endswith(": correct\n")


def test_example_runs_in_the_sandbox(user, node, programs):
    heat, opens_file, _ = programs
    (node.home / "notes").write_text("private")
    assert f"version {node.version}" in output_of(*node.shell, "/lib64/libc.so.6")

    def offload(*command):
        options = ("--ssh", "node", "--backend", "host", "--serve-options", "--listen old-node:0")
        return user.omp_remote("run", *options, "--", *command, env=node.as_ssh).succeeded().stdout

    assert offload(heat, 64, 100).endswith(": correct\n")
    assert offload(opens_file, f"{HOME}/notes") == "Permission denied\n"


def install_mock(node, product):
    """Preloads the mock only under the upload's loader: the node's own C library is too old."""
    mock = product.prefix / "tests/mock_nvidia/libmock-nvidia.so"
    harmless = node.libraries / "libdl.so.2"
    for directory, library in (("lib/x86_64-linux-gnu", mock), ("lib64", harmless)):
        (node.tree / "usr/lib/mock" / directory).mkdir(parents=True)
        shutil.copy(library, node.tree / "usr/lib/mock" / directory / "mock.so")
    (node.tree / "etc/ld.so.preload").write_text("/usr/lib/mock/$LIB/mock.so\n")


def test_real_libcuda_starts(user, product, node, tmp_path):
    gpu = MockNode(product, tmp_path, 590, 1)
    shutil.copy(gpu.libraries / "libcuda.so.1", node.libraries)
    if node.version == "2.28":  # The other node has no loader's cache.
        run(sysroot(node.version) / "sbin/ldconfig", "-r", node.tree).succeeded()
    install_mock(node, product)
    for directory in ("dev", "proc", "sys"):
        gpu.mounts.run("mount", "--rbind", f"/{directory}", node.tree / directory)
    node.enter = (*gpu.mounts.enter(), "chroot", f"--userspec={NOBODY}:{NOBODY}", node.tree)
    settings = [f"{name}={value}" for name, value in gpu.env.items() if "MOCK" in name]
    options = ("--ssh", "node", "--setup", f"export {' '.join(settings)}")

    listed = user.omp_remote("devices", "--json", *options, env=node.as_ssh).succeeded()
    assert [device["architecture"] for device in json.loads(listed.stdout)] == ["sm_90"]
    program = Clang(19).build(source_of("kernel_only.c"), target=SM_90.target)
    user.omp_remote("run", *options, "--", program, env=node.as_ssh).succeeded()
    assert gpu.take_launches()
    gpu.mounts.close()
