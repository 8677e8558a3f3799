"""Drivers as nodes have them: in odd places, old, shared, lost, and under odd kernels."""

import json
import re
import uuid
from pathlib import Path

import pytest

from harness.gpu import GFX90A, SM_90, SM_90_CUDA_13, Gpu, devices_of, each_gpu
from harness.health import await_health, fetch
from harness.process import run, wait_until
from harness.programs import fast_clock, source_of, start_paused
from harness.system.namespaces import Namespaces
from harness.toolchain import compile_cached

both_vendors = each_gpu(SM_90, GFX90A)
SYSTEM_ROCM = Path("/usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.1")
DEPENDENCY = "libdep-runtime64.so.1"
METRICS = ("--metrics", "127.0.0.1:0")


def serve(user, backend, env, enter=()):
    options = ("--listen", "127.0.0.1:0", "--backend", backend)
    return user.run(*enter, user.product.daemon, "serve", *options, env=env)


@both_vendors
def test_a_healthy_driver_draws_no_advice(gpu, gpu_server):
    server = gpu_server(gpu)
    assert server.run(gpu.build("modes.c")).succeeded().stderr == ""
    assert "the sandbox refused" not in server.process.stderr


@pytest.mark.toolchains
def test_a_file_that_its_own_mode_forbids_is_not_blamed_on_the_sandbox(fake_driver, user, tmp_path):
    (tmp_path / "device").touch(mode=0)
    _, env = fake_driver(SM_90, needs_file=tmp_path / "device")
    assert "the sandbox refused" not in serve(user, "cuda", env).failed("cuInit").stderr


def test_amd_sessions_open_without_a_seccomp_listener(gpu_server):
    server = gpu_server(GFX90A, enter=[compile_cached("gcc", source_of("listener.c"), "-lseccomp")])
    assert "cannot be logged here" in server.process.stderr
    server.run(GFX90A.build("modes.c")).succeeded()


@pytest.mark.unsanitized  # A sanitizer's runtime must be loaded first.
def test_amd_sessions_open_where_a_listener_cannot_let_calls_through(gpu_server):
    shim = compile_cached("gcc", source_of("old_listener.c"), "-shared", "-fPIC")
    gpu_server(GFX90A, env={"LD_PRELOAD": shim}).run(GFX90A.build("modes.c")).succeeded()


@pytest.fixture
def install_rocm(product, fake_driver, tmp_path):
    """Installs the fake driver as Spack would: with a dependency that only its RPATH leads to."""

    def install(prefix):
        dependency = tmp_path / "libdrm-2.4/lib"
        names = dependency.parent / "share/libdrm/amdgpu.ids"
        for directory in (prefix / "lib", dependency, names.parent):
            directory.mkdir(parents=True)
        names.touch()
        code = (product.prefix / "tests/fake_drivers/libhsa-runtime64.so").read_bytes()
        (dependency / DEPENDENCY).write_bytes(code.replace(b"libhsa-", b"libdep-"))
        needs = (f"-Wl,-rpath,{dependency},--no-as-needed", dependency / DEPENDENCY)
        run("gcc", "-shared", "-o", prefix / "lib" / SYSTEM_ROCM.name, *needs).succeeded()
        _, env = fake_driver(GFX90A, reads_file=names)
        del env["LD_LIBRARY_PATH"]
        return env

    return install


@pytest.fixture
def node_without_rocm():
    """Mounts in which the system's own runtime is gone, and /opt is empty."""
    mounts = Namespaces.new("mnt")
    script = """
        mount -t tmpfs none /opt
        mkdir -p /opt/.layers/{upper,work}
        mknod "/opt/.layers/upper/$2" c 0 0
        mount -t overlay -o "lowerdir=$1,upperdir=/opt/.layers/upper,workdir=/opt/.layers/work" \\
            none "$1"
    """
    mounts.sh(script, SYSTEM_ROCM.parent, SYSTEM_ROCM.name)
    yield mounts
    mounts.close()


def uses_the_fake_driver(server):
    assert devices_of(server)[0]["name"] == "HSA fake 0"
    assert server.run(GFX90A.build("modes.c")).succeeded().stderr == ""


def test_rocm_path_wins_over_the_systems_runtime(install_rocm, start_server, tmp_path):
    env = install_rocm(tmp_path / "rocm")
    uses_the_fake_driver(start_server("hsa", {**env, "ROCM_PATH": tmp_path / "rocm"}))


