"""The reporter leaves whole files however the program ends, and never costs it its results."""

import json
import os
import signal

import pytest

from harness.process import descendants, is_alive, wait_until
from harness.programs import start_paused

FILES = {"LIBOMPTARGET_REMOTE_REPORT_JSON": "report", "LIBOMPTARGET_PROFILE": "trace"}


def reporters():
    return descendants(os.getpid(), "omp-remote-reporter")


def launches(user, suffix=""):
    """As the report and the trace both have it."""
    report, trace = (json.loads((user.home / (n + suffix)).read_bytes()) for n in FILES.values())
    assert report["launches"] == sum(each.get("cat") == "kernel" for each in trace["traceEvents"])
    return report["launches"]


def test_nothing_runs_or_speaks_unless_asked(server, program):
    process = start_paused(server, program, "pauses")
    assert reporters() == []
    assert process.finish().succeeded().stderr == ""


@pytest.mark.parametrize("ending", ["end_by__exit", "end_after_failed_exec", "end_by_error"])
def test_files_are_whole_when_the_program_has_ended(server, user, program, ending):
    result = server.run(program, ending, env=FILES)
    assert launches(user) == 1
    assert result.status == (-signal.SIGABRT if ending == "end_by_error" else 0), result
    assert "report on" not in result.stderr


@pytest.mark.parametrize("ending", ["end_by_exec", "end_by_kill"])
def test_files_are_finished_after_a_sudden_end(server, user, program, ending):
    server.run(program, ending, env=FILES)
    wait_until(lambda: not reporters(), "the reporter to end")
    assert launches(user) == 1


def test_an_error_follows_the_report(server, program):
    result = server.run(program, "end_by_error", env={"LIBOMPTARGET_REMOTE_REPORT": 1})
    assert result.stderr.index("report on") < result.stderr.index("omptarget message")


def test_a_forked_child_has_files_of_its_own(server, user, program):
    result = server.run(program, "forks", env=FILES).succeeded()
    suffix = "." + result.stdout.strip()
    result.said("report" + suffix, "trace" + suffix)
    assert (launches(user), launches(user, suffix)) == (1, 2)
    assert len(list(user.home.glob("trace*"))) == 2


def test_programs_that_run_at_once_do_not_share_a_file(server, user, program):
    (user.home / "report").write_text("from an earlier run\n" * 10000)
    first = start_paused(server, program, "pauses", env=FILES)
    second = server.start(program, "steps", env=FILES)
    second.finish().succeeded().said(f"trace.{second.pid}")
    first.finish().succeeded()
    assert (launches(user), launches(user, f".{second.pid}")) == (20001, 8)


def test_a_file_may_be_one_of_the_programs_pipes(server, program):
    env = {"LIBOMPTARGET_REMOTE_REPORT_JSON": "/dev/stdout"}
    result = server.run("sh", "-c", '"$0" end_by__exit | cat', program, env=env).succeeded()
    assert json.loads(result.stdout)["launches"] == 1


@pytest.mark.parametrize("variable", FILES)
@pytest.mark.parametrize("path", [*(f"/dev/fd/{n}" for n in range(3, 8)), "/proc/self/fd/4"])
def test_a_file_may_be_any_of_the_programs_descriptors(server, user, program, variable, path):
    script = f'"$0" end_by__exit {path[-1]}>redirected'
    server.run("sh", "-c", script, program, env={**FILES, variable: path}).succeeded()
    (user.home / "redirected").rename(user.home / FILES[variable])
    assert launches(user) == 1


@pytest.mark.parametrize("number", range(3, 8))
def test_a_descriptor_that_is_not_open_is_an_error(server, program, number):
    result = server.run(program, "steps", env={"LIBOMPTARGET_PROFILE": f"/dev/fd/{number}"})
    assert result.failed("cannot write", f"/fd/{number}", "LIBOMPTARGET_PROFILE").stdout == ""


@pytest.mark.parametrize("stream, number", [("/dev/stdout", 1), ("/dev/stderr", 2)])
def test_a_log_that_the_program_writes_to_is_not_replaced(server, user, program, stream, number):
    script = f'{{ echo before >&{number}; "$0" end_by__exit; echo after >&{number}; }} {number}>log'
    server.run("sh", "-c", script, program, env={"LIBOMPTARGET_PROFILE": stream}).succeeded()
    first, *trace, last = (user.home / "log").read_text().splitlines()
    assert (first, last) == ("before", "after") and json.loads("".join(trace))["traceEvents"]


@pytest.mark.parametrize("variable", FILES)
def test_a_file_that_cannot_be_made_is_an_error_at_the_start(server, program, variable):
    result = server.run(program, "steps", env={variable: "missing/file"})
    assert result.failed("missing/file", "No such file", variable).stdout == ""


@pytest.mark.parametrize("variable", FILES)
def test_a_full_disk_is_reported(server, program, variable):
    result = server.run(program, "steps", env={variable: "/dev/full"})
    result.succeeded().said("/dev/full is incomplete: No space left")


def test_the_program_outlives_its_reporter(server, program):
    process = start_paused(server, program, "pauses", env=FILES)
    (reporter,) = reporters()
    os.kill(reporter, signal.SIGKILL)
    wait_until(lambda: not is_alive(reporter), "the reporter to die")
    assert process.finish().succeeded().stderr.count("the report and the trace are lost") == 1
