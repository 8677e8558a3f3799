"""Finding GPUs, moving data, printing, and what happens when the driver or a kernel fails."""

from pathlib import Path

import pytest

from harness.gpu import GFX90A, SM_90, Gpu, devices_of, each_gpu
from harness.programs import source_of
from harness.toolchain import HOST_TARGET

both_vendors = each_gpu(SM_90, GFX90A)
VISIBLE = {"cuda": "CUDA_VISIBLE_DEVICES", "hsa": "ROCR_VISIBLE_DEVICES"}


def serve(user, backend, env=None):
    options = ("--state-dir", user.home / "server", "--listen", "127.0.0.1:0")
    return user.omp_remoted("serve", *options, "--backend", backend, env=env)


def test_the_real_hsa_runtime_reports_no_device(user):
    """On a machine that does have an AMD GPU, the variable hides it."""
    serve(user, "hsa", {"ROCR_VISIBLE_DEVICES": "-1"}).failed("no device", "HSA runtime")


@both_vendors
def test_a_driver_without_devices_says_so(gpu, fake_driver, user):
    _, env = fake_driver(gpu, devices=0)
    serve(user, gpu.backend, env).failed("no device", VISIBLE[gpu.backend])


@both_vendors
def test_more_devices_than_there_are_is_an_error(gpu, fake_driver, user):
    _, env = fake_driver(gpu, devices=2)
    serve(user, f"{gpu.backend}:3", env).failed("3 devices", "shows 2")


def test_a_library_that_lacks_a_call_is_named(fake_driver, user):
    _, env = fake_driver(GFX90A)
    directory = Path(env["LD_LIBRARY_PATH"])
    (directory / "libcuda.so.1").symlink_to(directory / "libhsa-runtime64.so")
    serve(user, "cuda", env).failed("libcuda.so.1 lacks cu", "install NVIDIA's driver")


@both_vendors
def test_visible_devices_are_honoured(gpu, gpu_server):
    server = gpu_server(gpu, env={VISIBLE[gpu.backend]: "3,1"}, devices=4)
    assert [device["name"][-1] for device in devices_of(server)] == ["3", "1"]

    server.run(gpu.build("modes.c"), env={"OMP_DEFAULT_DEVICE": 1}).succeeded()
    assert [event["device"] for event in server.log.events("opened")] == [1]
    debug_and_count, number = server.log.launches[0]["variables"]["__omp_rtl_device_environment"][
        :2
    ]
    assert (debug_and_count >> 32, number) == (2, 1)


@pytest.mark.toolchains
def test_one_server_offers_both_vendors_and_a_fat_binary_runs_on_each(fake_driver, start_server):
    cuda_log, cuda = fake_driver(SM_90)
    _, hsa = fake_driver(GFX90A)
    directories = f"{cuda['LD_LIBRARY_PATH']}:{hsa['LD_LIBRARY_PATH']}"
    server = start_server(None, {**hsa, "FAKE_LOG": cuda_log.path, "LD_LIBRARY_PATH": directories})
    assert [(d["architecture"], d["stack_cap"]) for d in devices_of(server)] == [
        ("sm_90", 158864),
        (GFX90A.architecture, 131056),
    ]

    program = SM_90.build("arguments.c", *Gpu("gfx90a").target)
    for device in (0, 1):
        server.run(program, env={"OMP_DEFAULT_DEVICE": device}).succeeded()
    assert ["header" in launch for launch in cuda_log.launches] == [False, True]


@both_vendors
def test_bytes_arrive_in_order_through_pinned_memory(gpu, gpu_server, start_server, clang19):
    server = gpu_server(gpu)
    server.run(gpu.build("transfers.c")).succeeded()
    assert server.log.closed()["pageable_copies"] == 0
    # The fake driver plays the program's kernel faithfully: the real one passes too.
    start_server().run(clang19.build(source_of("transfers.c"), target=HOST_TARGET)).succeeded()