@pytest.mark.root
@pytest.mark.parametrize(
    "variable, value",
    [
        ("CONDA_PREFIX", "{}"),
        ("CMAKE_PREFIX_PATH", "/none::{}:/usr"),
        ("LD_LIBRARY_PATH", "{}/lib"),
    ],
)
def test_rocm_is_found_in_conda_spack_and_modules(
    variable, value, install_rocm, node_without_rocm, start_server, tmp_path
):
    env = {**install_rocm(tmp_path / "rocm"), variable: value.format(tmp_path / "rocm")}
    uses_the_fake_driver(start_server("hsa", env, enter=node_without_rocm.enter()))


@pytest.mark.root
@pytest.mark.parametrize("name", ["rocm", "rocm-6.4.3"])
def test_rocm_is_found_in_opt(name, install_rocm, node_without_rocm, start_server, tmp_path):
    env = install_rocm(tmp_path / name)
    node_without_rocm.run("cp", "-r", tmp_path / name, "/opt")
    uses_the_fake_driver(start_server("hsa", env, enter=node_without_rocm.enter()))


@pytest.mark.root
def test_a_link_in_a_system_directory_is_followed(fake_driver, node_without_rocm, start_server):
    _, env = fake_driver(GFX90A)
    library = Path(str(env.pop("LD_LIBRARY_PATH")).split(":")[0], SYSTEM_ROCM.name)
    script = """
        mount -t tmpfs none /usr/local/lib
        cp "$1" /opt
        ln -s "/opt/${1##*/}" /usr/local/lib
    """
    node_without_rocm.sh(script, library)
    env["LD_LIBRARY_PATH"] = "/usr/local/lib"
    uses_the_fake_driver(start_server("hsa", env, enter=node_without_rocm.enter()))


@pytest.mark.root
def test_an_absent_runtime_is_reported_with_the_places_tried(node_without_rocm, user):
    result = serve(user, "hsa", {}, node_without_rocm.enter())
    result.failed("libhsa-runtime64.so.1 is not on", "$ROCM_PATH", "/opt/rocm/lib", "install ROCm")


def test_a_dependency_that_is_really_missing_is_named(install_rocm, user, tmp_path):
    env = {**install_rocm(tmp_path / "rocm"), "ROCM_PATH": tmp_path / "rocm"}
    (tmp_path / "libdrm-2.4/lib" / DEPENDENCY).unlink()
    serve(user, "hsa", env).failed(f"cannot be loaded: {DEPENDENCY}", "No such file")


def test_one_that_the_sandbox_hides_is_not_called_missing(install_rocm, user, tmp_path):
    """Only files that are named like libraries are readable, and this one is not."""
    env = {**install_rocm(tmp_path / "rocm"), "ROCM_PATH": tmp_path / "rocm"}
    run("gcc", "-shared", "-o", hidden := tmp_path / "hidden", "-xc", "/dev/null").succeeded()
    library = tmp_path / "rocm/lib/libhsa-runtime64.so.1"
    run("gcc", "-shared", "-o", library, "-Wl,--no-as-needed", hidden).succeeded()
    result = serve(user, "hsa", env).failed("loads outside the sandbox", hidden, "hsa:read=")
    assert "No such file" not in result.stderr


@pytest.mark.root
def test_a_worker_may_read_whatever_the_loaders_cache_lists(start_server, clang19, tmp_path):
    run("gcc", "-shared", "-o", tmp_path / "libextra.so", "-xc", "/dev/null").succeeded()
    (tmp_path / "libunlisted.so").touch()
    mounts = Namespaces.new("mnt")
    script = """
        mount -t tmpfs none /var/cache/ldconfig
        ldconfig -X -C "$1/cache" "$1"
        mount --bind "$1/cache" /etc/ld.so.cache
    """
    mounts.sh(script, tmp_path)
    server = start_server(enter=mounts.enter())
    mounts.close()
    escape_attempts = clang19.build(source_of("escape_attempts.c"))
    attempts = (f"read={tmp_path}/lib{name}.so" for name in ("extra", "unlisted"))
    assert server.run(escape_attempts, *attempts).succeeded().stdout.split() == ["ok", "EACCES"]


