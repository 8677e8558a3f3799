"""Every failure explains itself promptly, with no debug variable set, and none runs on the host."""

import socket

import pytest
import zmq

from harness.manual import documented
from harness.net.raw_client import key_to_word, message, open_socket
from harness.programs import SMOKE_OUTPUT, build, location, source_of
from harness.toolchain import compile_cached

pytestmark = pytest.mark.abi

# The promised limit on how long an explanation may take.
PROMPTLY = {"timeout": 5}
# Where stock libomptarget would fall back to the host.
NOT_MANDATORY = {"OMP_TARGET_OFFLOAD": None}
FOR_GFX90A = ("--offload-arch=gfx90a", "-nogpulib", "-lomptarget.devicertl")


@pytest.fixture
def failures(clang):
    return build(clang, "failures.c")


def line(mark):
    return location("failures.c", mark)


def unknown_key():
    return key_to_word(zmq.curve_keypair()[0])


def test_no_server_there(user, smoke):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        endpoint = "%s:%d" % reserved.getsockname()
        result = user.offload(f"{unknown_key()}@{endpoint}", smoke, env=NOT_MANDATORY, **PROMPTLY)
    assert documented(result).failed("no server", endpoint).stdout == ""


def test_something_else_listens_there(user, smoke):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        endpoint = "%s:%d" % mute.getsockname()
        user.offload(f"{unknown_key()}@{endpoint}", smoke).failed("did not answer", endpoint)


def test_key_not_authorised(server, new_user, smoke):
    stranger = new_user("stranger")
    result = stranger.offload(server.address, smoke, env=NOT_MANDATORY, **PROMPTLY)
    documented(result).failed("not authorised", f"omp-remoted authorize {stranger.key} ")


def test_wrong_server_key(server, user, smoke):
    address = f"{unknown_key()}@{server.endpoint}"
    result = user.offload(address, smoke, env=NOT_MANDATORY, **PROMPTLY)
    documented(result).failed("wrong server key", server.endpoint, "omp-remoted key")


@pytest.mark.parametrize(
    "answer",
    [{"welcome": {"protocol": 99}}, {"goodbye": {"reason": "this server speaks protocol 99"}}],
    ids=["welcome", "goodbye"],
)
def test_protocol_mismatch(user, smoke, answer):
    public, secret = zmq.curve_keypair()
    with open_socket(zmq.ROUTER) as future_server:
        future_server.curve_server, future_server.curve_secretkey = True, secret
        address = f"{key_to_word(public)}@127.0.0.1:"
        address += str(future_server.bind_to_random_port("tcp://127.0.0.1"))
        program = user.start(user.product.client, "run", "--server", address, "--", smoke)
        peer, _ = future_server.recv_multipart()
        future_server.send_multipart([peer, message("Packet")(**answer).SerializeToString()])
        program.finish(**PROMPTLY).failed("protocol", "99")


def test_no_server_named(user, smoke):
    result = user.run_preloaded(smoke, env={"LIBOMPTARGET_PLUGIN": "remote"}, **PROMPTLY)
    documented(result).failed("LIBOMPTARGET_REMOTE_SERVERS", "omp-remote add")


def test_no_image_for_the_servers_devices(server, clang19):
    program = build(clang19, "kernel_only.c", target=FOR_GFX90A)
    result = server.run(program, env=NOT_MANDATORY, **PROMPTLY)
    documented(result).failed(
        "has code for gfx90a", "has x86_64", "-fopenmp-targets=x86_64-pc-linux-gnu"
    )


def test_bitcode_only_image(server, clang19):
    program = build(clang19, "kernel_only.c", "-fopenmp-target-jit", target=FOR_GFX90A)
    server.run(program, env=NOT_MANDATORY, **PROMPTLY).failed("bitcode", "-fopenmp-target-jit")


@pytest.mark.parametrize("version, age", [(6, "newer than omp-remote"), (4, "an unreleased clang")])
def test_unknown_argument_struct_version(server, clang19, version, age):
    program = build(clang19, "future_compiler.c", "-Wl,--wrap=__tgt_target_kernel")
    server.run(program, version, **PROMPTLY).failed(f"version {version}", age, "future_compiler.c:")


