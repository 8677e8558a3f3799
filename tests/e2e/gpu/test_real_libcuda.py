"""The sandboxed server on NVIDIA's real libcuda, over the mock of its kernel driver."""

import json
import random
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.gpu import SM_90, SM_90_CUDA_13, Gpu, devices_of, random_launch
from harness.health import await_health, fetch
from harness.product import Product
from harness.programs import source_of, start_paused
from harness.system.debian import NOBODY
from harness.system.nvidia import DRIVERS
from harness.toolchain import Clang

# The mock is preloaded before a sanitizer's runtime, and libcuda's addresses are in its shadow.
pytestmark = [pytest.mark.unsanitized, pytest.mark.root, pytest.mark.toolchains]
each_driver = pytest.mark.parametrize("driver", DRIVERS)
CUDA_OF = {575: "12.9", 590: "13.1", 595: "13.2"}
ORDINARY_LOG = re.compile(r"omp-remoted: (device \d: cuda|session \d+ of tester (started|ended))")


@pytest.fixture
def serve(start_server):
    """Starts a server on a mock node, with the sandbox as it is by default."""

    def start(node, env=None, **others):
        variables = {**node.env, "LIBOMPTARGET_REMOTE_SANDBOX_ALLOW": None, **(env or {})}
        return start_server("cuda", variables, enter=node.mounts.enter(), **others)

    return start


@pytest.fixture
def nobody(product, new_user):
    """A user whose servers run without root."""
    with tempfile.TemporaryDirectory(prefix="omr-") as directory:
        Path(directory).chmod(0o755)
        for part in ("bin", "lib/omp-remote"):
            shutil.copytree(product.prefix / part, Path(directory, part), symlinks=True)
        tree = Product(directory)
        tree.daemon = Path(directory, "as-nobody")
        tree.daemon.write_text(
            f'#!/bin/sh\nchown {NOBODY} "$HOME" "$XDG_RUNTIME_DIR"\n'
            f"exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups "
            f'{directory}/bin/omp-remoted "$@"\n'
        )
        tree.daemon.chmod(0o755)
        user = new_user("nobody", tree)
        user.home.parent.chmod(0o755)
        yield user


def mount_driver(node, directory="/usr/local/nvidia/lib64"):
    """Puts libcuda in a directory that any user can read, and takes it off LD_LIBRARY_PATH."""
    script = 'mount -t tmpfs -o mode=755 none /usr/local; mkdir -p "$2"; mount --bind "$1" "$2"'
    node.mounts.sh(script, node.env.pop("LD_LIBRARY_PATH"), directory)


def install_modprobe(node, program):
    script = """
        mkdir -p /dev/.bin/{upper,work}
        install -m 4755 "$1" /dev/.bin/upper/nvidia-modprobe
        mount -t overlay -o lowerdir=/usr/bin,upperdir=/dev/.bin/upper,workdir=/dev/.bin/work \\
            none /usr/bin
    """
    node.mounts.sh(script, program)


def copies_quietly(server):
    result = server.run(SM_90.build("copy_check.c")).succeeded()
    assert (result.stdout, result.stderr) == ("ok\n", "")
    log = server.process.stderr.splitlines()
    assert log and not [line for line in log if not ORDINARY_LOG.match(line)]


def under_stock(node, user, gpu):
    """The words and the variables that run a program on the node, under stock libomptarget."""
    directory = user.home / "stock"
    directory.mkdir(exist_ok=True)
    library = Clang(gpu.stock).stock_libraries / f"libomptarget.so.{gpu.stock}.1"
    (directory / f"libomptarget.so.{gpu.clang}.1").symlink_to(library)
    return node.mounts.enter(), {**node.env, "LD_LIBRARY_PATH": f"{node.libraries}:{directory}"}


@each_driver
def test_copies_arrive_and_the_log_is_quiet(driver, mock_node, serve):
    node = mock_node(driver)
    server = serve(node)
    copies_quietly(server)
    (device,) = devices_of(server)
    assert device["driver"] == f"{node.version} (CUDA {CUDA_OF[driver]})"
    assert (device["compute_mode"], device["gpu"]) == ("default", True)
    table = server.user.omp_remote("devices", "--server", server.address).succeeded().stdout
    assert re.search(rf"{re.escape(device['driver'])} +default +Mock H100", table)


