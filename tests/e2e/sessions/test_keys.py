"""The authorised keys may be missing, wrong, half written or slow; only a revocation ends work."""

import os
import shutil
import time

import pytest

from harness.cache import files_under
from harness.net.faulty_proxy import UP, Cut
from harness.process import wait_until
from harness.product import Product
from harness.scripted_program import ScriptedProgram

NOBODY = 65534
CACHING = {"LIBOMPTARGET_REMOTE_CACHE": "on"}


@pytest.fixture
def keys(server):
    return server.state / "authorized_keys"


@pytest.mark.parametrize("state", ["missing", "empty"])
def test_absent_file_keeps_sessions(server, user, keys, proxy_to, smoke, state):
    proxy, address = proxy_to(server)
    steps = ScriptedProgram(user, address)
    keys.unlink() if state == "missing" else keys.write_text("")
    server.process.wait_for_stderr(f"until this is mended: {keys} is {state}", timeout=10)
    server.run(smoke).failed("file of authorised keys is missing or wrong")
    proxy.plan(Cut(UP, 0))
    steps.take("uld")
    steps.finish().said("reconnected")


def test_file_that_is_still_being_written_keeps_sessions(server, user, keys):
    steps, before = ScriptedProgram(user, server.address), keys.read_text()
    with open(keys, "w") as script_output:
        print("# made by a slow script", file=script_output, flush=True)
        time.sleep(2)
        script_output.write(before)
    steps.take("uld")
    steps.finish()


@pytest.mark.unsanitized  # There, a command may take longer than the file takes to settle.
def test_rebuilding_the_file_key_by_key_keeps_sessions(server, user, keys, new_user):
    steps, key, colleague = (
        ScriptedProgram(user, server.address),
        user.key,
        new_user("colleague").key,
    )
    keys.write_text("")
    server.manage("authorize", colleague, "colleague").succeeded()
    server.manage("authorize", key, "tester").succeeded()
    steps.take("uld")
    steps.finish()


def test_revoking_the_last_key_ends_its_sessions(server, user, smoke):
    steps = ScriptedProgram(user, server.address)
    server.manage("revoke", "tester").succeeded()
    assert server.sessions() == []
    steps.fails("revoked the key")
    server.run(smoke).failed("your key is not authorised")


def test_wrong_line_affects_only_keys_that_have_no_other(server, keys, new_user, smoke):
    keys.write_text("omr1_cut-short colleague\n" + keys.read_text())
    server.run(smoke).succeeded()
    result = new_user("colleague").offload(server.address, smoke)
    result.failed("cannot tell whether your key is authorised", "log")
    server.process.wait_for_stderr(f"{keys}:1: ")


def test_disk_that_hangs_holds_up_no_session(server, user, keys, new_user, smoke):
    steps = ScriptedProgram(user, server.address)
    os.mkfifo(keys.with_name("hangs"))
    keys.with_name("hangs").rename(keys)
    new_user("stranger").offload(server.address, smoke, timeout=10).failed("cannot tell whether")
    server.run(smoke).succeeded()
    steps.take("uld")
    steps.finish()


@pytest.fixture
def service(user, product, new_user):
    """Starts a server as nobody, with its keys in a directory of root's."""
    admin = new_user("service")
    tree = Product(admin.home / "installed")
    shutil.copytree(product.prefix / "bin", tree.prefix / "bin")
    shutil.copytree(product.private, tree.private, symlinks=True)
    admin.home.parent.chmod(0o711)
    state, keys = admin.home / "state", admin.home / "clients"
    state.mkdir()
    os.chown(state, NOBODY, NOBODY)
    options = ("--state-dir", state, "--authorized-keys", keys)
    admin.omp_remoted("authorize", user.key, "me", *options).succeeded()

    serve = ("serve", *options, "--backend", "host", "--listen", "127.0.0.1:0")
    process = admin.start(tree.daemon, *serve, user=NOBODY, group=NOBODY, extra_groups=[])
    process.wait_for_output("\n")
    yield keys, process.stdout.split()[-1], lambda *words: admin.omp_remoted(*words, *options)
    process.send_signal(2)
    process.finish().succeeded()


@pytest.mark.root
@pytest.mark.unsanitized  # Its log is in a directory that only root can write.
def test_root_edits_a_file_that_the_server_can_still_read(service, user, new_user):
    keys, address, manage = service
    os.chown(keys, 0, NOBODY)
    keys.chmod(0o640)
    steps = ScriptedProgram(user, address)
    manage("authorize", new_user("colleague").key, "colleague").succeeded()
    manage("revoke", "me").succeeded()
    steps.fails("revoked the key")
    status = keys.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (0, NOBODY, 0o640)


@pytest.mark.root
@pytest.mark.unsanitized
def test_a_writer_is_noticed_in_a_file_that_the_server_does_not_own(service, user):
    keys, address, _ = service
    os.chown(keys, 0, NOBODY)
    keys.chmod(0o640)
    steps, before = ScriptedProgram(user, address), keys.read_text()
    with open(keys, "w") as script_output:
        print("# made by a slow script", file=script_output, flush=True)
        time.sleep(3)
        script_output.write(before)
    steps.take("uld")
    steps.finish()


@pytest.mark.root
@pytest.mark.unsanitized
def test_revoking_fails_if_the_server_cannot_read_the_file(service):
    keys, _, manage = service
    os.chown(keys, 0, 0)
    manage("revoke", "me").failed("the running server cannot act on it", "Permission denied")


def fill_cache(server, user):
    """Returns the key's directories: of blocks, and of what a backend has compiled."""
    steps = ScriptedProgram(user, server.address, env=CACHING)
    steps.take("u")
    steps.finish()
    blocks, compiled = (server.state / f"cache/{x}/{user.key}" for x in (".", "backends/spirv"))
    wait_until(lambda: sum(map(len, files_under(blocks).values())) > 256 << 10, "the blocks")
    compiled.mkdir(parents=True)
    (compiled / "snapshot").write_text("kernels")
    return blocks, compiled


@pytest.mark.parametrize("means", ["command", "editor", "command with no server"])
def test_revoking_deletes_that_keys_cached_data_alone(doomed_server, user, new_user, means):
    server, leaver = doomed_server(), new_user("leaver")
    before = (server.state / "authorized_keys").read_text()
    server.manage("authorize", leaver.key, "leaver").succeeded()
    kept, deleted = fill_cache(server, user), fill_cache(server, leaver)
    if means == "command with no server":
        server.stop().succeeded()
    if means == "editor":
        (server.state / "authorized_keys").write_text(before)
    else:
        server.manage("revoke", "leaver").succeeded()
    try:
        wait_until(lambda: not any(map(os.path.exists, deleted)), "the deletion", timeout=15)
    finally:
        server.stop().succeeded()
    assert all(map(files_under, kept))
