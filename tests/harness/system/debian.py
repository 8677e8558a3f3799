"""Debian trees and unpacked packages, from this machine's own mirror, made once and kept."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from harness.process import run

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "omp-remote/deploy")
# For whatever downloads, compiles or is emulated. It only ever turns a hang into a failure.
LONG_TIMEOUT = 1800
NOBODY = 65534
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Every mount and process of the command goes away with it.
APART = ("unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")


def output_of(*command, **options):
    return run(*command, timeout=LONG_TIMEOUT, **options).succeeded().stdout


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
    """Returns a directory that `make` filled, anew if the inputs, this file or Debian change."""
    recipe = repr((archive_version(), Path(__file__).read_text(), inputs))
    directory = CACHE / name / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    with locked(name):
        if not directory.exists():
            shutil.rmtree(directory.parent, ignore_errors=True)
            unfinished = directory.with_name("unfinished")
            unfinished.mkdir(parents=True)
            make(unfinished)
            unfinished.rename(directory)
    return directory


def bare_tree():
    """A tar file of the least that is Debian."""

    def make(directory):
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
            directory / "tree.tar",
            *indexes("deb $(REPO_URI) $(RELEASE) main"),
        )

    require("mmdebstrap")
    return kept("bare", make) / "tree.tar"


def unpack_bare_tree(directory):
    directory.mkdir()
    output_of("tar", "--extract", "--file", bare_tree(), "--directory", directory)
    return directory


def inside(tree, user="0"):
    """The words that run a command with the tree as its root, and only harmless devices."""
    script = """
        mount -t proc proc "$0/proc"
        mount -t tmpfs -o mode=755 tmpfs "$0/dev"
        mkdir -m 1777 "$0/dev/shm"
        for device in null:3 zero:5 full:7 random:8 urandom:9; do
            mknod -m 666 "$0/dev/${device%:*}" c 1 "${device#*:}"
        done
        ln -s /proc/self/fd "$0/dev/fd"
        ln -s fd/0 "$0/dev/stdin"
        ln -s fd/1 "$0/dev/stdout"
        ln -s fd/2 "$0/dev/stderr"
        chroot --userspec="$1:$1" "$0" "${@:2}"
    """
    return (*APART, "bash", "-ec", script, tree, user)


def install(tree, dependencies):
    """Installs what a Depends field asks for."""
    script = 'apt-get update && apt-get satisfy -y --no-install-recommends "$0" && apt-get clean'
    env = {"PATH": PATH, "DEBIAN_FRONTEND": "noninteractive"}
    shutil.copy("/etc/hosts", tree / "etc")
    shutil.copy("/etc/resolv.conf", tree / "etc")
    output_of(*inside(tree), "sh", "-c", script, dependencies, env=env)


def unpack(packages, directory):
    """Unpacks packages that must not be installed, since they would add a service or a kernel."""
    with tempfile.TemporaryDirectory() as downloads:
        output_of("apt-get", "-o", "APT::Sandbox::User=root", "download", *packages, cwd=downloads)
        for archive in Path(downloads).iterdir():
            output_of("dpkg-deb", "--extract", archive, directory)


def file_from(package, pattern):
    """One file of such a package."""

    def make(directory):
        unpack([package], directory / "all")
        (wanted,) = (directory / "all").glob(pattern)
        wanted.rename(directory / wanted.name)
        shutil.rmtree(directory / "all")

    (file,) = kept(Path(pattern).name.strip("*-"), make, package, pattern).iterdir()
    return file
