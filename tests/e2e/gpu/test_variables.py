"""OpenMP's variables on a GPU."""

import pytest

from harness.gpu import GFX90A, SM_90, each_gpu


@each_gpu(SM_90, GFX90A)
@pytest.mark.parametrize(
    "env, blocks, threads",
    [
        ({"OMP_NUM_TEAMS_DEV": 7, "OMP_NUM_TEAMS": 9, "OMP_NUM_THREADS_DEV_0": 96}, 7, 96),
        ({"OMP_NUM_TEAMS_ALL": 3, "OMP_TEAMS_THREAD_LIMIT_DEV": 64}, 3, 64),
        ({"OMP_NUM_TEAMS": 2, "OMP_NUM_TEAMS_DEV_1": 5, "OMP_THREAD_LIMIT_ALL": 96}, 2, 96),
    ],
)
def test_they_shape_a_launch_without_clauses(gpu, gpu_server, env, blocks, threads):
    server = gpu_server(gpu)
    assert not server.run(gpu.build_launches(), "loop,0,0,100000000", env=env).succeeded().stderr
    (launch,) = server.log.launches
    assert (launch["blocks"][0], launch["threads"][0]) == (blocks, threads)


def test_the_user_is_told_of_one_that_it_cannot_honour(gpu_server):
    env = {"OMP_SCHEDULE_DEV": "dynamic", "OMP_PROC_BIND": "true"}
    result = gpu_server(GFX90A).run(GFX90A.build_launches(), "loop,0,0,9", env=env).succeeded()
    assert result.stderr == "omp-remote: device 0 cannot honour OMP_SCHEDULE=dynamic\n"
