"""Builds test programs, each only once for all presets and all runs."""

import fcntl
import functools
import hashlib
import os
import re
from pathlib import Path

import pytest

from harness import ROOT
from harness.process import run
from harness.selection import require

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "omp-remote"
DEFAULT_CLANG = 19
HOST_TARGET = ("-fopenmp-targets=x86_64-pc-linux-gnu",)


@functools.cache
def _identity(compiler):
    driver = Path(compiler)
    script = driver.read_text() if driver.is_relative_to(CACHE) else ""
    return script + run(compiler, "--version").succeeded().stdout


def _with_headers(source):
    """Returns a source file, and each header of the project that it includes, directly or not."""
    files = [source]
    for file in files:
        for name in re.findall(rb'^#include "(.*)"', file.read_bytes(), re.M):
            places = (directory / name.decode() for directory in (file.parent, ROOT))
            files += [header for header in places if header.exists() and header not in files]
    return files


def compile_cached(compiler, source, *flags):
    """Returns the output of `compiler SOURCE FLAGS`. A relative source starts at the repository.

    The cache knows the source, its headers and any flag that is a `Path` by content.
    """
    source = ROOT / source
    inputs = _with_headers(source) + [flag for flag in flags if isinstance(flag, Path)]
    recipe = [_identity(compiler), source.name, flags, [path.read_bytes() for path in inputs]]
    if b"target update" in source.read_bytes():
        recipe.append(source.parent)  # The library reads such a directive where it was compiled.
    directory = CACHE / "programs" / hashlib.sha256(repr(recipe).encode()).hexdigest()[:24]
    output = directory / source.stem

    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            # From the source's directory, so that messages name it the same in every checkout.
            partial = directory / ".partial"
            root = os.path.relpath(ROOT, source.parent)
            command = (compiler, source.name, f"-I{root}", *flags, "-o", partial)
            run(*command, cwd=source.parent, timeout=300).succeeded()
            partial.rename(output)
    return output


def clang_versions(*versions):
    """Returns the versions as pytest parameters, with the marker that all but the default need."""
    return [
        pytest.param(version, marks=() if version == DEFAULT_CLANG else pytest.mark.toolchains)
        for version in versions
    ]


class Clang:
    """One of the compilers that scripts/install-toolchains sets up."""

    def __init__(self, version):
        if version != DEFAULT_CLANG:
            require("toolchains")
        self.version = version
        self.directory = CACHE / "toolchains" / str(version)
        if not (self.directory / "cc").exists():
            pytest.skip(
                f"clang {version} is missing: scripts/install-toolchains sets it up, "
                "and needs micromamba for the versions that Debian lacks"
            )
        self.stock_libraries = self.directory / "lib"

    def build(self, source, *flags, target=HOST_TARGET):
        """Builds an offloading program. Later flags override the usual ones."""
        driver = self.directory / ("c++" if Path(source).suffix == ".cpp" else "cc")
        usual = ("-O1", "-g", "-fopenmp", "-fopenmp-version=51")
        if self.version >= 23 and target == HOST_TARGET and driver.name == "c++":
            # What `omp-remote cflags` would link in, without tying the program to one build tree.
            lookup = compile_cached("gcc", "plugins/host/device_rtl/indirect_call.c", "-c", "-fPIC")
            flags = ("-Xoffload-linker", lookup, *flags)
        return compile_cached(driver, source, *usual, *target, *flags)

    def build_library(self, source, *flags):
        return self.build(source, "-shared", "-fPIC", *flags)


def flang(version):
    """Returns the command of a flang that scripts/install-toolchains sets up."""
    require("toolchains")
    driver = Clang(version).directory / "fc"
    if not driver.exists():
        pytest.skip(f"flang {version} is missing: scripts/install-toolchains sets it up")
    return driver
