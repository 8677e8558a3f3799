"""Which GPUs node.sh shows a server, at a site that sets neither vendor's variable."""

import shutil

import pytest

from harness.system.namespaces import Namespaces


@pytest.mark.parametrize(
    "readable, allocated, expected",
    [(4, "2,3", "2,3"), (2, "2,3", "unset"), (4, "", "-1")],
    ids=["unconfined", "confined", "none"],
)
def test_slurms_numbers_apply_only_while_all_gpus_can_be_seen(
    product, user, tmp_path, readable, allocated, expected
):
    scripts = tmp_path / "lib/omp-remote/cluster"
    shutil.copytree(product.private / "cluster", scripts)
    server = tmp_path / "bin/omp-remoted"
    server.parent.mkdir()
    server.write_text('#!/bin/sh\necho "sees ${CUDA_VISIBLE_DEVICES-unset}."; [ "$1" != serve ]\n')
    server.chmod(0o755)
    mounts = Namespaces.new("mnt")
    mounts.sh(
        "mount -t tmpfs none /dev; mknod -m 666 /dev/null c 1 3;"
        'for ((n = 0; n < $1; n++)); do touch "/dev/nvidia$n"; done',
        readable,
    )
    env = {"SLURM_STEP_GPUS": allocated, "SLURMD_NODENAME": "gpu1"}
    process = user.start(*mounts.enter(), "sh", scripts / "node.sh", "slurm", "", env=env)
    process.wait_for_output("ended gpu1")
    assert f"sees {expected}." in process.finish().stdout
    mounts.close()
