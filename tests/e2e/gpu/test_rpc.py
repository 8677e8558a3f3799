"""Images that have LLVM's RPC client, whose calls no backend serves."""

import json

import pytest

from harness.gpu import GFX90A, SM_90, SM_90_CUDA_13, each_gpu

CLIENTS = ["__llvm_rpc_client", "_ZN20__llvm_libc_19_1_7_13rpc6clientE"]


def inspect(user, program):
    (image,) = json.loads(user.omp_remote("inspect", "--json", program).succeeded().stdout)
    return image


@each_gpu(SM_90, SM_90_CUDA_13)
@pytest.mark.parametrize("client", CLIENTS)
def test_nvidia_refuses_only_the_kernel_that_reaches_it(gpu, client, gpu_server, user):
    server, program = gpu_server(gpu), gpu.build("rpc.c", f'-DCLIENT="{client}"')
    assert server.run(program).succeeded().stderr == ""
    server.run(program, "call").failed("_calls_the_host_l", "RPC client", "-nogpulibc")
    assert ["_computes_l" in launch["kernel"] for launch in server.log.launches] == [True, True]

    image = inspect(user, program)
    assert image["rpc_client"]
    assert {"_calls_the_host_l" in k["name"]: k["uses_rpc"] for k in image["kernels"]} == {
        True: True,
        False: False,
    }
    assert user.omp_remote("inspect", program).stdout.count("will be refused") == 1


def test_amd_warns_and_explains_a_fault(gpu_server, user):
    server, program = gpu_server(GFX90A, fault_at=2), GFX90A.build("rpc.c")
    assert server.run(program).succeeded().stderr.count("has LLVM's RPC client") == 1
    server.run(program, "call").failed("the GPU faulted", "may have used LLVM's RPC client")
    assert inspect(user, program)["rpc_client"]
    assert "has LLVM's RPC client" in user.omp_remote("inspect", program).stdout


@each_gpu(SM_90, GFX90A)
def test_an_ordinary_image_has_none(gpu, user):
    assert inspect(user, gpu.build("modes.c"))["rpc_client"] is False
