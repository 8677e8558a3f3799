"""The images in some of the tests' own programs, and one whole program."""

import struct

from harness.gpu import GFX90A, GFX1100, SM_90, SM_90_CUDA_13
from harness.toolchain import Clang


def wrapped_image(program):
    data = program.read_bytes()
    start = data.index(b"\x10\xff\x10\xad")
    (size,) = struct.unpack_from("<Q", data, start + 8)
    return data[start : start + size]


def image(program):
    wrapped = wrapped_image(program)
    (entry,) = struct.unpack_from("<Q", wrapped, 16)
    offset, size = struct.unpack_from("<QQ", wrapped, entry + 24)
    return wrapped[offset : offset + size]


def valid():
    for gpu in (SM_90, SM_90_CUDA_13, GFX90A, GFX1100):
        yield image(gpu.build("arguments.c"))
    yield image(SM_90.build("printing.c"))
    yield wrapped_image(GFX90A.build("arguments.c"))
    yield GFX90A.build("arguments.c").read_bytes()
    for source in ("e2e/runtime/programs/output.c", "cases/global_constructors_run_on_device.cpp"):
        yield image(Clang(19).build(f"tests/{source}", "-g0"))
    yield Clang(19).build("tests/e2e/programs/kernel_only.c", "-g0").read_bytes()
    library = Clang(19).build_library("tests/e2e/runtime/programs/scaling.c")
    run_path = "-Wl,-rpath,/absent:relative:/opt"
    yield image(
        Clang(19).build("tests/e2e/runtime/programs/calls_scaling.c", "-g0", library, run_path)
    )
