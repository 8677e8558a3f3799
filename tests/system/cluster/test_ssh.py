"""`--ssh`, through a real sshd."""

import json
import os
import signal
import time

import pytest

from harness.process import descendants, wait_until
from harness.programs import SMOKE_OUTPUT, build

MIB = 1 << 20


@pytest.fixture
def mover(clang19):
    return build(clang19, "cache.c")


def start_accumulate(client, accumulate, *options):
    process = client.start("run", *options, "--", accumulate)
    process.wait_for_output("1000 on login\n")
    return process


def kill_ssh(client):
    (ssh,) = client.ssh
    os.kill(ssh, signal.SIGKILL)


def test_first_run_uploads_the_server_and_the_second_does_not(newcomer, account, smoke):
    first = newcomer.run("run", "--", smoke).succeeded().said("uploading the server")
    second = newcomer.run("run", "--", smoke).succeeded()
    assert (first.stdout, second.stdout, second.stderr) == (SMOKE_OUTPUT, SMOKE_OUTPUT, "")
    assert (len(account.uploads), account.logins) == (1, 2)


def test_block_cache_carries_over(client, mover):
    command = ("run", "--", mover, "upload", 16 * MIB)
    sent = [client.bytes_sent]
    for _ in range(2):
        client.run(*command, env={"LIBOMPTARGET_REMOTE_CACHE": "on"}).succeeded()
        client.account.await_nothing_left()
        sent.append(client.bytes_sent)
    assert sent[1] - sent[0] > 16 * MIB and sent[2] - sent[1] < MIB


def test_large_transfers_both_ways(client, mover):
    client.run("run", "--", mover, "send_back_download", 48 * MIB).succeeded()


def test_other_commands(client, smoke):
    devices = json.loads(client.run("devices", "--json", backend="host:3").succeeded().stdout)
    assert [(device["server"], device["backend"]) for device in devices] == [("login", "host")] * 3
    assert "-fopenmp-targets=x86_64" in client.run("cflags").succeeded().stdout
    assert "runs on device 0" in client.run("inspect", smoke).succeeded().stdout
    assert client.account.logins == 3


def test_paths_and_options_with_spaces_and_quotes(newcomer, account, smoke):
    directory, cache = """a 'b' "c" $(d) `e` \\ ! *""", """it's a "cache" $HOME; `x` & *"""
    serve = """--cache-dir 'it'\\''s a "cache" $HOME; `x` & *' --cache-size="1 GiB" """
    options = ("--remote-dir", f"~/{directory}", "--serve-options", serve)
    assert newcomer.run("run", *options, "--", smoke).succeeded().stdout == SMOKE_OUTPUT
    assert {path.name for path in account.home.iterdir()} == {".cshrc", ".ssh", directory, cache}


def test_host_entry_that_was_made_for_tunnels(client, smoke):
    client.configure(
        "IgnoreUnknown UseKeychain\nUseKeychain yes\n"
        "SessionType none\nStdinNull yes\nForkAfterAuthentication yes\n"
    )
    assert client.run("run", "--", smoke).succeeded().stdout == SMOKE_OUTPUT


def test_setup_runs_in_a_login_shell(client, account):
    account.write(".profile", 'module() { [ "$2" = rocm ] && touch "$HOME/$1 $2"; }\n')
    client.run("devices", "--setup", "read -r line; module load 'rocm'").succeeded()
    assert (account.home / "load rocm").exists()
    result = client.run("devices", "--setup", "echo Trying; module load none")
    result.failed("did not start", "Trying", "--setup ended with status 1")


def test_jump_host_and_settings_meant_for_interactive_logins(client, account, smoke):
    client.configure(
        "Host jump\nPort 2222\n"
        "Host cluster\nProxyJump jump\nRequestTTY force\nRemoteCommand tmux\n"
        "LocalForward 1234 localhost:1234\nExitOnForwardFailure yes\n"
    )
    assert client.run("run", "--", smoke).succeeded().stdout == SMOKE_OUTPUT
    assert account.logins == 2


def test_shared_connection_serves_several_runs(client, account, accumulate):
    client.configure(f"ControlMaster auto\nControlPath {client.user.home}/s\nControlPersist yes\n")
    for _ in range(2):
        start_accumulate(client, accumulate).finish().succeeded()
        wait_until(lambda: set(account.processes().values()) == {"sshd"}, "the run's end")
    assert account.logins == 1
    client.user.run("ssh", "-F", client.config, "-O", "exit", "cluster").succeeded()


def test_program_keeps_its_input_and_status_and_has_no_children(client, clang19):
    program = build(clang19, "processes.c")
    script = 'read -r line; echo "$line"; "$0" wait_for_children; exit 42'
    command = client.command("run", "--", "sh", "-c", script, program)
    result = client.user.run("sh", "-c", 'echo typed | "$@"', "sh", *command)
    assert result.status == 42 and result.stdout.startswith("typed\npid "), result
    client.run("run", "--", program, "wait_for_children").succeeded()


