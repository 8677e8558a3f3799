"""The programs in tests/programs, which need a test to drive them."""

import re

from harness import ROOT

PROGRAMS = ROOT / "tests/programs"
SMOKE_OUTPUT = "device 1030 519.5\n"


def build(clang, name, *flags, **options):
    """Exports the program's functions, which is how scenario.h finds them."""
    return clang.build(PROGRAMS / name, "-rdynamic", "-lm", *flags, **options)


def location(name, mark):
    """`FILE:LINE:` for the line of a program that ends in `// line: MARK`."""
    lines = (PROGRAMS / name).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"// line: {mark}")]
    return f"{name}:{number}:"


def start_paused(server, *command, **options):
    """Starts a scenario and returns once it is in `pause_for_test`."""
    process = server.start(*command, **options)
    process.wait_for_output("paused\n")
    return process


def logged_waits(server, *command, mode=None):
    """Runs a program and returns the reason and the place (or "") of each of its waits."""
    env = {"LIBOMPTARGET_REMOTE_LOG": "waits", "LIBOMPTARGET_REMOTE_WAIT": mode}
    log = server.run(*command, env=env).succeeded().stderr
    waits = re.findall(r"^omp-remote: waited \d+ us for (\w+)(?: at (.*))?$", log, re.M)
    assert waits and len(waits) == len(log.splitlines()), log
    return waits


def count_waits(reason, *arguments, **options):
    return sum(logged == reason for logged, _ in logged_waits(*arguments, **options))
