"""Launches are clamped to what fits, or refused before they reach the driver."""

import pytest

from harness.gpu import GFX90A, SM_90, each_gpu

INFO = {"LIBOMPTARGET_INFO": 16}


def launch(server, gpu, request, env=None):
    return server.run(gpu.build_launches(), request, env=env)


@pytest.mark.parametrize(
    "gpu, request_, env, settings, threads, reason",
    [
        (SM_90, "bounded,1,512,9", {}, {}, 64, "the kernel's launch bounds"),
        (GFX90A, "bounded,1,512,9", {}, {}, 64, "the kernel's launch bounds"),
        (SM_90, "spmd,1,512,9", {}, {"register_threads": 96}, 96, "the kernel's use of registers"),
    ],
    ids=str,
)
def test_threads_are_clamped_and_the_reason_is_told_on_request(
    gpu, request_, env, settings, threads, reason, gpu_server
):
    server = gpu_server(gpu, **settings)
    assert not launch(server, gpu, request_, env).succeeded().stderr
    told = launch(server, gpu, request_, {**env, **INFO}).succeeded()
    told.said(f"gets {threads} threads instead of 512 because of {reason}")
    assert [event["threads"] for event in server.log.launches] == [[threads, 1, 1]] * 2


def test_blocks_are_clamped(gpu_server):
    server = gpu_server(GFX90A)
    told = launch(server, GFX90A, "spmd,5000000,64,9", INFO).succeeded()
    told.said("gets 4194303 blocks instead of 5000000 because of the device's limit")
    assert server.log.launches[0]["blocks"] == [4194303, 1, 1]


@each_gpu(SM_90, GFX90A)
def test_each_clause_overrides_its_own_variable(gpu, gpu_server):
    server, env = gpu_server(gpu), {"OMP_NUM_TEAMS": 2, "OMP_TEAMS_THREAD_LIMIT": 40}
    for request in ("spmd,7,96,9999", "spmd,7,0,9999", "spmd,0,96,9999", "spmd,0,0,9999"):
        launch(server, gpu, request, env).succeeded()
    shapes = [(event["blocks"][0], event["threads"][0]) for event in server.log.launches]
    assert shapes == [(7, 96), (7, 40), (2, 96), (2, 32)]


@pytest.mark.parametrize(
    "gpu, request_, settings, words",
    [
        (SM_90, "bare,1,1025", {}, ("1025 threads", "can have 1024", "the device's limit")),
        (GFX90A, "bare,1,1025", {}, ("1025 threads", "can have 1024", "the device's limit")),
        (SM_90, "bare,1,512", {"register_threads": 256}, ("can have 256", "use of registers")),
        (GFX90A, "bare,5000000,1024", {}, ("5000000 blocks", "can have 4194303")),
    ],
    ids=str,
)
def test_a_bare_kernel_is_refused_rather_than_clamped(gpu, request_, settings, words, gpu_server):
    server = gpu_server(gpu, **settings)
    launch(server, gpu, request_).failed("bare kernel", *words)
    assert not server.log.launches


@pytest.mark.parametrize("gpu, limit", [(SM_90, 232448), (GFX90A, 65536)], ids=str)
def test_shared_memory_is_given_up_to_the_limit_and_refused_beyond(gpu, limit, gpu_server):
    server = gpu_server(gpu)
    refusal = launch(server, gpu, f"spmd,1,32,9,{limit + 1}").failed(f"limit is {limit};")
    need = int(refusal.stderr.split(" needs ")[1].split()[0])
    most = limit - (need - (limit + 1))

    launch(server, gpu, f"spmd,1,32,9,{most + 1}").failed(f"needs {limit + 1} bytes of shared")
    launch(server, gpu, "loop,0,0,9", {"LIBOMPTARGET_SHARED_MEMORY_SIZE": 2**32}).failed("shared")
    launch(server, gpu, f"spmd,1,32,9,{most}").succeeded()
    assert [event["shared"] for event in server.log.launches] == [most]


@pytest.mark.toolchains
def test_parameters_beyond_an_older_driver_are_refused(gpu_server):
    server = gpu_server(SM_90, version=12000)
    server.run(SM_90.build("arguments.c")).failed("4816 bytes of parameters", "limit is 4096;")
    assert not server.log.launches


@pytest.mark.toolchains
def test_too_many_arguments_to_a_parallel_region_are_explained(gpu_server):
    program = SM_90.build("arguments.c", "-DPARALLEL")
    text = "Too many arguments in kmp_invoke_microtask, aborting execution."
    assert text.encode() in program.read_bytes()

    result = gpu_server(SM_90, fault_at=1, printer="main", prints=text).run(program)
    result.failed("more than 64 variables", "struct")
    assert "unspecified launch failure" not in result.stderr


@each_gpu(SM_90, GFX90A)
def test_a_heap_beyond_the_device_is_refused(gpu, gpu_server):
    result = launch(gpu_server(gpu), gpu, "loop,0,0,9", {"LIBOMPTARGET_HEAP_SIZE": 1 << 40})
    result.failed("LIBOMPTARGET_HEAP_SIZE", 1 << 40)
