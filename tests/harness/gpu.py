"""GPUs as the tests have them: real images, and the fake drivers of tests/fake_drivers."""

import json
import struct
from dataclasses import dataclass, field

import pytest

from harness.process import wait_until
from harness.selection import require
from harness.toolchain import CACHE, DEFAULT_CLANG, Clang


def _toolchain(name):
    require("toolchains")
    directory = CACHE / "toolchains" / name
    if not directory.exists():
        pytest.skip(f"{name} is missing: scripts/install-gpu-toolchains needs micromamba")
    return directory


@dataclass(frozen=True)
class Gpu:
    """A device, and a way to build for it."""

    architecture: str
    cuda: str = "12.6"
    flags: tuple = ()
    clang: int = 19
    stock: int = 19  # a libomptarget that accepts such images
    rocm: bool = True  # whether an AMD image is built with ROCm's device libraries
    label: str = field(default="", compare=False)

    def __str__(self):
        return self.label or self.processor

    @property
    def processor(self):
        return self.architecture.split(":")[0]

    @property
    def backend(self):
        return "cuda" if self.architecture.startswith("sm_") else "hsa"

    @property
    def needs_toolchains(self):
        """A test that has this GPU as a parameter gets the marker `toolchains` if this is true."""
        return self.backend == "cuda" or self.rocm or {self.clang, self.stock} != {DEFAULT_CLANG}

    @property
    def target(self):
        if self.backend == "cuda":
            libraries = (
                f"--cuda-path={_toolchain('cuda-' + self.cuda)}",
                f"--libomptarget-nvptx-bc-path={Clang(self.clang).stock_libraries}",
            )
        elif self.rocm:
            libraries = (f"--rocm-device-lib-path={_toolchain('rocm-6.4.3')}/lib/amdgcn/bitcode",)
        elif "-nogpulib" in self.flags:
            libraries = ()
        else:
            libraries = ("-nogpulib", "-lomptarget.devicertl")
        return (f"--offload-arch={self.processor}", *libraries)

    def build(self, name, *flags):
        """Builds one of tests/e2e/gpu/programs. Fixed host addresses make runs comparable."""
        usual = ("-O2", "-g0", "-no-pie", "-fopenmp-extensions", *self.flags)
        return Clang(self.clang).build(
            f"tests/e2e/gpu/programs/{name}", *usual, *flags, target=self.target
        )

    def build_launches(self, *flags):
        """launches.c, with its generic kernel kept generic."""
        return self.build("launches.c", "-mllvm", "-openmp-opt-disable-spmdization", *flags)


SM_90 = Gpu("sm_90")
SM_90_CUDA_13 = Gpu("sm_90", cuda="13.0", stock=22, label="sm_90-cuda13")
GFX90A = Gpu("gfx90a:sramecc+:xnack-", rocm=False)  # Debian's clang 19 alone builds for this one.
GFX1100 = Gpu("gfx1100")


def each_gpu(*gpus):
    return pytest.mark.parametrize("gpu", gpus, ids=str)


def devices_of(server):
    listing = server.user.omp_remote("devices", "--json", "--server", server.address).succeeded()
    return json.loads(listing.stdout)


def random_launch(choose):
    """An argument for launches.c."""
    kind = choose.choice(["spmd", "spmd", "loop", "generic", "reduction", "bounded", "bare"])
    if kind == "bare":
        return f"bare,{choose.randint(1, 5000)},{choose.randint(1, 1024)}"
    teams = choose.choice([0, 0, choose.randint(1, 9), choose.randint(1, 10**7)])
    threads = choose.choice([0, 0, choose.randint(1, 130), choose.randint(1, 2000)])
    trips = int(10 ** choose.uniform(0, 10)) - choose.randint(0, 1)
    return f"{kind},{teams},{threads},{trips},{choose.choice([0, choose.randint(1, 30000)])}"


class DriverLog:
    """What a fake driver has seen. Reading it fails the test if a rule of the API was broken."""

    def __init__(self, path):
        self.path = path
        path.touch()

    def events(self, kind):
        events = [json.loads(line) for line in self.path.read_text().split("\n")[:-1]]
        violations = [event["text"] for event in events if event["event"] == "violation"]
        assert not violations, violations
        return [event for event in events if event["event"] == kind]

    @property
    def launches(self):
        return self.events("launch")

    def closed(self):
        """Waits for the device to be closed, checks that nothing leaked, and gives the totals."""
        (totals,) = wait_until(lambda: self.events("closed"), "the worker to close its device")
        assert totals["leaks"] == 0, totals
        return totals


def image_offset(program):
    """Where the program's first image begins, according to the wrapper around it."""
    data = program.read_bytes()
    wrapper = data.index(b"\x10\xff\x10\xad")
    (entry,) = struct.unpack_from("<Q", data, wrapper + 16)
    return wrapper + struct.unpack_from("<Q", data, wrapper + entry + 24)[0]


def altered_copy(program, directory, alter):
    """A copy of the program, after `alter` has changed a view that begins with its image."""
    data = bytearray(program.read_bytes())
    alter(memoryview(data)[image_offset(program) :])
    copy = directory / program.name
    copy.write_bytes(data)
    copy.chmod(0o755)
    return copy


def replace(old, new):
    """An alteration for `altered_copy`."""

    def alter(image):
        data = bytes(image)
        assert old in data and len(old) == len(new)
        image[:] = data.replace(old, new)

    return alter
