"""`omp-remote doctor`, on a sound installation and with each thing that can be wrong."""

import re
import shutil
import socket

import pytest
import zmq

from harness.doctor import DoctorOutput, doctor, start_doctor
from harness.gpu import GFX90A
from harness.net.raw_client import key_to_word, message, open_socket
from harness.net.relay import Relay
from harness.product import Product
from harness.programs import build, source_of, start_paused
from harness.toolchain import compile_cached

LOCAL = ["preload", "compiler", "libraries", "key"]
REMOTE = ["reachability", "server key", "authorisation", "versions", "sandbox", "link"]


@pytest.fixture
def no_clang(tmp_path):
    """Also spares the tests of other checks the compiler's time."""
    return {"PATH": tmp_path}


@pytest.fixture
def nowhere():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield "%s@%s:%d" % (key_to_word(zmq.curve_keypair()[0]), *reserved.getsockname())


def test_all_is_well(user, start_server, clang):
    server = start_server("host:2")
    found = doctor(user, server.address, "--compiler", clang.directory / "cc")
    assert found.checks("ok") == [*LOCAL, *REMOTE, "launch"], str(found.result)
    assert found.result.succeeded().stdout.endswith("All is well.\n")
    assert user.key in found.text("key") and "on 2 devices" in found.text("launch")
    assert not list((user.home / "cache").rglob("trial*"))


def test_program_is_examined_but_not_run(user, server, smoke):
    found = doctor(user, server.address, smoke, env={"LIBOMPTARGET_PROFILE": "trace.json"})
    assert found.checks("ok")[-2:] == ["images", "launch"], str(found.result.succeeded())
    assert "1 of 1 devices" in found.text("images") and "1030" not in found.result.stdout
    assert not (user.home / "trace.json").exists()


def test_with_no_server_it_checks_a_private_one(user, smoke, no_clang):
    found = doctor(user, None, smoke, env=no_clang)
    assert "link" in found.checks("ok")
    found.result.succeeded().said("private server")


def test_network_is_measured(user, server, smoke, no_clang):
    """A busy machine can only make it look slower."""
    relay = Relay(user, server.endpoint.rpartition(":")[2], round_trip_ms=30, mbit_per_s=8)
    found = doctor(user, f"{server.key}@127.0.0.1:{relay.port}", smoke, env=no_clang)
    figures = re.search(r"trip (\S+) ms, (\S+) KiB/s up, (\S+) KiB/s down", found.text("link"))
    assert figures, str(found.result)
    round_trip, *rates = map(float, figures.groups())
    assert round_trip >= 30 and all(0 < rate < 1024 for rate in rates)
    relay.finish()


def test_library_of_the_preload_is_missing(new_user, product, server, smoke, no_clang, tmp_path):
    tree = Product(tmp_path / "tree")
    shutil.copytree(product.client.parent, tree.client.parent)
    shutil.copytree(product.private, tree.private, ignore=lambda *_: ["libomr-stub-16.so"])
    user = new_user("damaged", tree)
    server.manage("authorize", user.key, "damaged").succeeded()
    found = doctor(user, server.address, smoke, env=no_clang)
    found.failed_only("preload", "libomr-stub-16.so", "Reinstall")
    assert "versions" in found.checks("ok")


def test_shell_keeps_programs_on_this_machine(user, server, smoke, no_clang):
    found = doctor(user, server.address, smoke, env={**no_clang, "OMP_TARGET_OFFLOAD": "DISABLED"})
    found.failed_only("preload", "OMP_TARGET_OFFLOAD", "Unset it")


def test_variable_alone_would_be_ignored(user, server, clang19, smoke, no_clang):
    env = {**no_clang, "LD_LIBRARY_PATH": clang19.stock_libraries}
    found = doctor(user, server.address, smoke, env=env)
    assert "needs `omp-remote run`" in found.text("plugin"), str(found.result.succeeded())
    found = doctor(user, server.address, smoke, env={**env, "LIBOMPTARGET_PLUGIN": "remote"})
    found.failed_only("plugin", clang19.stock_libraries, "omp-remote cflags", user.product.drop_in)


def test_each_way_without_run_is_named(user, server, clang19, smoke, no_clang):
    def way(program, **variables):
        env = {**no_clang, "LIBOMPTARGET_PLUGIN": "remote", **variables}
        found = doctor(user, server.address, program, env=env)
        found.result.succeeded()
        return found.text("plugin")

    flags = user.product.link_flags
    library = clang19.build_library(source_of("stateful_library.c"), *flags)
    caller = clang19.build(source_of("links_library.c"), library, target=())
    assert "is linked in" in way(build(clang19, "smoke.c", *flags))
    assert "drop-in directory" in way(smoke, LD_LIBRARY_PATH=user.product.drop_in)
    assert "every construct waits" in way(caller)


def test_shell_with_the_preload_is_sound(user, server, smoke):
    command = user.product.client, "doctor", "--server", server.address, smoke
    result = user.run_preloaded(*command, env={"LIBOMPTARGET_PLUGIN": "remote"}, timeout=300)
    assert "this shell preloads" in result.succeeded().stdout


def test_static_program(user, server, no_clang):
    program = compile_cached("gcc", source_of("smoke.c"), "-static", "-fopenmp", "-lm")
    found = doctor(user, server.address, program, env=no_clang)
    found.failed_only("preload", "statically linked", "-static")
    assert {"libraries", "images"} <= set(found.checks("skipped"))


