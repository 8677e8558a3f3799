"""The packages of the build under test, and the programs to run against them."""

from pathlib import Path

import pytest

from harness.debian import output_of, require
from harness.programs import build
from harness.toolchain import Clang


@pytest.fixture(scope="session")
def pack(product, tmp_path_factory):
    """Runs one of CPack's generators, and returns the folder of its packages."""

    def pack(generator, *options):
        require("dpkg-shlibdeps", "file")
        folder = tmp_path_factory.mktemp("packages")
        config = product.prefix / "CPackConfig.cmake"
        output_of("cpack", "--config", config, "-G", generator, "-B", folder, *options)
        return folder

    return pack


@pytest.fixture(scope="session")
def programs():
    clang = Clang(19)
    return [
        clang.build("examples/heat.c", "-lm"),
        clang.build(Path(__file__).parent / "programs/opens_file.c"),
        build(clang, "processes.c"),
    ]
