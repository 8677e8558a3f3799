"""The doctor's launch on a SPIR-V device."""

from harness.doctor import doctor
from harness.toolchain import Clang


def test_trial_runs(user, server):
    found = doctor(user, server.address, "--compiler", Clang(22).directory / "cc")
    found.result.succeeded()
    assert "spirv64 gave the right results" in found.text("launch")
