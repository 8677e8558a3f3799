"""Programs that flang builds with the flags of `omp-remote fflags`."""

import json
import re
import shutil

import pytest

from harness import ROOT
from harness.case import FORTRAN_CASES
from harness.programs import logged_waits
from harness.toolchain import flang

pytestmark = [pytest.mark.toolchains, pytest.mark.unsanitized]

NAMES = ROOT / "tests/cases/fortran/names.f90"


@pytest.fixture
def build(server):
    """Builds a copy of a source in the user's home, which takes the module files."""

    def build(source, *flags, version=22, options=()):
        user = server.user
        fflags = user.omp_remote("fflags", "--server", server.address, *options).succeeded()
        command = (flang(version), *fflags.stdout.split(), "-O1", *flags)
        shutil.copy(source, user.home)
        steps = [
            user.run(*command, "-c", source.name, "-o", "object.o").succeeded(),
            user.run(*command, "object.o", "-o", source.stem).succeeded(),
        ]
        assert not any("unused" in step.stderr for step in steps), steps
        return user.home / source.stem

    return build


@pytest.mark.parametrize(
    "version, case",
    [(v, case) for case in FORTRAN_CASES for v in (19, 22) if v >= case.oldest_flang],
    ids=str,
)
def test_case(server, build, version, case):
    flags = ("-fopenmp-version=51",) if version > 19 else ()
    program = build(case.source, *flags, version=version)
    case.check(server.run_with_variable(program, env=case.env))


def test_example_waits_only_for_its_result(server, build):
    program = build(ROOT / "examples/heat.f90", options=["--no-link"])
    assert "500 steps took" in server.run(program).succeeded().stdout
    (place,) = [place for reason, place in logged_waits(server, program) if reason == "data"]
    assert place.startswith("heat.f90:")


def test_error_and_report_name_variables_and_lines(server, build):
    report = server.user.home / "report.json"
    program = build(NAMES, "-fopenmp-version=51")
    result = server.run(program, env={"LIBOMPTARGET_REMOTE_REPORT_JSON": report})
    result.failed("'missing'", "'u'")
    assert re.search(r"^names.f90:15:\d+: omptarget fatal error", result.stderr, re.M), result
    assert "+0x" not in result.stderr
    waits = json.loads(report.read_text())["waits"]
    assert [w["place"][:13] for w in waits if w["reason"] == "data"] == ["names.f90:11:"]


def test_without_lines_a_place_is_its_function(server, build):
    program = build(NAMES, "-fopenmp-version=51")
    server.user.run("strip", "--strip-debug", program).succeeded()
    server.run(program).failed("_QQmain: omptarget fatal error")


def test_inspect_lists_the_kernels(server, build):
    program = build(NAMES, "-fopenmp-version=51")
    listing = server.user.omp_remote("inspect", "--server", server.address, program).succeeded()
    assert re.findall(r"_QQmain_l(\d+)", listing.stdout) in (["11", "15"], ["15", "11"])


@pytest.mark.parametrize("version", [19, 22])
def test_doctor_builds_its_trial_with_flang(server, version):
    options = ("--server", server.address, "--compiler", flang(version))
    result = server.user.omp_remote("doctor", *options).succeeded()
    assert "a kernel for x86_64 gave the right results on 1 device\n" in result.stdout


def test_spirv_is_refused(user):
    user.omp_remote("fflags", "--target", "spirv").failed("flang cannot build for SPIR-V")
