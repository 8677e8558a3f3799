"""A kernel counts as silent only if that can be proved."""

import pytest

from harness.programs import count_waits, source_of

WAYS = {
    "large_model": ["-mcmodel=large"],
    "stripped": ["-Xoffload-linker", "-s"],
    "no_stubs": ["-fno-plt"],
    "pointer": ["-DPOINTER"],
    "system_call": ["-DSYSTEM_CALL"],
    "rare_function": ["-DRARE_FUNCTION"],
    "stream_buffer": ["-DSTREAM_BUFFER"],
}


@pytest.mark.parametrize("way", WAYS)
def test_output_is_in_order_however_it_is_made(server, clang19, way):
    program = clang19.build(source_of("hidden_output.cpp"), *WAYS[way])
    assert server.run(program).succeeded().stdout.split() == ["before", "kernel", "after"]


@pytest.mark.parametrize(
    "source, flag", [("resident.c", "-DASSERT_IN_KERNEL"), ("resident_cxx.cpp", "-O0")]
)
def test_assertions_and_unoptimised_cxx_are_silent(server, clang, source, flag):
    assert count_waits("output", server, clang.build(f"bench/programs/{source}", flag), 5) == 0
