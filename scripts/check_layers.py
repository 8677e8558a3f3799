#!/usr/bin/python3
"""Checks the product's source against the table of layers in docs/architecture.md.

Usage: scripts/check_layers.py [ROOT]

A directory may include those that its row names, and whatever those may include. A row names only
rows before it, so there is no circle. The script also checks that a directory has few enough
modules to see at a glance, and that no tag is defined twice, which would mislead a tag search.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TABLE = "docs/architecture.md"
PRODUCT = ("client", "core", "plugins", "proto", "server")
MAX_MODULES = 16

Layers = dict[str, set[str]]
Sources = dict[Path, str]


def read_layers(root: Path) -> Layers:
    """Returns, for each directory in the table, all the directories that it may include."""
    layers: Layers = {}
    table = (root / TABLE).read_text()
    for directory, uses in re.findall(r"^\| `([\w/]+)/` \|.*\|([^|]*)\|$", table, re.MULTILINE):
        allowed = {directory}
        for used in re.findall(r"`([\w/]+)`", uses):
            if used not in layers:
                sys.exit(f"{TABLE}: {directory} uses {used}, which has no row before it")
            allowed |= layers[used]
        layers[directory] = allowed
    return layers


def read_sources(root: Path) -> Sources:
    paths = (path for top in PRODUCT for path in (root / top).rglob("*.[chS]"))
    return {path.relative_to(root): path.read_text() for path in sorted(paths)}


def check_includes(sources: Sources, layers: Layers) -> Iterator[str]:
    for path, text in sources.items():
        allowed = layers.get(str(path.parent))
        if allowed is None:
            yield f"{path}: its directory has no row in {TABLE}"
            continue
        for header in re.findall(r'^#\s*include "(.*)"', text, re.MULTILINE):
            if str(Path(header).parent) not in allowed:
                yield f"{path}: {TABLE} does not let {path.parent} include {header}"


def check_sizes(sources: Sources) -> Iterator[str]:
    modules = defaultdict(set)
    for path in sources:
        modules[path.parent].add(path.stem)
    for directory, names in modules.items():
        if len(names) > MAX_MODULES:
            yield f"{directory}: {len(names)} modules are more than {MAX_MODULES}; split it"


def check_tags(sources: Sources) -> Iterator[str]:
    first: dict[str, Path] = {}
    for path, text in sources.items():
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", text):
            if tag in first:
                yield f"{path}: the tag {tag} is also defined in {first[tag]}; rename one"
            first.setdefault(tag, path)


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    sources = read_sources(root)
    faults = [
        *check_includes(sources, read_layers(root)),
        *check_sizes(sources),
        *check_tags(sources),
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
