"""A strided update that clang describes incompletely is right, or else it says why it is not."""

import pytest

from harness.programs import build
from harness.toolchain import Clang

REFUSED = "does not fully describe the strided section"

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
}


@pytest.mark.parametrize("scenario", OUTCOMES)
def test_the_clauses_text_completes_it_or_it_is_refused(server, clang, scenario):
    expected = OUTCOMES[scenario][clang.version == 22]
    result = server.run(build(clang, "strides.c"), scenario)
    if expected[0].isdigit():
        assert (result.succeeded().stdout.strip(), result.stderr) == (expected, "")
    else:
        result.failed(REFUSED, expected, "strides.c:")


def test_computed_lengths_need_no_text(server):
    result = server.run(build(Clang(22), "strides.c", "-g0"), "computed_lengths").succeeded()
    assert result.stdout.strip() == "101 103 151 153"


def test_without_the_text_a_guess_is_announced(server, clang19):
    result = server.run(build(clang19, "strides.c", "-g0"), "outer_start").succeeded()
    assert result.stdout.strip() == "140 143 150 153"
    result.said("only if its outer steps are 1", "-g")
