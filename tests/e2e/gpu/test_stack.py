"""LIBOMPTARGET_STACK_SIZE, as the driver gets to see it."""

import re

import pytest

from harness.gpu import GFX90A, SM_90, Gpu, each_gpu

MESSAGE = "Scratch memory size will be set to"
OLD_ROCM, NEW_ROCM = {"version": 20}, {"version": 21, "wide_scratch": 1}


def bare(processor, wave):
    """Bare kernels need no device runtime, which clang 19 lacks for gfx12."""
    size = "-mwavefrontsize64" if wave == 64 else "-mno-wavefrontsize64"
    return Gpu(
        processor,
        flags=("-DWITHOUT_RUNTIME", "-nogpulib", "-Xarch_device", size),
        rocm=False,
        label=f"{processor}-wave{wave}",
    )


AMD_CAPS = [
    (bare("gfx90a", 64), {}, 131056),
    (bare("gfx1030", 32), {}, 262112),
    (bare("gfx1030", 64), {}, 131056),
    (bare("gfx1100", 32), NEW_ROCM, 262112),
    (bare("gfx1100", 64), NEW_ROCM, 131056),
    (bare("gfx1200", 32), {}, 262112),
    (bare("gfx1200", 64), OLD_ROCM, 131056),
    (bare("gfx1200", 32), NEW_ROCM, 2097088),
    (bare("gfx1200", 64), NEW_ROCM, 1048544),
]


def run_with_stack(server, gpu, size, *flags):
    return server.run(gpu.build("stack.c", *flags), env={"LIBOMPTARGET_STACK_SIZE": size})


def check_message(result, request, cap):
    notices = [line for line in result.stderr.splitlines() if MESSAGE in line]
    if request <= cap:
        assert not notices
    else:
        assert f"{MESSAGE} {cap}," in notices[-1] and str(request) in notices[-1], result
        assert len(notices) == len(set(notices))


@pytest.mark.parametrize("gpu, runtime, cap", AMD_CAPS, ids=str)
def test_amd_caps_scratch_by_generation_and_wave_size(gpu, runtime, cap, gpu_server):
    server = gpu_server(gpu, **runtime)
    fixed_frames = set()
    for request in (cap - 1, cap, cap + 1, 2**32, 2**32 + 4096, 2**40):
        check_message(run_with_stack(server, gpu, request).succeeded(), request, cap)
        recursive, fixed = server.log.launches[-2:]
        assert recursive["dynamic_stack"] and recursive["scratch"] == min(request, cap)
        fixed_frames.add(fixed["scratch"])
    (frame,) = fixed_frames
    assert 4096 <= frame < 4200


def test_amd_gives_1024_bytes_by_default_and_never_less_than_the_kernel_needs(gpu_server):
    server = gpu_server(GFX90A)
    run_with_stack(server, GFX90A, None).succeeded()
    run_with_stack(server, GFX90A, 16).succeeded()
    default, _, small, _ = server.log.launches
    assert default["scratch"] == 1024
    assert 16 < small["scratch"] < 1024


RESIDENT_THREADS = 132 * 2048


@pytest.mark.toolchains
@pytest.mark.parametrize(
    "memory, taken, cap, reason",
    [
        (80 << 30, 0, 158864, "half of the 81920 MiB that are free"),
        (80 << 30, 70 << 30, 19856, "half of the 10240 MiB that are free"),
        (1 << 40, 0, 523712, "NVIDIA GPUs allow no more"),
    ],
)
def test_nvidia_caps_the_stack_by_its_budget(memory, taken, cap, reason, gpu_server):
    assert cap * RESIDENT_THREADS <= (memory - taken) / 2
    server = gpu_server(SM_90, memory=memory, memory_taken=taken)
    for request in (cap - 16, cap, cap + 1, 2**32, 2**32 + 4096):
        result = run_with_stack(server, SM_90, request).succeeded()
        check_message(result, request, cap)
        assert (reason in result.stderr) == (request > cap)
        limit = server.log.events("limit")[-1]
        assert (limit["name"], limit["value"]) == ("stack", min(request, cap))


@pytest.mark.toolchains
def test_nvidia_gets_less_stack_if_the_driver_refuses_more(gpu_server):
    server = gpu_server(SM_90, largest_stack=100000)
    result = run_with_stack(server, SM_90, 150000).succeeded()
    granted = server.log.events("limit")[-1]["value"]
    assert 90000 < granted <= 100000
    result.said(f"{MESSAGE} {granted},", "the driver refused")


@pytest.mark.toolchains
def test_nvidia_sets_only_the_output_buffer_unasked(gpu_server):
    server = gpu_server(SM_90)
    server.run(SM_90.build("stack.c"), env={"LIBOMPTARGET_HEAP_SIZE": 1 << 26}).succeeded()
    limits = {event["name"]: event["value"] for event in server.log.events("limit")}
    assert limits == {"heap": 1 << 26, "output": 64 << 20}


@each_gpu(SM_90, GFX90A)
@pytest.mark.parametrize("size", ["-1", "lots", "12x"])
def test_a_malformed_size_is_an_error(gpu, size, gpu_server):
    server = gpu_server(gpu)
    run_with_stack(server, gpu, size).failed("LIBOMPTARGET_STACK_SIZE", size)
    assert not server.log.launches


@each_gpu(SM_90, GFX90A)
def test_only_a_fault_with_a_dynamic_stack_suggests_a_larger_one(gpu, gpu_server):
    run_with_stack(gpu_server(gpu, fault_at=1), gpu, None).failed(
        "stack of 1024 bytes", "LIBOMPTARGET_STACK_SIZE"
    )
    fixed = run_with_stack(gpu_server(gpu, fault_at=2), gpu, None).failed("the GPU faulted")
    assert "LIBOMPTARGET_STACK_SIZE" not in fixed.stderr


@pytest.mark.parametrize(
    "gpu, words, settings, limit",
    [
        (SM_90, 8192, {"memory": 8 << 30}, (8 << 30) // RESIDENT_THREADS + 1024),
        # The compiler allows gfx12 more than an older runtime does.
        (bare("gfx1200", 32), 40000, OLD_ROCM, 262112),
    ],
    ids=str,
)
def test_a_frame_beyond_the_device_is_refused(gpu, words, settings, limit, gpu_server):
    server = gpu_server(gpu, **settings)
    result = run_with_stack(server, gpu, None, f"-DFRAME_WORDS={words}")
    need = re.search(r"needs (\d+) bytes of scratch", result.failed(f"limit is {limit};").stderr)
    assert 8 * words <= int(need[1]) < 8 * words + 100
    assert len(server.log.launches) == 1
