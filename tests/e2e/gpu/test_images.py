"""Which images a GPU takes, and how it refuses the others."""

import json
import struct
from collections import namedtuple

import pytest

from harness import ROOT
from harness.gpu import GFX90A, SM_90, Gpu, altered_copy, each_gpu, replace
from harness.toolchain import flang

ABI_VERSION = 8  # its place in the ELF header
SYMBOL_TABLE = 2
Section = namedtuple("Section", "name type flags address offset size link")


def set_abi_version(version):
    def alter(image):
        image[ABI_VERSION] = version

    return alter


def symbols_named(image, suffix):
    """Yields the place of each such symbol's entry, and of its bytes."""
    (table,), (count,) = struct.unpack_from("<Q", image, 40), struct.unpack_from("<H", image, 60)
    sections = [
        Section(*struct.unpack_from("<IIQQQQI", image, table + 64 * i)) for i in range(count)
    ]
    (symbols,) = (section for section in sections if section.type == SYMBOL_TABLE)
    names = bytes(image[sections[symbols.link].offset :])
    for entry in range(symbols.offset, symbols.offset + symbols.size, 24):
        name, _, _, home, value = struct.unpack_from("<IBBHQ", image, entry)
        if names[name : names.index(0, name)].endswith(suffix):
            yield entry, sections[home].offset + value - sections[home].address


def resize(suffix, size):
    def alter(image):
        for entry, _ in symbols_named(image, suffix):
            struct.pack_into("<Q", image, entry + 16, size)

    return alter


def set_unknown_mode(image):
    for _, environment in symbols_named(image, b"_kernel_environment"):
        image[environment + 2] = 9


def as_clang_17(image):
    """Turns each kernel's environment into the symbol that clang 17 and earlier have instead."""
    for _, environment in symbols_named(image, b"_kernel_environment"):
        image[environment] = image[environment + 2]
    replace(b"_kernel_environment\0", b"_exec_mode".ljust(20, b"\0"))(image)


AS_CLANG_99 = replace(b"clang version 19", b"clang version 99")


@pytest.mark.parametrize(
    "gpu, alter, words",
    [
        (SM_90, as_clang_17, "device runtime is too old: it is that of clang 17 or earlier"),
        (GFX90A, as_clang_17, "device runtime is too old: it is that of clang 17 or earlier"),
        (GFX90A, AS_CLANG_99, "clang 99, which is newer than this server knows"),
        (SM_90, resize(b"_kernel_environment", 56), "too new: __omp_offloading"),
        (GFX90A, resize(b"_device_environment", 16), "too old: __omp_rtl_device_environment"),
        (SM_90, set_unknown_mode, "has the unknown mode 9"),
        (SM_90, resize(b"bias", 4), "bias has 8 bytes on the host but 4 on the device"),
        (GFX90A, replace(b"_main_l", b"_moan_l"), "the image has no kernel __omp_offloading"),
        (SM_90, replace(b"\x03\x19\x20\x00", b"\x03\x19\x28\x00"), "takes 40 bytes"),
        (SM_90, set_abi_version(6), "ELF ABI version 6"),
        (GFX90A, set_abi_version(1), "code object v3"),
        (GFX90A, set_abi_version(5), "code object v7"),
        (GFX90A, replace(b"amdhsa.kernels", b"amdhsa.kennels"), "damaged kernel metadata"),
    ],
    ids=lambda value: "" if callable(value) else str(value),
)
def test_an_unfit_image_is_refused_by_name(gpu, alter, words, gpu_server, tmp_path):
    server = gpu_server(gpu)
    server.run(altered_copy(gpu.build("modes.c"), tmp_path, alter)).failed(words)
    assert not server.log.launches


@pytest.mark.toolchains
def test_a_real_image_of_clang_16_is_too_old(gpu_server):
    gpu_server(SM_90).run(Gpu("sm_90", clang=16).build("stack.c")).failed(
        "device runtime is too old"
    )


@pytest.mark.parametrize(
    "features, fits", [("xnack-", True), ("sramecc+", True), ("xnack+", False)]
)
def test_amd_features_must_match(features, fits, gpu_server, clang19):
    target = (f"--offload-arch=gfx90a:{features}", "-nogpulib", "-fopenmp-extensions")
    server = gpu_server(GFX90A)
    result = server.run(
        clang19.build(
            "tests/e2e/gpu/programs/stack.c", "-DWITHOUT_RUNTIME", "-O2", "-g0", target=target
        )
    )
    if fits:
        result.succeeded()
    else:
        result.failed(f"gfx90a:{features}", GFX90A.architecture)


@pytest.mark.toolchains
@each_gpu(SM_90, GFX90A)
def test_the_right_image_is_taken_from_a_fat_binary(gpu, gpu_server):
    other = "sm_80" if gpu is SM_90 else "gfx908"
    server = gpu_server(gpu)
    server.run(Gpu(other).build("stack.c", f"--offload-arch={gpu.processor}")).succeeded()
    server.run(Gpu(other).build("stack.c")).failed(other, f"--offload-arch={gpu.processor}")
    assert len(server.log.launches) == 2


@pytest.mark.toolchains
def test_an_image_of_flang_loads_and_does_not_count_as_printing(gpu_server, user):
    server = gpu_server(SM_90)
    fflags = user.omp_remote("fflags", "--server", server.address).succeeded().stdout.split()
    tools = f"{SM_90.target[1].partition('=')[2]}/bin"
    source = ROOT / "tests/cases/fortran/each_iteration_runs_once.f90"
    user.run(flang(19), *fflags, "-O2", source, env={"PATH": f"/usr/bin:{tools}"}).succeeded()
    (image,) = json.loads(user.omp_remote("inspect", "--json", "a.out").succeeded().stdout)
    assert {kernel["may_print"] for kernel in image["kernels"]} == {False}
    server.run("./a.out")  # The fake driver computes nothing, so the program's own check fails.
    assert server.log.launches


@pytest.mark.toolchains
def test_constructors_without_their_kernel_are_refused(gpu_server, tmp_path):
    alter = replace(b"$device$init", b"$device$tini")
    program = altered_copy(SM_90.build("constructors.cpp"), tmp_path, alter)
    gpu_server(SM_90).run(program).failed("it has constructors, but not the kernel that runs them")
