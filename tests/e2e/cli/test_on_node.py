"""`run --on-node`, with a shell in the place of ssh. tests/system has real logins and old nodes."""

import json
import os
import random
import shlex
import signal

import pytest

from harness.process import is_alive, proc_status, wait_until
from harness.programs import SMOKE_OUTPUT, build, source_of

# The node's program must start with the laptop's own libraries, which a sanitizer's are not.
pytestmark = pytest.mark.unsanitized

AS_SSH = "sh -c 'exec env -i PATH=/usr/bin:/bin OMP_OF_THE_NODE=1 sh'"


class Node:
    def __init__(self, user, directory):
        self.user, self.directory = user, directory
        options = ("--ssh", "node", "--backend", "host", "--remote-dir", directory)
        self.command = (user.product.client, "run", "--on-node", *options)
        user.env["LIBOMPTARGET_REMOTE_SSH"] = AS_SSH

    def start(self, *arguments, **options):
        return self.user.start(*self.command, *arguments, **options)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).finish()

    def in_shell(self, script, *arguments):
        """Runs a script in which "$@" is the command."""
        return self.user.run("bash", "-c", script, "bash", *self.command, *arguments)

    @property
    def runs(self):
        return list((self.directory / "runs").iterdir())


@pytest.fixture(scope="module")
def remote_dir(tmp_path_factory):
    """The tests share it, so that they upload once."""
    return tmp_path_factory.mktemp("node") / "with space"


@pytest.fixture
def node(user, remote_dir):
    user.run("sh", "-c", 'rm -rf "$0"/runs/*', remote_dir).succeeded()
    return Node(user, remote_dir)


@pytest.fixture
def program(clang19):
    return build(clang19, "on_node.c")


def test_program_runs_and_leaves_nothing(node, smoke):
    assert node.run("--", smoke).succeeded().stdout == SMOKE_OUTPUT
    wait_until(lambda: not node.runs, "the run's directory to go")


def test_program_that_links_the_library_in(node, product, clang19):
    program = build(clang19, "smoke.c", *product.link_flags)
    assert node.run("--", program).succeeded().stdout == SMOKE_OUTPUT


def test_name_and_arguments_arrive_unchanged(node, program):
    word = "a 'b' \"c\" $d\n\\e *"
    result = node.run("--", program, "describes_itself", word).succeeded()
    assert result.stdout == f"on_node 1 [{word}] terminal=0\n"


def test_only_openmps_variables_and_the_named_ones_go(node, program):
    env = {"OMP_ONE": 1, "LIBOMPTARGET_TWO": 2, "NAMED": "a b", "SECRET": 3}
    options = ("--env", "NAMED", "--env", "GIVEN=4")
    shown = node.run(*options, "--", program, "shell", "env", env=env).succeeded().stdout
    assert {"OMP_ONE=1", "LIBOMPTARGET_TWO=2", "NAMED=a b", "GIVEN=4"} <= set(shown.splitlines())
    assert "SECRET" not in shown and "OMP_OF_THE_NODE" not in shown


def test_streams_and_status(node, program):
    command = ("--", program, "shell", "echo 1; echo 2 >&2; echo 3; exit 7")
    result = node.run(*command).said("2\n", "add --send PATH")
    assert (result.status, result.stdout) == (7, "1\n3\n")
    assert "1\n2\n3\n" in node.run(*command, merge_output=True).stdout


def test_program_converses_through_its_streams(node, program):
    process = node.start("--", program, "doubles_its_input")
    process.tell("21\n")
    process.wait_for_output("42\n")
    process.tell("4\n")
    assert process.finish().succeeded().stdout == "42\n8\n"


def test_much_input_and_output_pass_whole(node, user, program):
    (user.home / "in").write_bytes(data := random.randbytes(20 << 20))
    node.in_shell('cat in | "$@" | cat >out', "--", program, "shell", "cat").succeeded()
    assert (user.home / "out").read_bytes() == data


def test_a_file_as_input_keeps_what_the_program_did_not_read(node, user, program):
    (user.home / "in").write_text("first\nsecond\n")
    result = node.in_shell('{ "$@"; cat; } <in', "--", program, "shell", "read a; echo got $a")
    assert result.succeeded().stdout == "got first\nsecond\n"


def test_a_file_as_input_can_be_read_again(node, user, program):
    (user.home / "in").write_text("all\n")
    result = node.in_shell('"$@" <in', "--", program, "shell", "cat; cat /dev/stdin")
    assert result.succeeded().stdout == "all\nall\n"


