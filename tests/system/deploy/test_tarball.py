"""The tarball, unpacked by an ordinary user on machines that have nothing else."""

import re
import shutil

import pytest

from harness.system import debian
from harness.system.debian import NOBODY, output_of
from harness.system.old_node import GLIBC_VERSIONS, OldNode, sysroot
from harness.toolchain import Clang

pytestmark = [pytest.mark.unsanitized, pytest.mark.xdist_group("tarball")]


@pytest.fixture(scope="module")
def tarball(pack):
    (tarball,) = pack("TGZ").glob("*.tar.gz")
    return tarball


@pytest.fixture(scope="module")
def unpacked(tarball, tmp_path_factory):
    directory = tmp_path_factory.mktemp("unpacked")
    output_of("tar", "--extract", "--file", tarball, "--strip-components=1", cwd=directory)
    return directory


@pytest.mark.parametrize("place", ["omp-remote", "Bob's $new place"])
def test_example_runs_in_a_bare_tree(tarball, programs, place, tmp_path):
    tree = debian.unpack_bare_tree(tmp_path / "tree")
    home = tree / "home/user"
    home.mkdir()
    shutil.chown(home, NOBODY, NOBODY)
    for file in (tarball, *programs):
        shutil.copy(file, home)
    # The program's libomp is its own affair. The server must find the tarball's by itself.
    (home / "own").mkdir()
    shutil.copy("/usr/lib/x86_64-linux-gnu/libomp.so.5", home / "own")
    script = """
        cd && tar -xf omp-remote-*.tar.gz && mv omp-remote-*-linux-x86_64 "$0"
        PATH=$HOME/$0/bin:$PATH
        omp-remoted authorize "$(omp-remote key)" user
        exec 3< <(exec omp-remoted serve --backend host --listen 127.0.0.1:0)
        read -r _ _ address <&3
        LD_LIBRARY_PATH=$HOME/own omp-remote run --server "$address" -- ./heat 64 100
    """
    env = {"PATH": debian.PATH, "HOME": "/home/user"}
    said = output_of(*debian.inside(tree, NOBODY), "bash", "-ec", script, place, env=env)
    assert said.endswith(": correct\n")
    shutil.rmtree(tree)


@pytest.mark.parametrize("version", GLIBC_VERSIONS)
def test_client_and_server_run_on_an_old_node(tarball, version, tmp_path):
    node, clang = OldNode(tmp_path / "tree", version), Clang(21)
    # As if they had been built there.
    root = f"--sysroot={sysroot('2.28')}"
    old = (root, "-Xoffload-linker", root, "--gcc-toolchain=/usr", "-Wl,--allow-shlib-undefined")
    for source in ("examples/heat.c", "tests/system/deploy/programs/opens_file.c"):
        shutil.copy(clang.build(source, *old, "-lm"), node.home)
    (node.home / "own").mkdir()
    shutil.copy(clang.directory / "conda/lib/libomp.so", node.home / "own")
    shutil.copy(tarball, node.home)
    script = """
        cd && tar -xf omp-remote-*.tar.gz && mv omp-remote-*-linux-x86_64 omp-remote
        PATH=$HOME/omp-remote/bin:$PATH
        omp-remoted authorize "$(omp-remote key)" user
        exec 3< <(exec omp-remoted serve --backend host --listen 127.0.0.1:0)
        read -r _ _ address <&3
        cat "/proc/$!/comm"
        omp-remote add node "${address/127.0.0.1/old-node}"
        export LD_LIBRARY_PATH=$HOME/own
        omp-remote run --report -- ./heat 64 100
        omp-remote run -- ./opens_file "$HOME/.local/state/omp-remote/key"
        LD_LIBRARY_PATH+=:$HOME/omp-remote/lib/omp-remote/drop-in
        LIBOMPTARGET_PLUGIN=remote ./heat 64 100
        LIBOMPTARGET_REMOTE_SSH="sh -c sh" omp-remote run --ssh self --backend host -- ./heat 64 100
    """
    said = output_of(*node.shell, "bash", "-ec", script)
    assert said.count(": correct\n") == 3 and "Permission denied\n" in said
    assert "omp-remoted" in said.splitlines()
    shutil.rmtree(node.tree)


def test_every_library_is_in_it(unpacked):
    """A bare Debian has some of them by chance, which another system may lack."""
    files = (path for path in unpacked.rglob("*") if path.is_file())
    binaries = [path for path in files if path.read_bytes()[:4] == b"\x7fELF"]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "--dynamic", *binaries)))
    assert "libzmq.so.5" in needed and needed <= {path.name for path in binaries}


def test_every_library_comes_with_its_licence(unpacked):
    names = [f"*-gnu/{path.name}" for path in unpacked.glob("lib/*/bundled/**/*.so*")]
    owners = set(re.findall(r"^[^:]+", output_of("dpkg-query", "--search", *names), re.M))
    licences = unpacked.glob("share/doc/omp-remote/bundled/*/copyright")
    assert {licence.parent.name for licence in licences} == owners
