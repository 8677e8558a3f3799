"""Kernel time is the driver's figure. A fake driver says that every kernel takes a millisecond."""

import json

import pytest

from harness.gpu import GFX90A, SM_90, each_gpu


@each_gpu(SM_90, GFX90A)
def test_report_and_trace_have_the_drivers_time(gpu_server, user, gpu):
    env = {"LIBOMPTARGET_REMOTE_REPORT_JSON": "report", "LIBOMPTARGET_PROFILE": "trace"}
    gpu_server(gpu).run(gpu.build_launches(), *["loop,0,0,100"] * 50, env=env).succeeded()
    report, trace = (json.loads((user.home / name).read_text()) for name in env.values())
    assert (report["launches"], report["kernel_seconds"]) == (50, pytest.approx(0.05))
    kernels = [event for event in trace["traceEvents"] if event.get("cat") == "kernel"]
    assert sum(kernel["args"]["launches"] for kernel in kernels) == 50
    assert all(each["dur"] == pytest.approx(1000 * each["args"]["launches"]) for each in kernels)
