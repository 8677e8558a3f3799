"""The command lines of omp-remote and omp-remoted."""

import json
import os
import re
import shutil
import signal

import pytest

from harness.programs import SMOKE_OUTPUT, build, source_of
from harness.toolchain import compile_cached

SUBCOMMANDS = {
    "omp-remote": ["run", "env", "key", "devices", "add"],
    "omp-remoted": ["serve", "key", "authorize", "revoke"],
}
COMMANDS = [
    f"{tool} {name}".strip() for tool, names in SUBCOMMANDS.items() for name in ["", *names]
]
KEY = r"omr1_[\w-]{43}"


def type_in(user, line):
    tool, *words = line.split()
    return user.run(user.product.prefix / "bin" / tool, *words)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_version(user, command):
    text = type_in(user, f"{command} --help").succeeded().stdout
    assert all(word in text for word in [command, *SUBCOMMANDS.get(command, [])]), text
    version = type_in(user, f"{command} --version").succeeded().stdout
    assert re.match(r"omp-remoted? \d+\.\d+\.\d+", version)


@pytest.mark.parametrize(
    "line, culprit",
    [
        ("omp-remote", "--help"),
        ("omp-remote fly", "fly"),
        ("omp-remote run", "PROGRAM"),
        ("omp-remote run --sever x -- true", "--sever"),
        ("omp-remote add lab", "ADDRESS"),
        ("omp-remoted", "--help"),
        ("omp-remoted authorize", "KEY"),
        ("omp-remoted serve --listen", "--listen"),
    ],
)
def test_usage_error(user, line, culprit):
    result = type_in(user, line).failed(culprit)
    assert (result.status, result.stdout) == (2, "")


@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--backend", "host"], "--backend needs --ssh or --slurm"),
        (["--ssh", "-v"], "LIBOMPTARGET_REMOTE_SSH"),
        (["--ssh", "login", "--server", "lab"], "drop either it or --server"),
        (["--ssh", "login", "--resume-for", "soon"], "--resume-for is 'soon'"),
        (["--ssh", "login", "--slurm", "-J 'my job"], "a quote is not closed in: -J 'my job"),
    ],
)
def test_mistakes_in_cluster_options_are_found_before_logging_in(user, options, complaint):
    ssh = {"LIBOMPTARGET_REMOTE_SSH": "sh -c 'touch logged-in'"}
    user.omp_remote("run", *options, "--", "true", env=ssh).failed(complaint)
    assert not (user.home / "logged-in").exists()


def test_user_key_is_made_once_and_kept_private(user, new_user):
    assert re.fullmatch(KEY, user.key)
    assert user.key == user.key != new_user("other").key
    assert (user.config / "key").stat().st_mode & 0o077 == 0


def test_server_key_is_the_one_in_its_address_and_kept_private(server):
    assert server.manage("key").succeeded().stdout == f"{server.key}\n"
    assert (server.state / "key").stat().st_mode & 0o077 == 0


def test_authorize_and_revoke_take_effect_at_once(server, new_user, smoke):
    guest = new_user("guest")
    server.manage("authorize", guest.key, "guest").succeeded()
    guest.offload(server.address, smoke).succeeded()
    server.manage("revoke", "guest").succeeded()
    guest.offload(server.address, smoke).failed("not authorised")
    server.run(smoke).succeeded()


def test_bad_changes_to_the_authorised_keys_are_refused(server):
    before = (server.state / "authorized_keys").read_text()
    server.manage("authorize", "omr1_short", "guest").failed("omr1_short")
    server.manage("revoke", "nobody").failed("nobody")
    assert (server.state / "authorized_keys").read_text() == before


def test_serve_explains_why_it_cannot_start(server):
    server.manage("serve", "--backend", "host", "--listen", server.endpoint).failed("in use")
    server.manage("serve", "--backend", "abacus", "--listen", "127.0.0.1:0").failed("abacus")


def test_devices_lists_what_a_server_offers(start_server, user):
    listing = user.omp_remote("devices", "--server", start_server("host:3").address).succeeded()
    assert len(re.findall(r"host.*x86_64|x86_64.*host", listing.stdout)) == 3, listing


