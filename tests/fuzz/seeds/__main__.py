"""python3 -m fuzz.seeds NAME DIR: fills DIR/valid and DIR/invalid for a harness."""

import importlib
import sys
from pathlib import Path

name, directory = sys.argv[1:]
module = importlib.import_module(f"fuzz.seeds.{name}")
for kind in ("valid", "invalid"):
    Path(directory, kind).mkdir(parents=True)
    for number, seed in enumerate(getattr(module, kind, tuple)()):
        Path(directory, kind, f"{number:03}").write_bytes(seed)
Path(directory, "runs").write_text(str(getattr(module, "RUNS", 10000)))