@pytest.mark.toolchains
@pytest.mark.parametrize("status, advice", [(999, "nvidia-modprobe"), (803, "reboot the node")])
def test_a_driver_that_does_not_start_is_explained(status, advice, fake_driver, user):
    _, env = fake_driver(SM_90, fail="cuInit", fail_with=status)
    serve(user, "cuda", env).failed(f"CUDA error {status}", advice)


@pytest.mark.parametrize(
    "gpu, version, words",
    [
        (SM_90_CUDA_13, 12090, ["built with CUDA 13.0", "driver is for CUDA 12.9"]),
        (SM_90, 11080, ["built with CUDA 12.6", "driver is for CUDA 11.8"]),
        (SM_90, 12000, None),
    ],
    ids=str,
)
def test_a_cubin_needs_a_driver_of_its_major_version(gpu, version, words, gpu_server):
    result = gpu_server(gpu, version=version).run(gpu.build("modes.c"))
    result.failed(*words) if words else result.succeeded()


@pytest.mark.toolchains
@pytest.mark.parametrize("status", [220, 226, 721, 810, 911])
def test_an_error_that_spoils_the_process_is_a_fault(status, gpu_server):
    server = gpu_server(SM_90, fail="cuMemAlloc_v2", fail_with=status)
    server.run(SM_90.build("modes.c")).failed("the GPU faulted", f"CUDA error {status}")


@pytest.mark.toolchains
def test_a_driver_that_cannot_write_values_runs_kernels_and_admits_its_doubt(gpu_server):
    server = gpu_server(SM_90, fail="cuStreamWriteValue32_v2", fail_with=801, fault_at=9)
    server.run(SM_90.build("modes.c")).succeeded()
    result = server.run(SM_90.build_launches(), *["loop,0,0,9"] * 12)
    result.failed("the GPU faulted", "may have been a later one")


@pytest.mark.toolchains
def test_a_kernel_may_print_more_than_the_drivers_usual_buffer(gpu_server):
    server = gpu_server(SM_90, printer="loud_directly", prints="x" * 99, print_count=20000)
    assert len(server.run(SM_90.build("printing.c")).succeeded().stdout.splitlines()) == 20002


@both_vendors
def test_addresses_outside_the_programs_reservation_are_warned_of_once(gpu, gpu_server):
    result = gpu_server(gpu, own_addresses=1).run(gpu.build("modes.c")).succeeded()
    assert result.stderr.count("chooses its own addresses") == 1


@both_vendors
def test_a_run_waits_for_the_previous_one_to_release_the_gpu(gpu, gpu_server):
    server = gpu_server(gpu, release_milliseconds=300)
    for _ in range(2):
        server.run(gpu.build("holder.c")).succeeded()
    assert re.findall("opened|closed", server.log.path.read_text())[:3] == [
        "opened",
        "closed",
        "opened",
    ]


@pytest.mark.toolchains
def test_in_exclusive_mode_it_waits_for_another_servers_run_too(gpu_server):
    settings = {"exclusive": uuid.uuid4().hex, "release_milliseconds": 300}
    for server in (gpu_server(SM_90, **settings), gpu_server(SM_90, **settings)):
        server.run(SM_90.build("holder.c")).succeeded()


@pytest.mark.toolchains
def test_the_session_that_holds_an_exclusive_gpu_is_named(gpu_server):
    server = gpu_server(SM_90, exclusive=uuid.uuid4().hex, devices=2)
    program = SM_90.build("holder.c")
    holders = [start_paused(server, program, env={"OMP_DEFAULT_DEVICE": n}) for n in (0, 1)]
    server.run(program, env={"OMP_DEFAULT_DEVICE": 1}).failed("held by session 2 of tester")
    for holder in holders:
        holder.finish().succeeded()


@pytest.mark.toolchains
@pytest.mark.parametrize("mig", [0, 1])
def test_a_worker_sees_only_its_own_gpu(mig, gpu_server):
    server = gpu_server(SM_90, devices=3, mig=mig)
    server.run(SM_90.build("holder.c"), env={"OMP_DEFAULT_DEVICE": 2}).succeeded()
    assert [(e["device"], e["visible"]) for e in server.log.events("opened")] == [(2, 1)]
    assert devices_of(server)[2]["id"].startswith("MIG-" if mig else "GPU-")


def test_amd_copies_go_through_the_nearest_cpus_memory(gpu_server):
    server = gpu_server(GFX90A, nearest_cpu=1)
    server.run(GFX90A.build("holder.c")).succeeded()
    assert {event["cpu"] for event in server.log.events("pools")} == {1}