def test_output_that_cannot_be_written_is_a_failure(node, program):
    result = node.in_shell('"$@" >/dev/full', "--", program, "describes_itself", "")
    result.failed("cannot write the program's output: No space left")


def test_a_terminal_stays_a_terminal(node, program):
    command = shlex.join(map(str, (*node.command, "--", program, "describes_itself", "")))
    assert "terminal=1" in node.user.run("script", "-qec", command, "/dev/null").succeeded().stdout


def test_a_closed_output_ends_the_program(node, program):
    result = node.in_shell('"$@" | head -n 1; echo $PIPESTATUS', "--", program, "prints_for_ever")
    assert result.stdout == f"more\n{128 + signal.SIGPIPE}\n" and "--send" not in result.stderr


def start_waiting(node, program):
    process = node.start("--", program, "waits_for_a_signal")
    process.wait_for_output("paused\n")
    return process, int(process.stdout.split()[0])


@pytest.mark.parametrize(
    "number, status",
    [(signal.SIGUSR1, signal.SIGUSR1), (signal.SIGINT, -signal.SIGINT), (signal.SIGKILL, -9)],
)
def test_signals_reach_the_program(node, program, number, status):
    process, there = start_waiting(node, program)
    process.send_signal(number)
    assert process.finish().status == status
    wait_until(lambda: not is_alive(there), "the program to end")


def test_a_second_signal_ends_a_run_whose_node_is_silent(node, program):
    process, there = start_waiting(node, program)
    runner = int(proc_status(there)["PPid"])
    os.kill(runner, signal.SIGSTOP)
    wait_until(lambda: process.send_signal(signal.SIGINT) or process.stderr, "it to give up")
    os.kill(runner, signal.SIGCONT)
    process.finish().failed("has not answered a signal", "are kept in")
    wait_until(lambda: not is_alive(there), "the program to end")


def test_program_stops_and_continues(node, program):
    process, there = start_waiting(node, program)
    for number, state in (signal.SIGTSTP, "T"), (signal.SIGCONT, "S"):
        process.send_signal(number)
        wait_until(
            lambda: {proc_status(p)["State"][0] for p in (there, process.pid)} == {state}, state
        )
    process.send_signal(signal.SIGTERM)
    assert process.finish().status == -signal.SIGTERM


def test_a_daemon_is_not_left_running(node, program):
    result = node.run("--", program, "shell", "setsid sleep 100 & echo $!").succeeded()
    assert not is_alive(int(result.stdout))


def test_only_what_is_named_is_sent(node, user, program, tmp_path):
    for name in ("in/deep/a", "in/b", "other/c", "other/d", "secret"):
        (user.home / name).parent.mkdir(parents=True, exist_ok=True)
        (user.home / name).write_text(name)
    (user.home / "in/link").symlink_to("../secret")
    (tmp_path / "outside").touch()
    options = ("--send", "in/", "--send", "./other/c", "--send", tmp_path / "outside")
    result = node.run(*options, "--", program, "shell", "stat -c %a .; find . ! -type d | sort")
    assert result.succeeded().said("in/link is not a plain file").stdout.split() == [
        "700",
        "./in/b",
        "./in/deep/a",
        "./other/c",
        "./outside",
    ]


def test_a_failure_suggests_the_missing_file(node, user, program):
    (user.home / "false").touch()
    node.run("--", program, "shell", "false").failed("add --send false")
    node.run("--", program, "shell", "/bin/false").failed("its name there: ./false")


def test_made_and_changed_files_come_back(node, user, program):
    for name in ("changed", "same"):
        (user.home / name).write_text("old\n")
    before = (user.home / "same").stat()
    script = "echo new >>changed; mkdir -p a/b empty; echo made >a/b/c; chmod +x a/b/c; ln -s / up"
    result = node.run("--send", "changed", "--send", "same", "--", program, "shell", script)
    result.succeeded().said("up is not a plain file")
    assert (user.home / "changed").read_text() == "old\nnew\n"
    assert (user.home / "a/b/c").read_text() == "made\n" and os.access(user.home / "a/b/c", os.X_OK)
    assert (user.home / "same").stat().st_ino == before.st_ino and (user.home / "empty").is_dir()
    assert not (user.home / "up").is_symlink() and not (user.home / "changed~").exists()


def test_files_come_back_after_a_crash(node, user, program):
    assert node.run("--", program, "crashes_after_writing").status == -signal.SIGABRT
    assert (user.home / "partial").read_text() == "8"


