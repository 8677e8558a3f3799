"""What sets amdclang's programs apart, imitated with clang 19. No real amdclang is at hand."""

import re

import pytest

from harness.gpu import GFX90A, altered_copy, replace

PLACEHOLDER = "x" * 80


def with_mode(mode, directory):
    program = GFX90A.build("amdclang.c", f"-DPLACEHOLDER={PLACEHOLDER}", f"-DMODE={mode}")
    kernel = re.search(rb"__omp_offloading_\w+_main_l\d+", program.read_bytes())[0]
    symbol = (kernel + b"_exec_mode").ljust(len(PLACEHOLDER), b"\0")
    return altered_copy(program, directory, replace(PLACEHOLDER.encode(), symbol))


@pytest.mark.parametrize("mode", [1, 2, 3])
def test_the_ordinary_modes_are_launched(gpu_server, tmp_path, mode):
    server = gpu_server(GFX90A)
    server.run(with_mode(mode, tmp_path)).succeeded()
    assert len(server.log.launches) == 1


@pytest.mark.parametrize(
    "mode, name, flag",
    [
        (6, "amdclang's no-loop mode", "no-loop"),
        (7, "amdclang's big-jump-loop mode", "big-jump-loop"),
        (8, "amdclang's xteam-reduction mode", "xteam-reduction"),
        (4, "the unknown mode 4", "no-loop"),
    ],
)
def test_the_others_are_refused_with_the_flag(gpu_server, tmp_path, mode, name, flag):
    server = gpu_server(GFX90A)
    server.run(with_mode(mode, tmp_path)).failed(name, f"-fno-openmp-target-{flag}")
    assert not server.log.launches


@pytest.mark.parametrize("version", ["18git", "19.0git", "20.0git", "22.0git"])
def test_its_sonames_are_served(server, user, clang19, product, version):
    library = f"libomptarget.so.{version}"
    stand_in = ("-shared", "-nostdlib", f"-Wl,-soname,{library}", "-xc", "/dev/null")
    user.run("gcc", *stand_in, "-o", library).succeeded()
    program = clang19.build("tests/e2e/programs/devices.c", user.home / library)
    assert library.encode() in program.read_bytes()
    assert server.run(program).succeeded().stdout == "1 devices, ran on the device\n"
    assert (product.drop_in / library).exists()