def test_programs_share_the_tunnel(client, smoke):
    result = client.run("run", "--", "sh", "-c", '"$0" & "$0" & "$0"; wait', smoke).succeeded()
    assert result.stdout == SMOKE_OUTPUT * 3


def test_session_survives_a_killed_ssh(client, account, accumulate):
    process = start_accumulate(client, accumulate)
    for total in (2000, 3000):
        kill_ssh(client)
        process.tell("\n")
        process.wait_for_output(f"{total} on login\n")
    process.finish().succeeded().said("logging in again")
    assert account.logins == 3


def test_transfers_survive_a_killed_ssh(client, mover):
    command = ("run", "--", mover, "upload_until_input_ends", 16 * MIB)
    process = client.start(*command, env={"LIBOMPTARGET_REMOTE_CACHE": "off"})
    process.wait_for_output("round 1\n")
    kill_ssh(client)
    process.wait_for_output(f"round {process.stdout.count('round') + 2}\n")
    process.finish().succeeded().said("logging in again")


def test_first_offload_waits_for_ssh_to_come_back(client, smoke):
    process = client.start("run", "--", "sh", "-c", 'echo started; read -r line; exec "$0"', smoke)
    process.wait_for_output("started\n")
    working = client.config.read_text()
    client.configure("Port 1\n")
    kill_ssh(client)
    process.wait_for_stderr("refused")
    process.tell("\n")
    wait_until(lambda: descendants(os.getpid(), "omp-remote-link"), "the link")
    time.sleep(5)  # longer than it would give any other server to answer
    client.config.write_text(working)
    assert process.finish().succeeded().stdout == "started\n" + SMOKE_OUTPUT


@pytest.mark.unsanitized  # slow
def test_ssh_that_falls_silent_is_replaced(client, accumulate):
    process = start_accumulate(client, accumulate, "--resume-for", "40")
    os.kill(*client.ssh, signal.SIGSTOP)
    process.tell("\n")
    process.wait_for_output("2000 on login\n")
    process.finish().succeeded().said("logging in again")


def test_both_ends_give_up_on_an_ssh_that_does_not_come_back(client, account, accumulate):
    process = start_accumulate(client, accumulate, "--resume-for", "2")
    client.configure("Port 1\n")
    kill_ssh(client)
    account.await_nothing_left()
    process.wait_for_stderr("refused")
    process.tell("\n")
    process.finish().failed("did not come back")


def test_login_that_lands_on_another_machine_is_tried_again(client, account, accumulate):
    process = start_accumulate(client, accumulate)
    once = '[ "$1" = -n ] && mkdir "$HOME/once" 2>/dev/null && exec echo login2'
    account.fake_command("uname", f'{once}; exec /usr/bin/uname "$@"')
    kill_ssh(client)
    process.tell("\n")
    assert process.finish().succeeded().stdout.endswith("2000 on login\n")
    assert account.logins == 3


@pytest.mark.parametrize(
    "victim, message",
    [("omp-remoted", "the server on login has stopped"), ("omp-remote-login-agent", "has gone")],
)
def test_death_at_the_far_end_is_no_dropped_connection(
    client, account, accumulate, victim, message
):
    process = start_accumulate(client, accumulate)
    for pid in account.processes(victim):
        os.kill(pid, signal.SIGKILL)
    account.await_nothing_left()
    process.tell("\n")
    process.finish().failed(message)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_signal_to_the_whole_job_leaves_nothing(client, account, accumulate, number):
    process = start_accumulate(client, accumulate)
    os.killpg(process.pid, number)
    assert process.finish().status == -number
    account.await_nothing_left()
    assert account.logins == 1


def test_program_and_ssh_killed_together_leave_nothing(client, accumulate):
    process = start_accumulate(client, accumulate)
    (tunnel,) = descendants(os.getpid(), "omp-remote-tunnel")
    os.kill(tunnel, signal.SIGSTOP)
    kill_ssh(client)
    process.send_signal(signal.SIGKILL)
    process.finish()
    os.kill(tunnel, signal.SIGCONT)
    client.account.await_nothing_left()


def test_cpu_is_never_offered_unasked(client, account):
    account.set_variables(CUDA_VISIBLE_DEVICES=-1, ROCR_VISIBLE_DEVICES=-1)
    result = client.run("run", "--", "echo", "ran", backend=None)
    assert result.failed("no GPU was found", "--backend host").stdout == ""


def test_failed_login_is_explained(client):
    client.identity.unlink()
    client.run("devices").failed("Permission denied", "cannot get a shell on cluster")
    client.run("devices", env={"LIBOMPTARGET_REMOTE_SSH": "absent"}).failed("cannot run absent")
