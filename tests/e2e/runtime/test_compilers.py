"""Programs from every clang either run correctly or are refused by name."""

import pytest

from harness.case import CASES
from harness.programs import SMOKE_OUTPUT, build, source_of
from harness.toolchain import Clang, clang_versions, compile_cached

SUPPORTED = clang_versions(*range(15, 24))
# What the compilers on either side of a change in the ABI lay out differently.
ABI_SENSITIVE = (
    "global_constructors_run_on_device",
    "linked_global_follows_its_map",
    "many_kernel_arguments",
    "nowait_follows_dependences",
    "pointers_attach_at_every_depth",
)


@pytest.mark.parametrize("version", SUPPORTED)
def test_smoke(server, version):
    assert server.run(build(Clang(version), "smoke.c")).succeeded().stdout == SMOKE_OUTPUT


@pytest.mark.parametrize("version", clang_versions(15, 16, 18))
@pytest.mark.parametrize("case", [c for c in CASES if c.name in ABI_SENSITIVE], ids=repr)
def test_case_from_older_clang(server, version, case):
    case.check(server.run(Clang(version).build(case.source, *case.flags), env=case.env))


@pytest.mark.toolchains
def test_cflags_lets_clang_23_call_a_host_objects_virtual_function(server, user):
    flags = user.omp_remote("cflags", "--server", server.address).succeeded().stdout.split()
    server.run(
        compile_cached(Clang(23).directory / "c++", source_of("virtual.cpp"), *flags)
    ).succeeded()


@pytest.mark.abi
@pytest.mark.parametrize("flag", ["-g0", "-O0", "-no-pie", "-fopenmp-offload-mandatory"])
def test_build_options_make_no_difference(server, clang, flag):
    assert server.run(build(clang, "smoke.c", flag)).succeeded().stdout == SMOKE_OUTPUT


def test_stock_libomptarget_need_not_be_installed(server, user, clang19):
    program = build(clang19, "smoke.c")
    user.run(program).failed("libomptarget.so", "cannot open shared object")
    assert server.run(program).succeeded().stdout == SMOKE_OUTPUT


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"], ids=["shared-runtime", "static-runtime"])
def test_program_with_its_own_address_sanitizer(server, clang19, compiler):
    library = clang19.build_library(source_of("stateful_library.c"))
    flags = ("-fsanitize=address", library, f"-Wl,-rpath-link,{clang19.stock_libraries}")
    server.run(compile_cached(compiler, source_of("links_library.c"), *flags)).succeeded()
