"""Measures omp-remote against its targets, and fails if one is missed."""

from __future__ import annotations

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from . import chart
from .processes import Failure
from .results import Results
from .rig import Rig
from .shapes import SHAPES
from .targets import TARGETS

NAMES = [*TARGETS, *SHAPES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench", description=__doc__, epilog=" ".join(NAMES))
    add = parser.add_argument
    add("names", nargs="*", metavar="ROW", help="any of the names below (default: all)")
    add("--skip", action="append", default=[], choices=NAMES, metavar="ROW", help="leave it out")
    add("--tree", type=Path, metavar="DIR", help="a built or installed omp-remote")
    add("--programs", type=Path, metavar="DIR", help="holds relay, curve and bench/programs, built")
    add("--backend", default="host", metavar="NAME", help="what the programs were built for")
    add("--quick", action="store_true", help="use tiny sizes, and judge only the programs' results")
    add("--json", type=Path, metavar="FILE", help="save the results")
    add("--chart", type=Path, metavar="FILE", help="draw the shaped programs' times as SVG")
    add("--load", type=Path, metavar="FILE", help="take saved results instead of measuring")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(NAMES):
        parser.error(f"there is no row '{name}'; choose from {', '.join(NAMES)}")
    if not arguments.load and not (arguments.tree and arguments.programs):
        parser.error("measuring needs --tree and --programs")
    return arguments


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'an unknown CPU'}"


def measure(rig: Rig, names: list[str]) -> Results:
    results = Results(f"{describe_machine()}, {rig.backend} backend", rig.quick)
    for name in names:
        print(f"{name}...", end="", file=sys.stderr, flush=True)
        started = time.monotonic()
        try:
            if name in TARGETS:
                results.targets[name] = list(TARGETS[name](rig))
            else:
                results.shapes[name] = SHAPES[name].time(rig, name)
        except Failure as failure:
            results.failures[name] = str(failure)
        print(f" {time.monotonic() - started:.0f} s", file=sys.stderr)
    return results


def main() -> int:
    given = parse_arguments()
    if given.load:
        results = Results.from_json(given.load.read_text())
    else:
        with tempfile.TemporaryDirectory(prefix="omr-bench-") as home:
            tree, programs = given.tree.resolve(), given.programs.resolve()
            rig = Rig(tree, programs, given.backend, given.quick, Path(home))
            results = measure(rig, [n for n in given.names or NAMES if n not in given.skip])
    print(results)
    if given.json:
        given.json.write_text(results.to_json())
    if given.chart:
        if not results.shapes:
            sys.exit(f"bench: a chart needs at least one of {', '.join(SHAPES)}")
        given.chart.write_text(chart.draw(results), encoding="utf-8")
    return 0 if results.passed else 1


if __name__ == "__main__":
    sys.exit(main())