@each_driver
def test_so_it_is_without_root_on_a_node_that_has_nvidias_tools(driver, mock_node, serve, nobody):
    """There libcuda finds profiles to read, and tries nvidia-modprobe although all is well."""
    node = mock_node(driver)
    mount_driver(node)
    install_modprobe(node, "/usr/bin/true")
    node.mounts.sh("mkdir -p /etc/nvidia/nvidia-application-profiles-rc.d")
    node.mounts.sh("echo '{}' >/etc/nvidia/nvidia-application-profiles-rc")
    node.mounts.sh("install -m 666 /dev/null /dev/shm/cuda_injection_path_shm")
    copies_quietly(serve(node, user=nobody))


def test_an_a100_works_too(mock_node, serve):
    server = serve(mock_node(sm=80))
    assert server.run(Gpu("sm_80").build("copy_check.c")).succeeded().stdout == "ok\n"


def comparable(launches):
    """Device addresses differ, so each stands as the position at which its launch first has it."""

    def plain(word, words):
        is_address = 1 << 44 <= int.from_bytes(bytes.fromhex(word), "little") < 1 << 47
        return words.index(word) if is_address else word

    return [
        launch._replace(parameters=[plain(word, launch.parameters) for word in launch.parameters])
        for launch in launches
    ]


@pytest.mark.parametrize(
    "driver, gpu", [*((driver, SM_90) for driver in DRIVERS), (595, SM_90_CUDA_13)], ids=str
)
def test_launches_reach_the_gpu_as_under_stock(driver, gpu, mock_node, serve, user, full):
    choose = random.Random(driver)
    requests = [random_launch(choose) for _ in range(3000 if full else 120)]
    node = mock_node(driver)
    server = serve(node)
    enter, stock = under_stock(node, user, gpu)
    for count, *command in (
        (5, gpu.build("modes.c")),
        (3, gpu.build("constructors.cpp")),
        (1, gpu.build("arguments.c")),
        (len(requests), gpu.build_launches(), *requests),
    ):
        user.run(*enter, *command, env=stock).succeeded()
        expected = node.take_launches()
        server.run(*command).succeeded()
        assert len(expected) == count and comparable(node.take_launches()) == comparable(expected)


@each_driver
def test_a_fault_names_its_kernel_and_ends_only_that_session(driver, mock_node, serve):
    server = serve(mock_node(driver, fault=21))
    program, innocent = SM_90.build_launches("-gline-tables-only"), ["loop,0,0,9"] * 20
    result = server.run(program, *innocent, "bare,1,1", *innocent)
    result.failed("the GPU faulted", "_bare_l", "launches.c:")
    assert "_loop_l" not in result.stderr
    server.run(program, *innocent).succeeded()


@each_driver
def test_exclusive_mode_serves_runs_in_a_row_and_names_the_holder(driver, mock_node, serve):
    server = serve(mock_node(driver, exclusive=1))
    program = SM_90.build("holder.c")
    for _ in range(5):
        server.run(program).succeeded()
    holder = start_paused(server, program)
    server.run(program).failed("exclusive mode", "held by session 6 of tester")
    holder.finish().succeeded()
    assert devices_of(server)[0]["compute_mode"] == "exclusive"


def test_a_holder_outside_the_server_is_told_apart_and_briefly_awaited(mock_node, serve, user):
    node = mock_node(exclusive=1)
    server, program = serve(node), SM_90.build("holder.c")
    enter, stock = under_stock(node, user, SM_90)
    holder = user.start(*enter, program, env=stock)
    holder.wait_for_output("paused")
    server.run(program).failed("exclusive mode", "No session of this server", "nvidia-smi", "MPS")

    waiting = server.start(program)
    server.process.wait_for_stderr("session 2 of tester started")
    holder.finish().succeeded()
    waiting.finish().succeeded()


@each_driver
@pytest.mark.parametrize("missing", ["nvidia-uvm", "nvidia1", "nvidia*"])
def test_missing_device_files_are_made(driver, missing, mock_node, serve):
    node = mock_node(driver, gpus=2)
    node.mounts.sh(f"cd /dev; find {missing} -type c -delete")
    server = serve(node)
    assert len(devices_of(server)) == 2
    copies_quietly(server)


def test_without_root_nvidia_modprobe_makes_them(mock_node, serve, nobody, clang19):
    node = mock_node()
    mount_driver(node)
    install_modprobe(node, clang19.build(source_of("modprobe.c"), "-fno-openmp", target=()))
    node.mounts.sh("rm /dev/nvidia-uvm")
    copies_quietly(serve(node, user=nobody))


