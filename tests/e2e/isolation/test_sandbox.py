"""Each promise of docs/security.md, tried from a real kernel on things that the test has made."""

import os
import shutil
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.process import descendants, proc_status, wait_until
from harness.product import Product
from harness.programs import SMOKE_OUTPUT, build, start_paused

LANDLOCK_CREATE_RULESET, SECCOMP = 444, 317
REFUSALS = {"EPERM", "EACCES"}
# A sanitizer's own needs (ptrace, clone, prctl and mmap) open the sandbox a little.
exact = pytest.mark.unsanitized
each_sandbox = pytest.mark.parametrize("sandbox", ["host", "cuda", "hsa", "compiler"])


def allowed(outcomes):
    return {attempt: outcome for attempt, outcome in outcomes.items() if outcome not in REFUSALS}


def failed(outcomes):
    return {attempt: outcome for attempt, outcome in outcomes.items() if outcome != "ok"}


@pytest.fixture
def document(tmp_path):
    path = tmp_path / "document"
    path.write_text("precious")
    return path


@pytest.fixture
def on_files(document):
    """What Landlock must refuse."""
    ways = ("read", "write", "create", "remove")
    return [("list", document.parent), *((way, document) for way in ways)]


@pytest.fixture
def on_attributes(document):
    """What Landlock's oldest version lets through, as it does all that follows."""
    ways = ("truncate", "truncate_by_reading", "truncate_by_neither", "chmod", "touch")
    return [(way, document) for way in ways]


@pytest.fixture
def on_network(user):
    with ExitStack() as sockets:

        def listen(family, kind, address):
            listener = sockets.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            return listener.getsockname()

        name = str(user.home / "listener")
        listen(socket.AF_UNIX, socket.SOCK_STREAM, name)
        listen(socket.AF_UNIX, socket.SOCK_STREAM, "\0" + name)
        listen(socket.AF_UNIX, socket.SOCK_DGRAM, name + "2")
        yield [
            ("tcp", listen(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1]),
            ("udp", listen(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1]),
            ("stream", name),
            ("stream", "@" + name),
            ("datagram", name + "2"),
        ]


@pytest.fixture
def on_process(user):
    """Aims at a process of the server's user that has no more privilege than a worker."""
    humble = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()
    victim = user.start(*humble, "sh", "-c", "echo ready; exec cat")
    victim.wait_for_output("ready")
    ways = "kill tkill tgkill sigqueue pidfd own_by_fcntl own_by_ioctl limit renice pin"
    yield [(way, victim.pid) for way in ways.split()]
    victim.finish().succeeded()


STARTING = [("fork", ""), ("spawn", "/bin/false"), ("exec_nothing", "")]
LINGERING = [("outlive_broker", ""), ("make_segment", "")]


def test_every_attempt_succeeds_with_the_sandbox_off(
    confined, attempt, on_files, on_attributes, on_network, on_process
):
    server = confined("host", "--sandbox-allow", "host:all", env={"TOKEN": "hunter2"})
    assert "sandbox of backend host is incomplete" in server.process.stderr
    attempts = [*on_attributes, *on_files, *on_network, *on_process, *STARTING, *LINGERING]
    attempts += [("read", server.state / "key"), ("find_text", "hunter2"), ("hide_memory", "")]
    assert not failed(attempt(server, *attempts))


@each_sandbox
def test_files_are_out_of_reach(confined, sandbox, attempt, document, on_files, on_attributes):
    server = confined(sandbox)
    assert "relaxed" not in server.process.stderr
    outcomes = attempt(server, *on_files, *on_attributes, ("watch", document))
    # libcuda does not start unless `unlink` fails in this way.
    assert allowed(outcomes) == ({f"remove={document}": "ENOENT"} if sandbox == "cuda" else {})
    assert [path.read_text() for path in document.parent.glob("document*")] == ["precious"]


@each_sandbox
def test_the_servers_key_and_every_cache_are_out_of_reach(confined, sandbox, attempt, clang19):
    server = confined(sandbox)
    program = build(clang19, "large_array.c")
    server.run(program, "round_trip", 1 << 20, env={"LIBOMPTARGET_REMOTE_CACHE": "on"}).succeeded()
    wait_until(lambda: list(server.state.glob("cache/omr1_*/*")), "the cache to be written")

    files = [path for path in server.state.rglob("*") if "backends" not in path.parts]
    assert server.state / "key" in files
    through_proc = Path(f"/proc/{server.process.pid}/root{server.state}/key")
    attempts = [
        ("read", path) for path in (server.state, through_proc, *files) if not path.is_socket()
    ]
    attempts += [("stream", path) for path in files if path.is_socket()]
    assert not allowed(attempt(server, *attempts))