@both_vendors
def test_launches_are_queued_and_their_memory_is_reused(gpu, gpu_server):
    server = gpu_server(gpu, ignore_queries=1)
    program = gpu.build_launches()
    server.run(program, *["loop,0,0,9"] * 200).succeeded()
    assert server.log.closed()["most_kernels_queued"] == 199  # all but the first

    server = gpu_server(gpu)
    server.run(program, *["reduction,0,0,9"] * 200).succeeded()
    assert server.log.closed()["allocations"] < 10


@pytest.mark.toolchains
def test_nvidia_output_reaches_the_program_in_order(gpu_server):
    server = gpu_server(SM_90, printer="loud_directly", prints="hello", ignore_queries=1)
    assert server.run(SM_90.build("printing.c")).succeeded().stdout == "before\nhello\nafter\n"


@pytest.mark.parametrize(
    "gpu, settings, words",
    [
        (SM_90, {"run_ahead": 1}, "unspecified launch failure"),
        (GFX90A, {}, "memory access fault at address 0xbad000 (page not present)"),
        (GFX90A, {"fault_is_trap": 1}, "HSA_STATUS_ERROR_EXCEPTION"),
    ],
    ids=str,
)
def test_a_fault_names_its_kernel_among_many_and_ends_only_that_session(
    gpu, settings, words, gpu_server
):
    server = gpu_server(gpu, fault_at=21, ignore_queries=1, **settings)
    program = gpu.build_launches("-gline-tables-only")
    innocent = ["loop,0,0,9"] * 20

    result = server.run(program, *innocent, "bare,1,1", *innocent)
    result.failed(words, "_bare_l", "launches.c:")
    assert "_loop_l" not in result.stderr
    server.run(program, *innocent).succeeded()


@both_vendors
def test_a_fault_in_a_constructor_says_so(gpu, gpu_server):
    gpu_server(gpu, fault_at=1).run(gpu.build("constructors.cpp")).failed(
        "constructors", "GPU faulted"
    )


def test_a_failed_copy_is_a_fault(gpu_server):
    gpu_server(GFX90A, fail="copy engine").run(GFX90A.build("modes.c")).failed("a copy failed")


@both_vendors
def test_a_full_device_says_so(gpu, gpu_server):
    server = gpu_server(gpu, memory=16 << 20)
    result = server.run(gpu.build("transfers.c"), env={"LIBOMPTARGET_HEAP_SIZE": 1 << 20})
    result.failed("24000136 bytes")
    server.log.closed()


# The calls that only a session makes, and so not the server's first look at the devices.
FALLIBLE = {
    SM_90: """cuDevicePrimaryCtxSetFlags_v2 cuDevicePrimaryCtxRetain cuMemGetInfo_v2 cuCtxGetLimit
        cuMemAllocHost_v2 cuStreamCreate cuModuleLoadDataEx cuModuleGetFunction cuFuncGetAttribute
        cuModuleGetGlobal_v2 cuMemAlloc_v2 cuEventCreate cuEventRecord cuMemcpyHtoDAsync_v2
        cuMemcpyDtoHAsync_v2 cuLaunchKernel cuStreamWriteValue32_v2""",
    GFX90A: """hsa_amd_register_system_event_handler hsa_queue_create hsa_amd_memory_pool_allocate
        hsa_amd_profiling_set_profiler_enabled hsa_amd_agents_allow_access hsa_executable_create_alt
        hsa_code_object_reader_create_from_memory hsa_executable_load_agent_code_object
        hsa_executable_freeze hsa_executable_get_symbol_by_name hsa_executable_symbol_get_info
        hsa_signal_create hsa_amd_memory_async_copy""",
}
# After these the backend has lost the device, or never had it.
UNCLOSED = ("cuDevicePrimaryCtx", "cuEventRecord", "cuStreamWriteValue")


@pytest.mark.parametrize(
    "gpu, call", [(gpu, call) for gpu in FALLIBLE for call in FALLIBLE[gpu].split()], ids=str
)
def test_a_failing_call_is_named_and_leaks_nothing(gpu, call, gpu_server):
    server = gpu_server(gpu, fail=call, fail_with=999)
    server.run(gpu.build("modes.c")).failed(f"{call.removesuffix('_v2')} failed")
    if not call.startswith(UNCLOSED):
        server.log.closed()
