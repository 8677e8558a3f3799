"""A node on which NVIDIA's real libcuda runs, over the mock of its kernel driver."""

import os
import re
from collections import namedtuple
from pathlib import Path

import pytest

from harness import ROOT
from harness.system.namespaces import Namespaces
from harness.toolchain import CACHE

DRIVERS = (575, 590, 595)
# libcuda's own kernel for clearing memory: its block, then an address, a value, a size and a pitch.
MEMSET = r"512,1,1 \w{16} 0{16} \w{16} 0{16}"
Launch = namedtuple("Launch", "gpu grid block parameters")


class MockNode:
    """tests/mock_nvidia/README.md describes the settings, and what the mock cannot show."""

    def __init__(self, product, directory, driver, gpus, **settings):
        self.libraries = CACHE / f"toolchains/libcuda-{driver}"
        if not self.libraries.exists():
            pytest.skip(f"libcuda {driver} is missing: scripts/install-toolchains needs micromamba")
        # The device files have the real numbers, so they would reach a real driver, or load one.
        modules = Path("/lib/modules", os.uname().release).rglob("nvidia.ko*")
        if re.search(r"^ *(195|300) ", Path("/proc/devices").read_text(), re.M) or any(modules):
            pytest.skip("this machine has a real NVIDIA driver")

        self.version = (self.libraries / "libcuda.so.1").resolve().name.removeprefix("libcuda.so.")
        self._log = directory / "mock.log"
        self._log.touch()
        self._log.chmod(0o666)
        settings = {"version": self.version, "gpus": gpus, "log": "launches", **settings}
        self.env = {
            "LD_LIBRARY_PATH": self.libraries,
            "CUDA_MPS_PIPE_DIRECTORY": directory / "mps",
            **{f"CUDA_MOCK_{name.upper()}": value for name, value in settings.items()},
        }
        self.mounts = Namespaces.new("mnt")
        mock = product.prefix / "tests/mock_nvidia/libmock-nvidia.so"
        outside = os.readlink("/proc/self/ns/mnt")
        self.mounts.run(ROOT / "tests/mock_nvidia/node.sh", mock, gpus, self._log, outside)

    def take_log(self):
        text = self._log.read_text()
        os.truncate(self._log, 0)
        return text

    def take_launches(self):
        """Those of the program's own kernels, since the log was last taken."""
        pattern = r"launch \d+ gpu (\d) grid (\S+) block (\S+) parameters(.*)"
        return [
            Launch(int(gpu), grid, block, parameters.split())
            for gpu, grid, block, parameters in re.findall(pattern, self.take_log())
            if not re.fullmatch(MEMSET, f"{block}{parameters}")
        ]
