"""Building for SPIR-V as a user does, and the OpenCL driver that runs the result."""

import hashlib
import tempfile
from pathlib import Path

from harness import ROOT
from harness.process import run
from harness.toolchain import CACHE, Clang, compile_cached

PROGRAMS = ROOT / "tests/e2e/spirv/programs"
RUNTIME_FLAG = "--libomptarget-spirv-bc-path="


def keep(name, content):
    path = CACHE / "spirv-runtimes" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(content)
        Path(partial.name).rename(path)
    return path


def digest(content):
    return hashlib.sha256(content).hexdigest()[:24]


def keep_runtime(bitcode):
    """The flag for a copy that is named by its content, so that all presets share programs."""
    return f"{RUNTIME_FLAG}{keep(f'{digest(bitcode)}.bc', bitcode)}"


def keep_configuration(original):
    """The same for the configuration file, which includes the header beside it."""
    flags, header = original.read_bytes(), original.with_name("spirv_marker.h").read_bytes()
    directory = digest(flags + header)
    keep(f"{directory}/spirv_marker.h", header)
    return f"--config={keep(f'{directory}/spirv.cfg', flags)}"


class Compiler:
    """clang 22, with the flags that this `omp-remote` prints."""

    def __init__(self, client):
        self.clang = Clang(22)
        self.flags = (
            run(client, "cflags", "--target", "spirv", "--no-link").succeeded().stdout.split()
        )
        (index,) = [i for i, flag in enumerate(self.flags) if flag.startswith(RUNTIME_FLAG)]
        self.runtime = Path(self.flags[index].removeprefix(RUNTIME_FLAG))
        self.flags[index] = keep_runtime(self.runtime.read_bytes())
        configuration = self.runtime.with_name("spirv.cfg")
        index = self.flags.index(f"--config={configuration}")
        self.flags[index] = keep_configuration(configuration)

    def without(self, word):
        """The flags but for the one that has this word, and the -X flag that passes it on."""
        (index,) = [i for i, flag in enumerate(self.flags) if word in flag]
        first = index - self.flags[index - 1].startswith("-X")
        return self.flags[:first] + self.flags[index + 1 :]

    def build(self, source, *more, flags=None):
        driver = self.clang.directory / ("c++" if Path(source).suffix == ".cpp" else "cc")
        return compile_cached(driver, PROGRAMS / source, *(flags or self.flags), *more, "-lm")
