"""The directory that scripts/gpu-check packs passes on the CPU, and tells what is at fault."""

import shutil

import pytest

from gpu_check.pack import SIZE_LIMIT, pack, suitable_cases
from harness.gpu import SM_90, Gpu

SAMPLE = {"heat", "device_printf_order", "devices_keep_separate_data", "present_on_exit_data"}
SHMGET = 29

pytestmark = [
    pytest.mark.toolchains,
    pytest.mark.unsanitized,  # The directory is for a release build.
    pytest.mark.xdist_group("gpu-check"),
]


@pytest.fixture(scope="module")
def sample(product, tmp_path_factory):
    directory = tmp_path_factory.mktemp("gpu-check") / "packed"
    cases = [case for case in suitable_cases(SM_90) if case.name in SAMPLE]
    pack(product.prefix, directory, SM_90, cases, benchmark=False)
    return directory.rename(directory.with_name("moved elsewhere"))


def test_directory_packs_for_amd(product, tmp_path, full):
    gpu = Gpu("gfx90a")
    cases = [case for case in suitable_cases(gpu) if full or case.name in SAMPLE]
    assert pack(product.prefix, tmp_path / "packed", gpu, cases, benchmark=full) < SIZE_LIMIT


def test_directory_passes_on_the_cpu(product, user, sample, tmp_path, full):
    directory, count = sample, len(SAMPLE)
    if full:
        directory, cases = tmp_path / "whole", suitable_cases(SM_90)
        count = len(cases)
        assert pack(product.prefix, directory, SM_90, cases) < SIZE_LIMIT
    passing = user.run(directory / "run", "host", timeout=600).succeeded()
    assert passing.stdout.endswith(f"\n{count} passed, 0 failed\n")
    assert (user.home / "gpu-check-results/summary.txt").read_text() == passing.stdout
    assert not list(directory.rglob("libcuda*"))


def test_a_wrong_program_fails(user, sample, tmp_path):
    directory = shutil.copytree(sample, tmp_path / "copy", symlinks=True)
    (directory / "cases/present_on_exit_data").replace(directory / "cases/device_printf_order")
    failing = user.run(directory / "run", "host").failed()
    assert "FAIL: exit status 134; no line 'host: start'" in failing.stdout
    assert failing.stdout.endswith(f"\n{len(SAMPLE) - 2} passed, 2 failed\n")


@pytest.mark.root
def test_it_starts_on_the_real_libcuda_and_saves_what_it_saw(user, sample, mock_node, tmp_path):
    """The mock runs no kernel, so a program that checks a kernel's result fails."""
    node = mock_node(exclusive=1)
    results = tmp_path / "results"
    table = user.run(*node.mounts.enter(), sample / "run", "--results", results, env=node.env)
    rows = dict(line.split(None, 1) for line in table.failed().stdout.splitlines() if " " in line)
    assert node.version in rows["0"]
    assert rows["present_on_exit_data"].startswith("pass")
    assert rows["heat"].endswith("(the fault is the backend's)")
    assert rows["devices_keep_separate_data"] == "skipped: the GPU is in exclusive mode"

    assert "/dev/nvidia-uvm" in (results / "machine.txt").read_text()
    log = (results / "server.log").read_text()
    assert "Mock H100" in log and "session 1 of" in log and "sandbox" not in log
    assert (results / "programs/present_on_exit_data.server.err").read_text()


def test_a_server_that_starts_only_without_the_sandbox_is_told_apart(user, sample, fake_driver):
    _, env = fake_driver(SM_90, needs_call=SHMGET)
    table = user.run(sample / "run", "cuda", env=env).failed().stdout
    assert "refused the system call shmget" in table
    assert "starts only with the sandbox off (the fault is the sandbox's)" in table
    assert "pass, " in table

    _, env = fake_driver(SM_90, devices=0)
    assert "even with the sandbox off" in user.run(sample / "run", "cuda", env=env).failed().stdout


def test_a_program_that_passes_only_without_the_sandbox_is_told_apart(user, sample, fake_driver):
    _, env = fake_driver(SM_90, session_needs_call=SHMGET)
    table = user.run(sample / "run", "cuda", env=env).failed().stdout
    (row,) = [line for line in table.splitlines() if line.startswith("present_on_exit_data")]
    assert row.endswith("(the fault is the sandbox's)")
