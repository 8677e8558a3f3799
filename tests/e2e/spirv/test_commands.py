"""`cflags` and `inspect`, for SPIR-V."""

import json
import shutil

import pytest


def test_cflags_prefers_a_spirv_device_to_the_host(start_server, user, pocl):
    server = start_server("host,spirv", pocl)
    asked = user.omp_remote("cflags", "--server", server.address).succeeded().stdout
    assert asked == user.omp_remote("cflags", "--target", "spirv").succeeded().stdout
    assert "-fopenmp-targets=spirv64-intel" in asked.split()


def test_cflags_knows_no_other_target(user):
    user.omp_remote("cflags", "--target", "sm_90").failed("--target is 'sm_90'", "give spirv")


@pytest.mark.parametrize(
    "directory, has_runtime, words",
    [("plain", False, "has no SPIR-V device runtime"), ("my tree", True, "a shell would split")],
)
def test_cflags_prints_no_flags_that_would_not_work(user, compiler, directory, has_runtime, words):
    tree = user.home / directory
    for part in ("bin", "lib/omp-remote"):
        (tree / part).mkdir(parents=True)
    shutil.copy(user.product.client, tree / "bin")
    if has_runtime:
        for file in (compiler.runtime, compiler.runtime.with_name("spirv.cfg")):
            shutil.copy(file, tree / "lib/omp-remote")
    assert not user.run(tree / "bin/omp-remote", "cflags", "--target", "spirv").failed(words).stdout


@pytest.mark.parametrize(
    "source, expected",
    [
        ("barrier.c", ("SPMD", 2, 64, False, False)),
        ("printing.c", ("Generic", 5, 1, False, True)),
        ("generic.c", ("Generic", 3, 1, True, False)),
    ],
)
def test_inspect_lists_kernels(user, compiler, source, expected):
    result = user.omp_remote("inspect", "--json", compiler.build(source)).succeeded()
    (image,) = json.loads(result.stdout)
    (kernel,) = image["kernels"]
    keys = ("mode", "arguments", "max_threads", "dynamic_stack", "may_print")
    assert (image["architecture"], image["problem"]) == ("spirv64", None)
    assert tuple(kernel[key] for key in keys) == expected
    assert kernel["registers"] is None and "_main_l" in kernel["name"]
