"""Packs the product, its libraries and the cases that suit a GPU into one directory."""

import re
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT
from harness.case import CASES, Case
from harness.gpu import Gpu
from harness.memory import parallel_tests
from harness.process import run
from harness.toolchain import Clang

SIZE_LIMIT = 40 << 20
MARK = ".gpu-check"
# The other machine's own: the C library must match its loader, and the preload stands for stock.
NOT_CARRIED = re.compile(r"lib(c|m|dl|pthread|rt|resolv|omptarget)\.so")


def suitable_cases(gpu):
    cases = [Case(ROOT / "examples/heat.c"), *(case for case in CASES if not case.not_for_gpu)]
    return [case for case in cases if gpu.backend != "hsa" or not case.not_for_amd]


def both_targets(gpu):
    """Flags for a program with an image for the GPU and one for the CPU."""
    triple = "nvptx64-nvidia-cuda" if gpu.backend == "cuda" else "amdgcn-amd-amdhsa"
    return (
        f"-fopenmp-targets=x86_64-pc-linux-gnu,{triple}",
        f"-Xopenmp-target={triple}",
        f"-march={gpu.processor}",
        *(flag for flag in gpu.target if not flag.startswith("--offload-arch")),
    )


def add_case(directory, case, target):
    """Adds the program, and beside it what the runner must expect, as shell variables."""
    # Line tables are enough for messages to name variables, and are far smaller.
    flags = ("-O2", "-gline-tables-only", *case.flags, "-lm")
    # For AMD, clang includes the C library's headers ahead of the case's first line.
    if "#define _GNU_SOURCE" in case.source.read_text():
        flags += ("-D_GNU_SOURCE=",)
    shutil.copy(Clang(19).build(case.source, *flags, target=target), directory / case.name)
    settings = [f"{name}={value}" for name, value in case.env.items()]
    (directory / f"{case.name}.expect").write_text(
        f"aborts={int(case.aborts)} devices={case.devices}\n"
        f"settings=({shlex.join(settings)})\n"
        f"stdout=({shlex.join(case.stdout)})\n"
        f"stderr=({shlex.join(case.stderr)})\n"
    )


def add_benchmark(directory, build, target):
    shutil.copytree(
        ROOT / "bench/driver", directory / "driver", ignore=shutil.ignore_patterns("__pycache__")
    )
    for instrument in ("relay", "curve"):
        shutil.copy(build / "bench" / instrument, directory)
    make = ("make", "--silent", f"--jobs={parallel_tests()}", "-C", ROOT / "bench/programs")
    make += ("QUICK=1",)  # The largest libraries would take half of the directory.
    run(*make, f"OUT={directory}", f"TARGET={shlex.join(target)}", timeout=900).succeeded()


def binaries(directory):
    files = (path for path in sorted(directory.rglob("*")) if path.is_file())
    return [path for path in files if path.read_bytes()[:4] == b"\x7fELF"]


def needed_libraries(binary, found):
    """Adds to `found` the system's libraries that the binary needs, directly or not."""
    dynamic = run("readelf", "--dynamic", binary).succeeded().stdout
    for name in re.findall(r"\(NEEDED\).*\[(lib.*)\]", dynamic):
        if name not in found and not NOT_CARRIED.match(name):
            found[name] = Path(run("gcc", f"-print-file-name={name}").succeeded().stdout.strip())
            needed_libraries(found[name], found)


def clear(directory):
    if (directory / MARK).exists():
        shutil.rmtree(directory)
    elif directory.exists() and any(directory.iterdir()):
        sys.exit(f"gpu-check: {directory} holds other files; name a new directory")
    (directory / "cases").mkdir(parents=True)
    (directory / MARK).touch()


def pack(build, directory, gpu, cases, benchmark=True):
    """Returns the directory's size."""
    target = both_targets(gpu)
    clear(directory)
    run("cmake", "--install", build, "--prefix", directory).succeeded()
    shutil.copy(Path(__file__).parent / "run", directory)
    with ThreadPoolExecutor(parallel_tests()) as pool:
        list(pool.map(lambda case: add_case(directory / "cases", case, target), cases))
    if benchmark:
        add_benchmark(directory / "bench", build, target)

    libraries = {}
    for binary in binaries(directory):
        run("strip", "--strip-debug", binary).succeeded()
        needed_libraries(binary, libraries)
    for name, path in libraries.items():
        shutil.copy(path, directory / "lib" / name)
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def main(build, directory, architecture):
    gpu = Gpu(architecture)
    cases = suitable_cases(gpu)
    size = pack(Path(build), Path(directory), gpu, cases)
    print(f"{directory}: {len(cases)} programs for {architecture} and x86_64, {size >> 20} MiB")
    if size >= SIZE_LIMIT:
        sys.exit(f"gpu-check: the directory must stay under {SIZE_LIMIT >> 20} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