def test_a_file_that_changed_here_is_kept(node, user, program):
    (user.home / "sent").write_text("old")
    script = "echo paused; read line; echo -n node | tee sent >made"
    process = node.start("--send", "sent", "--", program, "shell", script)
    process.wait_for_output("paused\n")
    for name in ("sent", "made"):
        (user.home / name).write_text("own")
    process.finish().succeeded().said("sent has changed here", "made has changed here")
    for name in ("sent", "made"):
        assert [(user.home / n).read_text() for n in (name, f"{name}.on-node")] == ["own", "node"]


def test_a_file_that_was_not_sent_is_backed_up(node, user, program):
    (user.home / "log").write_text("earlier\n")
    node.run("--", program, "shell", "echo later >>log").succeeded().said("is now log~")
    assert [(user.home / name).read_text() for name in ("log~", "log")] == ["earlier\n", "later\n"]
    node.run("--", program, "shell", "echo last >>log").succeeded().said("is now log~.2")
    assert [(user.home / name).read_text() for name in ("log~", "log~.2")] == [
        "earlier\n",
        "later\n",
    ]


def test_a_file_above_the_working_directory_is_kept_on_the_node(node, program):
    node.run("--", program, "shell", "echo x >../out").failed("../out cannot come back", "kept in")
    assert [(run / "out").read_text() for run in node.runs] == ["x\n"]


def test_nothing_is_written_through_a_link(node, user, program, tmp_path):
    (tmp_path / "target").write_text("mine")
    (user.home / "out").symlink_to(tmp_path)
    (user.home / "file").symlink_to(tmp_path / "target")
    result = node.run("--", program, "shell", "mkdir out; echo x | tee file >out/new")
    result.failed("out/new cannot be stored here", "the program's files are kept in")
    assert [path.name for path in tmp_path.iterdir()] == ["target"]
    assert (tmp_path / "target").read_text() == "mine"
    assert [(run / "work/out/new").read_text() for run in node.runs] == ["x\n"]


def test_reports_arrive_where_they_were_asked_for(node, program, tmp_path):
    env = {"LIBOMPTARGET_REMOTE_REPORT_JSON": tmp_path / "r.json", "LIBOMPTARGET_PROFILE": "trace"}
    result = node.run("--report", "--", program, "needs_results", env=env).succeeded()
    assert "--on-node" not in result.said("report on on_node", "on_node.c:", "node already").stderr
    assert json.loads((tmp_path / "r.json").read_text())["launches"] == 20
    assert json.loads((node.user.home / "trace").read_text())["traceEvents"]


def test_a_rebuild_sends_only_what_changed(user, clang19, program, tmp_path):
    node = Node(user, tmp_path / "node")
    node.run("--", program, "describes_itself", "").succeeded().said("sending the program's files")
    stored = set((node.directory / "files").iterdir())
    rebuilt = build(clang19, "on_node.c", "-DVERSION=2")
    result = node.run("--", rebuilt, "describes_itself", "").succeeded()
    (added,) = set((node.directory / "files").iterdir()) - stored
    assert (result.stdout[:9], result.stderr) == ("on_node 2", "")
    assert added.read_bytes() == rebuilt.read_bytes()

    added.write_bytes(program.read_bytes())  # A damaged copy is sent again.
    assert node.run("--", rebuilt, "describes_itself", "").stdout.startswith("on_node 2")


def test_the_programs_own_libraries_go_with_it(node, user, clang19):
    source = source_of("client_only.c")
    user.run("gcc", "-shared", "-fPIC", source, "-o", "libclient.so").succeeded()
    program = build(clang19, "uses_client_only.c", f"-L{user.home}", "-lclient")
    node.run("--", program, env={"LD_LIBRARY_PATH": user.home}).succeeded()
    node.run("--", program).failed("needs libclient.so, which is not found")


def test_what_cannot_work_is_refused_with_the_reason(node, user, server, smoke):
    (user.home / "script").write_text("#!/bin/sh\n")
    (user.home / "script").chmod(0o755)
    node.run("--", "./script").failed("is a script")
    node.run("--send", "absent", "--", smoke).failed("cannot send absent")
    node.run("--env", "UNSET", "--", smoke).failed("UNSET", "it is not set")
    run = ("run", "--on-node", "--server", server.address, "--", smoke)
    user.omp_remote(*run).failed("a --server gives none")
    user.omp_remote("run", "--on-node", "--", smoke).failed("--on-node needs --ssh or --slurm")
    user.omp_remote("run", "--send", "script", "--", smoke).failed("--send needs --on-node")
