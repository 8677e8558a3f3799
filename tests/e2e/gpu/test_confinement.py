"""The sandbox and the limits, as a GPU's driver meets them."""

from harness.gpu import GFX90A, SM_90, each_gpu

both_vendors = each_gpu(SM_90, GFX90A)
ALLOW = "LIBOMPTARGET_REMOTE_SANDBOX_ALLOW"
SHMGET = 29


def refused_then_allowed(gpu, fake_driver, user, start_server, words, allowance, **needs):
    """Follows the advice in the log, as an admin would."""
    _, env = fake_driver(gpu, **needs)
    place = ("--state-dir", user.home / "server", "--listen", "127.0.0.1:0")
    refused = user.omp_remoted("serve", *place, "--backend", gpu.backend, env=env)
    advice = f"{gpu.backend}:{allowance}"
    refused.failed(words, f"--sandbox-allow {advice}\n")

    for relaxed in (f"{env[ALLOW]},{advice}", f"{gpu.backend}:all"):
        server = start_server(gpu.backend, env, options=("--sandbox-allow", relaxed))
        server.run(gpu.build("modes.c")).succeeded()
        assert f"the sandbox is relaxed: {relaxed}" in server.process.stderr
        assert "the sandbox refused" not in server.process.stderr


@both_vendors
def test_a_refused_call_is_logged_and_can_be_allowed(gpu, fake_driver, user, start_server):
    words = "refused the system call shmget"
    refused_then_allowed(gpu, fake_driver, user, start_server, words, "shmget", needs_call=SHMGET)


@both_vendors
def test_a_refused_file_is_logged_and_can_be_allowed(
    gpu, fake_driver, user, start_server, tmp_path
):
    device = tmp_path / "device"
    device.touch()
    words = "refused a file"
    refused_then_allowed(
        gpu, fake_driver, user, start_server, words, f"write={device}", needs_file=device
    )


@both_vendors
def test_what_another_process_left_in_device_memory_is_cleared(gpu, gpu_server):
    gpu_server(gpu, residue=ord("Z")).run(gpu.build("residue.c")).succeeded()


@both_vendors
def test_memory_limit_covers_maps_and_the_heap(gpu, gpu_server):
    server = gpu_server(gpu, options=("--memory-limit", "16M"))
    server.run(gpu.build("transfers.c")).failed("--memory-limit is 16 MiB", "24000136 bytes")
    result = server.run(gpu.build("modes.c"), env={"LIBOMPTARGET_HEAP_SIZE": 17 << 20})
    result.failed("LIBOMPTARGET_HEAP_SIZE", "--memory-limit is 16 MiB")


@both_vendors
def test_kernel_timeout_names_the_hung_kernel_among_many(gpu, gpu_server):
    server = gpu_server(gpu, hang_at=21, ignore_queries=1, options=("--kernel-timeout", "2"))
    innocent = ["loop,0,0,9"] * 20
    result = server.run(gpu.build_launches("-gline-tables-only"), *innocent, "bare,1,1", *innocent)
    result.failed("--kernel-timeout of 2 s", "_bare_l", "launches.c:", "LIBOMPTARGET_STACK_SIZE")


@both_vendors
def test_kernel_timeout_spares_a_long_queue_of_short_kernels(gpu, gpu_server):
    server = gpu_server(
        gpu, kernel_milliseconds=50, ignore_queries=1, options=("--kernel-timeout", "2")
    )
    server.run(gpu.build_launches(), *["loop,0,0,9"] * 60).succeeded()
    assert server.log.closed()["most_kernels_queued"] == 59  # all but the first
