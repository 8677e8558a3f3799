"""Debian trees and unpacked packages, from this machine's own mirror, made once and kept."""

import fcntl
import hashlib
import os
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from harness.process import run

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "omp-remote/deploy")
# For whatever downloads, compiles or is emulated. It only ever turns a hang into a failure.
PATIENCE = 1800
NOBODY = 65534
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Every mount and process of the command goes away with it.
APART = ("unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")


def output_of(*command, **options):
    return run(*command, timeout=PATIENCE, **options).succeeded().stdout


def require(*tools):
    if os.geteuid() != 0:
        pytest.skip("needs root, to make Debian trees")
    for tool in tools:
        if not shutil.which(tool, path=PATH):
            pytest.skip(f"needs {tool}: run scripts/install-packages deploy")


def indexes(fields):
    wanted = ("Origin: Debian", "Identifier: Packages", "Component: main", "Architecture: amd64")
    return output_of("apt-get", "indextargets", "--format", fields, *wanted).splitlines()


@cache
def archive_version():
    """Changes whenever this machine learns of a new Debian package."""
    files = indexes("$(FILENAME)")
    if not files:
        pytest.skip("needs the package lists of a Debian mirror: run apt-get update")
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()


@contextmanager
def locked(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def kept(name, make, *inputs):
    """A folder that `make` has filled. A change to the inputs, this file or Debian remakes it."""
    recipe = repr((archive_version(), Path(__file__).read_text(), inputs))
    folder = CACHE / name / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    with locked(name):
        if not folder.exists():
            shutil.rmtree(folder.parent, ignore_errors=True)
            unfinished = folder.with_name("unfinished")
            unfinished.mkdir(parents=True)
            make(unfinished)
            unfinished.rename(folder)
    return folder


def bare_tree():
    """A tar file of the least that is Debian."""

    def make(folder):
        ways = [f"Acquire::{name}" for name in ("http", "https", "Check-Valid-Until", "Check-Date")]
        settings = output_of("apt-config", "dump", "--no-empty", *ways).splitlines()
        output_of(
            *APART,
            "mmdebstrap",
            "--variant=minbase",
            "--dpkgopt=force-unsafe-io",
            '--aptopt=Acquire::Languages "none"',
            *(f"--aptopt={setting}" for setting in settings),
            indexes("$(CODENAME)")[0],
            folder / "tree.tar",
            *indexes("deb $(REPO_URI) $(RELEASE) main"),
        )

    require("mmdebstrap")
    return kept("bare", make) / "tree.tar"


def unpack_bare_tree(folder):
    folder.mkdir()
    output_of("tar", "--extract", "--file", bare_tree(), "--directory", folder)
    return folder


def inside(tree, user="0"):
    """The words that run a command with the tree as its root."""
    script = """
        mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" &&
        mount -t tmpfs tmpfs "$0/dev/shm" && chroot --userspec="$1:$1" "$0" "${@:2}"
    """
    return (*APART, "bash", "-c", script, tree, user)


def install(tree, dependencies):
    """Installs what a Depends field asks for."""
    script = 'apt-get update && apt-get satisfy -y --no-install-recommends "$0" && apt-get clean'
    env = {"PATH": PATH, "DEBIAN_FRONTEND": "noninteractive"}
    shutil.copy("/etc/hosts", tree / "etc")
    shutil.copy("/etc/resolv.conf", tree / "etc")
    output_of(*inside(tree), "sh", "-c", script, dependencies, env=env)


def file_from(package, pattern):
    """One file of a package that is not installed, since it would add a service or a kernel."""

    def make(folder):
        output_of("apt-get", "-o", "APT::Sandbox::User=root", "download", package, cwd=folder)
        (archive,) = folder.iterdir()
        output_of("dpkg-deb", "--extract", archive, folder / "all")
        (wanted,) = (folder / "all").glob(pattern)
        wanted.rename(folder / wanted.name)
        shutil.rmtree(folder / "all")
        archive.unlink()

    (file,) = kept(Path(pattern).name.strip("*-"), make, package, pattern).iterdir()
    return file
