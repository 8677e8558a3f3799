"""One hint when waits took over half of a run longer than 10 seconds, and otherwise silence."""

import re
import time

from harness.programs import build


def hint(process):
    (line,) = process.finish().succeeded().stderr.splitlines()
    assert re.match(r"omp-remote: this run waited for \d+% of its [\d.]+ s", line), line
    assert "run --report" in line
    return line


def test_hints(start_server, program, clang19):
    """The runs only sleep, so they share their ten seconds."""
    server, own_clock = start_server(), build(clang19, "reported.c", "-DOWN_CLOCK")
    slow = (program, "waits_at_a_clock", 10.2)
    began = time.monotonic()
    short = server.start(program, "waits_at_a_clock", 8)
    at_clock = server.start(*slow)
    printing = server.start(program, "waits_for_output")
    uncaught = server.start(own_clock, *slow[1:])
    busy = server.start(program, "waits_less_than_half", 3.5)
    silenced = server.start(*slow, env={"LIBOMPTARGET_REMOTE_REPORT": 0})
    reported = server.start(*slow, env={"LIBOMPTARGET_REMOTE_REPORT": 1})

    assert short.finish().succeeded().stderr == "" or time.monotonic() - began > 10
    assert "at clock reads. LIBOMPTARGET_REMOTE_WAIT=data would skip" in hint(at_clock)
    assert "a kernel that prints" in hint(printing)
    assert "clocks cannot be caught" in hint(uncaught)
    assert busy.finish().succeeded().stderr == ""
    assert silenced.finish().succeeded().stderr == ""
    assert "this run waited" not in reported.finish().succeeded().said("at clock reads").stderr
