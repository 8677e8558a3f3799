"""The doctor's launch on a GPU. A fake driver accepts the kernel and runs nothing."""

import pytest

from harness.doctor import doctor
from harness.gpu import SM_90


@pytest.mark.toolchains
def test_compiler_cannot_build_for_the_gpu(user, gpu_server):
    found = doctor(
        user, gpu_server(SM_90).address, "--compiler", "clang-19 --cuda-path=/nonexistent"
    )
    found.failed_only("launch", "--offload-arch=sm_90", "cannot build", "--compiler")


@pytest.mark.toolchains
def test_kernel_gives_wrong_results(user, gpu_server, clang19):
    server = gpu_server(SM_90)
    command = " ".join([str(clang19.directory / "cc"), *SM_90.target[1:]])
    doctor(user, server.address, "--compiler", command).failed_only("launch", "wrong results")
    assert len(server.log.launches) == 1