def test_saved_servers_go_by_name_and_the_first_is_the_default(start_server, user, clang19):
    devices = build(clang19, "devices.c")
    user.omp_remote("add", "lab", start_server("host:2").address).succeeded()
    user.omp_remote("add", "cloud", start_server("host:3").address).succeeded()

    assert user.offload("cloud", devices).succeeded().stdout.startswith("3 devices")
    assert user.omp_remote("run", "--", devices).succeeded().stdout.startswith("2 devices")
    alone = user.run_preloaded(devices, env={"LIBOMPTARGET_PLUGIN": "remote"})
    assert alone.succeeded().stdout.startswith("2 devices")


def test_bad_addresses_are_refused(user, smoke):
    user.omp_remote("add", "lab", "127.0.0.1:1").failed("127.0.0.1:1", "@")
    assert not (user.config / "servers").exists()
    user.offload("omr1_short@127.0.0.1:1", smoke).failed("omr1_short")
    user.offload("unsaved", smoke).failed("unsaved")


def test_run_starts_a_private_server_and_says_so_in_one_line(user, smoke):
    result = user.omp_remote("run", "--", smoke).succeeded().said("private server")
    assert (result.stdout, result.stderr.count("\n")) == (SMOKE_OUTPUT, 1)


@pytest.fixture(params=["named server", "private server"])
def start_run(request, user, start_server):
    options = ["--server", start_server().address] if request.param == "named server" else []
    return lambda *command: user.start(user.product.client, "run", *options, "--", *command)


def test_run_passes_on_arguments_and_exit_status(start_run):
    result = start_run("sh", "-c", 'printf "[%s]" "$@"; exit 42', "sh", "a b", "--help").finish()
    assert (result.status, result.stdout) == (42, "[a b][--help]")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_run_passes_on_signals(start_run, number):
    process = start_run("sh", "-c", "echo ready; exec cat")
    process.wait_for_output("ready\n")
    process.send_signal(number)
    assert process.finish().status == -number


def test_run_reports_a_program_that_it_cannot_start_as_a_shell_would(server, user):
    (user.home / "notes").write_text("not a program\n")
    assert server.run("no-such-program").failed("no-such-program").status == 127
    assert server.run("./notes").failed("notes").status == 126


@pytest.mark.parametrize("linking", ["-static", "-static-pie"])
def test_run_refuses_a_program_that_cannot_be_preloaded(server, linking):
    program = compile_cached("gcc", source_of("clock_reader.c"), linking)
    assert server.run(program).failed("static", "preload").stdout == ""


def test_run_refuses_a_program_for_another_c_library(server):
    loader = "-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"
    program = compile_cached("gcc", source_of("clock_reader.c"), loader)
    server.run(program).failed("cannot be preloaded", "Rebuild it for glibc")


@pytest.mark.unsanitized  # A sanitized omp-remote does not start behind another preload.
def test_env_keeps_the_users_own_preload_and_can_be_evaluated_twice(user):
    script = 'eval "$("$0" env)"; echo "$LD_PRELOAD"; eval "$("$0" env)"; echo "$LD_PRELOAD"'
    result = user.run_preloaded(
        "sh", "-c", script, user.product.client, env={"LD_PRELOAD": "libm.so.6"}
    )
    once, twice = result.succeeded().stdout.splitlines()
    assert once == twice and "libm.so.6" in once and "libomptarget-remote.so" in once


@pytest.mark.root
def test_run_refuses_a_program_that_changes_its_user(server, user):
    program = shutil.copy("/bin/true", user.home)
    os.chown(program, 1, 1)
    os.chmod(program, 0o4755)
    assert server.run(program).failed("setuid", "preload").status == 126


def test_serve_offers_the_cpu_only_when_asked(user):
    hidden = {"CUDA_VISIBLE_DEVICES": "-1", "ROCR_VISIBLE_DEVICES": "-1"}
    result = user.omp_remoted("serve", "--listen", "127.0.0.1:0", env=hidden)
    result.failed("no GPU was found", "--backend host")


def test_a_label_stands_for_the_host_and_port(server, user):
    devices = (user.product.client, "devices", "--json", "--server")
    (device,) = json.loads(user.run(*devices, f"{server.address}/rack-7").succeeded().stdout)
    assert device["server"] == "rack-7"
    user.run(*devices, f"{server.address}/\x1b[2J").failed("cannot name a server")
