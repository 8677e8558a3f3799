"""The packages of the build under test, and the programs to run against them."""

from pathlib import Path

import pytest

from harness.programs import build
from harness.system.debian import output_of, require
from harness.toolchain import Clang


@pytest.fixture(scope="session")
def pack(product, tmp_path_factory):
    """Runs one of CPack's generators, and returns the directory of its packages."""

    def pack(generator, *options):
        require("dpkg-shlibdeps", "file")
        directory = tmp_path_factory.mktemp("packages")
        config = product.prefix / "CPackConfig.cmake"
        output_of("cpack", "--config", config, "-G", generator, "-B", directory, *options)
        return directory

    return pack


@pytest.fixture(scope="session")
def programs():
    clang = Clang(19)
    return [
        clang.build("examples/heat.c", "-lm"),
        clang.build(Path(__file__).parent / "programs/opens_file.c"),
        build(clang, "processes.c"),
    ]