@pytest.mark.parametrize("missing", ["nvidia-uvm", "nvidia0", "nvidiactl"])
def test_one_that_cannot_be_made_is_named(missing, mock_node, nobody):
    node = mock_node()
    mount_driver(node)
    node.mounts.sh(f"rm /dev/{missing}")
    command = (nobody.product.daemon, "serve", "--listen", "127.0.0.1:0", "--backend", "cuda")
    result = nobody.run(*node.mounts.enter(), *command, env=node.env)
    result.failed(f"/dev/{missing} is missing", "nvidia-modprobe")
    assert "--sandbox-allow" not in result.stderr


def test_an_old_driver_is_spared_a_cubin_that_would_crash_it(mock_node, serve, user):
    server, program = serve(mock_node(575)), SM_90_CUDA_13.build("modes.c")
    versions = ("built with CUDA 13.0", "driver is for CUDA 12.9")
    server.run(program).failed(*versions)
    listing = user.omp_remote("inspect", "--json", "--server", server.address, program)
    (image,) = json.loads(listing.succeeded().stdout)
    assert image["runs_on"] == [] and all(words in image["problem"] for words in versions)


@each_driver
def test_of_two_gpus_each_worker_initialises_only_its_own(driver, mock_node, serve):
    node = mock_node(driver, gpus=2, log="launches,calls")
    server = serve(node)
    added = "unified memory ioctl 37\n"
    assert node.take_log().count(added) == 2
    for number in (1, 0):
        server.run(SM_90.build("holder.c"), env={"OMP_DEFAULT_DEVICE": number}).succeeded()
        log = node.take_log()
        assert log.count(added) == 1 and re.findall(r"launch \d+ gpu (\d)", log) == [str(number)]
    copies_quietly(server)


def test_the_servers_choice_of_gpus_holds(mock_node, serve):
    node = mock_node(gpus=4)
    server = serve(node, env={"CUDA_VISIBLE_DEVICES": "3,1"})
    for number in (0, 1):
        server.run(SM_90.build("holder.c"), env={"OMP_DEFAULT_DEVICE": number}).succeeded()
    assert [launch.gpu for launch in node.take_launches()] == [3, 1]


def test_the_driver_is_found_where_kubernetes_mounts_it(mock_node, serve):
    node = mock_node()
    mount_driver(node)
    copies_quietly(serve(node))


def test_the_driver_is_found_through_the_loaders_cache_alone(mock_node, serve):
    node = mock_node()
    mount_driver(node, "/usr/local/driver")
    node.mounts.sh("mount -t tmpfs none /var/cache/ldconfig; ldconfig -X /usr/local/driver")
    copies_quietly(serve(node))


@each_driver
def test_the_largest_stack_is_granted(driver, mock_node, serve):
    env = {"LIBOMPTARGET_STACK_SIZE": "1M"}
    result = serve(mock_node(driver)).run(SM_90.build("stack.c"), env=env).succeeded()
    result.said("will be set to 523712,", "NVIDIA GPUs allow no more")


def test_a_kernel_that_may_print_loads_with_the_larger_output_buffer(mock_node, serve):
    result = serve(mock_node()).run(SM_90.build("printing.c")).succeeded()
    assert result.stdout == "before\nafter\n"


def test_too_few_addresses_are_blamed_on_ulimit(mock_node, user):
    node = mock_node()
    # The mock itself maps 256 GiB.
    limit = ("prlimit", f"--as={(256 + 6) << 30}")
    command = (user.product.daemon, "serve", "--listen", "127.0.0.1:0", "--backend", "cuda")
    user.run(*node.mounts.enter(), *limit, *command, env=node.env).failed("ulimit -v")


def test_health_follows_the_loss_and_the_return_of_the_gpu(mock_node, serve):
    node = mock_node()
    server = serve(node, options=("--metrics", "127.0.0.1:0"))
    assert fetch(server, "/healthz") == (200, "ok\n")
    node.mounts.sh("mount --bind /dev/null /dev/nvidiactl")
    server.run(SM_90.build("holder.c")).failed("cannot be opened")
    await_health(server, 503)
    node.mounts.sh("umount /dev/nvidiactl")
    await_health(server, 200)
    server.run(SM_90.build("holder.c")).succeeded()
