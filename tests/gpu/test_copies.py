"""A copy between two GPUs of one server, through the back ends' staging."""

from harness.gpu import GFX90A, SM_90, each_gpu
from harness.programs import PROGRAMS


@each_gpu(SM_90, GFX90A)
def test_bytes_pass_from_one_gpu_to_another(node, gpu):
    node(gpu, devices=2).run("python3", PROGRAMS / "copies_between_gpus.py").succeeded()
