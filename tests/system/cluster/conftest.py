"""Every test has a new account on one rig, and must leave nothing running or queued there."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.process import run
from harness.programs import source_of
from harness.system import debian
from harness.system.cluster import Client, Rig, Terminal

DAEMONS = ("openssh-server", "munge", "slurm-client", "slurmctld", "slurmd")


def unpack_daemons(directory):
    debian.unpack(DAEMONS, directory)
    # Installing Slurm would make these links.
    for daemon in directory.glob("usr/sbin/*-wlm"):
        daemon.with_name(daemon.name.removesuffix("-wlm")).symlink_to(daemon.name)


@pytest.fixture(scope="session")
def rig():
    needed = ("ssh", "tcsh", "nft", "useradd")
    if missing := [name for name in needed if not shutil.which(name, path="/usr/sbin:/usr/bin")]:
        pytest.skip(f"no {', '.join(missing)}: run `scripts/install-packages cluster`")
    if os.getuid() != 0 or run("unshare", "--mount", "--net", "true").status != 0:
        pytest.skip("the cluster rig needs a root that may make namespaces")
    daemons = debian.kept("daemons", unpack_daemons, Path(__file__).read_text())
    with tempfile.TemporaryDirectory(prefix="omr-rig-") as directory:
        rig = Rig(Path(directory), daemons)
        yield rig
        rig.stop()


@pytest.fixture
def account(rig):
    account = rig.new_account()
    yield account
    try:
        account.await_nothing_left()
    finally:
        rig.run("scancel", "--user", account.name)
    assert not account.sanitizers.reports()


@pytest.fixture
def newcomer(user, account):
    """A client that has yet to upload the server."""
    return Client(user, account)


@pytest.fixture(scope="session")
def uploaded(rig, product):
    pack = product.private / "cluster/pack.sh"
    tree = rig.directory / run("sh", pack, "name").succeeded().stdout[:32]
    tree.mkdir()
    run("sh", "-c", 'sh "$0" archive | tar -xzf - -C "$1"', pack, tree).succeeded()
    return tree


@pytest.fixture
def client(newcomer, account, uploaded):
    """One that is spared the time that it takes."""
    shutil.copytree(uploaded, account.cache / "servers" / uploaded.name, copy_function=os.link)
    os.chown(account.cache, account.uid, -1)
    return newcomer


@pytest.fixture
def terminal(client):
    terminal = Terminal(client.user)
    yield terminal
    terminal.close()


@pytest.fixture
def accumulate(clang19):
    return clang19.build(source_of("accumulate.c"))