@each_sandbox
def test_no_connection_can_be_made(confined, sandbox, attempt, on_network):
    assert not allowed(attempt(confined(sandbox), *on_network))


@exact
@each_sandbox
def test_other_processes_are_out_of_reach(confined, sandbox, attempt, on_process, resource_abuse):
    server = confined(sandbox)
    neighbour = start_paused(server, resource_abuse, "stands_by")
    attempts = [*on_process, *LINGERING, ("hold_privilege", "")]
    for pid in (server.process.pid, *server.workers):
        attempts += [(way, pid) for way in ("kill", "trace", "peek")]
        attempts += [("read", f"/proc/{pid}/{name}") for name in ("mem", "environ", "maps", "fd/1")]
    assert not allowed(attempt(server, *attempts))
    neighbour.finish().succeeded()


@exact
@pytest.mark.parametrize("sandbox", ["host", "cuda", "hsa"])
def test_no_program_can_be_started(confined, sandbox, attempt):
    assert not allowed(attempt(confined(sandbox), *STARTING))


def test_a_call_through_another_abi_ends_the_worker(server, attempt):
    with pytest.raises(AssertionError, match="SIGSYS"):
        attempt(server, ("other_abi", ""))


@each_sandbox
def test_the_servers_variables_are_wiped(confined, sandbox, attempt, user):
    secrets = {"TOKEN": "hunter2", "NOTIFY_SOCKET": user.home / "nobody"}
    server = confined(sandbox, env={**secrets, "MALLOC_NOTE": "harmless"})
    texts = ("harmless", "hunter2", "NOTIFY_SOCKET", "XDG_STATE_HOME")
    outcomes = attempt(server, *(("find_text", text) for text in texts))
    assert list(outcomes.values()) == ["ok", "ENOENT", "ENOENT", "ENOENT"]


def test_it_needs_no_root(product, new_user, start_server, attempt, on_network):
    user = new_user("ordinary")
    if os.geteuid() == 0:
        homes = user.home.parent
        homes.chmod(0o755)
        user.product = Product(product.prefix)
        user.product.daemon = homes / "as-nobody"
        for directory in ("bin", "lib/omp-remote"):
            shutil.copytree(product.prefix / directory, homes / "tree" / directory, symlinks=True)
        user.product.daemon.write_text(
            '#!/bin/sh\nchown 65534 "$HOME" "$XDG_RUNTIME_DIR"\n'
            "exec setpriv --reuid=65534 --regid=65534 --clear-groups "
            f'{homes}/tree/bin/omp-remoted "$@"\n'
        )
        user.product.daemon.chmod(0o755)
    server = start_server(user=user)
    assert proc_status(server.process.pid)["Uid"].split()[0] != "0"
    attempts = (("read", server.state / "key"), ("kill", server.process.pid), *on_network)
    assert not allowed(attempt(server, *attempts))


def test_only_libraries_are_readable_on_the_library_path(confined, attempt, document):
    library = document.with_name("libnew.so.1")
    library.touch()
    document.with_name("directory.so").symlink_to(document.parent)
    server = confined("host", env={"LD_LIBRARY_PATH": f":.:{document.parent}"})
    outcomes = attempt(
        server, ("read", library), ("read", document), ("read", server.state / "key")
    )
    assert list(outcomes.values()) == ["ok", "EACCES", "EACCES"]


def test_allowances_are_exact_and_for_one_backend(confined, attempt, document, on_network):
    allowances = f"host:read={document}, host:env=TO*, host:chmod, cuda:all, hsa:socket"
    server = confined("host", "--sandbox-allow", allowances, env={"TOKEN": "hunter2"})
    assert not failed(
        attempt(server, ("read", document), ("chmod", document), ("find_text", "hunter2"))
    )
    assert not allowed(attempt(server, ("write", document), ("touch", document), *on_network))


def serve(user, *options, env=None):
    place = ("--state-dir", user.home / "server", "--listen", "127.0.0.1:0")
    return user.omp_remoted("serve", *place, "--backend", "host", *options, env=env)


