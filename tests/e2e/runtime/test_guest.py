"""The library as a guest in programs that are run under tools and limits."""

import pytest

from harness.programs import SMOKE_OUTPUT, build

# A fault here once took all of the machine's memory, and ignored SIGTERM.
GUARD = ("prlimit", f"--data={4 << 30}", "timeout", "--signal=KILL", "100")
PEAK = ("/usr/bin/time", "--format=peak %M")


def peak(result):
    assert result.succeeded().stdout == SMOKE_OUTPUT
    return int(result.stderr.rpartition("peak ")[2])


@pytest.mark.unsanitized  # Valgrind cannot run a sanitizer's runtime.
def test_valgrind_takes_under_3_times_the_memory_that_it_does_under_stock(server, user, clang19):
    command = (*GUARD, *PEAK, "valgrind", build(clang19, "smoke.c", "-gdwarf-4"))
    stock = user.run(*command, env={"LD_LIBRARY_PATH": clang19.stock_libraries}, timeout=120)
    remote = server.run(*command, timeout=120)
    print(f"KiB under valgrind: {peak(remote)} remotely, {peak(stock)} under stock")
    assert peak(remote) < 3 * peak(stock)
    remote.said("ERROR SUMMARY: 0 errors")


def test_a_low_limit_on_file_sizes_is_named(server, clang19):
    result = server.run("prlimit", f"--fsize={1 << 20}", build(clang19, "smoke.c"))
    result.failed("`ulimit -f`", "raise it to")
