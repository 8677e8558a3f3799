"""One hint when the network took over half of a run of over 10 seconds, and otherwise silence."""

import re

from harness.programs import build


def hint(process):
    (line,) = process.finish().succeeded().stderr.splitlines()
    assert re.match(r"omp-remote: .* this run waited for \d+% of its [\d.]+ s", line), line
    assert "run --report" in line
    return line


def test_hints(real_time_server, user, slow_network, program, clang19):
    """The runs only sleep, so they share their ten seconds."""
    own_clock = build(clang19, "reported.c", "-DOWN_CLOCK")
    address = slow_network(real_time_server, round_trip_ms=200).address

    def start(*command, report=None):
        run = (user.product.client, "run", "--server", address, "--")
        return user.start(*run, *command, env={"LIBOMPTARGET_REMOTE_REPORT": report})

    slow = (program, "reads_clocks", 10.2)
    short = start(program, "reads_clocks", 5)
    at_clock = start(*slow)
    printing = start(program, "prints", 10.2)
    fetching = start(program, "fetches_results", 10.2)
    uncaught = start(own_clock, *slow[1:])
    busy = start(program, "waits_less_than_half", 3.2)
    silenced, reported = start(*slow, report=0), start(*slow, report=1)
    long_kernels = [
        start(program, scenario, 12)
        for scenario in ("fetches_from_a_long_kernel", "waits_at_a_clock")
    ]

    assert short.finish().succeeded().stderr == ""
    assert busy.finish().succeeded().stderr == ""
    assert "at clock reads. LIBOMPTARGET_REMOTE_WAIT=estimate" in hint(at_clock)
    assert "a kernel that may print" in hint(printing)
    assert "so use `omp-remote run --on-node`" in hint(fetching)
    assert "clocks cannot be caught" in hint(uncaught)
    assert silenced.finish().succeeded().stderr == ""
    assert "this run waited" not in reported.finish().succeeded().said("at clock reads").stderr
    assert [process.finish().succeeded().stderr for process in long_kernels] == ["", ""]
