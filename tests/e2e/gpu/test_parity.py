"""The same binary, over the same fake driver, asks the same of the driver as under stock."""

import random
import re

import pytest

from harness.gpu import GFX90A, GFX1100, SM_90, SM_90_CUDA_13, Gpu, altered_copy, each_gpu
from harness.gpu import random_launch, replace

GPUS = (SM_90, SM_90_CUDA_13, GFX90A, GFX1100)
V4 = Gpu(GFX90A.architecture, flags=("-mcode-object-version=4",), label="gfx90a-v4")
V6 = Gpu(GFX90A.architecture, flags=("-mcode-object-version=6",), stock=22, label="gfx90a-v6")

BARRIER_BIT = 0x100
HEAP = "__omp_rtl_device_memory_pool"
ENVIRONMENT = "__omp_rtl_device_environment"
REDUCTION_SLOTS = 1024


def pointee(word, count):
    """Addresses and the sizes of allocations may differ. What a pointer leads to may not."""
    return word["words"][:count] if isinstance(word, dict) else word


def comparable_variables(variables):
    plain = {name: [pointee(word, 0) for word in words] for name, words in variables.items()}
    if ENVIRONMENT in variables:
        table, entries = variables[ENVIRONMENT][3:5]
        plain["call table"] = pointee(table, 2 * entries)
    for array in ("__init_array", "__fini_array"):
        if f"{array}_start" in variables:
            (start,), (end,) = variables[f"{array}_start"], variables[f"{array}_end"]
            size = (end["address"] if isinstance(end, dict) else end) - start["address"]
            plain[f"{array}_start"] = [size, pointee(start, size // 8)]
            del plain[f"{array}_end"]
    return plain


def comparable(launch, gpu):
    """A launch, without the ways in which we differ from stock on purpose."""
    launch = {**launch, "variables": comparable_variables(launch["variables"])}
    del launch["addresses"]
    launch["parameters"] = [pointee(word, 1) for word in launch["parameters"]]
    # Stock 22 runs constructors before it sets the environment; we follow 19.
    if gpu.stock == 22 and launch["kernel"].endswith("init"):
        launch["variables"].pop(ENVIRONMENT, None)
        launch["variables"].pop("call table", None)
    if gpu.backend == "hsa":
        # Stock waits after each kernel; we queue the next behind it.
        launch["header"] |= BARRIER_BIT
        # Stock neither caps the stack nor covers the kernel's own need: see test_stack.py.
        if launch["dynamic_stack"]:
            del launch["scratch"]
        # Stock gives the heap a size that the allocator misreads.
        if HEAP in launch["variables"]:
            del launch["variables"][HEAP][1]
        # Stock 22 leaves the heap of a clang 19 image unset.
        if gpu.stock == 22:
            launch["variables"] = {
                name: words for name, words in launch["variables"].items() if HEAP not in name
            }
    return launch


def without_stale_arrays(launches):
    """Stock frees the constructors' array after use, so only their own launch can show it."""
    for launch in launches:
        if not launch["kernel"].endswith("$init"):
            for name in ("__init_array_start", "__init_array_end"):
                launch["variables"].pop(name, None)
    return launches


@pytest.fixture
def compare(gpu_server, stock):
    """Runs a program both ways, asserts that the launches agree, and gives ours."""

    def run(gpu, *command, env=None, hidden_from_stock=None):
        _, expected = stock(gpu, *command, env=env, watch_packets=1)
        env = {**(env or {}), **(hidden_from_stock or {})}
        server = gpu_server(gpu, watch_packets=1)
        server.run(*command, env=env).succeeded()
        assert server.log.closed()["pageable_copies"] == 0

        ours, theirs = (without_stale_arrays(log.launches) for log in (server.log, expected))
        assert len(ours) == len(theirs)
        for number, (our, their) in enumerate(zip(ours, theirs)):
            assert comparable(our, gpu) == comparable(their, gpu), f"launch {number}"
            assert our.get("header", BARRIER_BIT) & BARRIER_BIT
        return ours

    return run


@each_gpu(*GPUS, V4, V6)
def test_every_mode_launches_as_under_stock(gpu, compare):
    spmd, reduction, _, plain, bare = compare(gpu, gpu.build("modes.c"))

    assert spmd["parameters"][0] == -1
    assert 0x1234 in spmd["parameters"]
    assert spmd["variables"]["bias"] == [42]
    assert plain["blocks"] == [1, 1, 1]
    assert (bare["blocks"], bare["threads"]) == ([3, 1, 1], [96, 1, 1])

    counters, buffer = reduction["parameters"][0]["words"][:2]
    assert counters == 0
    assert buffer["room"] >= 16 * REDUCTION_SLOTS

    table, entries = spmd["variables"][ENVIRONMENT][3:5]
    assert entries == 2
    assert table["words"][0] < table["words"][2]


@each_gpu(*GPUS)
def test_constructors_and_destructors_run_as_under_stock(gpu, compare):
    first, _, last = compare(gpu, gpu.build("constructors.cpp"))
    assert first["kernel"].endswith("init") and last["kernel"].endswith("fini")


@pytest.mark.toolchains
def test_nvidia_constructors_are_sorted_by_priority(compare, tmp_path):
    """The compiler lists them in order already, so one is given a new priority afterwards."""
    program = SM_90.build("constructors.cpp")
    reordered = altered_copy(program, tmp_path, replace(b"_2000\0", b"_0020\0"))
    before, after = (
        compare(SM_90, binary)[0]["variables"]["__init_array_start"][0]["words"][:3]
        for binary in (program, reordered)
    )
    assert after == [before[1], before[0], before[2]]


@each_gpu(*GPUS)
def test_600_arguments_reach_the_driver(gpu, compare):
    (launch,) = compare(gpu, gpu.build("arguments.c"))
    assert launch["parameters"][2:602] == list(range(100, 700))


# Debian has no device runtime for clang 22, but a bare kernel needs none.
BARE_22 = {"clang": 22, "stock": 22, "flags": ("-nogpulib",)}


@each_gpu(Gpu("sm_90", **BARE_22), Gpu(GFX90A.architecture, **BARE_22))
def test_a_bare_kernel_has_three_dimensions_as_under_stock(gpu, compare):
    (launch,) = compare(gpu, gpu.build("grid.c"))
    assert (launch["blocks"], launch["threads"]) == ([5, 6, 7], [2, 3, 4])


SETTINGS = {
    "defaults": {},
    "sizes": {"LIBOMPTARGET_SHARED_MEMORY_SIZE": 256, "LIBOMPTARGET_HEAP_SIZE": 1 << 20},
}


@each_gpu(*GPUS)
@pytest.mark.parametrize("settings", SETTINGS)
def test_random_launches_agree_with_stock(gpu, settings, compare, full):
    choose = random.Random(f"{gpu} {settings}")
    requests = [random_launch(choose) for _ in range(3000 if full else 120)]
    program = gpu.build_launches()
    assert len(compare(gpu, program, *requests, env=SETTINGS[settings])) == len(requests)


LIMITS = {"OMP_NUM_TEAMS": 300, "OMP_TEAMS_THREAD_LIMIT": 96}


@each_gpu(*GPUS)
def test_the_environment_limits_only_launches_without_clauses(gpu, compare, full):
    """Stock lets it lower a clause too, which OpenMP forbids."""
    choose = random.Random(f"{gpu} limits")
    requests = [random_launch(choose).split(",") for _ in range(3000 if full else 120)]
    program = gpu.build_launches()
    without = [",".join([kind, "0", "0", *rest]) for kind, _, _, *rest in requests if rest]
    assert len(compare(gpu, program, *without, env=LIMITS)) == len(without) > 50
    both = [",".join(r) for r in requests if r[0] != "loop" and "0" not in r[1:3]]
    assert len(compare(gpu, program, *both, hidden_from_stock=LIMITS)) == len(both) > 20


def test_the_heap_of_an_amd_image_ends_where_llvms_allocator_checks(gpu_server):
    """That adds the size to the address of its own variable, and not to the heap's."""
    server = gpu_server(GFX90A)
    server.run(GFX90A.build("modes.c"), env={"LIBOMPTARGET_HEAP_SIZE": 1 << 20}).succeeded()
    heap, size = server.log.launches[0]["variables"][HEAP]
    variable = server.log.launches[0]["addresses"][HEAP]
    assert (variable + size) % 2**64 == heap["address"] + (1 << 20)


@each_gpu(SM_90, GFX90A)
def test_launch_information_is_worded_as_by_stock(gpu, gpu_server, stock):
    def lines(result):
        return re.findall(r"device 0 info: ((?:Launching kernel|#Args).*)", result.stderr)

    command = (gpu.build_launches(), "spmd,0,0,50000", "generic,5,64,9")
    expected, _ = stock(gpu, *command, env={"LIBOMPTARGET_INFO": 16})
    server = gpu_server(gpu)

    ours = lines(server.run(*command, env={"LIBOMPTARGET_INFO": 16}).succeeded())
    assert ours == lines(expected)
    assert {"SPMD", "Generic"} == set(re.findall(r"in (\S+) mode", "\n".join(ours)))
    assert not server.run(*command).succeeded().stderr
