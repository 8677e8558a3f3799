"""The tarball, unpacked by an ordinary user in a Debian tree that has nothing else."""

import re
import shutil

import pytest

from harness.system import debian
from harness.system.debian import NOBODY, output_of

pytestmark = [pytest.mark.unsanitized, pytest.mark.xdist_group("tarball")]

GLIBC = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "libresolv", "librt"}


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


def test_every_library_is_in_it_but_those_of_c_and_cxx(unpacked):
    """A bare Debian has some of them by chance, which another system may lack."""
    files = (path for path in unpacked.rglob("*") if path.is_file())
    binaries = [path for path in files if path.read_bytes()[:4] == b"\x7fELF"]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "--dynamic", *binaries)))
    missing = {name.partition(".")[0] for name in needed - {path.name for path in binaries}}
    assert "libzmq.so.5" in needed
    assert missing <= GLIBC | {"libgcc_s", "libstdc++"}


def test_every_library_comes_with_its_licence(unpacked):
    names = [f"*-gnu/{path.name}" for path in (unpacked / "lib/omp-remote/bundled").iterdir()]
    owners = set(re.findall(r"^[^:]+", output_of("dpkg-query", "--search", *names), re.M))
    licences = unpacked.glob("share/doc/omp-remote/bundled/*/copyright")
    assert {licence.parent.name for licence in licences} == owners
