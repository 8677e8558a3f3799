"""The self-checking programs in tests/cases, and the directives that open them."""

import re
import shlex

from harness import ROOT

WAIT_MODES = ("always", "clock", "data")
DIRECTIVE = re.compile(
    r"^(?://|!) (expect|stdout|stderr|env|flags|devices|waits|unsanitized|threaded|gpu|amd|stock"
    r"|flang): (.*)$",
    re.M,
)


class Case:
    """tests/cases/README.md says what each directive means."""

    def __init__(self, source):
        self.source = source
        self.name = source.stem
        directives = DIRECTIVE.findall(source.read_text())

        def values(wanted):
            return [value for name, value in directives if name == wanted]

        assert set(values("expect")) <= {"ok", "abort"}, source
        self.aborts = "abort" in values("expect")
        self.stdout = values("stdout")
        self.stderr = values("stderr")
        self.env = dict(setting.split("=", 1) for setting in values("env"))
        self.flags = shlex.split(" ".join(values("flags")))
        self.devices = max(map(int, values("devices")), default=1)
        self.wait_modes = " ".join(values("waits")).split() or WAIT_MODES
        assert set(self.wait_modes) <= set(WAIT_MODES), source
        self.unsanitized = bool(values("unsanitized"))
        self.threaded = bool(values("threaded"))
        self.not_for_gpu = " ".join(values("gpu"))
        self.not_for_amd = " ".join(values("amd"))
        self.oldest_flang = max(map(int, values("flang")), default=19)
        self.stock_fails = bool(values("stock"))

    def __repr__(self):
        return self.name

    def check(self, result):
        if self.aborts:
            result.failed()
        else:
            result.succeeded()
        result.said(*self.stderr)
        lines = iter(result.stdout.splitlines())
        for line in self.stdout:
            assert line in lines, f"{line!r} is missing or out of order\n{result}"


CASES = [Case(source) for source in sorted((ROOT / "tests/cases").glob("[!.]*.c*"))]
FORTRAN_CASES = [Case(source) for source in sorted(ROOT.glob("tests/cases/fortran/*.f90"))]
