"""The files that people edit read alike however they were typed, and a mistake gives its line."""

import os
import signal

import pytest

from harness.scripted_program import ScriptedProgram

TYPINGS = {
    "plain": lambda lines: "\n".join(lines) + "\n",
    "no-last-newline": "\n".join,
    "crlf": lambda lines: "\r\n".join(lines) + "\r\n",
    "bom": lambda lines: "\ufeff" + "\n".join(lines) + "\n",
    "blank-lines": lambda lines: "\n \n" + "\n\n\t\n".join(lines) + "\n\n",
    "comments": lambda lines: "# first\n" + "".join(f"{line} # why\n  # so\n" for line in lines),
    "spaces": lambda lines: "".join(" \t" + line.replace(" ", " \t ") + "  \n" for line in lines),
}


@pytest.fixture
def config(tmp_path):
    return tmp_path / "server.conf"


@pytest.mark.parametrize("typing", TYPINGS.values(), ids=TYPINGS)
def test_all_three_files_read_the_same(start_server, user, config, typing):
    def write(path, *lines):
        path.write_bytes(typing(lines).encode())

    write(config, "backend = host:3", "max-sessions = 5")
    server = start_server(backend=None, options=["--config", config])
    write(server.state / "authorized_keys", f"{server.key} other", f"{user.key} me")
    write(user.config / "servers", f"node {server.address}", f"spare {server.key}@127.0.0.1:1")
    assert user.omp_remote("devices").succeeded().stdout.count(" host ") == 3
    server.process.wait_for_stderr("of me started")


@pytest.mark.parametrize("line", ["state-dir={}", "state-dir ={}", 'state-dir= "{}"'])
def test_value_may_have_spaces_and_quotes(user, config, tmp_path, line):
    config.write_text(line.format(tmp_path / "a  b#c"))
    user.omp_remoted("key", "--config", config).succeeded()
    assert (tmp_path / "a  b#c/key").exists()


@pytest.mark.parametrize(
    "line, cause",
    [
        ("max-sesions = 4", "unknown option 'max-sesions'; did you mean max-sessions?"),
        ("max_sessions = 4", "did you mean max-sessions?"),
        ("--max-sessions = 4", "did you mean max-sessions?"),
        ("max-sessions 4", "is not `name = value`"),
        ("[server]", "is not `name = value`"),
        ("max-sessions =", "has no value"),
        ("max-sessions = many", "max-sessions is 'many'; give a whole number"),
        ("max-sessions = 0", "give 1 or more"),
        ("resume-for = -1", "resume-for is '-1'"),
        ("resume-for = 10 fortnights", "such as 10m"),
        ("memory-limit = lots", "memory-limit is 'lots'"),
        ("metrics = 9745", "give HOST:PORT"),
        ("listen = a:b", "the port in 'a:b'"),
        ("backend = cuda", "set on line 2 too"),
        ("cache-dir = ~/cache", "give the whole path"),
        ('cache-dir = "/cache', "the quote is not closed"),
        ("owner = 1", "belongs on the command line"),
        ("\x1b[2J = 1", "unknown option '\\x1b[2J'"),
    ],
)
def test_mistake_gives_file_line_and_cause(user, config, line, cause):
    config.write_text(f"# comment\nbackend = host\n{line}\n")
    result = user.omp_remoted("serve", "--config", config).failed(f"{config}:3: ", cause)
    assert result.status == 2


def test_file_that_is_missing_or_not_text_is_refused(user, config):
    user.omp_remoted("serve", "--config", config).failed("no configuration file", config)
    config.write_text("backend = host\n", encoding="utf-16")
    user.omp_remoted("serve", "--config", config).failed(config, "UTF-8")


def test_command_line_wins(start_server, user, config):
    config.write_text("backend = host:3\n")
    server = start_server(backend="host:2", options=["--config", config])
    assert user.omp_remote("devices", "--server", server.address).stdout.count(" host ") == 2


@pytest.mark.root
def test_revoke_finds_the_cache_that_the_file_names(user, config, tmp_path):
    config.write_text(f"state-dir = {tmp_path}/state\ncache-dir = {tmp_path}/blocks\n")
    (tmp_path / "blocks" / user.key).mkdir(parents=True)
    user.omp_remoted("authorize", user.key, "me", "--config", config).succeeded()
    user.omp_remoted("revoke", "me", "--config", config).succeeded()
    assert not (tmp_path / "blocks" / user.key).exists()


def test_system_file_applies_however_its_state_directory_is_spelled(user, tmp_path):
    etc, state, keys = tmp_path / "etc", tmp_path / "state", tmp_path / "clients"
    (etc / "omp-remote").mkdir(parents=True)
    (etc / "omp-remote/server.conf").write_text(f"state-dir = {state}\nauthorized-keys = {keys}\n")
    state.mkdir()
    enter = ("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', etc)
    for directory, name in (f"{state}/", "shared"), (tmp_path / "another", "apart"):
        command = ("authorize", user.key, name, "--state-dir", directory)
        user.run(*enter, user.product.daemon, *command).succeeded()
    assert keys.read_text() == f"{user.key} shared\n"


def test_sighup_reloads_limits_and_survives_a_mistake(start_server, user, config, smoke):
    def reload(text, answer):
        config.write_text(text)
        server.process.send_signal(signal.SIGHUP)
        server.process.wait_for_stderr(answer)

    config.write_text("max-sessions = 1\n")
    server = start_server(options=["--config", config])
    steps = ScriptedProgram(user, server.address)
    reload("max-sessions = two\n", f"not reloaded, so the options stay as they were: {config}:1")
    server.run(smoke).failed("--max-sessions is 1")
    reload("max-sessions = 2\ncache-size = 1G\n", "cache-size takes effect only at a restart")
    server.run(smoke).succeeded()
    steps.take("uld")
    steps.finish()


def test_keys_may_come_from_elsewhere(start_server, user, tmp_path, smoke):
    key = user.omp_remoted("key", "--state-dir", tmp_path).succeeded().stdout.strip()
    (tmp_path / "key").chmod(0o440)
    (tmp_path / "clients").write_text(f"{user.key} from-a-secret\n")
    options = ["--key-file", tmp_path / "key", "--authorized-keys", tmp_path / "clients"]
    server = start_server(options=options)
    server.run(smoke).succeeded()
    assert server.key == key
    server.process.wait_for_stderr("of from-a-secret started")

    (tmp_path / "key").chmod(0o444)
    user.omp_remoted("key", *options).failed("others can read the secret key")


@pytest.mark.parametrize(
    "name, mode, cause",
    [("key", 0o640, "others can read"), ("authorized_keys", 0o666, "anyone can add a key")],
)
def test_exposed_key_file_is_refused(user, tmp_path, name, mode, cause):
    state = ("--state-dir", tmp_path)
    user.omp_remoted("key", *state).succeeded()
    user.omp_remoted("authorize", user.key, "me", *state).succeeded()
    assert os.stat(tmp_path / name).st_mode & 0o777 == 0o600
    (tmp_path / name).chmod(mode)
    user.omp_remoted("serve", *state).failed(cause, tmp_path / name, "chmod 600")
