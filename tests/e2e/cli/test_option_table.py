"""A command cannot have more options than there is room for."""

import re

from harness import ROOT
from harness.process import run


def test_too_many_options_do_not_compile(product, tmp_path):
    header = (ROOT / "core/config/command.h").read_text()
    (tmp_path / "core/config").mkdir(parents=True)
    (tmp_path / "core/config/command.h").write_text(
        re.sub(r"(OMR_MAX_OPTIONS =) \d+", r"\1 8", header)
    )
    directories = [f"-I{directory}" for directory in (tmp_path, ROOT, product.prefix / "generated")]
    source = ROOT / "server/broker/options.c"
    run("gcc", "-fsyntax-only", "-D_GNU_SOURCE", *directories, source).failed(
        "raise OMR_MAX_OPTIONS"
    )