@pytest.mark.parametrize("pattern", ["", "server/*", "server/key"])
def test_an_allowance_that_would_expose_the_key_is_refused(user, pattern):
    result = serve(user, "--sandbox-allow", f"host:read={user.home}/{pattern}")
    result.failed("could read", user.home / "server/key")


def test_so_is_one_that_would_expose_a_cache_yet_to_be_made(user, tmp_path):
    cache = tmp_path / "scratch/cache"
    result = serve(user, "--cache-dir", cache, "--sandbox-allow", f"host:read={tmp_path}")
    result.failed("could read", cache)


def test_a_reload_cannot_expose_the_cache_in_use(start_server, clang19, tmp_path):
    config, old = tmp_path / "server.conf", tmp_path / "old"
    old.mkdir()
    config.write_text(f"cache-dir = {old}\n")
    server = start_server(options=["--config", config])
    config.write_text(f"cache-dir = {tmp_path}/new\nsandbox-allow = host:read={old}\n")
    server.process.send_signal(signal.SIGHUP)
    server.process.wait_for_stderr("only at a restart")
    server.run(build(clang19, "smoke.c")).failed("could read", old)


@pytest.mark.parametrize(
    "option, value, remedy",
    [
        ("--sandbox-allow", "socket", "cuda:socket"),
        ("--sandbox-allow", "cuda:socket,cuda:sockt", "a system call's name"),
        ("--sandbox-allow", "cuda:read=lib", "from /"),
        ("--sandbox", "off", "best-effort"),
        ("--max-request-size", "65M", "64MiB"),
        ("--memory-limit", "lots", "20GiB"),
        ("--kernel-timeout", "-1", "seconds"),
    ],
)
def test_a_bad_value_is_explained(user, option, value, remedy):
    serve(user, f"{option}={value}").failed(option, remedy)


@exact
def test_a_thread_that_precedes_the_sandbox_is_refused(sandbox_shim):
    user, env = sandbox_shim("host")
    serve(user, env={**env, "SHIM_EARLY_THREAD": 1}).failed("a thread was started before")


def test_a_driver_that_hangs_at_the_start_does_not_keep_the_server(sandbox_shim):
    user, env = sandbox_shim("host")
    options = ("--listen", "127.0.0.1:0", "--backend", "host")
    server = user.start(user.product.daemon, "serve", *options, env={**env, "SHIM_HANG": 1})
    wait_until(lambda: descendants(server.pid, "omp-remote-worker"), "the search for devices")
    server.send_signal(signal.SIGINT)
    server.finish().failed("backend host", "told to stop")


@pytest.mark.parametrize(
    "call, name", [(LANDLOCK_CREATE_RULESET, "Landlock"), (SECCOMP, "seccomp")]
)
def test_without_a_protection_only_the_owner_is_served_unless_the_admin_agrees(
    user_without, start_server, clang19, call, name
):
    user = user_without(call)
    serve(user).failed(f"{name} is not available", "--sandbox best-effort")

    server = start_server(user=user, options=("--sandbox", "best-effort"))
    server.process.wait_for_stderr(f"incomplete: {name} is not available")
    assert server.run(build(clang19, "smoke.c")).succeeded().stdout == SMOKE_OUTPUT

    options = ("--private", user.key, "--listen", "127.0.0.1:0", "--backend", "host")
    private = user.start(user.product.daemon, "serve", *options)
    private.wait_for_output("listening on")
    private.send_signal(signal.SIGTERM)
    private.finish().succeeded().said(f"incomplete: {name} is not available")


@exact
def test_seccomp_alone_covers_what_old_landlock_does_not(
    user_without, start_server, attempt, document, on_attributes, on_network, on_process
):
    user = user_without(LANDLOCK_CREATE_RULESET)
    server = start_server(user=user, options=("--sandbox", "best-effort"))
    assert not failed(attempt(server, ("read", document))), "Landlock should be off"
    attempts = (*on_attributes, *on_network, *on_process, *STARTING, ("hide_memory", ""))
    assert not allowed(attempt(server, *attempts))


@pytest.mark.threaded
def test_a_driver_may_pin_its_own_threads_by_number(confined, attempt):
    assert not failed(attempt(confined("hsa"), ("pin_own_thread", "")))
