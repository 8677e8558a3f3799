"""`omp-remote inspect`, and through it the readers of GPU images."""

import json
import random
import re

import pytest

from harness.gpu import GFX90A, GFX1100, SM_90, SM_90_CUDA_13, Gpu, altered_copy, each_gpu
from harness.gpu import replace
from harness.process import run


def inspect(user, program, *options):
    return json.loads(user.omp_remote("inspect", "--json", *options, program).succeeded().stdout)


def kernels_of(user, program):
    """The kernels of the only image, by the name of their function."""
    (image,) = inspect(user, program)
    assert image["problem"] is None
    return {
        re.sub(r"^__omp_offloading_\w+?_\w+?_|_l\d+$", "", k["name"]): k for k in image["kernels"]
    }


@each_gpu(SM_90, SM_90_CUDA_13, GFX90A, GFX1100)
def test_modes_arguments_and_bounds(gpu, user):
    kernels = kernels_of(user, gpu.build_launches())
    assert {name: kernel["mode"] for name, kernel in kernels.items()} == {
        **dict.fromkeys(["spmd", "loop", "reduction", "bounded"], "SPMD"),
        "generic": "Generic",
        "bare": "BARE",
    }
    assert kernels["bounded"]["max_threads"] == 64
    assert kernels["bare"]["shared_memory"] == 0 < kernels["reduction"]["shared_memory"]
    assert 0 < kernels["bare"]["registers"] < kernels["reduction"]["registers"] < 256
    assert kernels_of(user, gpu.build("arguments.c"))["main"]["arguments"] == 601


@each_gpu(SM_90, SM_90_CUDA_13, GFX90A)
def test_stacks(gpu, user):
    (image,) = inspect(user, gpu.build("stack.c"))
    recursive, fixed = image["kernels"]
    assert recursive["dynamic_stack"] and not fixed["dynamic_stack"]
    assert 4096 <= fixed["scratch"] < 4200


@pytest.mark.toolchains
def test_amd_facts_are_those_that_llvm_reads(user, tmp_path):
    program = GFX90A.build_launches()
    code = tmp_path / "code"
    altered_copy(program, tmp_path, code.write_bytes)
    notes = run("llvm-readelf-22", "--notes", code).succeeded().stdout

    keys = {
        "registers": "vgpr_count",
        "spills": "vgpr_spill_count",
        "shared_memory": "group_segment_fixed_size",
        "scratch": "private_segment_fixed_size",
    }
    names = re.findall(r"\.symbol: +(\w+)\.kd", notes)
    ours = {kernel["name"]: kernel for kernel in inspect(user, program)[0]["kernels"]}
    assert set(names) == set(ours)
    for fact, key in keys.items():
        theirs = [int(value) for value in re.findall(rf"\.{key}: +(\d+)", notes)]
        assert [ours[name][fact] for name in names] == theirs


@each_gpu(SM_90, SM_90_CUDA_13)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_only_kernels_that_print_may_print(gpu, level, user):
    kernels = kernels_of(user, gpu.build("printing.c", level))
    assert len(kernels) == 6
    assert {name: kernel["may_print"] for name, kernel in kernels.items()} == {
        name: name.startswith("loud") for name in kernels
    }


@pytest.mark.toolchains
def test_any_kernel_may_reach_a_printing_function_through_a_pointer(user):
    kernels = kernels_of(user, SM_90.build("printing.c", "-DINDIRECT"))
    assert kernels["quiet_loop"]["may_print"]


@pytest.mark.toolchains
def test_an_unknown_function_of_the_driver_may_print(user):
    program = user.home / "renamed"
    program.write_bytes(SM_90.build("printing.c").read_bytes().replace(b"vprintf", b"unknown"))
    assert kernels_of(user, program)["loud_directly"]["may_print"]


@pytest.mark.toolchains
def test_a_server_says_which_images_run_there(gpu_server, user):
    server = gpu_server(GFX90A, devices=2)
    program = SM_90.build("arguments.c", *Gpu("gfx90a").target)
    images = inspect(user, program, "--server", server.address)
    assert {i["architecture"]: i["runs_on"] for i in images} == {"sm_90": [], "gfx90a": [0, 1]}

    table = user.omp_remote("inspect", "--server", server.address, program).succeeded().stdout
    assert re.search(r"^sm_90, .*no device of the server", table, re.M)
    assert re.search(r"^gfx90a, .*runs on devices 0, 1$", table, re.M)
    assert len(re.findall(r"^ +Generic(-SPMD)? +601 .*_main_l\d+$", table, re.M)) == 2


@pytest.mark.abi
def test_a_cpu_image_lists_its_kernels(user, clang):
    (image,) = inspect(user, clang.build("tests/e2e/gpu/programs/arguments.c"))
    assert image["architecture"] == "x86_64"
    assert ["_main_l" in kernel["name"] for kernel in image["kernels"]] == [True]


def test_a_bitcode_image_is_a_problem(user):
    (image,) = inspect(user, GFX90A.build("stack.c", "-fopenmp-target-jit"))
    assert "-fopenmp-target-jit" in image["problem"]


def test_other_files_are_refused(user):
    user.omp_remote("inspect", "missing").failed("no file missing")
    user.omp_remote("inspect", __file__).failed("not a 64-bit ELF")
    user.omp_remote("inspect", "/bin/sh").failed("holds no offload image")


def test_a_name_cannot_steer_the_terminal(user, tmp_path):
    rename = replace(b"_main_l", b"_\x1b[\xffm_l")
    program = altered_copy(GFX90A.build("stack.c"), tmp_path, rename)
    assert r"_\x1b[\xffm_l" in user.omp_remote("inspect", program).succeeded().stdout
    assert r"_\x1b[\xffm_l" in inspect(user, program)[0]["kernels"][0]["name"]


@pytest.fixture
def fallible_malloc(user):
    """msgpack-c asks for as much as a count claims, and copes with a refusal. ASan would abort."""
    user.env["ASAN_OPTIONS"] += ":allocator_may_return_null=1"


def test_an_absurd_count_is_a_problem(user, tmp_path, fallible_malloc):
    billions = replace(b"\xaeamdhsa.kernels", b"\xdf\xff\xff\xff\xff".ljust(15))
    (image,) = inspect(user, altered_copy(GFX90A.build("modes.c"), tmp_path, billions))
    assert "damaged kernel metadata" in image["problem"]


@each_gpu(SM_90, GFX90A)
def test_a_damaged_image_gives_facts_or_a_problem(gpu, user, tmp_path, full, fallible_malloc):
    program = gpu.build("modes.c")
    (whole,) = inspect(user, program)
    choose = random.Random(str(gpu))

    def damage(image):
        # Code is not read, so aim at the two ends, which hold the tables.
        for _ in range(choose.choice([1, 8, 64])):
            place = int(choose.betavariate(0.4, 0.4) * (whole["size"] - 1))
            image[place] = choose.choice([0, 255, choose.randrange(256)])

    problems = set()
    for _ in range(5000 if full else 150):
        (image,) = inspect(user, altered_copy(program, tmp_path, damage))
        problems.add(image["problem"])
    assert None in problems and len(problems) > 2
