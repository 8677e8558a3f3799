"""What the commands and LIBOMPTARGET_INFO say about a GPU."""

from harness.gpu import GFX90A, SM_90, each_gpu
from harness.programs import source_of
from harness.toolchain import Clang


def cflags(server):
    return (
        server.user.omp_remote("cflags", "--no-link", "--server", server.address).succeeded().stdout
    )


@each_gpu(SM_90, GFX90A)
def test_cflags_names_each_kind_of_gpu_once_and_leaves_out_the_cpu(gpu, gpu_server):
    server = gpu_server(gpu, backend=f"host,{gpu.backend}", devices=2)
    assert cflags(server) == f"-fopenmp -gline-tables-only --offload-arch={gpu.processor}\n"


def test_cflags_builds_for_the_cpu_if_that_is_all(server):
    program = Clang(19).build(source_of("devices.c"), target=tuple(cflags(server).split()))
    assert server.run(program).succeeded().stdout.endswith("ran on the device\n")


@each_gpu(SM_90, GFX90A)
def test_every_info_bit_speaks_on_a_gpu(gpu, gpu_server):
    program = Clang(19).build(
        source_of("info.c"), "-O2", "-rdynamic", "-fopenmp-extensions", target=gpu.target
    )
    result = gpu_server(gpu).run(program, "everything", env={"LIBOMPTARGET_INFO": -1}).succeeded()
    result.said(
        "Entering OpenMP kernel at info.c:",
        "Mapping exists with",
        "Host-Device pointer mappings after block",
        "Creating new map entry",
        "Launching kernel",
        "Copying data from device to host",
        "does not have a valid device counterpart",
    )
