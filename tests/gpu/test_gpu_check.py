"""The folder that scripts/gpu-check packs passes on the CPU, and can fail."""

import pytest

from gpu_check.pack import SIZE_LIMIT, SUITABLE, pack

SAMPLE = {"heat", "device_printf_order", "devices_keep_separate_data", "present_on_exit_data"}


@pytest.mark.unsanitized  # The folder is for a release build.
def test_folder_runs_its_programs_and_judges_them(product, user, tmp_path, full):
    cases = [case for case in SUITABLE if full or case.name in SAMPLE]
    assert pack(product.prefix, tmp_path / "packed", "sm_90", cases, benchmark=full) < SIZE_LIMIT
    folder = (tmp_path / "packed").rename(tmp_path / "moved elsewhere")

    passing = user.run(folder / "run", "host", timeout=600).succeeded()
    assert passing.stdout.endswith(f"\n{len(cases)} passed, 0 failed\n")

    (folder / "cases/present_on_exit_data").replace(folder / "cases/device_printf_order")
    failing = user.run(folder / "run", "host", timeout=600).failed()
    assert "FAIL: exit status 134; no line 'host: start'" in failing.stdout
    assert failing.stdout.endswith(f"\n{len(cases) - 2} passed, 2 failed\n")
