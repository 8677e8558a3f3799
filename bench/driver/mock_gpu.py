"""The CPU time of a launch on NVIDIA's real libcuda, over the tests' mock of its kernel driver."""

from __future__ import annotations

import os
import re
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Iterator, Sequence

from . import processes
from .processes import Child, Failure
from .rig import Rig

NODE = Path(__file__).parents[2] / "tests/mock_nvidia/node.sh"
# One thread plays the GPU. It wakes libcuda's event handler at every step, as no real GPU would.
LEFT_OUT = ("mock-gpu\n", "cuda-EvtHandlr\n")


def _cpu_time(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    ours = [thread for thread in threads if (thread / "comm").read_text() not in LEFT_OUT]
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in ours) / 1e9


def _between_pauses(program: Child, pid: int) -> float:
    """Gives the CPU time that a process takes while a paused program runs to its next pause."""
    before = _cpu_time(pid)
    program.resume()
    program.expect_line()
    seconds = _cpu_time(pid) - before
    program.finish()
    return seconds


@contextmanager
def _node(rig: Rig) -> Iterator[Sequence[object]]:
    """Gives the words that run a command on a new mock node."""
    libraries = rig.toolchain("libcuda-595")
    # The device files have the real numbers, so they would reach a real driver, or load one.
    modules = Path("/lib/modules", os.uname().release).rglob("nvidia.ko*")
    if os.geteuid() or Path("/proc/driver/nvidia").exists() or any(modules):
        raise Failure("the mock needs root, and a machine without NVIDIA's driver")
    version = (libraries / "libcuda.so.1").resolve().name.partition(".so.")[2]
    mock, log = rig.tree / "tests/mock_nvidia/libmock-nvidia.so", rig.home / "mock.log"
    log.touch()
    setup = [NODE, mock, 1, log, os.readlink("/proc/self/ns/mnt")]
    command = ["unshare", "--mount", "sh", "-c", '"$@" && echo && cat', "sh", *setup]
    with rig.running(*command) as holder:
        holder.expect_line()
        yield [
            *("nsenter", f"--target={holder.pid}", "--mount", "env"),
            f"LD_LIBRARY_PATH={libraries}",
            f"CUDA_MOCK_VERSION={version}",
            f"CUDA_MPS_PIPE_DIRECTORY={rig.home / 'mps'}",
        ]


def _in_worker(rig: Rig, enter: Sequence[object], count: int) -> float:
    with rig.server("cuda", enter) as server:
        with rig.start(server.address, "queued", count, wait="clock") as program:
            program.expect_line()
            (worker,) = processes.descendants(server.pid)
            return _between_pauses(program, worker)


def _bare(rig: Rig, enter: Sequence[object], count: int) -> float:
    data = (rig.programs / "queued").read_bytes()
    cubin, kernel = rig.home / "cubin", re.search(rb"__omp_offloading_\w+?_launch_l\d+", data)
    assert kernel
    cubin.write_bytes(data[data.index(b"\x7fELF", 1) :])
    command = [*enter, rig.programs / "cuda_launch", cubin, kernel[0].decode(), count]
    with rig.running(*command) as program:
        program.expect_line()
        return _between_pauses(program, program.pid)


def launch_costs(rig: Rig, count: int) -> tuple[float, float]:
    """Gives the median seconds for each of `count` launches: in the worker, and bare."""
    with _node(rig) as enter:
        pairs = [
            (_in_worker(rig, enter, count), _bare(rig, enter, count))
            for _ in range(rig.size(11, 1))
        ]
    ours, bare = (median(seconds) / count for seconds in zip(*pairs))
    return ours, bare
