"""Images that cannot run, or would run wrongly, are refused with the reason and the remedy."""

import json
import re

import pytest

from harness.process import run
from harness.programs import source_of
from harness.spirv import keep_runtime

REBUILD = "clang-22 $(omp-remote cflags --target spirv)"


def problem(user, program):
    (image,) = json.loads(user.omp_remote("inspect", "--json", program).succeeded().stdout)
    return image["problem"]


@pytest.mark.parametrize(
    "source, macro, words",
    [
        ("refused.c", "TASK", "cannot use tasks"),
        ("refused.c", "ORDERED", "cannot use `ordered`"),
        ("refused.c", "ALLOCATION", "cannot use memory allocation (it calls malloc)"),
        ("refused.c", "ASSERTION", "-DNDEBUG"),
        ("refused.c", "LIBRARY", "uses rand,"),
        ("refused.c", "POINTER", "calls through pointers"),
        ("arguments.c", "COUNT=320", "more than 269 variables"),
        ("templates.cpp", "CONSTRUCTOR", "cannot run the constructors"),
    ],
)
def test_what_is_unsupported_is_named(user, compiler, source, macro, words):
    assert words in problem(user, compiler.build(source, f"-D{macro}"))


def test_the_program_that_those_change_is_usable(user, compiler):
    assert problem(user, compiler.build("refused.c")) is None


@pytest.mark.parametrize(
    "missing, words",
    [
        ("openmp-opt-disable", "without -openmp-opt-disable"),
        ("-O2", "built with -O0"),
        ("--config", "lacked the flags in --config"),
        ("--create-library", "not linked as the server needs"),
    ],
)
def test_a_missing_flag_is_noticed(user, compiler, missing, words):
    text = problem(user, compiler.build("refused.c", flags=compiler.without(missing)))
    assert words in text and REBUILD in text


def test_one_file_without_the_flags_is_noticed(user, compiler):
    other = compiler.build("second_file.c", "-c", flags=compiler.without("--config"))
    assert "1 of the image's 2 files" in problem(user, compiler.build("first_file.c", other))


def test_an_image_without_a_runtime(user, compiler):
    flags = [*compiler.without("bc-path"), "-nogpulib"]
    text = problem(user, compiler.build("refused.c", flags=flags))
    assert "has no device runtime" in text and REBUILD in text


@pytest.mark.parametrize(
    "name, words",
    [
        ("@__omp_remote_runtime_2", "has version 2 of the device"),
        ("@state", "without omp-remote's device runtime"),
    ],
    ids=["version", "foreign"],
)
def test_an_image_with_another_runtime(server, compiler, tmp_path, name, words):
    text = run("llvm-dis-22", compiler.runtime, "-o", "-").succeeded().stdout
    text = text.replace("@__omp_remote_runtime_1", name)
    text = re.sub(r"@state = external (.*), align 8", r"@state = \1 null, align 8", text)
    (tmp_path / "other.ll").write_text(re.sub(r"\A; ModuleID.*", "", text))
    run("llvm-as-22", "other.ll", cwd=tmp_path).succeeded()
    flags = [*compiler.without("bc-path"), keep_runtime((tmp_path / "other.bc").read_bytes())]
    server.run(compiler.build("refused.c", flags=flags)).failed(words, REBUILD)


@pytest.mark.parametrize(
    "macro, words",
    [
        ("FORMAT", ["must be a string literal"]),
        ("WIDTH", ["a conversion that OpenCL lacks"]),
        ("CARRY", ["CL_BUILD_PROGRAM_FAILURE", "The build log:", "__spirv_IAddCarry"]),
    ],
)
def test_what_only_the_server_finds(server, compiler, macro, words):
    server.run(compiler.build("refused.c", f"-D{macro}"), timeout=300).failed(*words)


def test_a_program_for_another_device_is_told_the_flags(server, clang19):
    program = clang19.build(source_of("kernel_only.c"))
    server.run(program).failed("Rebuild with $(omp-remote cflags --target spirv)")
