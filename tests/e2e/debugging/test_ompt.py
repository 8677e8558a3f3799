"""An OMPT tool hears the same under omp-remote as under stock libomptarget."""

import pytest

from harness.programs import build


@pytest.mark.unsanitized  # The sanitizers would judge stock libomptarget.
@pytest.mark.parametrize("emi", [0, 1], ids=["plain", "emi"])
def test_the_events_are_stocks(start_server, user, clang19, emi):
    program = build(clang19, "ompt_tool.c", f"-DEMI={emi}")
    stock = user.run(program, env={"LD_LIBRARY_PATH": clang19.stock_libraries}).succeeded()
    ours = start_server("host:4").run(program).succeeded()
    assert ours.stdout.splitlines() == stock.stdout.splitlines()
    assert ours.stdout.startswith("never 1 1 1\n") and ours.stdout.count("submit") == 2 + 2 * emi
