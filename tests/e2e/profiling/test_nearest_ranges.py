"""A mapping error shows what is mapped nearby. tests/unit/mapping has the finer points."""

import re

import pytest

from harness.programs import build, location


@pytest.mark.abi
def test_neighbours_have_their_names_and_lines(server, clang):
    result = server.run(build(clang, "reported.c"), "end_by_error").failed("'second[0:10]'")
    listed = result.stderr.partition("The nearest mapped ranges are:\n")[2]
    assert re.findall(r"0x[0-9a-f]{16} (.*:)\d+$", listed, re.M) == [
        f"'first[0:4]' (16 bytes), 24 B below it, mapped at {location('reported.c', 'first')}",
        f"'third[0:10]' (40 bytes), right above it, mapped at {location('reported.c', 'third')}",
    ]
