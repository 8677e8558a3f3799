"""The programs in the programs/ directories, which need a test to drive them."""

import re

from harness import ROOT
from harness.toolchain import compile_cached

SMOKE_OUTPUT = "device 1030 519.5\n"


def source_of(name):
    """Returns the one file of this name in any programs/ directory of the tests."""
    patterns = ("e2e/programs", "e2e/*/programs", "system/*/programs")
    found = [path for pattern in patterns for path in ROOT.glob(f"tests/{pattern}/{name}")]
    assert len(found) == 1, f"exactly one program must be called {name}: {found}"
    return found[0]


def build(clang, name, *flags, **options):
    """Exports the program's functions, which is how scenario.h finds them."""
    return clang.build(source_of(name), "-rdynamic", "-lm", *flags, **options)


def fast_clock():
    """Returns the variables with which a server's timers run twenty times as fast."""
    return {"LD_PRELOAD": compile_cached("gcc", source_of("fast_clock.c"), "-shared", "-fPIC")}


def location(name, mark):
    """`FILE:LINE:` for the line of a program that ends in `// line: MARK`."""
    lines = source_of(name).read_text().splitlines()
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
