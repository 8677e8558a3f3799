"""A strided update that clang describes incompletely is right, or else it says why it is not."""

import pytest

from harness.programs import build, source_of

pytestmark = pytest.mark.abi

REFUSED = "clang does not fully describe"

# What comes back, or else the remedy, for clang 19 and for clang 22.
OUTCOMES = {
    "outer_step": ("111 113 141 143",) * 2,
    "outer_start": ("140 143 150 153",) * 2,
    "conditional_start": ("140 141 142 143",) * 2,
    "one_dimension": ("101 112 123",) * 2,
    "whole_rows": ("110 111 112 113 150 151 152 153",) * 2,
    "computed_step": ("Write the step as a number",) * 2,
    "computed_length": ("Write the length and the step as numbers", "101 112"),
    "computed_lengths": ("101 103 151 153",) * 2,
    "leading_index": ("120 122", "as in [i:1]"),
    "member": ("through a pointer to the member", "111 113 141 143"),
    "computed_column": ("as in m[0:8][k]",) * 2,
    "indexed_column": ("102 112",) * 2,
    "computed_width": ("update each row by itself",) * 2,
    "member_width": ("update each row by itself",) * 2,
    "declared_width": ("140 141 142 143 150 151 152 153",) * 2,
    "open_width": ("140 141 142 143 150 151 152 153",) * 2,
    "no_length": ("Write the length",) * 2,
    "no_length_with_computed_step": ("Write the length",) * 2,
    "lone_computed_step": ("update each element by itself",) * 2,
    "long_clause": ("101 112",) * 2,
}


@pytest.mark.parametrize("scenario", OUTCOMES)
def test_the_clauses_text_completes_it_or_it_is_refused(server, clang, scenario):
    expected = OUTCOMES[scenario][clang.version == 22]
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