def test_unified_shared_memory(server, clang):
    program = build(clang, "unified_shared_memory.c")
    result = server.run(program, env=NOT_MANDATORY, **PROMPTLY)
    documented(result).failed("requires unified_shared_memory")


def test_interop(server, failures):
    server.run(failures, "interop", **PROMPTLY).failed("interop is not supported", line("interop"))


def run_with_client_only_library(server, clang, *flags):
    name = "libclient.so"
    library = compile_cached(
        "gcc", source_of("client_only.c"), "-shared", "-fPIC", f"-Wl,-soname,{name}"
    )
    (server.user.home / name).symlink_to(library)
    search = [f"-L{library.parent}", f"-l:{library.name}", "-Wl,--no-as-needed"]
    program = build(clang, "uses_client_only.c", *search, *flags)
    assert program.read_bytes().count(name.encode()) >= 2, "the image should name the library too"
    return server.run(program, env={"LD_LIBRARY_PATH": server.user.home}, **PROMPTLY)


def test_symbol_that_the_server_lacks(server, clang):
    result = run_with_client_only_library(server, clang, "-DIN_KERNEL")
    documented(result).failed("client_only_answer, which the node lacks", "libclient.so")


def test_library_that_the_server_lacks_is_no_failure_if_no_kernel_uses_it(server, clang):
    run_with_client_only_library(server, clang).succeeded()


def test_kernel_crashes_and_the_server_goes_on(server, failures, smoke):
    result = server.run(failures, "kernel_crashes", **PROMPTLY)
    documented(result).failed("Segmentation fault", line("crash"))
    assert server.run(smoke).succeeded().stdout == SMOKE_OUTPUT


def test_kernel_fails_an_assertion(server, failures):
    server.run(failures, "kernel_asserts", **PROMPTLY).failed("answer == 42", line("assert"))


@pytest.mark.parametrize("status", [0, 3])
def test_kernel_calls_exit(server, failures, status):
    result = server.run(failures, "kernel_exits", status, **PROMPTLY)
    result.failed(f"called exit({status})", line("exit"))


def test_device_memory_exhausted(server, failures):
    result = server.run(failures, "memory_runs_out", **PROMPTLY)
    documented(result).failed("out of memory", "'ocean[", f"{1 << 46} bytes", line("memory"))


@pytest.mark.parametrize(
    "scenario",
    ["copies_the_workers_memory", "copies_what_a_kernel_freed", "copies_past_a_kernels_allocation"],
)
def test_memory_outside_the_session_cannot_be_copied(server, clang19, scenario):
    result = server.run(build(clang19, "failures.c"), scenario, **PROMPTLY)
    assert result.said("unknown device address").stdout != "0\n"


def test_no_such_device(server, failures):
    server.run(failures, "no_such_device", **PROMPTLY).failed("device 7", line("device"))


def test_present_failure_has_stocks_wording_and_stops_the_program_there(server, failures):
    result = server.run(failures, "absent_variable", **PROMPTLY).failed(
        "device mapping required by 'present' map type modifier does not exist for host address",
        "(400 bytes)",
        "pressure[0:50]",
        line("absent"),
        "failure of target construct while offloading is mandatory",
    )
    assert documented(result).stdout == ""


def test_failure_without_debug_information_still_gives_the_cause(server, clang19):
    result = server.run(build(clang19, "failures.c", "-g0"), "absent_variable", **PROMPTLY)
    assert "(null)" not in result.failed("'present' map type modifier", "400 bytes").stderr


def test_program_built_by_gcc(server):
    program = compile_cached("gcc", source_of("devices.c"), "-fopenmp")
    assert server.run(program, env=NOT_MANDATORY).failed("gcc", "clang").stdout == ""


def test_program_built_without_an_offload_target_is_warned_of(server, clang19):
    program = clang19.build(source_of("kernel_only.c"), target=())
    result = server.run(program, env=NOT_MANDATORY)
    documented(result).said("without an offload target", "omp-remote cflags")


def test_construct_beyond_the_request_size(server, clang19):
    result = server.run(build(clang19, "huge_mapper.c"))
    result.failed(
        "map items, from a mapper", "the limit is 64 MiB", "several constructs", "huge_mapper.c:"
    )
