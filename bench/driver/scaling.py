"""What ten times the kernels, symbols, images or sections cost, in CPU time and in memory."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import median
from typing import Sequence

from . import processes
from .rig import Rig


@dataclass(frozen=True)
class Cost:
    """The sum over the program, its link, the broker and the worker."""

    seconds: float  # of CPU time
    memory: float  # at each one's peak


def _cost_once(rig: Rig, program: str, arguments: Sequence[object]) -> Cost:
    # The programs are built for `host`, since it is omp-remote's own work that is measured.
    with rig.server("host") as server:
        idle = processes.cpu_time(server.pid)
        with rig.start(server.address, program, *arguments, wait="clock") as child:
            child.expect_line()
            pids = {child.pid, server.pid, *processes.descendants(server.pid)}
            pids.update(processes.with_argument(server.address))
            cost = Cost(
                sum(map(processes.cpu_time, pids)) - idle, sum(map(processes.peak_memory, pids))
            )
            child.finish()
    return cost


def costs(rig: Rig, program: str, *variants: Sequence[object]) -> list[Cost]:
    """The median for each list of arguments. They take turns, so that all see the same noise."""
    rounds = [
        [_cost_once(rig, program, arguments) for arguments in variants]
        for _ in range(rig.size(5, 1))
    ]
    return [
        Cost(median(cost.seconds for cost in runs), median(cost.memory for cost in runs))
        for runs in zip(*rounds)
    ]
