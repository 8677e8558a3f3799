"""Programs shaped like real codes, timed over the slow network in each wait mode."""

from __future__ import annotations

from dataclasses import dataclass

from .rig import LOOPBACK, SLOW, Rig
from .units import MIB

WAIT_MODES = ("always", "clock", "estimate", "data")


@dataclass(frozen=True)
class Timing:
    work: str
    seconds: dict[str, float]  # for a step, by wait mode and on "loopback"
    up: int  # bytes in the whole run, in the default mode
    down: int


@dataclass(frozen=True)
class Shape:
    work: str
    # The program's argument. Waiting for every construct is so slow that it gets fewer steps.
    full: int
    always: int
    quick: int

    def time(self, rig: Rig, program: str) -> Timing:
        usual, always = rig.size(self.full, self.quick), rig.size(self.always, self.quick)
        runs = {
            mode: rig.offload_cold(SLOW, program, always if mode == "always" else usual, wait=mode)
            for mode in WAIT_MODES
        }
        runs["loopback"] = rig.offload_cold(LOOPBACK, program, usual)
        seconds = {name: run.times["each"] for name, run in runs.items()}
        return Timing(self.work, seconds, runs["clock"].up, runs["clock"].down)


SHAPES = {
    "weather": Shape("weather code: 24 kernels a step, output every 25th", 300, 5, 1),
    "hydro": Shape("hydrodynamics: sends its mesh 5 times a step", 20, 2, 1),
    "solver": Shape("conjugate gradients: 2 reductions a step", 50, 20, 2),
    "profiled": Shape("wave code: times both kernels of a step", 100, 20, 2),
    "lookup": Shape("table look-ups: one step, big input, empty cache", 32 * MIB, 32 * MIB, MIB),
}
