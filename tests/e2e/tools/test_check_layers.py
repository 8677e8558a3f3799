"""scripts/check_layers.py accepts a well-layered tree, and names each kind of fault."""

import pytest

from harness import ROOT
from harness.process import run

TABLE = """
| Directory | Job | Uses |
| --- | --- | --- |
| `core/util/` | Helpers | |
| `core/net/` | The network | `core/util` |
| `server/` | The server | `core/net` |
"""
SOUND_TREE = {
    "docs/architecture.md": TABLE,
    "core/util/text.h": "struct text {\n};\n",
    "core/net/stream.h": '#include "core/util/text.h"\nstruct text;\n',
    "server/main.c": '#include "core/net/stream.h"\n#include "core/util/text.h"\n',
    **{f"server/module{number}.{kind}": "" for number in range(15) for kind in "ch"},
}


def check(root, changes):
    for name, text in {**SOUND_TREE, **changes}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return run(ROOT / "scripts/check_layers.py", root)


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, {}).succeeded().stderr == ""


FAULTS = {
    "forbidden include": (
        {"core/util/text.c": '#include "core/net/stream.h"\n'},
        ["core/util/text.c", "does not let core/util include core/net/stream.h"],
    ),
    "circle": (
        {"docs/architecture.md": TABLE.replace("Helpers | |", "Helpers | `core/net` |")},
        ["core/util uses core/net, which has no row before it"],
    ),
    "17 modules": ({"server/another.c": ""}, ["server: 17 modules"]),
    "tag defined twice": (
        {"server/module0.c": "enum text {\n\tPLAIN\n};\n"},
        ["server/module0.c", "the tag text is also defined in core/util/text.h"],
    ),
    "unlisted directory": ({"client/main.c": ""}, ["client/main.c", "has no row"]),
}


@pytest.mark.parametrize("changes, words", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named(tmp_path, changes, words):
    assert check(tmp_path, changes).failed(*words).stderr.count("\n") == 1
