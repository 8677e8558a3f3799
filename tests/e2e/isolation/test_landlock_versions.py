"""Kernels whose Landlock is partial, turned off or absent, as on most clusters."""

import errno

import pytest

from harness.doctor import doctor
from harness.programs import SMOKE_OUTPUT, build, source_of
from harness.toolchain import compile_cached

LANDLOCK_CREATE_RULESET = 444


@pytest.mark.unsanitized  # The imitation would precede the sanitizer's runtime.
def test_rhel_9_7_has_landlock_in_force(product, new_user, start_server, attempt, tmp_path):
    tree = product.copy(tmp_path / "tree")
    kernel = compile_cached("gcc", source_of("rhel_9_7.c"), "-shared", "-fPIC")
    worker = tree.private / "omp-remote-worker"
    real = worker.rename(tree.private / "real-worker")
    worker.write_text(f'#!/bin/sh\nLD_PRELOAD="{kernel}" exec "{real}" "$@"\n')
    worker.chmod(0o755)
    (tmp_path / "document").write_text("precious")

    server = start_server(user=new_user("on-rhel", tree))
    assert "incomplete" not in server.process.stderr
    assert list(attempt(server, ("read", tmp_path / "document")).values()) == ["EACCES"]


@pytest.mark.parametrize(
    "error, remedy",
    [
        (errno.ENOSYS, "CONFIG_SECURITY_LANDLOCK"),
        (errno.EOPNOTSUPP, "lsm="),
        (errno.EPERM, "container or service"),
    ],
    ids=["rhel-8", "sles-15", "container"],
)
def test_admin_is_told_what_to_set(user_without, error, remedy):
    user = user_without(LANDLOCK_CREATE_RULESET, error)
    result = user.omp_remoted("serve", "--listen", "127.0.0.1:0", "--backend", "host")
    result.failed("Landlock is not available", remedy, "--sandbox best-effort")


def test_ssh_user_is_told_once_and_the_doctor_always(user, deny_syscall, smoke):
    ssh = f"{deny_syscall} {LANDLOCK_CREATE_RULESET} {errno.ENOSYS} /bin/sh -c /bin/sh"
    env = {"LIBOMPTARGET_REMOTE_SSH": ssh}
    options = ("--ssh", "node", "--backend", "host")
    first, second = (user.omp_remote("run", *options, "--", smoke, env=env) for _ in range(2))
    assert first.stderr.count("has no Landlock, so your own kernels there can read and change") == 1
    assert (first.stdout, second.stdout, second.stderr) == (SMOKE_OUTPUT, SMOKE_OUTPUT, "")

    found = doctor(user, None, *options, smoke, env=env)
    assert found.checks("warning") == ["sandbox"], str(found.result)
    assert "Landlock is not available" in found.text("sandbox")
    assert "read the warnings" in found.result.succeeded().stdout


def test_without_landlock_libomp_leaves_no_file_to_hang_on(start_server, deny_syscall, clang19):
    enter = (deny_syscall, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    server = start_server(options=("--sandbox", "best-effort"), enter=enter)
    server.run(build(clang19, "registration.c")).succeeded()
