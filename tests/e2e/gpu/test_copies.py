"""A copy between two GPUs of one server, through the backends' staging."""

from harness.gpu import GFX90A, SM_90, each_gpu
from harness.programs import source_of


@each_gpu(SM_90, GFX90A)
def test_bytes_pass_from_one_gpu_to_another(gpu_server, gpu):
    gpu_server(gpu, devices=2).run("python3", source_of("copies_between_gpus.py")).succeeded()
