"""A strided update that clang describes incompletely is right, or else it says why it is not."""

import pytest

from harness.programs import build, source_of

pytestmark = pytest.mark.abi

REFUSED = "clang does not fully describe"

# What comes back, or else the remedy: with clang 19, and with each later clang that differs.
OUTCOMES = {
    "outer_step": {19: "111 113 141 143"},
    "outer_start": {19: "140 143 150 153"},
    "conditional_start": {19: "140 141 142 143"},
    "one_dimension": {19: "101 112 123"},
    "whole_rows": {19: "110 111 112 113 150 151 152 153"},
    "computed_step": {19: "Write the step as a number", 23: "110 111 130 131"},
    "computed_length": {19: "Write the length and the step as numbers", 22: "101 112"},
    "computed_lengths": {19: "101 103 151 153"},
    "leading_index": {19: "120 122", 22: "as in [i:1]"},
    "member": {19: "through a pointer to the member", 22: "111 113 141 143"},
    "computed_column": {19: "as in m[0:8][k]"},
    "indexed_column": {19: "102 112"},
    "computed_width": {19: "update each row by itself"},
    "member_width": {19: "update each row by itself"},
    "declared_width": {19: "140 141 142 143 150 151 152 153"},
    "open_width": {19: "140 141 142 143 150 151 152 153"},
    "no_length": {19: "Write the length"},
    "no_length_with_computed_step": {19: "Write the length"},
    "lone_computed_step": {19: "update each element by itself", 23: "101 103"},
    "long_clause": {19: "101 112"},
    "single_bytes": {19: "111 113 141 143"},
}


@pytest.mark.parametrize("scenario", OUTCOMES)
def test_the_clauses_text_completes_it_or_it_is_refused(server, clang, scenario):
    outcomes = OUTCOMES[scenario]
    expected = outcomes[max(version for version in outcomes if version <= clang.version)]
    result = server.run(build(clang, "strides.c"), scenario)
    if expected[0].isdigit():
        assert (result.succeeded().stdout.strip(), result.stderr) == (expected, "")
    else:
        result.failed(REFUSED, expected, "strides.c:")


def test_without_the_text_it_is_refused(server, clang):
    server.run(build(clang, "strides.c", "-g0"), "outer_start").failed(REFUSED, "Build with -g")


def test_cflags_gives_the_text(server, user, clang19):
    flags = user.omp_remote("cflags", "--server", server.address).succeeded().stdout.split()
    program = clang19.build(source_of("strides.c"), "-rdynamic", target=("-g0", *flags))
    assert server.run(program, "one_dimension").succeeded().stdout.strip() == "101 112 123"
    server.run(program, "computed_column").failed(REFUSED)


def test_contiguous_updates_that_look_otherwise_pass(server, clang):
    server.run(build(clang, "contiguous.cpp")).succeeded()
