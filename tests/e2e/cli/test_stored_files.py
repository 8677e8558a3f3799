"""Files that the first release wrote or documented still open, and are not rewritten.

Never edit those in stored_files/ to suit the product. Their keys protect nothing.
"""

import re
import signal
from pathlib import Path

STORED = Path(__file__).with_name("stored_files")


def install(name, directory, placeholder, value):
    """Copies one side's files, and returns what would show that one was written again."""
    directory.mkdir(parents=True)
    for path in (STORED / name).iterdir():
        (directory / path.name).write_text(path.read_text().replace(placeholder, value))
        (directory / path.name).chmod(0o600)
    return {path: identity(path) for path in directory.iterdir()}


def identity(path):
    return path.read_bytes(), path.stat().st_ino, path.stat().st_mtime_ns


def public_key(name):
    return re.search(r"^# (omr1_\S+)$", (STORED / name / "key").read_text(), re.M)[1]


def test_first_releases_files_open_unchanged(user, tmp_path, smoke):
    state = tmp_path / "state"
    config = ("--config", state / "server.conf")
    files = install("server", state, "/STATE", str(state))
    server = user.start(user.product.daemon, "serve", *config)
    try:
        server.wait_for_output("\n")
        address = server.stdout.split()[-1]
        assert address.startswith(public_key("server") + "@127.0.0.1:")
        files |= install("client", user.config, "PORT", address.rpartition(":")[2])

        assert user.key == public_key("client")
        assert user.omp_remote("devices").succeeded().stdout.count(" host ") == 3
        user.offload("lab", smoke).succeeded()
        user.omp_remote("add", "lab", address).succeeded()
        user.omp_remoted("authorize", user.key, "alice@laptop", *config).succeeded()
        server.wait_for_stderr("of alice@laptop started")
        server.send_signal(signal.SIGHUP)
        server.wait_for_stderr(f"reloaded {state}/server.conf")
    finally:
        server.send_signal(signal.SIGINT)
    assert "at a restart" not in server.finish().succeeded().stderr
    assert {path: identity(path) for path in files} == files
