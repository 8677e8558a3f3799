"""Getting the server onto a node that has few of its libraries, and saying why it cannot run."""

import os
import shutil
import signal
import time

import pytest

from harness.process import run, wait_until
from harness.product import Product
from harness.programs import SMOKE_OUTPUT
from harness.system.cluster import Client

# These are about the scripts, and a sanitized server is slow to pack.
pytestmark = pytest.mark.unsanitized


@pytest.fixture
def installed(request, product, new_user, account, tmp_path):
    """A client with a tree of its own, in an awkward place. `client` is also the .deb's."""
    prefix = tmp_path / """Bob's "$new" place *"""
    for component in getattr(request, "param", ["client"]):
        options = ("--component", component, "--prefix", tmp_path / "first")
        run("cmake", "--install", product.prefix, *options, timeout=600).succeeded()
    return Client(new_user("bob", Product((tmp_path / "first").rename(prefix))), account)


def test_other_contents_are_another_version(installed, account, smoke):
    installed.run("devices").succeeded()
    (first,) = account.uploads
    with open(installed.user.product.private / "backend-host.so", "ab") as backend:
        backend.write(b"changed")
    result = installed.run("run", "--", smoke).succeeded().said("uploading")
    assert (result.stdout, len(account.uploads)) == (SMOKE_OUTPUT, 2)

    # A damaged copy is replaced, and one that has long been idle goes.
    (second,) = set(account.uploads) - {first}
    (second / "lib/omp-remote/omp-remote-worker").unlink()
    os.utime(first, (time.time() - 40 * 24 * 3600,) * 2)
    installed.run("run", "--", smoke).succeeded().said("uploading")
    assert account.uploads == [second]


@pytest.mark.parametrize("installed", [["client", "bundled"]], ids=["tarball"], indirect=True)
def test_bundled_libraries_are_the_ones_that_travel(installed, account, smoke):
    names = ("libzmq.so.5", "libomp.so.5")
    for name in names:
        with open(installed.user.product.private / "bundled" / name, "ab") as library:
            library.write(b"bundled")
    assert installed.run("run", "--", smoke).succeeded().stdout == SMOKE_OUTPUT
    bundled = account.uploads[0] / "lib/omp-remote/bundled"
    assert all((bundled / name).read_bytes().endswith(b"bundled") for name in names)


def test_first_runs_at_the_same_time(newcomer, account, smoke):
    # Each waits, with its copy unpacked, until the other has got as far.
    wait = 'touch "$HOME/arrived$$"; until [ "$(ls "$HOME" | grep -c arrived)" -ge 2 ]'
    account.fake_command("mv", f'{wait}; do sleep 0.1; done; exec /usr/bin/mv "$@"')
    for process in [newcomer.start("run", "--", smoke) for _ in range(2)]:
        assert process.finish().succeeded().said("uploading").stdout == SMOKE_OUTPUT
    assert len(account.uploads) == 1


def test_interrupted_upload_leaves_nothing(newcomer, account):
    stall = 'head -c 200000 | /usr/bin/tar "$@"; touch "$HOME/half"; cat >/dev/null'
    account.fake_command("tar", f'{stall}; until [ -e "$HOME/go" ]; do sleep 0.1; done; exit 1')
    process = newcomer.start("devices")
    wait_until((account.home / "half").exists, "part of the upload")
    process.send_signal(signal.SIGKILL)
    process.finish()
    wait_until(lambda: not newcomer.ssh, "ssh to end")
    account.write("go", "")
    account.await_nothing_left()
    assert account.uploads == []


def server_files(client, accumulate):
    process = client.start("run", "--", accumulate)
    process.wait_for_output("1000 on login\n")
    (server,) = client.account.processes("omp-remoted")
    with open(f"/proc/{server}/maps") as maps:
        mapped = maps.read()
    process.finish().succeeded()
    client.account.await_nothing_left()
    return mapped


def test_c_and_cxx_libraries_are_the_nodes_unless_ours_are_newer(client, rig, accumulate):
    """A GPU's driver may need the node's."""
    mapped = server_files(client, accumulate)
    assert "/x86_64-linux-gnu/libc.so.6" in mapped and "/bundled/libstdc++-" in mapped

    directory = rig.directory / f"module{client.account.uid}"
    directory.mkdir()
    library = shutil.copy("/usr/lib/x86_64-linux-gnu/libstdc++.so.6", directory / "library")
    client.account.set_variables(LD_LIBRARY_PATH=directory)
    for version, is_used in (("6.0.9", False), ("6.0.99", True)):
        library = library.rename(directory / f"libstdc++.so.{version}")
        (directory / "libstdc++.so.6").unlink(missing_ok=True)
        (directory / "libstdc++.so.6").symlink_to(library.name)
        assert (str(library) in server_files(client, accumulate)) == is_used


def test_library_of_the_node_that_will_not_do_is_replaced(client, account, rig, smoke):
    directory = rig.directory / "old-libraries"
    directory.mkdir()
    shutil.copy("/usr/lib/x86_64-linux-gnu/libz.so.1", directory / "libzmq.so.5")
    account.set_variables(LD_LIBRARY_PATH=directory, LD_BIND_NOW=1)
    assert client.run("run", "--", smoke).succeeded().stdout == SMOKE_OUTPUT


def test_other_architecture(newcomer, account):
    account.fake_command("uname", "echo Linux aarch64")
    newcomer.run("devices").failed("cannot use cluster", "aarch64", "x86_64 only")
    assert account.uploads == []


def test_node_without_glibc(installed):
    launcher = installed.user.product.private / "launcher"
    launcher.write_bytes(launcher.read_bytes().replace(b"/lib64/ld-linux", b"/lib64/no-linux"))
    installed.run("devices").failed("cannot use cluster", "glibc 2.28 or later")


@pytest.mark.parametrize(
    "directory, cause",
    [("noexec", "noexec file system"), ("small", "No space left"), (".", "Permission denied")],
)
def test_unfit_directory(client, rig, directory, cause):
    client.run("devices", "--remote-dir", rig.directory / directory).failed(cause, "--remote-dir")
    client.account.await_nothing_left()
    assert rig.run("find", rig.directory / "small", "-type", "f") == ""


@pytest.mark.parametrize("part", [".", "servers", "blocks", "servers/{name}"])
def test_directory_of_another_user_is_refused(client, account, uploaded, part):
    directory = account.cache / part.format(name=uploaded.name)
    directory.mkdir(exist_ok=True)
    os.chown(directory, account.uid + 1000, -1)
    client.run("devices").failed("belongs to another user", "--remote-dir")