@both_vendors
def test_health_fails_once_a_session_finds_a_gpu_lost(gpu, gpu_server, tmp_path):
    unplugged = tmp_path / "unplugged"
    server = gpu_server(gpu, devices=2, lose_gpu_if=unplugged, options=METRICS)
    assert fetch(server, "/healthz") == (200, "ok\n")
    unplugged.touch()
    server.run(gpu.build("holder.c"), env={"OMP_DEFAULT_DEVICE": 1}).failed("cannot be opened")
    assert await_health(server, 503) == "a GPU is lost\n"
    server.manage("health").failed("has lost a GPU", "fake 1")
    server.process.wait_for_stderr("has lost a GPU")
    assert server.process.stderr.count("has lost a GPU") == 1

    unplugged.unlink()
    await_health(server, 200)
    assert server.manage("health").succeeded().stdout == "ok\n"


@pytest.mark.toolchains
@pytest.mark.unsanitized  # A sanitizer must be preloaded first.
def test_health_fails_even_if_no_session_comes(gpu_server, tmp_path):
    server = gpu_server(
        SM_90, env=fast_clock(), lose_gpu_if=tmp_path / "unplugged", options=METRICS
    )
    (tmp_path / "unplugged").touch()
    await_health(server, 503)


@pytest.mark.toolchains
def test_a_probe_that_is_killed_leaves_the_server_healthy(gpu_server, tmp_path):
    server = gpu_server(SM_90, die_if=tmp_path / "no memory", options=METRICS)
    (tmp_path / "no memory").touch()
    server.run(SM_90.build("holder.c")).failed()
    wait_until(lambda: "cannot check the GPUs" in server.process.stderr, "a new probe")
    assert fetch(server, "/healthz") == (200, "ok\n")


@pytest.mark.toolchains
@pytest.mark.unsanitized  # A sanitizer must be preloaded first.
def test_health_fails_once_the_driver_hangs(gpu_server, tmp_path):
    server = gpu_server(SM_90, env=fast_clock(), hang_if=tmp_path / "hung", options=METRICS)
    (tmp_path / "hung").touch()
    await_health(server, 503)
    server.manage("health").failed("its driver has hung")


@pytest.mark.toolchains
def test_a_smaller_output_buffer_is_taken_and_announced(gpu_server):
    server = gpu_server(SM_90, largest_output=5 << 20)
    server.run(SM_90.build("holder.c")).succeeded().said("room for only 4 MiB")


@pytest.mark.toolchains
def test_the_default_output_buffer_stays_if_the_driver_has_room_for_no_other(gpu_server):
    server = gpu_server(SM_90, largest_output=1)
    server.run(SM_90.build("holder.c")).succeeded().said("room for only 1 MiB")


def test_amd_writes_no_core_dump_that_the_sandbox_would_refuse(gpu_server):
    server = gpu_server(GFX90A)
    assert server.log.events("no core dump")


@pytest.mark.toolchains
def test_a_kernels_fault_leaves_the_server_healthy(gpu_server):
    server = gpu_server(SM_90, fault_at=1, options=METRICS)
    server.run(SM_90.build("holder.c")).failed("the GPU faulted")
    wait_until(lambda: len(server.log.events("listed")) == 2 and not server.workers, "a new probe")
    assert fetch(server, "/healthz") == (200, "ok\n")


@pytest.mark.toolchains
def test_gpus_are_numbered_before_an_earlier_servers_opencl_cpu(
    gpu_server, start_server, pocl, user
):
    servers = ",".join(
        server.address for server in (start_server("spirv", pocl), gpu_server(SM_90))
    )
    listing = user.omp_remote("devices", "--json", "--server", servers).succeeded().stdout
    found = [(device["backend"], device["gpu"]) for device in json.loads(listing)]
    assert found == [("cuda", True), ("spirv", False)]


@pytest.mark.toolchains
def test_cflags_says_what_blackwell_needs(gpu_server):
    server = gpu_server(Gpu("sm_120"))
    result = server.user.omp_remote("cflags", "--no-link", "--server", server.address).succeeded()
    assert (
        result.said("clang 20 or later").stdout
        == "-fopenmp -gline-tables-only --offload-arch=sm_120\n"
    )
