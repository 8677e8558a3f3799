"""An installed tree works wherever it is moved, and the source builds one with no clang."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT
from harness.memory import parallel_tests
from harness.process import descendants, run
from harness.product import Product
from harness.programs import build, source_of, start_paused


@pytest.fixture
def user(product, new_user, tmp_path):
    """Has only a tree that was installed in one place and then moved to an awkward one."""
    run("cmake", "--install", product.prefix, "--prefix", tmp_path / "first").succeeded()
    return new_user("user", Product((tmp_path / "first").rename(tmp_path / "Bob's $new place")))


@pytest.fixture(params=["run", "env"])
def offload(request, user, server):
    env = {"LIBOMPTARGET_PLUGIN": "remote", "LIBOMPTARGET_REMOTE_SERVERS": server.address}
    if request.param == "run":
        return server.run
    return lambda *command: user.run_preloaded(*command, env=env)


@pytest.fixture
def heat(clang19):
    return clang19.build("examples/heat.c", "-lm")


def test_example(offload, heat):
    assert offload(heat).succeeded().stdout.endswith(": correct\n")


def test_python_with_ctypes(offload, clang19):
    library = clang19.build_library(source_of("stateful_library.c"))
    assert offload("python3", source_of("loads_library.py"), library).succeeded().stdout == "123\n"


def test_example_through_the_private_server(user, heat):
    assert user.omp_remote("run", "--", heat).succeeded().stdout.endswith(": correct\n")


def test_nothing_is_loaded_from_the_build_tree(product, server, clang19):
    program = start_paused(server, build(clang19, "processes.c"), "between_kernels")
    (link,), (worker,) = descendants(os.getpid(), "omp-remote-link"), server.workers
    for pid in (program.pid, link, server.process.pid, worker):
        assert f"{product.prefix}/" not in Path(f"/proc/{pid}/maps").read_text()
    program.finish().succeeded()


def copy_working_tree(destination):
    """Copies what a clone would have if every change were committed."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.succeeded().stdout.split("\0"):
        if (ROOT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, destination / name)
    return destination


@pytest.mark.slow
@pytest.mark.unsanitized  # It makes a build of its own.
def test_working_tree_builds_without_clang(new_user, heat, tmp_path):
    source = copy_working_tree(tmp_path / "source")
    tools, tree, prefix = tmp_path / "tools", tmp_path / "build", tmp_path / "prefix"
    tools.mkdir()
    for tool in Path("/usr/bin").iterdir():
        if not tool.name.startswith(("clang", "llvm")):
            (tools / tool.name).symlink_to(tool)
    only_on_path = "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF"
    for arguments in (
        ("-S", source, "-B", tree, "-DBUILD_TESTING=OFF", only_on_path),
        ("--build", tree, "--parallel", parallel_tests()),
        ("--install", tree, "--prefix", prefix),
    ):
        run("cmake", *arguments, env={"PATH": str(tools)}, timeout=600).succeeded()

    result = new_user("builder", Product(prefix)).omp_remote("run", "--", heat)
    assert result.succeeded().stdout.endswith(": correct\n")


@pytest.mark.unsanitized  # It makes a build of its own.
def test_the_build_says_what_it_leaves_out(tmp_path):
    absent = [f"-D{name}=OFF" for name in ("SPIRV_CLANG", "SPIRV_INCLUDE_DIR", "BUILD_TESTING")]
    result = run("cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", *absent, timeout=300)
    said = " ".join(result.succeeded().stderr.split())
    assert "the SPIR-V device runtime is left out" in said
    assert "the spirv backend is left out" in said
    targets = run("ninja", "-C", tmp_path, "-t", "targets", "all").succeeded().stdout
    assert "backend-host" in targets and "backend-spirv" not in targets
    (inspector,) = re.findall(r"^(\S+/inspect_images\.c\.o):", targets, re.M)
    run("ninja", "-C", tmp_path, inspector, timeout=300).succeeded()
