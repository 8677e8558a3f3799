"""A node of RHEL's age: a tree with only an old glibc, and the manual's shell tools."""

import shlex
import shutil

import pytest

from harness.system import debian
from harness.system.debian import NOBODY, output_of
from harness.toolchain import CACHE

GLIBC_VERSIONS = ("2.28", "2.34")
TOOLS = CACHE / "toolchains/shell-tools"
GLIBC_FILES = ("ld-*", "lib[cm][.-]*", "libdl*", "libpthread*", "librt*", "libutil*", "libresolv*")
PROGRAMS = ("bash", "find", "grep", "gzip", "sed", "tar", "xargs")
HOME = "/home/user"


def sysroot(version):
    prefix = CACHE / f"toolchains/glibc-{version}"
    if not (prefix / "complete").exists() or not (TOOLS / "complete").exists():
        pytest.skip(f"glibc {version} is missing: scripts/install-toolchains needs micromamba")
    return prefix / "x86_64-conda-linux-gnu/sysroot"


def names_in_coreutils():
    listing = output_of("dpkg-query", "--listfiles", "coreutils").splitlines()
    return [path.rpartition("/")[2] for path in listing if "/bin/" in path]


class OldNode:
    """Its one user is unprivileged. The tools keep their own libraries, off the loader's path."""

    def __init__(self, tree, version):
        debian.require()
        self.tree, self.home = tree, tree / HOME[1:]
        self.libraries = tree / "usr/lib64"
        for name in ("dev", "etc", "proc", "sys", "tmp", "usr/bin", "usr/lib64", "opt", HOME[1:]):
            (tree / name).mkdir(parents=True)
        (tree / "tmp").chmod(0o1777)
        shutil.chown(self.home, NOBODY, NOBODY)
        for name in ("bin", "lib64"):
            (tree / name).symlink_to(f"usr/{name}")
        for pattern in (*GLIBC_FILES, "libnss_files*", "libnss_dns*"):
            for file in (sysroot(version) / "lib64").glob(pattern):
                if ".so" in file.name and not file.name.endswith(".a"):
                    shutil.copy(file, self.libraries, follow_symlinks=False)
        output_of("cp", "--archive", "--link", TOOLS, tree / "opt/tools")
        for name in (*PROGRAMS, *names_in_coreutils()):
            if (TOOLS / "bin" / name).exists():
                (tree / "usr/bin" / name).symlink_to(f"/opt/tools/bin/{name}")
        (tree / "usr/bin/sh").symlink_to("bash")
        (tree / "etc/hosts").write_text("127.0.0.1 localhost old-node\n")
        (tree / "etc/nsswitch.conf").write_text("hosts: files myhostname\n")
        self.enter = debian.inside(tree, NOBODY)

    @property
    def shell(self):
        """The words that run a command as the user."""
        return (*self.enter, "env", "-i", "PATH=/usr/bin", f"HOME={HOME}")

    @property
    def as_ssh(self):
        """The variables with which --ssh leads here, whatever host it names."""
        script = shlex.join(map(str, (*self.shell, "/bin/sh")))
        command = ("sh", "-c", f"PATH={debian.PATH} exec {script}")
        return {"LIBOMPTARGET_REMOTE_SSH": shlex.join(command)}