def test_no_compiler(user, server, smoke, no_clang):
    doctor(user, server.address, env=no_clang).failed_only("compiler", "no clang", "--compiler")
    found = doctor(user, server.address, smoke, env=no_clang)
    assert found.checks("skipped") == ["compiler", "launch"]
    assert "some checks were skipped" in found.result.succeeded().stdout


@pytest.mark.parametrize(
    "command, words",
    [
        ("gcc", ["gcc is not clang", "Install"]),
        ("no-such-clang", ["cannot run no-such-clang"]),
        ("clang-19 $(touch made)", ["cannot build", "$(touch"]),
        ("clang-19 'open", ["quote"]),
        ("clang-19 -nobuiltininc -resource-dir 'no such'", ["cannot build", "libomp-19-dev"]),
    ],
    ids=["gcc", "absent", "substitution", "quote", "no-headers"],
)
def test_compiler_is_unfit(user, server, command, words):
    doctor(user, server.address, "--compiler", command).failed_only("compiler", *words)
    assert not (user.home / "made").exists()


def test_compilers_library_is_missing(user, server, smoke, no_clang):
    program = user.home / "elsewhere"
    program.write_bytes(smoke.read_bytes().replace(b"libomp.so.5\0", b"libomp.so.0\0"))
    program.chmod(0o755)
    found = doctor(user, server.address, program, env=no_clang)
    found.failed_only("libraries", "cannot find libomp.so.0", "LD_LIBRARY_PATH")


def test_key_is_exposed(user, server, smoke, no_clang):
    (user.config / "key").chmod(0o644)
    found = doctor(user, server.address, smoke, env=no_clang).failed_only("key", "chmod")
    assert "reachability" in found.checks("skipped")


def test_address_is_malformed(user, smoke, no_clang):
    doctor(user, "nod", smoke, env=no_clang).failed_only("reachability", "nod", "SERVERKEY@HOST")


def test_each_unreachable_server_is_named(user, server, smoke, no_clang, nowhere):
    found = doctor(user, f"{nowhere},{server.address},{nowhere}", smoke, env=no_clang)
    assert found.checks("FAILED") == ["reachability"] * 2 and "versions" in found.checks("ok")
    assert found.text("reachability").count(f"no server at {nowhere.partition('@')[2]}") == 2
    assert "firewall" in found.text("reachability")


def test_wrong_server_key(user, server, smoke, no_clang):
    found = doctor(user, f"{user.key}@{server.endpoint}", smoke, env=no_clang)
    found.failed_only("server key", "omp-remoted key")
    assert found.checks("ok")[-1] == "reachability"


def test_not_authorised(new_user, server, smoke, no_clang):
    stranger = new_user("stranger")
    found = doctor(stranger, server.address, smoke, env=no_clang)
    found.failed_only("authorisation", f"omp-remoted authorize {stranger.key}")
    assert found.checks("ok")[-1] == "server key"


def test_one_session_is_enough_unless_it_is_taken(user, start_server, clang19, smoke, no_clang):
    server = start_server("host:2", options=["--max-sessions-per-key", 1])
    doctor(user, server.address, smoke, env=no_clang).result.succeeded()
    other = start_paused(server, build(clang19, "copies.c"), "line", 8)
    doctor(user, server.address, smoke, env=no_clang).failed_only("authorisation", "session")
    other.finish().succeeded()


@pytest.mark.parametrize(
    "answer, remedy",
    [
        ({"welcome": {"protocol": 99}}, "install the same"),
        (
            {"goodbye": {"reason": "protocol mismatch\x1b[2J; upgrade", "incompatible": True}},
            "upgrade",
        ),
    ],
    ids=["welcome", "goodbye"],
)
def test_versions_differ(user, smoke, no_clang, answer, remedy):
    public, secret = zmq.curve_keypair()
    with open_socket(zmq.ROUTER) as future_server:
        future_server.curve_server, future_server.curve_secretkey = True, secret
        port = future_server.bind_to_random_port("tcp://127.0.0.1")
        running = start_doctor(user, f"{key_to_word(public)}@127.0.0.1:{port}", smoke, env=no_clang)
        peer, _ = future_server.recv_multipart()
        future_server.send_multipart([peer, message("Packet")(**answer).SerializeToString()])
        found = DoctorOutput(running.finish())
    found.failed_only("versions", "protocol mismatch", remedy)
    assert found.checks("ok")[-1] == "authorisation" and "\x1b" not in found.result.stdout


def test_data_cannot_be_copied(user, server, smoke, no_clang):
    found = doctor(user, server.address, smoke, env={**no_clang, "LIBOMPTARGET_REMOTE_WAIT": "no"})
    found.failed_only("link", "LIBOMPTARGET_REMOTE_WAIT", "always")


def test_image_fits_no_device(user, server, no_clang):
    found = doctor(user, server.address, GFX90A.build("grid.c"), env=no_clang)
    found.failed_only("images", "has code for gfx90a", "has x86_64", "omp-remote cflags")


def test_program_has_no_image(user, server, no_clang):
    found = doctor(user, server.address, "/bin/true", env=no_clang)
    found.failed_only("images", "offload image", "omp-remote cflags")


def test_image_may_be_in_a_library(user, server, clang19, no_clang):
    library = clang19.build_library(source_of("stateful_library.c"))
    program = clang19.build(
        source_of("links_library.c"), library, "-Wl,--allow-shlib-undefined", target=()
    )
    found = doctor(user, server.address, program, env=no_clang)
    assert "images" in found.checks("ok"), str(found.result)


def test_program_is_absent(user):
    user.omp_remote("doctor", "./absent").failed("./absent")
