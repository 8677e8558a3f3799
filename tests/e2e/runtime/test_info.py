"""LIBOMPTARGET_INFO and its relatives say what stock libomptarget says."""

import re

import pytest

from harness.programs import build


@pytest.fixture
def program(clang19):
    return build(clang19, "info.c", "-fopenmp-extensions")


def first_devices_lines(result):
    lines = re.findall(r"^\S+ device 0 info: .*", result.stdout + "\n" + result.stderr, re.M)
    return [re.sub(r"0x[0-9a-f]{16}", "ADDRESS", line) for line in lines]


@pytest.fixture
def both(server, user, clang19, program):
    """Gives our lines and stock's."""

    def run(scenario, bits=None):
        env = {"LIBOMPTARGET_INFO": bits}
        stock = user.run(program, scenario, env={**env, "LD_LIBRARY_PATH": clang19.stock_libraries})
        ours = server.run(program, scenario, env=env)
        assert ours.status == stock.status
        return first_devices_lines(ours), first_devices_lines(stock)

    return run


@pytest.mark.parametrize("bit", [1, 8, 16, 32])
def test_bit_gives_stocks_lines(both, bit):
    ours, stock = both("everything", bit)
    assert ours and ours == stock


def test_existing_mappings_are_reported_when_their_counts_change(both):
    ours, stock = both("everything", 2)
    assert sorted(ours) == sorted(line for line in stock if "update suppressed" not in line)
    assert len(ours) == 4


def test_table_follows_every_construct_even_one_that_fails(both):
    ours, stock = both("absent", 4)
    assert len(ours) == 6 and ours == stock


def test_pointer_that_matches_nothing_is_named(server, program):
    result = server.run(program, "everything", env={"LIBOMPTARGET_INFO": "0x40"}).succeeded()
    assert first_devices_lines(result) == [
        "omptarget device 0 info: variable unmapped does not have a valid device counterpart"
    ]


def test_program_can_set_the_bits(both):
    ours, stock = both("switched_on_and_off")
    assert len(ours) == 2 and ours == stock


def test_program_can_ask_for_the_table(both):
    ours, stock = both("dumped")
    assert len(ours) == 4 and ours == stock


def test_malformed_bits_are_an_error(server, program):
    server.run(program, "everything", env={"LIBOMPTARGET_INFO": "all"}).failed("LIBOMPTARGET_INFO")
